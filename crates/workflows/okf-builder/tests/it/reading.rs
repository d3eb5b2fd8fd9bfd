//! What a second reader is asked, and what becomes of its verdicts.

use std::cell::Cell;

use serde_json::{Value, json};
use workhorse_kit::book::Book;
use workhorse_kit::book::coverage::{Coverage, Inventory, Waivers};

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
        assert_eq!((ran.read().len(), ran.readings.len()), (count + 2, turns));
        assert!(ran.readings.iter().all(|task| task.brief.len() < 90_000));
    }
}

#[test]
fn an_approval_must_quote_the_body() {
    let shop = explained(FALSE);
    for (verdicts, fault) in [
        (json!([]), "has no verdict"),
        (json!([{ "code": "gone.md", "fault": "It is false." }]), "no file of the book"),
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
    shop.git(&["clean", "-fdxq"]);
    let ran = shop.build(&recheck_only(), idle);
    assert_eq!(ran.read(), [CODE], "a clone does not settle it");
    assert!(ran.readings[0].brief.contains("There is no carrier."));
}

#[test]
fn what_a_turn_commits_awaits_a_reader_in_a_clone_of_a_stopped_run() {
    let shop = explained(TRUE);
    shop.build(&recheck_only(), idle).done();
    commit(&shop);
    shop.write("shop/post.py", SOURCE.replace('9', "7"));
    let ran = shop.build(&json!({"max_items": 1}), |shop, _| {
        explain(shop, FALSE);
        fs_err::remove_file(shop.path("docs/features/shop/reading.json"))?;
        commit(shop);
        Ok(found(&["layer:more"]))
    });
    assert!(ran.failed().reason.contains("max_items"));
    commit(&shop);
    shop.git(&["clean", "-fdxq"]);
    let standing = || {
        let book = Book::open(shop.path("")).unwrap();
        let inventory = Inventory::scan(book.paths(), "shop", &[]).unwrap();
        let coverage = Coverage::of(book.paths(), &inventory, &book.graph(), "shop", &Waivers::default());
        (coverage.is_complete(), shop.json("docs/features/shop/coverage.json")["covered"].clone())
    };
    assert_eq!(standing(), (false, json!(0)));
    assert_eq!(shop.build(&json!({}), idle).read(), [CODE]);
    assert_eq!(standing(), (true, json!(5)));
}

#[test]
fn every_text_in_the_book_is_read_and_any_outside_is_put_back() {
    let shop = Shop::documented();
    commit(&shop);
    let outside = ["README.md", "docs/features/bank/pay.md"];
    let ran = shop.build(&json!({}), move |shop, task| {
        if task.name != READ {
            for name in ["index.md", "log.md", "notes.txt"] {
                shop.write(&format!("docs/features/shop/{name}"), format!("Untrue {name}"));
            }
            let page = "---\ntype: concept\ndescription: Untrue front\n---\n# Untrue heading\n\n- vet: Untrue as a field\n";
            shop.write("docs/features/shop/concepts/bare.md", page);
            for file in outside {
                shop.write(file, FALSE);
            }
        }
        Ok(found(&[]))
    });
    for text in ["index.md", "log.md", "notes.txt", "front", "heading", "as a field"] {
        assert!(ran.readings[0].brief.contains(&format!("Untrue {text}")), "{text}");
    }
    assert!(outside.iter().all(|file| !shop.path(file).exists()));
}

#[test]
fn a_reader_may_fault_any_page_and_a_change_anywhere_on_it_has_it_read_again() {
    const PAGE: &str = "docs/features/shop/concepts/cart.md";
    let (shop, turns) = (explained(TRUE), Cell::new(0));
    let cited =
        "## Sums\n- code: `shop/cart.py::add`, `shop/cart.py::total`\n\nHolds what was chosen, and sums up.";
    shop.page(
        "concepts/cart",
        "concept",
        &format!("{cited}\n\n## add\n- code: `shop/cart.py::add`\n\n{FALSE}"),
    );
    shop.git(&["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qam", "Cart"]);
    let ran = shop.build(&recheck_only(), move |shop, task| {
        if task.name != READ {
            shop.write(PAGE, shop.read(PAGE).replace(FALSE, "Does nothing at all."));
        } else if turns.replace(1) == 0 {
            let faults =
                [json!({"code": CODE, "line": "price *= 2"}), json!({"code": PAGE, "fault": "No carrier."})];
            return Ok(json!({ "verdicts": faults }));
        }
        Ok(found(&[]))
    });
    ran.done();
    assert_eq!(ran.items(), [format!("layer layer:{PAGE}")]);
    assert!(ran.read().contains(&PAGE) && ran.readings[1].brief.contains("No carrier."));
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
