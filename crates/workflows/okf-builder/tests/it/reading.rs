//! Explanations that were written without reading the code.

use serde_json::{Value, json};

use crate::shop::{Ran, Shop, found, idle, recheck_only};

const READ: &str = "check-explanations";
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

fn explained(text: &str) -> Shop {
    let shop = Shop::documented();
    shop.write("shop/post.py", SOURCE);
    explain(&shop, text);
    shop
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
fn an_explanation_in_the_words_of_its_code_and_a_committed_page_get_no_reader() {
    let committed = explained(FALSE);
    committed.git(&["add", "--all"]);
    committed.git(&["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "Book"]);
    for shop in [explained(TRUE), committed] {
        let ran = shop.build(&recheck_only(), idle);
        ran.done();
        assert_eq!(ran.tasks.len(), 0);
    }
}

#[test]
fn a_false_a_thin_or_a_pasted_explanation_needs_a_reader_who_quotes_the_code() {
    let pasted = "def shipping(weight, express): if weight <= 0: raise ValueError('no weight')";
    for (text, verdicts, fault) in [
        (FALSE, json!([]), "has no verdict"),
        ("Works out delivery charges.", json!([{ "code": CODE }]), "copied from its body"),
        (pasted, json!([{ "code": CODE, "line": "def shipping(weight, express):" }]), "copied from its body"),
        (FALSE, json!([{ "code": CODE, "line": "quote = carrier.ask()" }]), "copied from its body"),
    ] {
        let why = read(&explained(text), verdicts, "").stopped();
        assert!(why.contains(fault), "{why}");
    }
    let ran =
        read(&explained("Works out delivery charges."), json!([{ "code": CODE, "line": "price *= 2" }]), "");
    ran.done();
    assert_eq!(ran.tasks.len(), 1);
}

#[test]
fn a_fault_has_the_page_rewritten_and_read_again_until_the_run_gives_up() {
    let ran = read(&explained(FALSE), json!([{ "code": CODE, "fault": "There is no carrier." }]), TRUE);
    assert!(ran.failed().reason.contains("There is no carrier."));
    assert_eq!([ran.count(READ), ran.count("investigate")], [4, 3]);
    assert!(ran.tasks[1].brief.contains("There is no carrier."));
}
