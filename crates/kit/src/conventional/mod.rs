//! Commit messages and pull request titles, worded as the repository words its own.

mod rules;
mod style;
mod text;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::style::{Form, Style};
use self::text::{cleaned, one_line, wrapped};
use crate::git::{Repo, RepoPath, Result};

/// A commit message. Until it is [styled](Self::styled), its subject is `<type>(<scope>): <description> <marker>`.
///
/// Any of its text may be an agent's: escape codes, secrets and the markers that switch CI off are taken out.
///
/// ```
/// use workhorse_kit::conventional::{Kind, Message};
///
/// let message = Message::new(Kind::Feat, "Acme Web", "Story: Add search.").trailer("Story", "search");
/// assert_eq!(message.to_string(), "feat(acme-web): add search\n\nStory: search\n");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Message {
    kind: Kind,
    style: Style,
    description: String,
    marker: String,
    body: String,
    trailers: Vec<String>,
}

/// The type of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// New behaviour.
    Feat,
    /// A defect removed.
    Fix,
    /// The same behaviour, faster.
    Perf,
    /// The same behaviour, in other code.
    Refactor,
    /// Tests only.
    Test,
    /// The build or its dependencies.
    Build,
    /// CI's settings.
    Ci,
    /// Formatting only.
    Style,
    /// Documents only.
    Docs,
    /// Bookkeeping.
    Chore,
}

impl Message {
    /// A message about `repo`. The description may be a heading: it loses a leading `Story:` or `Epic:`,
    /// a final period, and its capital unless the first word is an identifier such as `OAuth`.
    pub fn new(kind: Kind, repo: &str, description: &str) -> Self {
        let is_kept = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let scope = crate::workspace::dashed(repo, is_kept).trim_matches(['-', '.']).to_owned();
        let description = describe(description);
        let style = Style::usual(kind, scope);
        Self { kind, style, description, marker: String::new(), body: String::new(), trailers: vec![] }
    }

    /// Words it as `repo` words its commits: conventional or plain, with its scopes, case, widths and sign-off.
    /// `paths` are what the change touches, and choose the scope.
    ///
    /// The repository's history and its commitlint settings come first. If its `commit-msg` hook refuses
    /// that wording and takes another of ours, the hook decides.
    /// [`Scope::commit_styled`](crate::commit::Scope::commit_styled) calls this.
    pub fn styled(self, repo: &Repo, paths: &[RepoPath]) -> Result<Self> {
        let (own, others) = Style::of(repo, self.kind, &self.style.scope, paths)?;
        let with = |style: &Style| Self { style: style.clone(), ..self.clone() };
        let is_taken = |style: &Style| repo.objection_to(&with(style).to_string()).map(|said| said.is_none());
        if is_taken(&own)? {
            return Ok(with(&own));
        }
        // Each form is offered at its strictest, and then rid of what the hook does not ask for.
        let signer = repo.committer()?;
        for form in std::iter::once(&own).chain(&others) {
            let mut style = Style { signer: signer.clone(), ..form.narrow() };
            if !is_taken(&style)? {
                continue;
            }
            let wide = Style { signer: signer.clone(), ..form.clone() };
            if is_taken(&wide)? {
                style = wide;
            }
            let unsigned = Style { signer: form.signer.clone(), ..style.clone() };
            return Ok(with(if is_taken(&unsigned)? { &unsigned } else { &style }));
        }
        Ok(with(&own))
    }

    /// Ends the subject with a marker such as `[DOCS BLOCKED]`, which is never cut.
    pub fn marker(self, marker: &str) -> Self {
        Self { marker: one_line(marker), ..self }
    }

    /// Puts free text between the subject and the trailers. Its long lines are wrapped.
    pub fn body(self, body: &str) -> Self {
        Self { body: cleaned(body).trim().to_owned(), ..self }
    }

    /// Adds a trailer, unless its value is blank.
    pub fn trailer(mut self, key: &str, value: &str) -> Self {
        if !value.trim().is_empty() {
            self.trailers.push(format!("{key}: {}", one_line(value)));
        }
        self
    }

    /// Whether the [subject](Self::subject) has room for the whole description. If not, the body opens with it.
    pub fn fits(&self) -> bool {
        self.description.chars().count() <= self.room()
    }

    /// The first line. The description is cut, at a word if it can be, to keep it within 72 characters, or
    /// the repository's limit.
    pub fn subject(&self) -> String {
        let description = cut(&self.description, self.room());
        let description = if self.style.has_capital { capitalized(description) } else { description.into() };
        join(&[&self.head(), &description, &self.marker], " ") + self.ending()
    }

