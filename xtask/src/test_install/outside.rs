//! A third party's workflow, as today's `cargo xtask new-workflow --out` writes it.

use std::path::Path;

use anyhow::{Result, ensure};

use super::quietly;
use crate::{new_workflow, shell};

pub(super) fn test(folder: &Path) -> Result<()> {
    new_workflow::write_outside(shell::root(), "tidy-up", folder)?;
    let test = || {
        let mut cargo = shell::cargo();
        cargo.current_dir(folder).args(["test", "--target-dir"]).arg(shell::target_dir());
        // As in our own dev profile, so that what is built already serves.
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("INSTA_UPDATE", "no");
        cargo
    };
    let report = quietly(&mut test())?;
    for name in ["every_prompt_reads_as_its_snapshot", "a_false_claim_gets_another_turn"] {
        ensure!(report.contains(&format!("{name} ... ok")), "`{name}` did not run:\n{report}");
    }

    fs_err::write(folder.join("prompts/work.md"), "A prompt of my own.")?;
    let report = test().arg("--lib").output()?;
    let noticed = String::from_utf8_lossy(&report.stdout).contains("A prompt of my own.");
    ensure!(noticed && !report.status.success(), "an edited prompt did not reach the snapshot test");
    Ok(())
}
