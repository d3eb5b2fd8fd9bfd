use workhorse_engine::testing::Gallery;

use super::{snapshot, story};
use crate::docs::turns::{BookVars, DocumentStory, RepoWork, ReviewDocumentation, Writing};

pub(super) fn render(gallery: &mut Gallery) {
    let book = || BookVars {
        story: story(),
        docs_path: "/acme".into(),
        features_root: "/acme/docs/features".into(),
        changes: vec![RepoWork {
            path: "/acme".into(),
            base: "1a2b3c4".into(),
            changed: vec!["apps/shop/cart.js".into()],
        }],
    };
    let write = DocumentStory {
        book: book(),
        obligations: vec!["apps/shop/cart.js::Cart.total".into()],
        gate_notes: String::new(),
        review_notes: "The cart's page does not say that the total includes tax.".into(),
    };
    snapshot(gallery, &write);
    let review = ReviewDocumentation {
        book: book(),
        author_status: Writing::Documented,
        author_notes: "Added the total to the cart's page.",
        nodes: &["docs/features/shop/gui/screens/cart.md#total".into()].into(),
    };
    snapshot(gallery, &review);
}
