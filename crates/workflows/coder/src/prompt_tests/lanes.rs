use workhorse_engine::testing::Gallery;

use super::{snapshot, story};
use crate::lanes::join::turns::RepairJoin;

pub(super) fn render(gallery: &mut Gallery) {
    let turn = RepairJoin {
        story: story(),
        epic_branch: "feat/cart",
        lane_branch: "lane/cart-total",
        conflicts: vec!["/acme/apps/shop/cart.js".into()],
        failure: "",
        operator_context: "",
    };
    snapshot(gallery, &turn);
}
