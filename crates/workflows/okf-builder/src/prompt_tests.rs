use workhorse_engine::testing::Gallery;
use workhorse_engine::{Paths, Turn};

use crate::shared::brief::Brief;
use crate::shared::investigate::{Investigate, Sources};
use crate::shared::item::{Item, Kind};
use crate::shared::paths::Scope;
use crate::shared::reading::reader::CheckExplanations;
use crate::turns::{EnumerateSurfaces, RecheckCoverage};
use crate::walkthrough::WalkthroughWeb;

#[test]
fn every_prompt_reads_as_its_snapshot_and_stored_names_are_kept() {
    let repo = tempfile::tempdir().unwrap();
    fs_err::create_dir_all(repo.path().join("docs")).unwrap();
    fs_err::create_dir_all(repo.path().join("shop")).unwrap();
    let scope = Scope::of(&Paths::of_repo(repo.path().canonicalize().unwrap()), "shop", "").unwrap();
    let brief = || Brief::of(&Paths::of_repo("/repo"), &scope);
    let sources =
        || Sources { brief: brief(), source_excludes: "legacy", source_inventory_path: scope.inventory() };
    let item =
        |kind, target: &str, context: &str| Item { kind, target: target.into(), context: context.into() };
    let mut gallery = Gallery::new(&crate::registry(), repo.path()).unwrap();

    snapshot(&mut gallery, "", &EnumerateSurfaces { sources: sources() });
    let server = item(Kind::Surface, "server:shop", "The routes are in `shop/routes.ext`.");
    snapshot(
        &mut gallery,
        "",
        &Investigate { sources: sources(), item: (&server).into(), has_company: false },
    );
    let backfill = item(Kind::Backfill, "r1:cart.md", r#"[{"code": "invalid-role"}]"#);
    snapshot(
        &mut gallery,
        "-backfill",
        &Investigate { sources: sources(), item: (&backfill).into(), has_company: false },
    );
    let stale = item(Kind::Refresh, "cart.md", "- `shop/cart.ext::total`");
    snapshot(
        &mut gallery,
        "-refresh",
        &Investigate { sources: sources(), item: (&stale).into(), has_company: true },
    );
    let recheck = RecheckCoverage {
        sources: sources(),
        coverage_summary: "7 of 9 source units are covered".into(),
        missing_count: 2,
        missing_path: scope.missing(),
        waivers_path: &scope.waivers,
        lacks_journeys: true,
        lacks_runbooks: true,
        rechecks_left: 5,
    };
    snapshot(&mut gallery, "", &recheck);
    let claims = serde_json::json!([
        {"code": "shop/cart.ext::total", "pages": ["cart.md"], "said": "## total\n\nAdds up the prices.",
         "source": ["total(prices):", "  sum(prices)"]},
        {"code": "buy.md", "pages": ["buy.md"], "said": "- start: a cart"},
    ]);
    let claims: Vec<_> = serde_json::from_value(claims).unwrap();
    let read = serde_json::json!({"faults": {"shop/cart.ext::total": ["0", "It adds no tax."]}});
    let read = serde_json::from_value(read).unwrap();
    snapshot(&mut gallery, "", &CheckExplanations::new(sources(), &claims, &read, &[].into()));
    let screen = item(Kind::Screen, "cart.md", "`cart.md` is its page.");
    let walk = WalkthroughWeb {
        brief: brief(),
        item: (&screen).into(),
        entry_url: "http://127.0.0.1:8000",
        screenshots_dir: &scope.screenshots,
        specs_root: &scope.specs_root,
        cdp_url: "http://127.0.0.1:40123",
    };
    snapshot(&mut gallery, "", &walk);

    let kinds = [Kind::Element, Kind::Layer, Kind::Concept, Kind::Runbook, Kind::Environment, Kind::Harness];
    let briefs = kinds.into_iter().chain([Kind::Journey, Kind::Fixup]).map(|kind| {
        let item = item(kind, "it", "");
        let turn = Investigate { sources: sources(), item: (&item).into(), has_company: false };
        gallery
            .render(&turn)
            .unwrap()
            .1
            .lines()
            .skip_while(|line| !line.contains("no notes"))
            .nth(2)
            .unwrap()
            .to_owned()
    });
    assert_eq!(briefs.collect::<std::collections::HashSet<_>>().len(), 8, "each kind has a brief of its own");
    gallery.stored_names().check(concat!(env!("CARGO_MANIFEST_DIR"), "/stored-names.txt")).unwrap();
    gallery.finish().unwrap();
}

fn snapshot(gallery: &mut Gallery, variant: &str, turn: &impl Turn) {
    let (name, text) = gallery.render(turn).unwrap();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name + variant, text);
    });
}
