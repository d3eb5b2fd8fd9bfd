use std::cell::Cell;

use crate::shop::{Shop, found, idle, recheck_only};

const LINKS: &str = "docs/features/shop/concepts/links.md";

fn break_links(shop: &Shop, names: impl IntoIterator<Item = u32>) {
    let links: Vec<_> = names.into_iter().map(|n| format!("[a](gone{n}.md)")).collect();
    shop.page("concepts/links", "concept", &links.join("\n"));
}

#[test]
fn any_number_of_productive_rounds_leaves_the_rechecks_unspent() {
    let (shop, round) = (Shop::documented(), Cell::new(0));
    shop.cite("none");
    break_links(&shop, [0]);
    let ran = shop.build(&recheck_only(), move |shop, _| {
        round.set(round.get() + 1);
        break_links(shop, Some(round.get()).filter(|&round| round < 40));
        Ok(found(&[]))
    });
    assert_eq!((ran.count("investigate"), ran.count("recheck-coverage")), (40, 6));
}

#[test]
fn a_files_findings_are_cut_into_items_and_other_books_do_not_count() {
    let shop = Shop::documented();
    break_links(&shop, 0..60);
    shop.write("docs/features/shop-admin/a.md", "---\ntype: concept\n---\n# A\n\n[a](nowhere.md)\n");
    let ran = shop.build(&recheck_only(), |shop, _| {
        break_links(shop, []);
        Ok(found(&[]))
    });
    ran.done();
    assert_eq!(ran.items(), [1, 2, 3].map(|part| format!("fixup r1:{LINKS}#{part}")));
    let findings: Vec<_> =
        ran.tasks.iter().map(|task| task.brief.matches(r#""code":"dangling-link""#).count()).collect();
    assert_eq!(findings, [25, 25, 10]);
}

#[test]
fn a_later_run_repairs_the_same_file_again() {
    let shop = Shop::documented();
    for link in [1, 2] {
        break_links(&shop, [link]);
        let ran = shop.build(&recheck_only(), |shop, _| {
            break_links(shop, []);
            Ok(found(&[]))
        });
        ran.done();
        assert_eq!(ran.items(), [format!("fixup r1:{LINKS}")]);
        assert!(ran.tasks[0].brief.contains(&format!("gone{link}.md")));
    }
}

#[test]
fn repairs_that_undo_each_other_fail_the_run() {
    let (shop, round) = (Shop::documented(), Cell::new(0));
    break_links(&shop, [0]);
    let ran = shop.build(&recheck_only(), move |shop, _| {
        round.set(round.get() + 1);
        break_links(shop, [round.get() % 2]);
        Ok(found(&[]))
    });
    assert!(ran.failed().reason.contains("dangling-link"), "{}", ran.failed());
    assert_eq!(ran.count("investigate"), 4);
}

fn unnamed_button(shop: &Shop, paragraphs: usize) {
    let prose = "Text.\n\n".repeat(paragraphs);
    shop.page(
        "concepts/bar",
        "concept",
        &format!("{prose}## Components\n\n### save\n- role: button\n- name: none"),
    );
}

#[test]
fn a_defect_of_the_source_is_waived_once_with_a_backlog_item() {
    let shop = Shop::documented();
    unnamed_button(&shop, 0);
    for _ in 0..2 {
        let round = Cell::new(0);
        shop.write("docs/doctor-waivers.json", "[]");
        let ran = shop.build(&recheck_only(), move |shop, _| {
            round.set(round.get() + 1);
            unnamed_button(shop, round.get());
            Ok(found(&[]))
        });
        assert!(ran.done().1.contains("unnamed-interactive docs/features/shop/concepts/bar.md#save"));
        assert_eq!(
            ran.items(),
            [1, 2, 3].map(|round| format!("backfill r{round}:docs/features/shop/concepts/bar.md"))
        );
    }
    let (waivers, backlog) = (shop.json("docs/doctor-waivers.json"), shop.read("docs/backlog.md"));
    assert_eq!(
        (waivers.as_array().unwrap().len(), backlog.matches("BUG(a11y/unnamed-interactive)").count()),
        (1, 1)
    );
    assert!(backlog.contains(&format!("[{}] BUG", waivers[0]["backlog"].as_str().unwrap())), "{backlog}");
    assert!(
        backlog.contains("`workhorse-okf-builder run --param service=shop --param recheck_only=true`"),
        "{backlog}"
    );
}

#[test]
fn nothing_is_waived_while_another_error_stands() {
    let shop = Shop::documented();
    unnamed_button(&shop, 0);
    break_links(&shop, [0]);
    let ran = shop.build(&recheck_only(), idle);
    assert!(ran.failed().reason.contains("dangling-link"), "{}", ran.failed());
    assert!(!shop.path("docs/doctor-waivers.json").exists());
}
