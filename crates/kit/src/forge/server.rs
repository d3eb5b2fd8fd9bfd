//! Which host a repo lives on, and what it is called there.

use std::path::Path;
use std::time::Duration;

use url::Url;
use workhorse_engine::Paths;

use crate::credentials::{self, Token};
use crate::git::{self, Repo};
use crate::workspace::WorkflowSettings;

/// The public hosts that run Gitea or Forgejo, and so need no setting.
const KNOWN_GITEAS: [&str; 2] = ["https://codeberg.org", "https://gitea.com"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    GitHub,
    Gitea,
}

/// The two base URLs of one host.
pub(super) struct Server {
    pub(super) kind: Kind,
    web: Url,
    pub(super) api: Url,
}

/// The server that `origin` is on, and the repo's `owner/name`. Git's and SSH's short names are followed.
pub(super) fn locate<'a>(
    servers: &'a [Server],
    repo: &Repo,
    origin: &str,
) -> git::Result<Option<(&'a Server, String)>> {
    let find = |url: &Url| servers.iter().find_map(|server| Some((server, server.slug(url)?)));
    if let Some(found) = as_url(origin).as_ref().and_then(find) {
        return Ok(Some(found));
    }
    let Some(url) = as_url(&repo.expanded_url(origin)?) else { return Ok(None) };
    Ok(find(&url).or_else(|| find(&behind_alias(url, repo)?)))
}

fn as_url(origin: &str) -> Option<Url> {
    if origin.contains("://") {
        return Url::parse(origin).ok();
    }
    let (host, path) = origin.split_once(':')?;
    Url::parse(&format!("ssh://{host}/{path}")).ok()
}

/// `ssh -G` prints its settings for a name, and connects to nothing.
fn behind_alias(mut url: Url, repo: &Repo) -> Option<Url> {
    let alias = url.host_str().filter(|_| url.scheme() == "ssh")?;
    let ssh = crate::runner(&Paths::of_repo(repo.root())).program("ssh", repo.root());
    let settings = ssh.args(["-G", "--", alias]).run(Duration::from_secs(10)).ok()?;
    let settings = settings.stdout.text();
    url.set_host(Some(settings.lines().find_map(|line| line.strip_prefix("hostname "))?)).ok()?;
    Some(url)
}

impl Server {
    /// Those that `origin` may be on, the most likely first. `agents.yml` comes with the repo, so it may send
    /// the token only to the host that `origin` names, which is the user's choice, and never in the clear.
    pub(super) fn all(settings: &WorkflowSettings) -> Result<Vec<Self>, String> {
        let gitea = |text: &str| {
            let web = parse("giteaUrl", text)?;
            let api = parse("giteaUrl", &format!("{}/api/v1", web.as_str().trim_end_matches('/')))?;
            Ok(Self { kind: Kind::Gitea, web, api })
        };
        let named = given(settings.gitea_url.as_ref()).map(gitea);
        named.into_iter().chain([Self::github(settings)]).chain(KNOWN_GITEAS.map(gitea)).collect()
    }

    fn github(settings: &WorkflowSettings) -> Result<Self, String> {
        let web = parse("githubUrl", given(settings.github_url.as_ref()).unwrap_or("https://github.com"))?;
        let name = web.host_str().unwrap_or_default();
        let implied = if is_cloud(name) {
            format!("https://api.{name}")
        } else {
            format!("{}/api/v3", web.as_str().trim_end_matches('/'))
        };
        let api = parse("githubApiUrl", given(settings.github_api_url.as_ref()).unwrap_or(&implied))?;
        if ![name, &format!("api.{name}")].contains(&api.host_str().unwrap_or_default()) {
            return Err(format!(
                "`workflow.githubApiUrl` must be on {name} or api.{name}; set `githubUrl` too"
            ));
        }
        Ok(Self { kind: Kind::GitHub, web, api })
    }

    pub(super) fn name(&self) -> &str {
        self.web.host_str().unwrap_or_default()
    }

    pub(super) fn usual_variables(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::GitHub if is_cloud(self.name()) => credentials::OF_GITHUB,
            Kind::GitHub => credentials::OF_GITHUB_SERVER,
            Kind::Gitea => credentials::OF_GITEA,
        }
    }

    pub(super) fn token(&self, repo_dir: &Path) -> Option<Token> {
        let login = || credentials::gh_login(repo_dir, self.web.authority());
        credentials::host_token(repo_dir, self.usual_variables())
            .or_else(|| (self.kind == Kind::GitHub).then(login)?)
    }

    /// `owner/repo`, if the URL names a repo on this host.
    fn slug(&self, url: &Url) -> Option<String> {
        let host = url.host_str()?.to_ascii_lowercase();
        // SSH over port 443 has a host name of its own.
        if !["", "ssh.", "www."].iter().any(|prefix| host.strip_prefix(prefix) == Some(self.name())) {
            return None;
        }
        let path = url.path().strip_prefix(self.web.path()).unwrap_or(url.path()).trim_matches('/');
        let (owner, repo) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        (is_name(owner) && is_name(repo)).then(|| format!("{owner}/{repo}"))
    }

    pub(super) fn page(&self, slug: &str) -> String {
        format!("{}/{slug}", self.web.as_str().trim_end_matches('/'))
    }
}

fn is_cloud(host: &str) -> bool {
    host == "github.com" || host.ends_with(".ghe.com")
}

fn given(url: Option<&String>) -> Option<&str> {
    url.map(String::as_str).filter(|url| !url.is_empty())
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

    fn host(settings: &str) -> Result<Server, String> {
        Server::all(&workhorse_files::yaml::from_str(settings).unwrap()).map(|mut all| all.remove(0))
    }

    #[test]
    fn every_form_of_origin_gives_the_slug() {
        let github = host("{}").unwrap();
        let slug = |origin| github.slug(&as_url(origin)?);
        for origin in [
            "git@github.com:acme/web.js.git",
            "ssh://git@github.com/acme/web.js",
            "ssh://git@ssh.github.com:443/acme/web.js.git",
            "https://www.github.com/acme/web.js",
            "https://me@GitHub.com/acme/web.js.git/",
        ] {
            assert_eq!(slug(origin).as_deref(), Some("acme/web.js"), "{origin}");
        }
        for origin in
            ["https://github.com.example/a/b", "git@git.example:a/b", "/srv/a/b", "https://github.com/a"]
        {
            assert_eq!(slug(origin), None, "{origin}");
        }
    }

    #[test]
    fn the_api_url_follows_from_the_web_url() {
        let api = |settings| host(settings).unwrap().api.to_string();
        assert_eq!(api("{}"), "https://api.github.com/");
        assert_eq!(api("githubUrl: https://git.example/"), "https://git.example/api/v3");
        assert_eq!(api("githubUrl: https://acme.ghe.com"), "https://api.acme.ghe.com/");
        assert_eq!(api("giteaUrl: https://git.example/code/"), "https://git.example/code/api/v1");
    }

    #[test]
    fn the_token_goes_to_no_other_host_and_never_in_the_clear() {
        for settings in [
            "githubApiUrl: https://other.example",
            "githubUrl: http://git.example",
            "githubUrl: x",
            "giteaUrl: http://git.example",
        ] {
            assert!(host(settings).is_err(), "{settings}");
        }
    }
}
