use ostler::{Error, NewItem, Vetted};
use serde_json::json;

use crate::{BACKLOG, Repo};

const ITEMS: &str = "spec/backlog-items.json";

#[test]
fn items_are_filed_once_and_only_a_sure_duplicate_is_dropped() {
    let repo = Repo::empty();
    let before = "# Backlog\n\n## Cart\n\n- [cart-tax] Show the tax. (blocked: no rates)\n";
    let item = |id, description, section| json!({"id": id, "description": description, "section": section});
    let items = json!([
        item("Tax Cart", "The same words.", None),
        item("other", "show the TAX", None),
        item("Cart_Tax rate", "Show the tax\nrate.", Some("Cart")),
        item("search", "Search is slow.", Some("No such heading")),
        item("search", "Search is slow.", None),
    ]);
    repo.write(BACKLOG, before).write(ITEMS, items.to_string());
    assert_eq!(NewItem::vet(&repo.path("spec")), Vetted::Clean);

    assert_eq!(repo.book().file_items(&repo.path("spec")).unwrap(), ["cart-tax-rate", "search"]);

    let added = "- [cart-tax-rate] Show the tax rate.\n\n## Filed by coder\n\n- [search] Search is slow.\n";
    assert_eq!(repo.read(BACKLOG), format!("{before}{added}"));
    assert!(!repo.path(ITEMS).exists() && repo.book().file_items(&repo.path("spec")).unwrap().is_empty());
}

#[test]
fn a_malformed_file_is_kept_and_nothing_in_it_is_filed() {
    for bad in ["[", "{}", r#"[{"id": "a", "description": "Fine."}, {"id": "?", "description": "x"}, 7]"#] {
        let repo = Repo::empty();
        repo.write(ITEMS, bad);
        assert_ne!(NewItem::vet(&repo.path("spec")), Vetted::Clean);
        assert!(matches!(repo.book().file_items(&repo.path("spec")), Err(Error::Refused(_))));
        assert!(repo.read(ITEMS) == bad && !repo.path(BACKLOG).exists());
    }
}

#[test]
fn an_item_that_the_backlog_has_as_a_heading_holds_up_no_other() {
    let repo = Repo::empty();
    let items = json!([
        {"id": "export", "description": "Write a CSV."},
        {"id": "search", "description": "Search is slow."},
    ]);
    repo.write(BACKLOG, "# Backlog\n\n## [export] Export the shelf\n").write(ITEMS, items.to_string());

    assert_eq!(repo.book().file_items(&repo.path("spec")).unwrap(), ["search"]);
}
