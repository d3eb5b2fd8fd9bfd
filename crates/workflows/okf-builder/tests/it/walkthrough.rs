//! The app is a thread that answers while the file `up` exists. Only the browser is stood in for.

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};
use workhorse_engine::testing::{Options, Task};
use workhorse_engine::{Result, bail};

use crate::shop::{Ran, Shop, found, idle, item_of, recheck_only};

const HOME: &str = "screen docs/features/shop/gui/screens/home.md";
const LAUNCH: &str =
    "- launch: `touch up; echo $$ > pid; exec sleep 600`\n- stop: `rm up`\n- identity: `the shop`";

/// A complete book with one screen, and a server page with these fields.
fn web_shop(fields: &str) -> Shop {
    let shop = Shop::documented();
    let (listener, up) = (TcpListener::bind("127.0.0.1:0").unwrap(), shop.path("shop/up"));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            drop(stream.read(&mut [0; 4096]));
            let status = if up.exists() { 200 } else { 503 };
            drop(write!(stream, "HTTP/1.1 {status} X\r\ncontent-length: 8\r\n\r\nthe shop"));
        }
    });
    shop.page("http/web", "server", &format!("- entry-url: {url}\n{fields}\n\n## Endpoints"));
    home(&shop, "");
    shop
}

fn home(shop: &Shop, fields: &str) {
    shop.page(
        "gui/screens/home",
        "screen",
        &format!("- route: /\n- requires: none\n- params: none\n- entry: yes\n{fields}"),
    );
}

/// Leaves the evidence of a vet in which these components were missing.
fn confirm(shop: &Shop, missing: &[&str]) {
    let bbox = json!({"x": 0, "y": 0, "width": 0, "height": 0});
    let report = json!({
        "slug": "home", "state": "default", "screenshot": "a.png", "manifest": "a.json", "manifestErrors": [],
        "config": {"iouThreshold": 0.5}, "matched": [], "unexpected": [], "unlabeled": [],
        "missing": missing.iter().map(|name| json!({"selector": "", "name": name, "bbox": bbox})).collect::<Value>(),
        "summary": {"status": "clean", "matchedCount": 0, "missingCount": 0, "unexpectedCount": 0, "unlabeledCount": 0},
    });
    shop.write("docs/specs/home/vet/default-report.json", report.to_string());
    shop.write(
        "docs/specs/home/vet.md",
        "---\ntype: spec.vet\nstates:\n  default: {report: vet/default-report.json}\n---\n",
    );
    home(shop, "- vet: [evidence](../../../../specs/home/vet.md)");
}

fn with_browser(options: &mut Options) {
    options.swap_node("start_browser", |_| Ok(json!({"Ok": "http://127.0.0.1:1"})));
}

fn walk(shop: &Shop, agent: impl Fn(&Shop, &Task) -> Result<Value> + 'static) -> Ran {
    let seen = shop.path("seen-by-the-browser");
    let alone = |options: &mut Options| {
        with_browser(options);
        options.swap_node("scan_screens", move |_| {
            Ok(json!(Vec::from_iter(seen.exists().then_some(&HOME[7..]))))
        });
        options.flow = Some("walkthrough-web".into());
    };
    shop.run(&json!({}), alone, agent).unwrap()
}

fn assert_app_stopped(shop: &Shop) {
    let pid = shop.read("shop/pid");
    // A zombie has no command line.
    assert!(fs_err::read(format!("/proc/{}/cmdline", pid.trim())).unwrap_or_default().is_empty());
    assert!(!shop.path("shop/up").exists(), "`stop` did not run");
}

#[test]
fn a_screen_that_a_journey_confirms_costs_no_turn_of_its_own_now_or_later() {
    let shop = web_shop(LAUNCH);
    shop.page("flows/buy", "flow", "- steps:\n  - [Home](../gui/screens/home.md)");
    let ran = walk(&shop, |shop, _| {
        assert!(shop.path("shop/up").exists());
        confirm(shop, &["pay"]);
        shop.write("seen-by-the-browser", "");
        Ok(found(&[]))
    });
    assert_eq!(ran.items(), ["journey flow:buy"]);
    assert_eq!(
        ran.done().1,
        "The walkthrough is finished. 1 of 1 screens have evidence from a browser.\n\
         Documented, but did not render; fix the page or the app:\n  \
         `pay` on docs/features/shop/gui/screens/home.md, in the state `default`"
    );
    assert_app_stopped(&shop);
    assert!(!shop.git(&["add", "--all", "--dry-run"]).contains(".agents"));

    assert!(walk(&shop, idle).tasks.is_empty());
}

