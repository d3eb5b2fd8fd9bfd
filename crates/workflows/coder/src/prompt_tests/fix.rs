use workhorse_engine::testing::Gallery;

use super::{snapshot, story};
use crate::fix::check::QaFixItem;
use crate::shared::qa_fixes::QaVars;
use crate::shared::schemas::TargetEnv;

pub(super) fn render(gallery: &mut Gallery) {
    let qa_dir = story().spec_dir.join("qa");
    let qa = QaVars { story: story(), qa_dir, docs_path: "/acme".into(), target_env: TargetEnv::Local };
    snapshot(gallery, &QaFixItem { qa, changed: vec!["/acme/apps/shop/cart.js".into()] });
}
