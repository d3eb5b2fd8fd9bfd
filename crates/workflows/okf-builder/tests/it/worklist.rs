use serde_json::{Value, json};
use workhorse_engine::bail;

use crate::shop::{Shop, WORKLIST, found, idle, item_of};

/// A stored list of this many done and pending layers.
fn store(shop: &Shop, done: usize, pending: usize) {
    let item = |n| json!({"kind": "layer", "target": format!("t{n}"), "status": if n < done { "done" } else { "pending" }, "note": "kept"});
    shop.write(
        WORKLIST,
        json!({"service": "shop", "items": (0..done + pending).map(item).collect::<Value>()}).to_string(),
    );
}

#[test]
fn discoveries_are_queued_once_whatever_their_case_and_spacing() {
    let ran = Shop::documented().build(&json!({}), |_, task| {
        Ok(if task.name == "investigate" { found(&["THE  cart ", "tax"]) } else { found(&["the cart"]) })
    });
    ran.done();
    assert_eq!(ran.items(), ["layer the cart", "layer tax"]);
}

#[test]
fn items_that_requeue_each_other_still_come_to_an_end() {
    let discovered = ["a", "b"].map(|target| json!({"kind": "layer", "target": target, "requeue": true}));
    let ran = Shop::documented()
        .build(&json!({}), move |_, _| Ok(json!({"doc_status": "documented", "discovered": discovered})));
    ran.done();
    assert_eq!(ran.count("investigate"), 6);
}

#[test]
fn an_item_left_partial_goes_to_the_back_and_is_given_up_after_three_tries() {
    let ran = Shop::documented().build(&json!({}), |_, task| {
        Ok(match item_of(task).as_deref() {
            Some("layer hard") => json!({"doc_status": "partial"}),
            _ => found(&["hard", "easy"]),
        })
    });
    assert_eq!(ran.items(), ["layer hard", "layer easy", "layer hard", "layer hard"]);
    assert!(ran.done().1.contains("with care:\n  layer hard\n"), "{}", ran.done().1);
}

#[test]
fn a_turn_with_no_valid_reply_leaves_its_item_active_for_the_resume() {
    let shop = Shop::documented();
    let ran = shop.build(&json!({}), |_, task| match item_of(task).as_deref() {
        Some("layer b") => Ok(json!({"doc_status": "finished"})),
        Some("layer c") => bail!("too far"),
        _ => Ok(found(&["a", "b", "c"])),
    });
    ran.stopped();
    assert_eq!(shop.json(WORKLIST)["items"][1]["status"], "active");

    let resumed = shop.build(&json!({}), idle);
    resumed.done();
    assert_eq!((resumed.items(), resumed.tasks.len()), (vec!["layer b".to_owned(), "layer c".to_owned()], 2));
}

#[test]
fn max_items_counts_from_this_runs_start_and_fails_only_with_work_left() {
    let shop = Shop::documented();
    store(&shop, 50, 4);
    let first = shop.build(&json!({"max_items": 2}), idle);
    assert!(first.failed().reason.contains("2 more remain"), "{}", first.failed());
    assert_eq!(first.items(), ["layer t50", "layer t51"]);

    let second = shop.build(&json!({"max_items": 2}), idle);
    second.done();
    assert_eq!(second.items(), ["layer t52", "layer t53"]);
    assert_eq!(shop.json(WORKLIST)["items"][53]["note"], "kept");
}

#[test]
fn a_long_list_never_spends_the_transition_budget() {
    let shop = Shop::documented();
    store(&shop, 0, 40);
    let ran = shop.run(&json!({}), |options| options.limits.max_transitions = 10, idle).unwrap();
    ran.done();
    assert_eq!(ran.count("investigate"), 40);
}

#[test]
fn a_list_that_is_not_true_of_the_book_is_started_over() {
    let deleted_book = Shop::new();
    store(&deleted_book, 1, 1);
    let other_service = Shop::documented();
    other_service.write(
        WORKLIST,
        json!({"service": "bank", "items": [{"kind": "layer", "target": "t1"}]}).to_string(),
    );
    for shop in [deleted_book, other_service] {
        let ran = shop.build(&json!({"max_items": 1}), |_, _| Ok(found(&["t0"])));
        assert_eq!(ran.items(), ["layer t0"]);
        assert_eq!(shop.json(WORKLIST)["items"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_list_that_cannot_be_read_stops_the_run_and_is_left_alone() {
    for broken in ["{\"items\": [", "{\"items\": [{\"kind\": \"poem\", \"target\": \"a\"}]}", "[]", ""] {
        let shop = Shop::documented();
        shop.write(WORKLIST, broken);
        let ran = shop.build(&json!({}), idle);
        assert!(ran.stopped().contains(WORKLIST) && ran.tasks.is_empty(), "{}", ran.stopped());
        assert_eq!(shop.read(WORKLIST), broken);
    }
}