#[test]
fn a_report_that_no_scan_agrees_with_confirms_nothing() {
    let shop = web_shop(LAUNCH);
    confirm(&shop, &[]);
    for _ in 0..2 {
        let ran = walk(&shop, |shop, _| {
            shop.write("docs/features/shop/screens-seen.json", json!([&HOME[7..]]).to_string());
            Ok(found(&[]))
        });
        assert_eq!((ran.items(), &ran.done().0["unconfirmed_count"]), (vec![HOME.to_owned()], &json!(1)));
    }

    shop.write("seen-by-the-browser", "");
    let ran = walk(&shop, idle);
    assert_eq!((ran.tasks.len(), &ran.done().0["unconfirmed_count"]), (0, &json!(0)));
}

#[test]
fn the_marked_server_is_started_and_an_example_is_not() {
    let shop = web_shop(&format!("- walkthrough: true\n\n```\n- launch: exit 3\n```\n\n{LAUNCH}"));
    shop.page("http/admin", "server", "- launch: `exit 4`\n- entry-url: http://127.0.0.1:1\n\n## Endpoints");
    assert_eq!(walk(&shop, idle).done().0["status"], "walked");
    assert_app_stopped(&shop);
}

#[test]
fn without_a_browser_our_own_app_is_stopped_and_somebody_elses_is_not() {
    let no_browser =
        |options: &mut Options| options.swap_node("start_browser", |_| Ok(json!({"Err": "there is none"})));
    let shop = web_shop(LAUNCH);
    let ran = shop.run(&recheck_only(), no_browser, idle).unwrap();
    assert_eq!(ran.done().0["walk"]["status"], "unavailable");
    assert!(
        ran.done().1.contains("the browser did not start: there is none\n0 of 1 screens"),
        "{}",
        ran.done().1
    );
    assert_app_stopped(&shop);

    shop.write("shop/up", "");
    let ran = shop.run(&recheck_only(), with_browser, idle).unwrap();
    assert!(ran.done().1.contains("something already answers") && ran.tasks.is_empty(), "{}", ran.done().1);
    assert!(shop.path("shop/up").exists());
}

#[test]
fn an_app_that_does_not_start_is_reported_with_its_output() {
    let ran = walk(&web_shop("- launch: `echo no database; exit 3`"), idle);
    assert_eq!(ran.done().0["status"], "unavailable");
    assert!(ran.done().1.contains("no database") && ran.tasks.is_empty(), "{}", ran.done().1);
}

#[test]
fn a_walk_that_stops_takes_the_app_down_and_resumes_where_it_was() {
    let shop = web_shop(LAUNCH);
    let ran = walk(&shop, |_, task| match item_of(task).as_deref() {
        Some(HOME) => {
            Ok(json!({"walk_status": "healed", "discovered": [{"kind": "screen", "target": "cart"}]}))
        }
        _ => bail!("out of credit"),
    });
    assert!(ran.stopped().contains("out of credit"));
    assert_app_stopped(&shop);

    let resumed = walk(&shop, |shop, _| {
        assert!(shop.path("shop/up").exists());
        Ok(found(&[]))
    });
    assert_eq!(
        (resumed.items(), &resumed.done().0["items_walked"]),
        (vec!["screen cart".to_owned()], &json!(2))
    );
}

#[test]
fn errors_that_the_walk_cannot_repair_make_it_partial() {
    let ran = walk(&web_shop(LAUNCH), |shop, _| {
        home(shop, "- see: [a](gone.md)");
        Ok(found(&[]))
    });
    assert_eq!((&ran.done().0["status"], ran.tasks.len()), (&json!("partial"), 3));
}

#[test]
fn a_citation_that_the_walk_removes_is_missed() {
    let ran = web_shop(LAUNCH).run(&recheck_only(), with_browser, |shop, _| {
        shop.cite("`shop/cart.py::add`");
        Ok(found(&[]))
    });
    assert!(ran.unwrap().failed().reason.contains("shop/cart.py::total"));
}
