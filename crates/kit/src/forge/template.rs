//! The repository's template for pull requests.

use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag};

use super::text::visible;
use crate::git::{Repo, Result};

const FOLDERS: [&str; 5] = [".forgejo", ".gitea", ".github", "", "docs"];
const NAMES: [&str; 3] = ["pull_request_template.md", "PULL_REQUEST_TEMPLATE.md", "Pull_Request_Template.md"];
const ABOUT: [&str; 6] = ["descri", "summary", "what", "overview", "changes", "purpose"];

/// A description, set in the template that the base has, if any.
pub(super) fn filled(repo: &Repo, base: &str, description: &str) -> Result<String> {
    let base = repo.resolve(&format!("refs/remotes/origin/{base}"))?.or(repo.branch_head(base)?);
    let Some(base) = base else { return Ok(description.into()) };
    for path in FOLDERS.iter().flat_map(|folder| NAMES.map(|name| Path::new(folder).join(name))) {
        if let Some(template) = repo.file_at(&base, path)? {
            return Ok(fill(&String::from_utf8_lossy(&template), description));
        }
    }
    Ok(description.into())
}

/// The description goes under the heading that asks for one, or else on top. No box is ticked for anybody.
fn fill(template: &str, description: &str) -> String {
    let front = workhorse_files::front_matter(template).map_or(0, |front| front.body);
    let template = visible(&template[front..]);
    let headings = Parser::new(&template)
        .into_offset_iter()
        .filter_map(|(event, range)| matches!(event, Event::Start(Tag::Heading { .. })).then_some(range));
    let mut asking =
        headings.filter(|it| ABOUT.iter().any(|word| template[it.clone()].to_lowercase().contains(word)));
    let (above, below) = template.split_at(asking.next().map_or(0, |heading| heading.end));
    let parts = [above, description, below].map(str::trim).into_iter().filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn the_description_goes_where_the_template_asks_for_it() {
        let template =
            "\u{feff}## Ticket\r\n\r\n## What and why\r\n<!-- Say it. -->\r\n\r\n## Checks\r\n- [ ] Docs\r\n";
        assert_eq!(
            fill(template, "Adds it."),
            "## Ticket\n\n## What and why\n\nAdds it.\n\n## Checks\n- [ ] Docs"
        );
        assert_eq!(fill("---\nname: Any\n---\n- [ ] I ran it", "Adds it."), "Adds it.\n\n- [ ] I ran it");
    }
}
