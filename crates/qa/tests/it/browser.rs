//! Finding and starting a browser, against stand-ins.

use workhorse_qa::browser;

use crate::support::Project;

#[test]
fn an_application_in_the_home_folder_is_found() {
    let mut project = Project::new();
    project.bare_path();
    project.write("Applications/Chromium.app/Contents/MacOS/Chromium", "");
    project.host.runner = project.host.runner.clone().env("HOME", project.root());
    assert!(project.host.find_browser().unwrap().to_string_lossy().contains(".app/Contents/MacOS/"));
}

#[test]
fn the_named_browser_is_started_by_its_own_path_and_its_port_is_read_from_its_log() {
    let mut project = Project::new();
    project.stand_in(
        "mine",
        r#"echo "$0 $*"; echo DevTools listening on ws://127.0.0.1:4321/devtools/browser/a >&2"#,
    );
    let runner = project.host.runner.clone().env("WORKHORSE_BROWSER", "mine");
    project.host.runner = runner.env("WORKHORSE_BROWSER_SANDBOX", "off");
    let log = project.root().join("log");
    let launched = browser::launch(&project.host, &project.root().join("profile"), &log).unwrap();
    assert_eq!(launched.cdp_url, "http://127.0.0.1:4321");
    let said = fs_err::read_to_string(log).unwrap();
    assert!(said.contains(".bin/mine --headless") && said.contains("--no-sandbox"), "{said}");
}

#[test]
fn a_denied_sandbox_is_explained_with_its_setting() {
    let mut project = Project::new();
    project.stand_in("chromium", "echo 'FATAL: No usable sandbox! If you are running on Ubuntu' >&2; exit 1");
    assert!(browser::try_out(&project.host).unwrap_err().to_string().contains("`browser_sandbox = false`"));
}
