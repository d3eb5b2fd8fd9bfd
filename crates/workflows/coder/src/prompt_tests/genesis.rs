use std::path::Path;

use workhorse_engine::testing::Gallery;

use super::snapshot;
use crate::genesis::turns::{ApplyConventions, FixGenesis};

pub(super) fn render(gallery: &mut Gallery) {
    let (target_dir, service_root) = (Path::new("/acme"), Path::new("/acme/shop"));
    let marker_path = service_root.join("package.json");
    snapshot(gallery, &ApplyConventions { target_dir, service_root: service_root.into(), marker_path });
    let fix = FixGenesis {
        target_dir,
        service_root: service_root.into(),
        init_cmd: "npm init -y",
        genesis_errors: "- `/acme/shop`: there is no such folder (no-service)".into(),
        genesis_warnings: vec!["no packs are declared, so agents get no skills from `farrier`".into()],
    };
    snapshot(gallery, &fix);
}
