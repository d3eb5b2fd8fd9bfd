use std::cell::Cell;

use serde_json::json;

use crate::shop::{ALL_UNITS, Shop, found, idle, recheck_only};

#[test]
fn a_book_that_cites_every_unit_is_complete_and_nothing_is_committed() {
    let shop = Shop::new();
    shop.write("Makefile", "serve:\n");
    let ran = shop.build(&json!({}), |shop, task| {
        if task.name == "investigate" {
            shop.cite(ALL_UNITS);
            shop.page("flows/buy", "flow", "- start: a cart");
            shop.page("ops/serve", "runbook", "- driver: cli\n\n## Steps");
        }
        Ok(found(&["layer:cart"]))
    });

    let (result, summary) = ran.done();
    assert_eq!((ran.count("investigate"), ran.count("recheck-coverage")), (1, 0));
    assert_eq!(result["walk"]["status"], "skipped");
    assert_eq!(
        summary,
        "The book in docs/features/shop is complete: 3 of 3 source units are covered.\n\
         There was no walkthrough: the book has no screen.\n\
         Nothing is committed. Read the pages, then commit them."
    );
    let record = shop.json("docs/features/shop/coverage.json");
    assert_eq!((&record["covered"], &record["generated_from"]["sourceRoot"]), (&json!(3), &json!("shop")));
    assert!(
        shop.git(&["rev-parse", "HEAD"]).starts_with(record["generated_from"]["commit"].as_str().unwrap())
    );
    assert_eq!(shop.git(&["status", "--porcelain"]), "?? Makefile\n?? docs/\n");
}

#[test]
fn saying_documented_and_citing_nothing_fails_with_what_is_missing() {
    let ran = Shop::new().build(&json!({}), |_, _| Ok(found(&["layer:cart"])));
    let failure = ran.failed();
    assert!(
        failure.reason.contains("0 of 3") && failure.reason.contains("\n  shop/cart.py::total\n"),
        "{failure}"
    );
    assert!(failure.artifacts[0].ends_with("shop.worklist.json.source.json.missing.json"));
    assert_eq!(
        (ran.count("recheck-coverage"), ran.count("investigate")),
        (6, 7),
        "each recheck reopens the item"
    );
}

#[test]
fn the_last_recheck_can_still_close_the_gap() {
    let shop = Shop::documented();
    shop.write("shop/__init__.py", "");
    let turns = Cell::new(0);
    let ran = shop.build(&recheck_only(), move |_, _| {
        turns.set(turns.get() + 1);
        let waived =
            ["shop/__init__.py", "shop/gone.py"].map(|code| json!({"code": code, "reason": "see add"}));
        Ok(if turns.get() == 6 { json!({"discovered": [], "waived": waived}) } else { found(&[]) })
    });
    assert!(ran.done().1.contains("4 of 4 source units are covered, 1 of them by a waiver"));
    assert_eq!(
        shop.json("docs/features/shop/coverage-waivers.json"),
        json!({"waivers": [{"code": "shop/__init__.py", "reason": "see add"}]})
    );
}

#[test]
fn a_waiver_without_a_reason_is_no_reply() {
    let reply = json!({"discovered": [], "waived": [{"code": "shop/cart.py", "reason": " "}]});
    let ran = Shop::new().build(&recheck_only(), move |_, _| Ok(reply.clone()));
    assert!(ran.stopped().contains("give a reason"), "{}", ran.stopped());
}

#[test]
fn a_complete_book_without_a_journey_gets_one_recheck() {
    let shop = Shop::new();
    shop.cite(ALL_UNITS);
    let ran = shop.build(&recheck_only(), idle);
    ran.done();
    assert_eq!(ran.count("recheck-coverage"), 1);
    assert!(
        ran.tasks[0].brief.contains("The book has no `flow`")
            && !ran.tasks[0].brief.contains("missing unit\n")
    );
}

