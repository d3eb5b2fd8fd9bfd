//! The survey of what a rewrite still lacks.

use serde_json::{Value, json};

use crate::agent::says;
use crate::stage::{BACKLOG, Stage, assert_has, with_backlog};

const ASSESS: &str = "surveyor/assess-parity-unit";
const FIX: &str = "surveyor/fix-record";
const INVENTORY: &str = "docs/survey/legacy-vs-new/inventory.json";

fn parity() -> Value {
    json!({"mode": "parity-survey", "baseline_inventory": "old/surfaces.json"})
}

fn with_surfaces(slugs: &[&str], test: impl Fn(&Stage)) {
    with_backlog("# Backlog\n\n- By hand\n", |stage| {
        let entries =
            slugs.iter().map(|slug| json!({"area": "shop", "slug": slug, "rewriteSurface": *slug == "new"}));
        stage.write("old/surfaces.json", &json!({"entries": entries.collect::<Vec<_>>()}).to_string());
        stage.write(&format!("{}/index.md", stage.features), "# Book\n").commit();
        test(stage);
    });
}

#[test]
fn only_unowned_gaps_reach_the_backlog_beside_another_surveys_section() {
    with_surfaces(&["cart", "bills", "home", "new"], |stage| {
        stage.book().create_epic("billing", "Billing", None).unwrap();
        stage.write("src/a", "").write("docs/survey/rubric.md", "");
        stage
            .on("surveyor/assess-unit", |scene| scene.record("assessed", ""))
            .finish(&json!({"flow": "surveyor"}));
        stage.on(ASSESS, |scene| match scene.subject() {
            "legacy/shop/cart" => scene.record("assessed", "existing_owner: ' '\ndisposition: odd"),
            "legacy/shop/bills" => scene.record("assessed", "existing_owner: 0001-billing"),
            _ => scene.usual(),
        });
        stage.on(FIX, |scene| {
            scene.edit(scene.record_path(), "disposition: odd", "");
            says("fixed", "")
        });
        assert_eq!(stage.finish(&parity())["survey"]["bullets"], 1);

        let backlog = stage.read(BACKLOG);
        assert_has(
            &backlog,
            &["- By hand\n", "[survey-fix]", "- [legacy-parity-shop-cart] Fix legacy/shop/cart\n"],
        );
        let manifest = stage.json("docs/survey/legacy-vs-new/unit-manifest.json");
        let owned = json!({"id": "legacy/shop/bills", "path": "old/shop/bills.md", "status": "assessed",
            "existingOwner": "0001-billing", "bullet": ""});
        assert_eq!((manifest["units"].as_array().unwrap().len(), &manifest["units"][1]), (3, &owned));

        stage.finish(&parity());
        assert_eq!((stage.read(BACKLOG), stage.count(ASSESS)), (backlog, 3));
        assert_eq!([stage.sh("git branch --show-current"), stage.subject()], ["main", "setup"]);
    });
}

#[test]
fn an_owner_that_does_not_exist_hides_no_gap() {
    with_surfaces(&["cart", "bills", "home"], |stage| {
        stage.on(ASSESS, |scene| match scene.subject() {
            "legacy/shop/cart" => scene.record("assessed", "existing_owner: none"),
            "legacy/shop/bills" => scene.record("assessed", "existing_owner: legacy-parity-shop-bills"),
            _ => scene.record("assessed", "existing_owner: By hand"),
        });
        // The second run finds the first one's items in the backlog.
        for _ in 0..2 {
            assert_eq!(stage.finish(&parity())["survey"]["bullets"], 2);
            assert_has(&stage.read(BACKLOG), &["[legacy-parity-shop-cart]", "[legacy-parity-shop-bills]"]);
        }
    });
}

#[test]
fn a_blocked_surface_fails_the_run_and_a_later_run_keeps_the_rest() {
    with_surfaces(&["cart", "home"], |stage| {
        stage.first(ASSESS, |_| says("clean", "")).always(FIX, says("unfixable", "There is no record."));
        assert_has(&stage.fail(&parity()), &["`legacy/shop/cart`: There is no record."]);
        stage.edit(INVENTORY, "blocked", "pending");
        stage.finish(&parity());
        assert_eq!(stage.count(ASSESS), 3);
    });
}

#[test]
fn a_bad_baseline_stops_the_run_before_any_turn() {
    for (slugs, problem) in
        [(&["a", "a"][..], "must differ"), (&[" "], "entry 1 needs"), (&["new"], "no legacy surface")]
    {
        with_surfaces(slugs, |stage| {
            assert_has(&stage.refusal(&json!({"flow": "parity-surveyor"})), &["`baseline_inventory`"]);
            assert_has(&stage.stop(&parity()), &[problem]);
            assert_eq!(stage.count(""), 0);
        });
    }
}
