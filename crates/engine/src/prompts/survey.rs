//! What a repository offers the prompts, found without rendering them.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::{Prompter, Skills, flavors};
use crate::agent::AgentCli;
use crate::doctor::Check;

/// One call of `find_by_tags`: for each tag, the values that it can take.
type Query<'a> = Vec<Vec<&'a str>>;

/// Loops within loops can multiply without bound.
const MOST_COMBINATIONS: usize = 10_000;

impl Prompter {
    pub(crate) fn survey(&self, cli: &AgentCli, repo_dir: &Path) -> Result<Vec<Check>> {
        let unresolved = self.check(cli, repo_dir)?.into_iter();
        let mut checks: Vec<Check> =
            unresolved.map(|line| Check::advice("flavors", format!("{line}; install it"))).collect();
        let flavors = flavors::all(self.embedded, repo_dir)?;
        let replaced: Vec<&str> = flavors.iter().map(|flavor| flavor.prompt.as_str()).collect();
        checks.push(match replaced.as_slice() {
            [] => Check::ready("flavors", "none; the built-in prompts apply"),
            names => Check::ready("flavors", names.join(", ")),
        });

        let built_in: Vec<&str> = self.embedded.templates().map(|(_, source)| source).collect();
        let sources = built_in.into_iter().chain(flavors.iter().map(|flavor| flavor.source.as_str()));
        let queries: BTreeSet<Query> = sources.flat_map(queries_in).collect();
        let skills = self.skills(cli, repo_dir, repo_dir, &[]);
        checks.extend(queries.iter().map(|query| answer(query, &skills)));
        Ok(checks)
    }
}

fn answer(query: &Query, skills: &Skills) -> Check {
    let combinations = query.iter().fold(vec![Vec::new()], |heads: Vec<Vec<&str>>, values| {
        let longer = heads.iter().flat_map(|head| values.iter().map(move |tag| [head, &[*tag][..]].concat()));
        longer.take(MOST_COMBINATIONS).collect()
    });
    let matches: Vec<String> = combinations
        .iter()
        .filter_map(|tags| {
            let found = Vec::from_iter(skills.tagged(tags));
            (!found.is_empty()).then(|| format!("tagged {}: {}", tags.join(" and "), found.join(", ")))
        })
        .collect();
    if !matches.is_empty() {
        return Check::ready("skills", matches.join("\n"));
    }
    let tag = |values: &Vec<&str>| match values.as_slice() {
        [only] => format!("`{only}`"),
        several => format!("one of {}", several.join("/")),
    };
    let asked = query.iter().map(tag).collect::<Vec<_>>().join(" and ");
    let (example, folder) =
        (combinations.first().map(|tags| tags.join(", ")).unwrap_or_default(), skills.folder());
    Check::advice(
        "skills",
        format!(
            "the prompts would point the agent to your skills, but none has the tags that they look for:\n\
             {asked}\n\
             to tag one, put a line such as `tags: [{example}]` in the front matter of {folder}/NAME/SKILL.md"
        ),
    )
}

/// The queries whose tags are all literals, or variables of loops over literals.
fn queries_in(source: &str) -> impl Iterator<Item = Query<'_>> {
    source.match_indices("find_by_tags(").filter_map(|(start, _)| {
        let (before, call) = source.split_at(start);
        let tags = list(call.split_once(')')?.0.split_once('=')?.1)?;
        let values = |tag| match literal(tag) {
            Some(tag) => Some(vec![tag]),
            None => list(before.rsplit_once(&format!("for {tag} in"))?.1)?.into_iter().map(literal).collect(),
        };
        tags.into_iter().map(values).collect()
    })
}

/// The items of the list that `text` starts with, if it has any.
fn list(text: &str) -> Option<Vec<&str>> {
    let (inside, _) = text.trim_start().strip_prefix('[')?.split_once(']')?;
    let items: Vec<&str> = inside.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
    (!items.is_empty()).then_some(items)
}

fn literal(item: &str) -> Option<&str> {
    item.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_gives_its_values_and_a_computed_tag_is_left_out() {
        let source = r#"{% for layer in ["web", 'cli'] %}{{ find_by_tags(tags=[layer, "qa"]) }}{% endfor %}
            {{ find_by_tags(tags=[vars.tag]) }} {{ find_by_tags(tags=vars.all) }} {{ find_by_tags(tags=[]) }}
            {{ find_by_tags( tags = ["docs",] ) }} find_by_tags("#;
        let found: Vec<Query> = queries_in(source).collect();
        assert_eq!(found, [vec![vec!["web", "cli"], vec!["qa"]], vec![vec!["docs"]]]);
    }
}