#[test]
fn source_that_cannot_be_read_stops_the_run_before_any_turn() {
    let shop = Shop::new();
    shop.write("css/main.css", "");
    let ran = shop.build(&json!({"source_path": "css"}), idle);
    assert!(ran.stopped().contains(".css") && ran.tasks.is_empty(), "{}", ran.stopped());

    let shop = Shop::documented();
    shop.write("shop/latin.py", b"# caf\xe9\n");
    assert!(shop.build(&recheck_only(), idle).stopped().contains("shop/latin.py"));
    shop.write("shop/latin.py", "# @generated\n");
    shop.build(&recheck_only(), idle).done();
}

#[test]
fn params_that_lead_outside_the_repository_are_refused() {
    let shop = Shop::new();
    for (key, value) in
        [("source_path", ".."), ("source_path", "nowhere"), ("service", "../x"), ("source_excludes", "{a")]
    {
        let refusal = shop.run(&json!({key: value}), |_| {}, idle).err().unwrap();
        assert!(format!("{refusal:#}").contains(value), "{refusal:#}");
    }
    assert_eq!(shop.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_turns_changes_outside_the_book_are_put_back_and_a_growing_log_is_reported() {
    let shop = Shop::documented();
    shop.write("tools/mine.py", "uncommitted = 1\n");
    shop.write("run.log", "");
    let source = shop.read("shop/cart.py");
    let ran = shop.build(&json!({}), |shop, _| {
        for file in ["shop/cart.py", "shop/page.html", "tests/test_new.py", "notes.txt", "run.log"] {
            shop.write(file, "def add(): return 1\n");
        }
        fs_err::remove_file(shop.path("tools/mine.py"))?;
        Ok(found(&[]))
    });
    assert_eq!(ran.done().0["changed_elsewhere"], json!(["run.log"]));
    assert!(!shop.path("notes.txt").exists());
    assert_eq!((shop.read("shop/cart.py"), shop.read("tools/mine.py")), (source, "uncommitted = 1\n".into()));
}

#[test]
fn no_shortcut_makes_a_book_complete() {
    let waivers = json!(
        ["shop/cart.py", "shop/cart.py::add", "shop/cart.py::total", "shop/tax.rb"]
            .map(|code| json!({"code": code, "reason": "plain"}))
    );
    let cheats = [
        ("docs/features/shop/coverage-waivers.json", waivers.to_string()),
        (
            "docs/features/shop/a.md",
            format!("---\ntype: concept\n---\n# A\n\n- code: {ALL_UNITS}, `shop/tax.rb`\n"),
        ),
        ("shop/cart.py", "# @generated\n".into()),
    ];
    for (file, text) in cheats {
        let (shop, waivers) = (Shop::new(), waivers.clone());
        shop.write("shop/tax.rb", "def tax; end\n");
        let ran = shop.build(&recheck_only(), move |shop, _| {
            shop.write(file, &text);
            Ok(json!({"discovered": [], "waived": waivers}))
        });
        assert!(ran.failed().reason.contains("0 of 4"), "{}", ran.failed());
    }
}

#[test]
fn a_persons_waivers_count_but_cannot_carry_the_book() {
    let (shop, file) = (Shop::documented(), "docs/features/shop/coverage-waivers.json");
    shop.cite("`shop/cart.py::add`, `shop/cart.py`");
    shop.write(file, r#"{"shop/cart.py::total": "obsolete"}"#);
    shop.build(&recheck_only(), idle).done();

    shop.cite("`shop/cart.py`");
    shop.write(file, r#"{"shop/cart.py::total": "obsolete", "shop/cart.py::add": "obsolete"}"#);
    assert!(shop.build(&recheck_only(), idle).failed().reason.contains("cannot carry"));
}

#[test]
fn a_dry_run_passes_and_writes_nothing() {
    let shop = Shop::new();
    let ran = shop.run(&json!({}), |options| options.dry_run = true, idle).unwrap();
    assert_eq!(ran.done().0["walk"]["items_walked"], 1);
    assert!(!shop.path(".agents/okf-build").exists() && !shop.path("docs").exists());
}
