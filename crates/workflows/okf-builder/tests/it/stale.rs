//! A later run looks at just the pages whose code has changed.

use serde_json::json;

use crate::shop::{Shop, found, idle};

const SOURCE: &str = "def add(): pass\ndef total(): pass\n";

fn commit(shop: &Shop) {
    shop.git(&["add", "--all"]);
    shop.git(&["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "More"]);
}

/// A clone of a complete book with a page for each function.
fn cloned() -> Shop {
    let shop = Shop::new();
    for name in ["add", "total"] {
        shop.page(
            &format!("concepts/{name}"),
            "concept",
            &format!("- code: `shop/cart.py::{name}`\n\nDoes nothing at all."),
        );
    }
    shop.build(&json!({}), idle).done();
    commit(&shop);
    shop.git(&["clean", "-fdxq"]);
    shop
}

fn refreshing(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| format!("refresh docs/features/shop/concepts/{name}.md")).collect()
}

#[test]
fn a_current_book_costs_no_turn_and_a_changed_function_costs_its_page() {
    let shop = cloned();
    let ran = shop.build(&json!({}), idle);
    assert!(ran.done().1.ends_with("The book is current, so this run changed nothing."), "{}", ran.done().1);
    assert_eq!(
        (ran.tasks.len() + ran.readings.len(), shop.git(&["status", "--porcelain"])),
        (0, String::new())
    );

    shop.write("shop/cart.py", "# Carts.\ndef add():\n    pass\n\n\ndef total():\n    return 1\n");
    let ran = shop.build(&json!({}), idle);
    assert_eq!((ran.items(), ran.tasks.len()), (refreshing(&["total"]), 1));
    assert_eq!(ran.read(), ["shop/cart.py::total"]);
    assert!(ran.done().1.contains("concepts/total.md (shop/cart.py::total)"), "{}", ran.done().1);
    assert!(shop.build(&json!({}), idle).tasks.is_empty());
}

#[test]
fn a_book_with_no_digests_gains_those_of_the_commit_that_it_was_written_at() {
    let shop = cloned();
    shop.git(&["rm", "-rq", "docs/features/shop/concepts/.digests"]);
    shop.write("shop/cart.py", SOURCE.replace("add(): pass", "add(): return 1"));
    commit(&shop);
    assert_eq!(shop.build(&json!({}), idle).items(), refreshing(&["add"]));
    assert_eq!(shop.git(&["status", "--porcelain"]), "?? docs/features/shop/concepts/.digests/\n");
}

#[test]
fn a_run_with_no_turn_that_writes_digests_says_to_commit_them() {
    let shop = cloned();
    shop.git(&["rm", "-rq", "docs/features/shop/concepts/.digests"]);
    commit(&shop);
    let ran = shop.build(&json!({}), idle);
    assert_eq!(ran.read(), [""; 0]);
    assert!(ran.tasks.is_empty() && ran.done().1.ends_with("then commit them."), "{}", ran.done().1);
}

#[test]
fn a_page_that_is_given_up_stays_stale_whatever_the_turn_does_to_its_digests() {
    let shop = cloned();
    shop.write("shop/cart.py", SOURCE.replace("add(): pass", "add(): return 1"));
    let ran = shop.build(&json!({}), |shop, _| {
        fs_err::remove_dir_all(shop.path("docs/features/shop/concepts/.digests"))?;
        Ok(json!({"doc_status": "partial"}))
    });
    assert!(ran.failed().reason.contains("still stale"), "{}", ran.failed());
}

#[test]
fn pages_of_their_own_are_written_on_lanes() {
    for (lanes, together) in [(3, 2), (1, 0)] {
        let shop = cloned();
        shop.write("shop/cart.py", SOURCE.replace("pass", "return 1"));
        let ran = shop.build(&json!({"lanes": lanes}), |_, _| Ok(found(&[])));
        ran.done();
        assert_eq!(ran.items(), refreshing(&["add", "total"]));
        assert_eq!(ran.tasks.iter().filter(|task| task.brief.contains("at this moment")).count(), together);
    }
}
