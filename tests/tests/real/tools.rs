//! The outside programs start inside a sandbox, so a broken install is told apart from a broken product.

use workhorse_tests::real;

#[test]
fn claude_starts() {
    real::sandbox(&["claude"]).program("claude").arg("--version").run().success().stdout_has("Claude Code");
}

#[test]
fn python_ostler_starts() {
    real::sandbox(&["ostler"]).program("ostler").arg("--help").run().success().stdout_has("doctor");
}

#[test]
fn chromium_and_ffmpeg_start() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    sandbox.program("chromium").arg("--version").run().success().stdout_has("Chrom");
    sandbox.program("ffmpeg").arg("-version").run().success().stdout_has("ffmpeg version");
}
