//! The checks of the feature book: types, code references, fields, links, screens and locators.

use std::collections::{HashMap, HashSet};

use workhorse_files::read_text;

use super::files::{Files, is_planning_type};
use super::{Code, Finding};
use crate::config::{TEMPLATES, read_yaml};
use crate::graph::{CodeRef, Graph, Home, LinkState, Node, NodeType, Page};
use crate::markdown::SIZE_LIMIT;
use crate::symbols::{Language, Outline, identifiers};
use crate::{Book, Result};

pub(super) fn check(
    book: &Book,
    graph: &Graph,
    files: &mut Files,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let template_kinds = template_kinds(book)?;
    for error in graph.unreadable() {
        files.unreadable(error);
    }
    for page in graph.pages() {
        files.check(&page.path, &page.document);
        check_shape(page, &template_kinds, findings);
        check_links(graph, page, findings);
    }
    let mut sources = Sources { book, read: HashMap::new() };
    for node in graph.nodes() {
        for field in node.node_type.fields() {
            if field.required && !node.fields.has(field.name) {
                let message =
                    format!("the {} `{}` has no `{}` field", node.node_type, node.title, field.name);
                findings.push(on(node, Code::MissingRequiredBullet.finding(field.name, message)));
            } else if field.name == "code" {
                findings.extend(
                    node.code_refs().iter().filter_map(|code| Some(on(node, sources.fault_of(code)?))),
                );
            }
        }
        // A step's `verify` is a command.
        if node.node_type != NodeType::Step {
            let tests = CodeRef::all_in(node.fields.values("verify"));
            findings.extend(tests.iter().filter_map(|test| Some(on(node, sources.missing_test(test)?))));
        }
    }
    check_screens(graph, findings);
    check_locators(graph, findings);
    Ok(())
}

fn on(node: &Node, finding: Finding) -> Finding {
    finding.at(&node.path, node.line)
}

/// The further types of document that the repository's templates declare.
fn template_kinds(book: &Book) -> Result<Vec<String>> {
    let templates = read_yaml(book.paths.root(), TEMPLATES)?;
    let kinds = templates
        .as_mapping()
        .into_iter()
        .flatten()
        .filter_map(|(_, template)| template["kinds"].as_sequence());
    Ok(kinds.flatten().filter_map(|kind| kind["name"].as_str().map(str::to_owned)).collect())
}

fn check_shape(page: &Page, template_kinds: &[String], findings: &mut Vec<Finding>) {
    let document = &page.document;
    let is_known = |base: &String| {
        is_planning_type(base) || NodeType::named(base).is_some() || template_kinds.contains(base)
    };
    if document.front_matter().base_type().is_some_and(|base| !is_known(&base)) {
        let declared = document.front_matter().text("type").unwrap_or_default();
        findings.push(
            Code::UnknownType
                .finding(&declared, format!("`{declared}` is no type of page"))
                .at(&page.path, 1),
        );
    }
    for section in
        document.walk_sections().filter(|section| section.level == 2 && !section.children.is_empty())
    {
        if let Some((_, exact)) =
            NodeType::contained_by(&section.title).filter(|(_, exact)| section.title != *exact)
        {
            let message = format!("`## {}` must be spelled `## {exact}`", section.title);
            findings.push(Code::BadHeadingType.finding("", message).at(&page.path, section.line));
        }
    }
    if let Some(file_type) = NodeType::of_page(document)
        && let Home::Page { needs: Some(title), .. } = file_type.home()
        && document.find_section(title).is_none()
    {
        let message = format!("a {file_type} page must have `## {title}`");
        findings.push(Code::MissingRequiredSection.finding("", message).at(&page.path, 1));
    }
}

fn check_links(graph: &Graph, page: &Page, findings: &mut Vec<Finding>) {
    let mut reported = HashSet::new();
    let mut relations = None;
    for link in page.links().filter(|link| !link.resolves() && reported.insert(&link.href)) {
        let relations: &HashSet<_> = relations.get_or_insert_with(|| {
            let edges = graph.nodes_on(&page.path).iter().flat_map(|node| &node.edges);
            edges.filter(|edge| edge.is_relation()).map(|edge| &edge.href).collect()
        });
        let (code, why) = if link.state == LinkState::MissingFile {
            (Code::DanglingLink, format!("there is no file `{}`", link.page()))
        } else {
            (Code::MissingAnchor, format!("`{}` has no such heading", link.page()))
        };
        let code = if relations.contains(&link.href) { Code::UnresolvedRelation } else { code };
        let message = format!("the link to `{}` is broken: {why}", link.href);
        findings.push(code.finding(&link.href, message).at(&page.path, link.line));
    }
}

