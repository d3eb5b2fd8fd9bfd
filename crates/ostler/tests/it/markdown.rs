use ostler::markdown::{Document, Unreadable, anchor};
use proptest::prelude::*;

fn parse(text: &str) -> Document {
    Document::parse(text).unwrap()
}

#[test]
fn sections_nest_by_level_and_code_holds_none() {
    let document = parse(
        "---\na: 1\n---\nlead\n\nTop\n===\n\n### Deep ##\n\n```\n# fake\n```\n\n## C# notes\n#### Blank\n> # quoted\n## Bare\n### Too\n",
    );
    let outline: Vec<_> = document.walk_sections().map(|it| (it.level, it.title.as_str(), it.line)).collect();
    assert_eq!(
        outline,
        [
            (0, "", 4),
            (1, "Top", 6),
            (3, "Deep", 9),
            (2, "C# notes", 15),
            (4, "Blank", 16),
            (2, "Bare", 18),
            (3, "Too", 19)
        ]
    );
    assert!(
        document.find_section("bare").unwrap().is_empty()
            && !document.find_section("C# notes").unwrap().is_empty()
    );
    assert!(document.find_section("deep").is_none());
}

#[test]
fn front_matter_needs_both_fences_at_the_very_top() {
    let type_of = |text| parse(text).front_matter().text("type");
    assert_eq!(type_of("--- \ntype: a\n---  ").as_deref(), Some("a"));
    for text in ["\n---\ntype: a\n---\n", "---\ntype: a\n", "---\ntype: [\n---\n", "---\n- type\n---\n"] {
        assert_eq!(type_of(text), None, "{text:?}");
    }
}

#[test]
fn fields_gather_values_however_the_label_is_marked() {
    let document = parse(
        "- **A:** x\n- `b`: y\n  z\n  - one\n    - two\n- no colon\n- c:\n- _A_: again\n- **D: whole**\n\n> - e: quoted\n",
    );
    let fields = serde_json::to_string(&document.sections()[0].fields()).unwrap();
    assert_eq!(fields, r#"{"a":["x","again"],"b":["y\nz","one","two"],"c":"","d":"whole"}"#);
}

#[test]
fn a_task_box_before_a_bracket_is_skipped() {
    let document = parse("1. [x] [ a ] one\n2. [ ] two\n3. three\n");
    let pairs: Vec<_> = document.walk_bullets().map(ostler::markdown::Bullet::bracketed).collect();
    assert_eq!(pairs, [("a", "one"), ("", "two"), ("", "three")]);
}

#[test]
fn a_ticked_box_or_a_link_is_no_id() {
    let document = parse("- [x] Done\n- [a link](u)\n- [X] [b](u) too\n- [c] (soon)\n");
    let pairs: Vec<_> = document.walk_bullets().map(ostler::markdown::Bullet::bracketed).collect();
    assert_eq!(pairs, [("", "Done"), ("", "[a link](u)"), ("", "[b](u) too"), ("c", "(soon)")]);
}

#[test]
fn tables_and_links_are_read_outside_code() {
    let document = parse(
        "| Key | Note |\n|---|---|\n| `a` | [*x*][r] |\n| b |\n\n![i](i.png) `[c](d)` <https://e.test>\n\n[r]: <my page.md>\n",
    );
    let table = document.walk_tables().next().unwrap();
    assert_eq!((table.column("key"), table.column("none")), (vec!["`a`", "b"], vec![]));
    assert_eq!(table.column("Note")[1], "");
    let links: Vec<_> = document.links().iter().map(|link| (&*link.text, &*link.href, link.line)).collect();
    assert_eq!(links, [("x", "my page.md", 3), ("https://e.test", "https://e.test", 6)]);
    assert_eq!(anchor(" Café: `to_base`  (2) "), "café-to_base-2");
}

#[test]
fn setting_a_key_keeps_comments_quotes_and_other_keys() {
    for (before, after) in [
        ("s: old # why\nz: 1\n", "s: new # why\nz: 1\n"),
        ("s: 'a # b'  # why\n", "s: 'new'  # why\n"),
        ("s: >\n  long\n  text\n# note\nz: 1\n", "s: new\n# note\nz: 1\n"),
        ("s:\n", "s: new\n"),
        ("", "s: new\n"),
        ("{s: old, z: 1}\n", "{s: new, z: 1}\n"),
        ("z:\n  s: inner\n", "z:\n  s: inner\ns: new\n"),
    ] {
        let document = parse(&format!("---\n{before}---\nbody"));
        assert_eq!(document.edited(document.set_front("s", "new")), format!("---\n{after}---\nbody"));
    }
    assert!(parse("---\ns: &it old\nz: *it\n---\n").set_front("s", "new").is_none());
}

#[test]
fn deep_nesting_is_refused() {
    for text in
        ["> ".repeat(50_000), "- ".repeat(500) + "x", format!("---\na: {}\n---\n", "[".repeat(50_000))]
    {
        assert!(matches!(Document::parse(text), Err(Unreadable::TooDeep)));
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_string_written_to_front_matter_reads_back(value in "(?s).{0,12}|yes|1\\.5|a: b|a #b|2026-01-01") {
        let document = parse("---\ns: old\n---\n");
        let written = parse(&document.edited(document.set_front("s", &value)));
        prop_assert_eq!(written.front_matter().get("s").and_then(|read| read.as_str()), Some(value.as_str()));
    }
}
