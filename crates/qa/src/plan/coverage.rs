//! Holds a plan against its QA context: what it must cover, and how the book says to find things.

use std::collections::HashSet;

use workhorse_files::phrase::listed;

use super::tokens::Tokens;
use super::{Body, Command, Driver, Locator, Op, Plan, Scenario, UiAction};
use crate::SpecDir;
use crate::fields::Problems;
use crate::qa_context::{Obligation, QaContext};
use crate::text::{means_none, pattern};

pub(super) fn check(
    plan: &Plan,
    qa_context: &QaContext,
    tokens: &Tokens,
    spec: &SpecDir,
    problems: &Problems,
) {
    for finding in qa_context.errors() {
        problems
            .add(format!("the QA context has an error; fix the book, then rebuild the context: {finding}"));
    }
    let ids: HashSet<_> = qa_context.ids().collect();
    let mut proved = HashSet::new();
    for scenario in &plan.scenarios {
        let report = |problem: String| problems.add(format!("scenario `{}`{problem}", scenario.id));
        for id in scenario.covers.iter().filter(|id| !ids.contains(id.as_str())) {
            report(format!(": {}", not_coverable(id, qa_context, spec)));
        }
        if asserts(&scenario.body) {
            proved.extend(scenario.covers.iter().map(String::as_str));
        } else if !scenario.covers.is_empty() {
            report(format!(": it has `covers` but asserts nothing; {}", how_to_assert(&scenario.body)));
        }
        let in_browser = |name: &str| {
            plan.targets.iter().any(|t| t.name == name && matches!(t.driver, Driver::Browser(_)))
        };
        if let (Body::Ui(actions), true) = (&scenario.body, in_browser(&scenario.target)) {
            follows_the_book(scenario, actions, qa_context, tokens).into_iter().for_each(report);
        }
    }
    for id in qa_context.required().filter(|id| !proved.contains(id)) {
        problems.add(format!("`{id}` is not proved; add it to the `covers` of a scenario that asserts it"));
    }
}

pub(super) fn asserts(body: &Body) -> bool {
    match body {
        Body::Commands(commands) => commands.iter().any(Command::asserts),
        Body::Ui(actions) => actions.iter().any(|action| action.op.asserts()),
        Body::TestFile { name, .. } => name.is_some(),
        Body::MaestroFlow(_) => true,
    }
}

fn how_to_assert(body: &Body) -> &'static str {
    match body {
        Body::Commands(_) => {
            "add `assert_contains`, `expect_http` or `assert_count` on the behaviour itself (an exit banner such as \
             `EXIT:0` held before the story began)"
        }
        Body::TestFile { .. } => {
            "name the test that proves it in `test_name` (the file passed before the story began)"
        }
        Body::Ui(_) | Body::MaestroFlow(_) => "add an action that asserts the behaviour",
    }
}

fn not_coverable(id: &str, qa_context: &QaContext, spec: &SpecDir) -> String {
    let page = pattern!(r"^okf:([^#]+?\.md)(#|:)").captures(id).map(|found| spec.repo().join(&found[1]));
    let reached = |node: &str| {
        id.strip_prefix("okf:")
            .and_then(|rest| rest.strip_prefix(node))
            .is_some_and(|rest| rest.starts_with(':'))
    };
    let documented =
        page.is_some_and(|page| page.is_file()) && !qa_context.obligations.iter().any(|o| reached(&o.node));
    let why = if documented { "is documented but not required by this change" } else { "is unknown" };

    let mut seen = HashSet::new();
    let coverable: Vec<_> =
        qa_context.required().chain(qa_context.ids()).filter(|id| seen.insert(*id)).take(12).collect();
    if coverable.is_empty() {
        return format!("`{id}` {why}; remove it from `covers`, as this change requires no evidence");
    }
    format!(
        "`{id}` {why}; remove it from `covers`, or use an id from the QA context, such as {}",
        listed(coverable)
    )
}

/// The ways in which a browser scenario ignores the locators of what it covers.
fn follows_the_book(
    scenario: &Scenario,
    actions: &[UiAction],
    qa_context: &QaContext,
    tokens: &Tokens,
) -> Vec<String> {
    let covered: Vec<_> =
        scenario.covers.iter().map(|id| qa_context.obligations.iter().find(|o| o.id == *id)).collect();
    let of_covered =
        |key| distinct(covered.iter().flatten().flat_map(|obligation| documented(obligation, key)));
    let roles = of_covered("role");
    let locatable = |o: &Obligation| documented(o, "role").chain(documented(o, "selector")).next().is_some();
    let text_is_needless = !roles.is_empty() && covered.iter().all(|o| o.is_some_and(locatable));
    // A journey may start on any documented screen, not only on one that it covers.
    let routes =
        distinct(qa_context.obligations.iter().flat_map(|obligation| documented(obligation, "route")));
    let covers_a_screen = !of_covered("route").is_empty();

    let mut problems = Vec::new();
    if !roles.is_empty()
        && !actions.iter().any(|action| matches!(action.op.locator(), Some(Locator::Role { .. })))
    {
        let roles = listed(&roles);
        problems.push(format!(
            ": the book documents the role {roles} for what it covers; locate by `role` and `name`"
        ));
    }
    for (n, action) in (1..).zip(actions) {
        if text_is_needless && matches!(action.op.locator(), Some(Locator::Text(_))) {
            problems.push(format!(
                " action {n}: use the book's `role` and `name`, or its selector, instead of `text`"
            ));
        }
        if let Op::Goto(url) = &action.op
            && covers_a_screen
            && !routes.iter().any(|route| on_route(&tokens.expand(url), route))
        {
            problems.push(format!(
                " action {n}: `{url}` is no documented route; go to one of {}",
                listed(&routes)
            ));
        }
    }
    problems
}

fn distinct<'a>(values: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    values.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// The first word of each value of a locator field, unless that word means "none".
fn documented<'a>(obligation: &'a Obligation, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let values = obligation.locators.get(key).into_iter().flatten();
    let words = values
        .filter_map(|value| value.split_whitespace().next())
        .map(|word| word.trim_matches(['`', ',', ';']));
    words.filter(|word| !means_none(word))
}

fn on_route(url: &str, route: &str) -> bool {
    fn segments(url: &str) -> Vec<&str> {
        let path = url.split_once("://").map_or(url, |(_, rest)| rest.find('/').map_or("", |at| &rest[at..]));
        path.split(['?', '#']).next().unwrap_or_default().split('/').filter(|part| !part.is_empty()).collect()
    }
    let (url, route) = (segments(url), segments(route));
    let fits = |(given, wanted): (&&str, &&str)| {
        given == wanted || wanted.starts_with([':', '{']) || given.contains("{{")
    };
    url.len() == route.len() && url.iter().zip(&route).all(fits)
}
