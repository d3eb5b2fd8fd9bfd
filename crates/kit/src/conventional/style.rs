//! How a repository words its commits, read from its history and its rules.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Kind;
use super::rules::Rules;
use crate::git::{CommitInfo, Repo, RepoPath, Result};
use crate::suite::re;

/// How many commits are read, and how many of those it takes to show a habit.
const READ: usize = 200;
const ENOUGH: usize = 2;
/// A project may have changed its form, so only the latest commits set it.
const RECENT: usize = 20;
const USUAL_WIDTH: usize = 72;
/// The shortest limit in common use.
const NARROW_SUBJECT: usize = 50;
const TYPES: [&str; 11] =
    ["feat", "fix", "docs", "chore", "refactor", "test", "ci", "build", "perf", "style", "revert"];
/// Nearly every change touches these, so they say nothing of what it is about.
const ASIDES: [&str; 8] = ["doc", "docs", "readme", "changelog", "spec", "specs", "test", "tests"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Style {
    pub(super) form: Form,
    /// The repository's word for the kind of change.
    pub(super) kind: String,
    pub(super) scope: String,
    pub(super) has_capital: bool,
    pub(super) has_period: bool,
    pub(super) subject_width: usize,
    pub(super) body_width: usize,
    pub(super) signer: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// `fix(parser): read a tab`
    Conventional,
    /// `parser: read a tab`
    Area,
    /// `Read a tab`
    Plain,
}

/// A commit of the history, taken apart.
struct Sample<'a> {
    form: Form,
    scope: Option<&'a str>,
    description: &'a str,
    is_signed: bool,
}

impl Style {
    /// For a repository that shows no habit.
    pub(super) fn usual(kind: Kind, scope: String) -> Self {
        Self {
            form: Form::Conventional,
            kind: names(kind)[0].into(),
            scope,
            has_capital: false,
            has_period: false,
            subject_width: USUAL_WIDTH,
            body_width: USUAL_WIDTH,
            signer: None,
        }
    }

    /// The repository's own style, and the other forms that a hook may want in its place.
    pub(super) fn of(repo: &Repo, kind: Kind, name: &str, paths: &[RepoPath]) -> Result<(Self, [Self; 3])> {
        let (history, rules) = (repo.commits_by_people(READ)?, Rules::read(repo.root()));
        let all: Vec<_> = history.iter().filter_map(Sample::of).collect();
        let mut style = Self::usual(kind, name.to_owned());
        if all.len() >= ENOUGH && !rules.are_conventional() {
            let forms = [Form::Area, Form::Conventional, Form::Plain].into_iter();
            let count = |form: &Form| all.iter().take(RECENT).filter(|sample| sample.form == *form).count();
            style.form = forms.max_by_key(count).unwrap_or(Form::Plain);
        }
        let alike: Vec<_> = all.iter().filter(|sample| sample.form == style.form).collect();
        let mostly =
            |holds: fn(&Sample) -> bool| alike.iter().filter(|it| holds(it)).count() * 2 > alike.len();
        style.has_capital =
            !rules.are_conventional() && mostly(|it| it.description.starts_with(char::is_uppercase));
        style.has_period = !rules.are_conventional() && mostly(|it| it.description.ends_with('.'));
        if mostly(|it| it.is_signed) || rules.has("signed-off-by", "always") {
            style.signer = repo.committer()?;
        }

        let used: Vec<_> = alike.iter().filter_map(|sample| sample.scope).collect();
        let allowed = rules.list("scope-enum");
        let mut scopes: Vec<_> = allowed.iter().flatten().map(String::as_str).collect();
        scopes.extend(
            used.iter().filter(|scope| allowed.as_ref().is_none_or(|all| all.iter().any(|it| it == *scope))),
        );
        let fitting = scope_for(&scopes, kind, paths).or_else(|| scopes.contains(&name).then_some(name));
        let commonest = scopes.iter().rev().max_by_key(|scope| used.iter().filter(|it| it == scope).count());
        let any_scope = fitting.or(commonest.copied()).unwrap_or(name).to_owned();
        if rules.has("scope-empty", "never") {
            style.scope.clone_from(&any_scope);
        } else if rules.has("scope-empty", "always") {
            style.scope.clear();
        } else if all.len() >= ENOUGH || allowed.is_some() {
            style.scope = fitting.unwrap_or_default().into();
        }

        if let Some(types) = rules.list("type-enum") {
            let known = names(kind).iter().find(|name| types.iter().any(|it| it == *name));
            style.kind = known.map_or_else(|| types[0].clone(), |name| (*name).into());
        }
        style.subject_width = rules.number("header-max-length").unwrap_or(USUAL_WIDTH).min(USUAL_WIDTH);
        style.body_width = rules.number("body-max-line-length").unwrap_or(USUAL_WIDTH).min(USUAL_WIDTH);

        let other = |form, scope| Self {
            form,
            scope,
            has_capital: form == Form::Plain,
            has_period: false,
            ..style.clone()
        };
        let others = [
            other(Form::Conventional, String::new()),
            other(Form::Conventional, any_scope),
            other(Form::Plain, String::new()),
        ];
        Ok((style, others))
    }