fn check_screens(graph: &Graph, findings: &mut Vec<Finding>) {
    for (surface, navigation) in
        graph.navigations().filter(|(_, navigation)| !navigation.screens().is_empty())
    {
        let Some(unreachable) = navigation.unreachable() else {
            let message =
                format!("no screen of `{surface}` is an entry point, so none can be shown to be reachable");
            findings.push(Code::NoEntryPoint.finding(surface, message));
            continue;
        };
        findings.extend(unreachable.into_iter().map(|screen| {
            let message = format!("no route leads to `{}` from an entry point of `{surface}`", screen.title);
            on(screen, Code::UnreachableScreen.finding(&screen.id, message))
        }));
    }
}

fn check_locators(graph: &Graph, findings: &mut Vec<Finding>) {
    let locators = graph.locators(|_| true);
    let mut report = |code: Code, id: &str, fault: String| {
        findings.extend(
            graph.node(id).map(|node| on(node, code.finding(id, format!("`{}` {fault}", node.title)))),
        );
    };
    for collision in &locators.collisions {
        for id in &collision.nodes {
            let fault = format!(
                "is one of {} with the role `{}` and the name {:?}",
                collision.nodes.len(),
                collision.role,
                collision.name
            );
            report(Code::AmbiguousLocator, id, fault);
        }
    }
    for defect in &locators.invalid_roles {
        report(
            Code::InvalidRole,
            &defect.node,
            format!("has the role `{}`, which is no ARIA role", defect.role),
        );
    }
    for defect in &locators.unnamed {
        report(Code::UnnamedInteractive, &defect.node, format!("is a `{}` with no name", defect.role));
    }
}

/// The cited source files, each parsed at most once. One that has no outline grounds any symbol.
struct Sources<'a> {
    book: &'a Book,
    read: HashMap<String, Option<Outline>>,
}

impl Sources<'_> {
    /// Words in place of a path are a remark, and name no test.
    fn missing_test(&self, test: &CodeRef) -> Option<Finding> {
        let (root, path) = (self.book.paths.root(), &test.path);
        let file = root.join(path);
        let why = if file.exists() {
            let source =
                Some(&file).filter(|it| it.is_file()).and_then(|it| read_text(it, SIZE_LIMIT).ok())?;
            let name = test.symbol.as_deref().and_then(|name| name.split('[').next()).unwrap_or_default();
            let is_for_tests =
                ["test", "spec", "e2e", "check"].iter().any(|word| path.to_lowercase().contains(word))
                    || Language::of(&file).is_none()
                    || ["#[test]", "::test]", "cfg(test)", "```", ">>> ", "def test", "vitest"]
                        .iter()
                        .any(|it| source.contains(it));
            let known: HashSet<_> = identifiers(&source).collect();
            if !is_for_tests {
                format!("`{path}` holds no tests")
            } else if identifiers(name).all(|word| known.contains(word)) {
                return None;
            } else {
                format!("`{path}` has no `{name}`")
            }
        } else {
            (test.symbol.is_some() || !path.contains(char::is_whitespace))
                .then(|| format!("there is no file `{path}`"))?
        };
        Some(
            Code::MissingTest
                .finding(&test.to_string(), format!("`verify` names the test `{test}`, but {why}")),
        )
    }

    fn fault_of(&mut self, code: &CodeRef) -> Option<Finding> {
        let file = self.book.paths.root().join(&code.path);
        if !self.read.contains_key(&code.path) && !file.is_file() {
            return Some(
                Code::DanglingCodeRef.finding(&code.to_string(), format!("there is no file `{}`", code.path)),
            );
        }
        let symbol = code.symbol.as_ref()?;
        let parse = || Some(Language::of(&file)?.outline(&read_text(&file, SIZE_LIMIT).ok()?));
        let outline = self.read.entry(code.path.clone()).or_insert_with(parse).as_ref()?;
        let message = || format!("`{}` does not declare `{symbol}`", code.path);
        (!outline.grounds(symbol)).then(|| Code::MissingCodeSymbol.finding(&code.to_string(), message()))
    }
}
