use ostler::format_page;
use ostler::markdown::Document;
use proptest::prelude::*;

use crate::Repo;

fn format(text: &str) -> String {
    format_page(&Document::parse(text).unwrap()).unwrap()
}

#[test]
fn a_messy_page_becomes_canonical_and_keeps_its_prose() {
    let messy = "---\nmine: 1\n# about the title\ntitle: 'T'\ntype: screen\n---\n# T\n\n- params: id\n\n- Route:   /\n\n\
        ## components\n\n### Save Button\n- extra:  kept\n- **name**: Save\n  and close\n- role: button\n\n\
        Prose with [[a page.md|text]], [[b.md]] and `[[code]]`.\n\n- selector: late\n\n## Methods\n\n### toBase\n";
    let tidy = "---\ntype: screen\n# about the title\ntitle: 'T'\nmine: 1\n---\n# T\n\n- route: /\n- params:\n  - id\n\n\
        ## Components\n\n### save-button\n- role: button\n- name: Save\n  and close\n- extra:  kept\n\n\
        Prose with [text](<a page.md>), [b.md](b.md) and `[[code]]`.\n\n- selector: late\n\n## Methods\n\n### toBase\n";
    assert_eq!(format(&messy.replace('\n', "\r\n")), tidy.replace('\n', "\r\n"));

    let (repo, page) = (Repo::empty(), "docs/features/web/p.md");
    let book = repo.write(page, messy).book();
    assert_eq!(book.check_format(&[page]).unwrap().changed, [page]);
    assert_eq!(repo.read(page), messy);
    book.format(&["docs/features/web"]).unwrap();
    assert_eq!(repo.read(page), tidy);
    assert!(book.check_format(&[page]).unwrap().changed.is_empty());
}

#[test]
fn keys_stay_put_when_an_alias_would_come_before_its_anchor() {
    let page = "---\nname: &n cli\ntype: *n\n---\n";
    assert_eq!(format(page), page);
}

/// Lines that make trouble in any order. Each `@` becomes a word found nowhere else.
#[rustfmt::skip]
const LINES: &[&str] = &[
    "", "", "", "# @", "## components", "## Commands", "## Methods", "## Interactions", "### Save @", "### Field @",
    "### [@](a.md)", "### Fields", "#### @ ##", "@", "===", "---", "- code: @", "- name: @", "- **Role:** @",
    "* role: @", "- does: @", "- does: # @", "- does:", "- requires: @", "- route: @  ", "- other: @", "- @ @",
    "1. usage: @", "  - @", "  - does: @", "  @", "    @", "\t- @: é", "-", " - name: @", "```", "  ```", "> - role: @",
    "[[@]] [[@|@]]", "[[[@]]] `[[@", "@]]`", "| @ | [[@|@]] |", "|---|---|", "<div>", "<!-- @ -->", "[@]: a.md",
];

fn pages() -> impl Strategy<Value = (String, usize)> {
    let front =
        prop::sample::select(&["", "---\ntitle: t\ntype: screen\n---\n", "---\ntype: cli\n---\n"][..]);
    let lines = prop::collection::vec(prop::sample::select(LINES), 0..24);
    (front, lines, prop::sample::select(&["\n", "\r\n"][..])).prop_map(|(front, lines, newline)| {
        let body = format!("# T\n## Commands\n### c\n{}", lines.join("\n"));
        let words = body.matches('@').count();
        let numbered =
            body.split_inclusive('@').enumerate().map(|(n, piece)| piece.replace('@', &format!("w{n}x")));
        (std::iter::once(front.to_owned()).chain(numbered).collect::<String>().replace('\n', newline), words)
    })
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn formatting_is_idempotent_and_drops_no_text((page, words) in pages()) {
        let once = format(&page);
        prop_assert_eq!(&format(&once), &once);
        for word in (0..words).map(|n| format!("w{n}x")) {
            prop_assert!(once.contains(&word), "{word} is not in {once:?}");
        }
    }

    #[test]
    fn no_text_makes_the_formatter_panic(text in "(## Commands\n### c\n|- does:|- |\\[\\[|]]|[-*#>|`:\\\\ \t\r\né\u{a0}\u{feff}a]){0,30}") {
        format(&text);
    }
}
