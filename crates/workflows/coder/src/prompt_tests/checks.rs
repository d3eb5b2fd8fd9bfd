use workhorse_engine::testing::Gallery;

use super::{snapshot, story};
use crate::checks::turns::{Origin, RestoreTests};

pub(super) fn render(gallery: &mut Gallery) {
    let restore = RestoreTests {
        story: story(),
        repos: vec![Origin { name: "acme".into(), path: "/acme".into(), base: "1a2b3c4".into() }],
        findings: "1. acme, `apps/shop/cart.test.js`: `adds tax` is newly marked `skip`".into(),
        patch: "-it(\"adds tax\", () => {\n+it.skip(\"adds tax\", () => {".into(),
        operator_context: "No. Tax is still part of the total.",
    };
    snapshot(gallery, &restore);
}
