use workhorse_engine::testing::Gallery;

use super::snapshot;
use crate::dream::turns::DreamReflect;

pub(super) fn render(gallery: &mut Gallery) {
    let reflect = DreamReflect {
        run_dir: "/acme/.agents/runs/coder-p1a2b3c4d".into(),
        epic: "0001-cart",
        run_digest: r#"{"turns": {"fix-lint": 6}, "loops": [{"step": "dev/gates", "visits": 3}]}"#.into(),
        known: vec!["Name the lint command in the plan (base-prompt)".into()],
    };
    snapshot(gallery, &reflect);
}