    fn head(&self) -> String {
        let Style { form, kind, scope, .. } = &self.style;
        match (form, scope.as_str()) {
            (Form::Conventional, "") => format!("{kind}:"),
            (Form::Conventional, scope) => format!("{kind}({scope}):"),
            (Form::Plain, _) | (Form::Area, "") => String::new(),
            (Form::Area, scope) => format!("{scope}:"),
        }
    }

    fn ending(&self) -> &str {
        if self.style.has_period { "." } else { "" }
    }

    fn room(&self) -> usize {
        let taken = join(&[&self.head(), "x", &self.marker], " ").chars().count() - 1 + self.ending().len();
        self.style.subject_width.saturating_sub(taken)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let whole = if self.fits() { String::new() } else { capitalized(&self.description) + "." };
        let body = wrapped(&join(&[&whole, &self.body], "\n\n"), self.style.body_width);
        let sign_off = self.style.signer.iter().map(|who| format!("Signed-off-by: {who}"));
        let trailers: Vec<_> = self.trailers.iter().cloned().chain(sign_off).collect();
        writeln!(f, "{}", join(&[&self.subject(), &body, &trailers.join("\n")], "\n\n"))
    }
}

fn describe(heading: &str) -> String {
    let heading = one_line(heading);
    let text = match heading.split_once(':') {
        Some((label, rest)) if ["story", "epic"].contains(&label.to_lowercase().as_str()) => rest.trim(),
        _ => &heading,
    };
    with_initial(text.trim_end_matches('.'), str::to_lowercase)
}

fn capitalized(text: &str) -> String {
    with_initial(text, str::to_uppercase)
}

/// Changes the case of the first letter, unless the first word is an identifier.
fn with_initial(text: &str, case: fn(&str) -> String) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    let mut rest_of_word = rest.chars().take_while(|c| *c != ' ');
    if rest_of_word.any(|c| c.is_uppercase() || c.is_ascii_digit() || "_./(".contains(c)) {
        text.to_owned()
    } else {
        case(first) + rest
    }
}

fn cut(text: &str, room: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(room) else { return text };
    let fits = &text[..end];
    let words = if next == ' ' { fits } else { fits.rsplit_once(' ').map_or(fits, |(words, _)| words) };
    words.trim_end_matches([' ', ',', ';', ':', '.', '-'])
}

fn join(parts: &[&str], between: &str) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(between)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subject(repo: &str, heading: &str) -> String {
        Message::new(Kind::Feat, repo, heading).subject()
    }

    #[test]
    fn a_heading_becomes_a_description() {
        assert_eq!(subject("Acme_Web.v2", "Epic: Ship  it."), "feat(acme_web.v2): ship it");
        assert_eq!(subject(".@org/web!", "OAuth sign-in"), "feat(org-web): OAuth sign-in");
        assert_eq!(subject("日本", "Étape\nsuivante: S3"), "feat: étape suivante: S3");
    }

    #[test]
    fn only_the_description_is_cut() {
        let heading = format!("Story: Add {}", "très long ".repeat(8));
        let marker = "[QA FAILED after 3 attempts — needs manual review]";
        let message = Message::new(Kind::Feat, "acme", &heading);
        assert_eq!(message.subject(), format!("feat(acme): add {}très", "très long ".repeat(5)));
        assert!(!message.fits() && Message::new(Kind::Feat, "acme", "Add it.").fits());
        assert_eq!(message.marker(marker).subject(), format!("feat(acme): add très {marker}"));

        let crowded = Message::new(Kind::Feat, &"r".repeat(40), "add").marker(marker);
        assert!(crowded.subject().ends_with(&format!("r): {marker}")));
    }

    #[test]
    fn what_the_subject_has_no_room_for_is_in_the_body() {
        let message = Message::new(Kind::Fix, "a", &"count it ".repeat(9)).body("Why.").to_string();
        assert!(message.ends_with(&format!("\n\nCount it{}\ncount it.\n\nWhy.\n", " count it".repeat(7))));
    }

    #[test]
    fn a_value_cannot_add_a_trailer_of_its_own() {
        let message = Message::new(Kind::Fix, "a", "b").body("Why.\n").trailer("Epic", "");
        assert_eq!(
            message.trailer("Story", "x\nEpic: y").to_string(),
            "fix(a): b\n\nWhy.\n\nStory: x Epic: y\n"
        );
    }
}