    pub(super) fn narrow(&self) -> Self {
        Self { subject_width: self.subject_width.min(NARROW_SUBJECT), ..self.clone() }
    }
}

impl<'a> Sample<'a> {
    /// Nothing for a subject that a tool wrote, or for a lone word. A story's commits are ours.
    fn of(commit: &'a CommitInfo) -> Option<Self> {
        let subject = commit.subject().trim_end();
        let is_ours = ["Story", "Epic"].iter().any(|key| !commit.trailers(key).is_empty());
        if is_ours || re!(r#"^(Revert "|Merge |fixup! |squash! |\S*$)"#).is_match(subject) {
            return None;
        }
        let parts = re!(r"^([\w./-]+)(?:\(([^()]+)\))?!?: +(.+)").captures(subject);
        let part = |index| Some(parts.as_ref()?.get(index)?.as_str());
        let (form, scope) = match (part(1), part(2)) {
            (Some(word), scope) if scope.is_some() || TYPES.contains(&word) => (Form::Conventional, scope),
            (Some(area), _) => (Form::Area, Some(area)),
            (None, _) => (Form::Plain, None),
        };
        let is_signed = !commit.trailers("Signed-off-by").is_empty();
        Some(Self { form, scope, description: part(3).unwrap_or(subject), is_signed })
    }
}

/// The words for a kind, the usual one first.
fn names(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Feat => &["feat", "feature", "add"],
        Kind::Fix => &["fix", "bugfix", "bug"],
        Kind::Perf => &["perf", "refactor", "chore"],
        Kind::Refactor => &["refactor", "chore"],
        Kind::Test => &["test", "tests", "chore"],
        Kind::Build => &["build", "chore"],
        Kind::Ci => &["ci", "build", "chore"],
        Kind::Style => &["style", "refactor", "chore"],
        Kind::Docs => &["docs", "doc", "chore"],
        Kind::Chore => &["chore", "build", "misc"],
    }
}

/// The scope that names a folder or a file of more of the paths than any other does.
fn scope_for<'a>(scopes: &[&'a str], kind: Kind, paths: &[RepoPath]) -> Option<&'a str> {
    let is_aside = |name: &str| kind != Kind::Docs && ASIDES.contains(&name);
    let mut paths: Vec<_> =
        paths.iter().map(|path| path.with_extension("").to_string_lossy().to_lowercase()).collect();
    paths.retain(|path| !path.split('/').any(is_aside));
    let paths: Vec<_> = paths.iter().map(|path| format!("/{path}/")).collect();
    let mut counts: BTreeMap<_, _> =
        scopes.iter().filter(|scope| **scope != names(kind)[0]).map(|scope| (*scope, 0)).collect();
    for (scope, count) in &mut counts {
        let name = format!("/{}/", scope.to_lowercase());
        *count = paths.iter().filter(|path| path.contains(&name)).count();
    }
    let mut ranked: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 0).collect();
    ranked.sort_by_key(|(_, count)| Reverse(*count));
    match ranked[..] {
        [(_, first), (_, second), ..] if first == second => None,
        _ => ranked.first().map(|(scope, _)| *scope),
    }
}
