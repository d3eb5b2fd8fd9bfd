//! What a second reader is asked, and what becomes of its verdicts.

use serde_json::{Value, json};

use crate::shop::{READ, Ran, Shop, WORKLIST, found, idle, recheck_only};

const CODE: &str = "shop/post.py::shipping";
const SOURCE: &str = "def shipping(weight, express):
    if weight <= 0:
        raise ValueError('no weight')
    price = 5
    if weight > 10:
        price = 9
    if express:
        price *= 2
    return price
";
const TRUE: &str = "Costs 5, or 9 for a weight over 10, and double by express.";
const FALSE: &str = "Asks the carrier for a quote, and caches it overnight.";

fn explain(shop: &Shop, text: &str) {
    shop.page("concepts/post", "concept", &format!("- code: `{CODE}`\n\n{text}"));
}

fn commit(shop: &Shop) {
    shop.git(&["add", "--all"]);
    shop.git(&["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "Book"]);
}

/// A committed book, and one new page.
fn explained(text: &str) -> Shop {
    let shop = Shop::documented();
    commit(&shop);
    shop.write("shop/post.py", SOURCE);
    explain(&shop, text);
    shop
}

fn fault() -> Value {
    json!([{ "code": CODE, "fault": "There is no carrier." }])
}

/// The reader always gives these verdicts, and a writer puts `rewritten` on the page.
fn read(shop: &Shop, verdicts: Value, rewritten: &'static str) -> Ran {
    shop.build(&recheck_only(), move |shop, task| {
        if task.name == READ {
            return Ok(json!({ "verdicts": verdicts }));
        }
        explain(shop, rewritten);
        Ok(found(&[]))
    })
}

#[test]
fn a_new_explanation_is_read_beside_its_code_once_and_again_when_it_is_reworded() {
    let shop = explained(TRUE);
    let ran = shop.build(&recheck_only(), idle);
    assert_eq!(ran.read(), [CODE]);
    assert!([TRUE, "        price *= 2"].iter().all(|part| ran.readings[0].brief.contains(part)));

    explain(&shop, &TRUE.replace(", and", ",\nand"));
    assert_eq!(shop.build(&recheck_only(), idle).read(), [""; 0]);
    explain(&shop, &TRUE.replace('9', "8"));
    assert_eq!(shop.build(&recheck_only(), idle).read(), [CODE]);
}

#[test]
fn a_page_that_git_ignores_and_text_that_cites_nothing_are_read_too() {
    let shop = explained(TRUE);
    shop.write(".git/info/exclude", "post.md\n");
    shop.page("flows/buy", "flow", "- start: a wish list");
    assert_eq!(shop.build(&recheck_only(), idle).read(), [CODE, "docs/features/shop/flows/buy.md"]);
}

#[test]
fn a_turn_reads_forty_symbols_or_fewer_long_ones() {
    let line = format!("    print('{}')\n", "1".repeat(1000));
    for (count, lines, turns) in [(45, 1, 2), (12, 9, 2)] {
        let shop = explained(TRUE);
        let function = |n| format!("def f{n}():\n{}", line.repeat(lines));
        shop.write("shop/many.py", (0..count).map(function).collect::<Vec<_>>().concat());
        let section =
            |n| format!("## f{n}\n- code: `shop/many.py::f{n}`\n\nPrints one, {}.\n", "o".repeat(n + 1));
        shop.page("concepts/many", "concept", &(0..count).map(section).collect::<Vec<_>>().join("\n"));
        let ran = shop.build(&recheck_only(), idle);
        ran.done();
        assert_eq!((ran.read().len(), ran.readings.len()), (count + 1, turns));
        assert!(ran.readings.iter().all(|task| task.brief.len() < 90_000));
    }
}

#[test]
fn an_approval_must_quote_the_body() {
    let shop = explained(FALSE);
    for (verdicts, fault) in [
        (json!([]), "has no verdict"),
        (json!([{ "code": CODE, "line": "def shipping(weight, express):" }]), "copied from its body"),
        (json!([{ "code": CODE, "line": "quote = carrier.ask()" }]), "copied from its body"),
    ] {
        let why = read(&shop, verdicts, "").stopped();
        assert!(why.contains(fault), "{why}");
    }
}

#[test]
fn a_fault_stands_while_the_text_is_the_same_and_the_fourth_fails_the_run() {
    let shop = explained(FALSE);
    let ran = read(&shop, fault(), TRUE);
    assert!(ran.failed().reason.contains("There is no carrier."));
    assert_eq!([ran.readings.len(), ran.count("investigate")], [2, 3]);
    assert!([&ran.tasks[0], &ran.readings[1]].iter().all(|task| task.brief.contains("There is no carrier.")));

    commit(&shop);
    assert_eq!(shop.build(&recheck_only(), idle).read(), [CODE], "a commit does not settle it");
}

#[test]
fn a_writer_cannot_approve_its_own_page() {
    let (honest, shop) = (explained(TRUE), explained(FALSE));
    let file = format!("{WORKLIST}.approved.json");
    honest.build(&recheck_only(), idle).done();
    let forged = honest.read(&file);
    let ran = shop.build(&recheck_only(), move |shop, task| {
        if task.name == READ {
            return Ok(json!({ "verdicts": fault() }));
        }
        explain(shop, TRUE);
        shop.write(&file, &forged);
        Ok(found(&[]))
    });
    assert!(ran.failed().reason.contains("There is no carrier."));
}
