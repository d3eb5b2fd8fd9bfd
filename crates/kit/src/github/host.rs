//! Which GitHub a repo lives on, and what it is called there.

use url::Url;

use crate::workspace::WorkflowSettings;

/// The two base URLs of one GitHub.
pub(super) struct Host {
    web: Url,
    pub(super) api: Url,
}

impl Host {
    /// `agents.yml` comes with the repo, so it may send the token only to the host that `origin` names,
    /// which is the user's choice, and never in the clear.
    pub(super) fn new(settings: &WorkflowSettings) -> Result<Self, String> {
        let given = |url: &Option<String>| url.clone().filter(|url| !url.is_empty());
        let web = parse("githubUrl", &given(&settings.github_url).unwrap_or("https://github.com".into()))?;
        let name = web.host_str().unwrap_or_default();
        let implied = if name == "github.com" || name.ends_with(".ghe.com") {
            format!("https://api.{name}")
        } else {
            format!("{}/api/v3", web.as_str().trim_end_matches('/'))
        };
        let api = parse("githubApiUrl", &given(&settings.github_api_url).unwrap_or(implied))?;
        if ![name, &format!("api.{name}")].contains(&api.host_str().unwrap_or_default()) {
            return Err(format!(
                "`workflow.githubApiUrl` must be on {name} or api.{name}; set `githubUrl` too"
            ));
        }
        Ok(Self { web, api })
    }

    pub(super) fn name(&self) -> &str {
        self.web.host_str().unwrap_or_default()
    }

    /// `owner/repo`, if `origin` names a repo on this host.
    pub(super) fn slug(&self, origin: &str) -> Option<String> {
        let url = if origin.contains("://") {
            Url::parse(origin).ok()?
        } else {
            let (host, path) = origin.split_once(':')?;
            Url::parse(&format!("ssh://{host}/{path}")).ok()?
        };
        let host = url.host_str()?.to_ascii_lowercase();
        // SSH over port 443 has a host name of its own.
        if host != self.name() && host.strip_prefix("ssh.") != Some(self.name()) {
            return None;
        }
        let path = url.path().strip_prefix(self.web.path()).unwrap_or(url.path()).trim_matches('/');
        let (owner, repo) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        (is_name(owner) && is_name(repo)).then(|| format!("{owner}/{repo}"))
    }

    pub(super) fn git_url(&self, slug: &str) -> String {
        format!("{}/{slug}.git", self.web.as_str().trim_end_matches('/'))
    }
}

fn parse(key: &str, text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|error| format!("`workflow.{key}` is not a URL: {error}"))?;
    let on_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    if url.scheme() != "https" && !(url.scheme() == "http" && on_loopback) {
        return Err(format!("`workflow.{key}` must start with https://"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(format!("`workflow.{key}` must hold no user or password"));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(settings: &str) -> Result<Host, String> {
        Host::new(&workhorse_files::yaml::from_str(settings).unwrap())
    }

    #[test]
    fn every_form_of_origin_gives_the_slug() {
        let github = host("{}").unwrap();
        for origin in [
            "git@github.com:acme/web.js.git",
            "ssh://git@github.com/acme/web.js",
            "ssh://git@ssh.github.com:443/acme/web.js.git",
            "https://me@GitHub.com/acme/web.js.git/",
        ] {
            assert_eq!(github.slug(origin).as_deref(), Some("acme/web.js"), "{origin}");
        }
        for origin in
            ["https://github.com.example/a/b", "git@git.example:a/b", "/srv/a/b", "https://github.com/a"]
        {
            assert_eq!(github.slug(origin), None, "{origin}");
        }
    }

    #[test]
    fn the_api_url_follows_from_the_web_url() {
        let api = |settings| host(settings).unwrap().api.to_string();
        assert_eq!(api("{}"), "https://api.github.com/");
        assert_eq!(api("githubUrl: https://git.example/"), "https://git.example/api/v3");
        assert_eq!(api("githubUrl: https://acme.ghe.com"), "https://api.acme.ghe.com/");
    }

    #[test]
    fn the_token_goes_to_no_other_host_and_never_in_the_clear() {
        for settings in
            ["githubApiUrl: https://other.example", "githubUrl: http://git.example", "githubUrl: x"]
        {
            assert!(host(settings).is_err(), "{settings}");
        }
    }
}
