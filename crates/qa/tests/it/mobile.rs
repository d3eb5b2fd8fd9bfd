//! Against stand-ins for `maestro` and `adb`: what we generate, and how we read what comes back.

use workhorse_qa::run::{Options, Secret, Summary, run};
use workhorse_qa::{Verdict, evidence};

use crate::support::{Project, assert_says};

/// `$5` is the report to write, `$7` the output folder and `$8` the flow.
const PASSING: &str = r#"
echo "typed $MAESTRO_OSTLER_SECRET_PIN" | { read -r line; echo "$line"; echo "$line $*" > seen; }
shots="$7/login/takeScreenshot"; mkdir -p "$shots"
while read -r dash key path; do [ "$key" = takeScreenshot: ] && echo png > "$shots/$path.png"; done < "$8"
echo '<testsuites><testsuite failures="0"><testcase name="login"/></testsuite></testsuites>' > "$5""#;

const ADB: &str = r#"
case "$1 $2" in
  "shell pm") echo package:/data/app/base.apk ;;
  *screenrecord*) until [ -e interrupted ]; do sleep 0.05; done ;;
  *"kill -INT"*) : > interrupted ;;
  pull*) echo video > "$3" ;;
esac"#;

fn run_login(project: &Project, recording: &str) -> Summary {
    project.plan(&format!(
        r#"
secrets: {{pin: {{from_env: PIN}}}}
targets: {{phone: {{driver: maestro, app_id: com.example.notes, device: android, recording: {{{recording}}}}}}}
scenarios:
  - id: login
    target: phone
    mechanism: live
    covers: ['ac:1']
    actions:
      - {{do: launch, clear_state: true}}
      - {{do: fill, locator: {{id: pin}}, value: "${{x}} {{{{secret.pin}}}}"}}
      - {{expect: visible, locator: {{text: Total (1)}}, timeout: 5}}
      - {{capture: screenshot, name: home}}
"#
    ));
    run(&project.spec, &Options { secret: &|_| Some(Secret::new("8642")), ..Options::new(&project.host) })
        .unwrap()
}

#[test]
fn actions_become_a_flow_that_holds_no_secret() {
    let mut project = Project::new();
    project.stand_in("maestro", PASSING);
    project.stand_in("adb", ADB);
    let summary = run_login(&project, "required: true");

    assert_eq!(summary.status, Verdict::Passed, "{}", summary.message());
    let flow = project.read("qa/generated/login.yaml");
    let expected = r"appId: com.example.notes
---
- launchApp:
    clearState: true
- tapOn:
    id: pin
- eraseText: 500
- inputText: \${x} ${MAESTRO_OSTLER_SECRET_PIN}
- extendedWaitUntil:
    visible:
      text: (?-i)Total \(1\)
    timeout: 5000
- takeScreenshot: login-home
";
    assert_eq!(flow, expected);
    assert!(
        fs_err::read_to_string(project.root().join("seen"))
            .unwrap()
            .starts_with("typed 8642 test --format junit")
    );
    assert_eq!(project.read("qa/traces/login-maestro.log"), "typed ••••\n");
    for kept in ["qa/screenshots/login-home.png", "qa/traces/login-junit.xml", "qa/videos/phone-1.mp4"] {
        assert!(project.read("qa/run-manifest.json").contains(kept), "{kept}");
    }
    assert_eq!(evidence::verify(&project.spec, &summary.seal.unwrap()).problems, [""; 0]);
}

#[test]
fn without_a_recorder_each_action_gets_a_screenshot_unless_video_is_required() {
    let mut project = Project::new();
    project.stand_in("maestro", PASSING);
    assert_says(&run_login(&project, "").notes, &["no video", "`adb`"]);
    assert!(project.spec.qa().join("screenshots/login-step-2.png").exists());
    assert_eq!(run_login(&project, "required: true").status, Verdict::Blocked);

    project.stand_in("adb", r#"[ "$2" = pm ] && echo package:a"#);
    assert_eq!(run_login(&project, "").status, Verdict::Passed);
    assert_eq!(run_login(&project, "required: true").status, Verdict::Invalid);
}

#[test]
fn a_failure_in_the_report_fails_and_a_missing_device_or_app_blocks() {
    let mut project = Project::new();
    project.stand_in("maestro", r#"echo '<testcase><failure>Assertion is false: &quot;Total&quot; is visible</failure></testcase>' > "$5""#);
    assert_says(&run_login(&project, "").failures, &["Assertion is false: \"Total\" is visible"]);

    project.stand_in("maestro", "echo 'You have 0 devices connected, which is not enough'; exit 1");
    assert_eq!(run_login(&project, "").status, Verdict::Blocked);
    project.stand_in("adb", "exit 1");
    assert_says(&run_login(&project, "").runner_errors, &["`com.example.notes` is not installed"]);
}
