use ostler::NodeType;
use ostler::graph::{CodeRef, HopKind, NodeFilter};

use crate::Repo;

#[test]
fn headings_take_their_type_from_their_container_or_their_first_word() {
    let repo = Repo::empty();
    repo.page(
        "a",
        "concept.rich",
        "## methods\n### run\n#### Fields\n##### size\n### Field: odd one\n## Notes\n### fields\n",
    );
    let graph = repo.book().graph();
    let nodes = graph.nodes().iter().map(|node| {
        format!("{} {} #{} <{}", node.node_type, node.title, node.anchor, graph.ancestors(node).count())
    });
    let expected = [
        "concept a # <0",
        "method run #run <1",
        "field size #size <2",
        "field odd one #field-odd-one <1",
        "untyped Notes #notes <1",
        "untyped fields #fields <2",
    ];
    assert_eq!(nodes.collect::<Vec<_>>(), expected);
    assert_eq!(graph.node_at_line("docs/features/web/a.md", 9).unwrap().title, "size");
}

#[test]
fn links_are_decoded_before_they_are_resolved() {
    let repo = Repo::empty();
    repo.page("my page", "concept", "## Café\n").write("README.md", "# Top\n");
    repo.page("a", "concept", "- extends: [x](<my page.md#café>)\n- see [y](my%20page.md#caf%C3%A9)\n\n[r](../../../README.md#top) [n](#nope) [c](a.py::b)\n");
    let graph = repo.book().graph();
    let edges: Vec<_> =
        graph.nodes()[0].edges.iter().map(|edge| (edge.via.as_str(), edge.resolves())).collect();
    assert_eq!(edges, [("extends", true), ("prose", true), ("prose", true), ("prose", false)]);
}

#[test]
fn code_refs_stop_where_commentary_starts() {
    let values = ["`a.py::A`, `b, c.py` (see `x`)", "d.py, a.py::A", "none"].map(str::to_owned);
    assert_eq!(
        CodeRef::all_in(&values).iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["a.py::A", "b, c.py", "d.py"]
    );
}

#[test]
fn a_route_prefers_leads_to_and_follows_a_flow_from_its_first_step() {
    let repo = Repo::empty();
    repo.page("a", "screen", "## Components\n### go\n- leads-to: [b](b.md)\n")
        .page("b", "screen", "")
        .page("note", "concept", "");
    repo.page("c", "screen", "- requires:\n  - none — public\n- params:\n  - id: from [b](b.md)\n");
    repo.page(
        "f",
        "flow",
        "- start: [b](b.md)\n- steps:\n  - [a](a.md)\n  - [b](b.md)\n  - [n](note.md)\n  - [c](c.md)\n",
    );
    let (graph, id) = (repo.book().graph(), |name| format!("docs/features/web/{name}.md"));
    let route = graph.navigation(None).route(&id("a"), &id("c")).unwrap();
    assert_eq!(route.iter().map(|hop| hop.kind).collect::<Vec<_>>(), [HopKind::LeadsTo, HopKind::FlowStep]);
    let needs = &route[1].preconditions;
    assert_eq!((needs.declared, needs.guards.len(), &*needs.params[0].from), (true, 0, "b.md"));
    assert_eq!(graph.navigation(None).route(&id("c"), &id("a")), None);
}

#[test]
fn a_locator_goes_by_role_and_then_by_selector() {
    let repo = Repo::empty();
    repo.page("a", "screen", "## Components\n### a\n- role: `button`\n- name: Say \"hi\"\n### b\n- role: N/A\n- selector: `#b`\n### c\n");
    let found = repo.book().graph().locators(|_| true);
    let locators: Vec<_> = found.screens[0].locators.iter().map(|it| it.locator.as_str()).collect();
    assert_eq!(
        locators,
        [r#"getByRole("button", { name: "Say \"hi\"", exact: true })"#, "locator(\"#b\")", ""]
    );
}

#[test]
fn filters_combine() {
    let graph = Repo::planned().book().graph();
    let titles = |filter| graph.select(&filter).iter().map(|node| node.title.clone()).collect::<Vec<_>>();
    let (any, unit) = (NodeFilter::default, "docs/features/unitconv/concepts/unit.md".to_owned());
    assert_eq!(
        titles(NodeFilter { path: Some("concept:unit > field:".into()), ..any() }),
        ["symbol", "factor"]
    );
    assert_eq!(
        titles(NodeFilter {
            under: Some(unit.clone()),
            fields: vec![("Type".into(), "NUM".into())],
            ..any()
        }),
        ["factor"]
    );
    assert_eq!(
        titles(NodeFilter { links_to: Some(unit), node_type: Some(NodeType::Command), ..any() }),
        ["convert"]
    );
    assert_eq!(
        titles(NodeFilter { orphans: true, title: Some("CONVERT".into()), ..any() }),
        ["Convert a distance"]
    );
}

#[test]
fn a_page_is_no_orphan_if_another_links_to_one_of_its_sections() {
    let repo = Repo::empty();
    for (name, link) in [("cart", "[own](#part) [other](price.md#part)"), ("price", "")] {
        let text = format!("---\ntype: concept\n---\n# {name}\n\n{link}\n\n## Part\n");
        repo.write(&format!("docs/features/shop/{name}.md"), text);
    }
    let graph = repo.book().graph();
    let orphans = graph.select(&NodeFilter { orphans: true, ..NodeFilter::default() });
    assert_eq!(orphans.iter().map(|node| &node.id).collect::<Vec<_>>(), ["docs/features/shop/cart.md"]);
}
