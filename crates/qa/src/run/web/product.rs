//! Whether what a scenario asserts on is the product.

use url::{Host, Url};

use crate::browser::{Error, Page};
use crate::plan::{Check, Op, UiAction};

/// What a scenario has to do with the product at a target's `base_url`.
pub(super) struct Product {
    base: Option<Url>,
    opened: bool,
    /// Whether it asserts that some element is there, which an error page would not satisfy by chance.
    expects_content: bool,
}

impl Product {
    pub(super) fn new(base_url: &str, actions: &[UiAction]) -> Self {
        let is_presence = |op: &Op| matches!(op, Op::Expect(_, check) if !is_absence(check));
        let expects_content = actions.iter().any(|action| is_presence(&action.op));
        Self { base: Url::parse(base_url).ok(), opened: false, expects_content }
    }

    /// Notes an address that the scenario asked for or arrived at.
    pub(super) fn visited(&mut self, url: &str) {
        let both = self.base.as_ref().zip(Url::parse(url).ok());
        self.opened |= both.is_some_and(|(base, url)| server(base) == server(&url));
    }

    /// Fails an assertion that held, if that says nothing about the product.
    pub(super) fn vouch(&mut self, page: &mut Page, op: &Op) -> Result<(), Error> {
        let url = page.url()?;
        self.visited(&url);
        let why = if url.starts_with("chrome-error:") {
            "the page did not load".to_owned()
        } else if !self.opened || url.starts_with("data:") || url.starts_with("about:") {
            "the scenario is not on the product; `goto` an address under its target's `base_url`".to_owned()
        } else if matches!(op, Op::Expect(..)) && !self.expects_content && page.status()? >= 400 {
            let status = page.status()?;
            format!(
                "`{url}` is an error page (HTTP {status}); if that is meant, also expect something that it shows"
            )
        } else {
            return Ok(());
        };
        Err(Error::Page(why))
    }
}

fn is_absence(check: &Check) -> bool {
    matches!(check, Check::Hidden | Check::Count(0))
}

/// The scheme, the host and the port, where all names of this machine are one.
fn server(url: &Url) -> (&str, Option<&str>, Option<u16>) {
    let is_local = url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.is_loopback(),
    });
    (url.scheme(), url.host_str().filter(|_| !is_local), url.port_or_known_default())
}
