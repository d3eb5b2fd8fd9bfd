//! The checks of `doctor` that several workflows need, each ready for
//! [`Registry::checks`](workhorse_engine::Registry::checks). None writes a file or sends a request.

use workhorse_engine::Paths;
use workhorse_engine::doctor::Check;

use crate::workspace::{NamedRepo, Workspace};

/// Whether git can commit in each repository of the run.
pub fn git_identity(at: &Paths) -> Vec<Check> {
    let look = |repo: NamedRepo| {
        Ok(match repo.git.identity()? {
            Some(who) => Check::ready("git", format!("{}: commits are by {who}", repo.name)),
            None => Check::blocked(
                "git",
                format!(
                    "{}: git does not know who you are; run `git config --global user.name NAME` \
                     and `git config --global user.email ADDRESS`",
                    repo.name
                ),
            ),
        })
    };
    Check::all("git", || {
        let repos = Workspace::of(at)?.repos()?;
        if repos.is_empty() {
            return Ok(vec![Check::advice("git", "there is no repository to commit in; run `git init`")]);
        }
        repos.into_iter().map(look).collect()
    })
}

/// Whether each repository has its origin on a code host, and a token for it.
#[cfg(feature = "github")]
pub fn github_token(at: &Paths) -> Vec<Check> {
    use crate::forge::{Client, Offline};

    let look = |NamedRepo { name, git }: NamedRepo| {
        let step = match Client::connect(git.root())? {
            Ok(github) => {
                let (slug, variable) = (github.slug(), github.token_variable());
                let found =
                    format!("{name}: pull requests go to {slug} with {variable}, which was not tried");
                if github.has_a_jobs_token() {
                    let why =
                        "it looks like a job's own token, and CI on what that pushes waits for approval";
                    return Ok(Check::advice("token", format!("{found}; {why}")));
                }
                return Ok(Check::ready("token", found));
            }
            Err(why @ Offline::NoToken { .. }) => {
                format!("{why}; set one, or for GitHub run `gh auth login`")
            }
            Err(why @ (Offline::NoOrigin | Offline::NoRepo)) => format!("{why}; add one on a code host"),
            Err(why @ Offline::OtherHost { .. }) => why.to_string(),
        };
        Ok(Check::advice("token", format!("{name}: work stays on local branches, as {step}")))
    };
    // A workspace that cannot be read is reported once, by `git_identity`.
    let repos = Workspace::of(at).and_then(|workspace| workspace.repos()).unwrap_or_default();
    Check::all("token", || repos.into_iter().map(look).collect())
}

/// Whether there is a browser to drive, which is started once to see.
#[cfg(feature = "qa")]
pub fn browser(at: &Paths) -> Vec<Check> {
    let host = crate::qa::Host::new(crate::runner(at));
    let found = host.find_browser();
    #[cfg(feature = "browser")]
    let found =
        found.and_then(|it| crate::qa::browser::try_out(&host).map(|()| it).map_err(|why| why.to_string()));
    vec![match found {
        Ok(found) => Check::ready("browser", found.display()),
        Err(why) => Check::advice("browser", format!("only a web product needs one, and {why}")),
    }]
}

/// Whether the book can be read, and how sound it is.
#[cfg(feature = "symbols")]
pub fn book(at: &Paths) -> Vec<Check> {
    use crate::book::{self, Book};

    Check::all("book", || {
        let book = Book::at(book::paths::of(at)?)?;
        let root = book.paths().root().display();
        if !book.paths().has_book() {
            let next = "workhorse-author writes its epics, and workhorse-okf-builder its feature pages";
            return Ok(vec![Check::advice("book", format!("there is none in {root} yet; {next}"))]);
        }
        let report = book.doctor(&book::doctor::Options::default())?;
        let ignored = report.findings.iter().filter(|it| it.code == book::doctor::Code::IgnoredKey);
        let ignored = ignored.map(|it| Check::advice("book", format!("{}: {}", it.path, it.message)));
        let whole = match report.errors {
            0 => Check::ready("book", format!("in {root}, with no errors")),
            errors => Check::advice(
                "book",
                format!("in {root}, with {errors} error(s); `ostler doctor` lists them"),
            ),
        };
        Ok([whole].into_iter().chain(ignored.take(10)).collect())
    })
}
