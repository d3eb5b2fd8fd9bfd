use std::path::Path;
use std::time::{Duration, Instant};

use workhorse_process::{Error, Exec, Identity, end_all};

fn wait_for(file: &Path) {
    let began = Instant::now();
    while !file.exists() {
        assert!(began.elapsed() < Duration::from_mins(1), "{} never appeared", file.display());
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Starts a sleeper in another session, as agent CLIs start their shell commands.
const OTHER_SESSION: &str = r#"HELPER=session "$1" --exact tree::after_end_all_nothing_runs >/dev/null"#;

/// Runs itself in a process of its own, since `end_all` is for good; also plays the part above.
#[test]
fn after_end_all_nothing_runs() {
    match std::env::var("HELPER").as_deref() {
        Ok("session") => drop(Exec::new("sleep").arg("600").background(Path::new("log")).unwrap().detach()),
        Ok("signal") => {
            let cut = std::thread::spawn(|| Exec::shell("touch up; sleep 600").run());
            wait_for(Path::new("up"));
            end_all();
            assert!(matches!(cut.join().unwrap(), Err(Error::Interrupted { .. })));
            assert!(matches!(Exec::shell("touch late").run(), Err(Error::Interrupted { .. })));
            assert!(!Path::new("late").exists());
        }
        _ => {
            let dir = tempfile::tempdir().unwrap();
            let this = Exec::new(std::env::current_exe().unwrap())
                .args(["--exact", "tree::after_end_all_nothing_runs"]);
            let output = this.env("HELPER", "signal").dir(&dir).run().unwrap();
            assert!(output.success() && dir.path().join("up").exists(), "{}", output.tail(2000));
        }
    }
}

#[test]
fn a_stored_identity_ends_orphans_other_sessions_and_those_that_ignore_sigterm() {
    let dir = tempfile::tempdir().unwrap();
    let script =
        format!("{OTHER_SESSION}; (env -i /bin/sleep 600 &); trap '' TERM; touch up; exec sleep 600");
    let exec = Exec::shell(script).arg(std::env::current_exe().unwrap()).dir(&dir);
    let stored = serde_json::to_string(&exec.background(&dir.path().join("log")).unwrap().detach()).unwrap();
    wait_for(&dir.path().join("up"));

    let identity: Identity = serde_json::from_str(&stored).unwrap();
    assert!(identity.end() >= 3);
    assert!(!identity.is_running());
}

#[test]
fn a_reused_pid_is_left_alone() {
    let dir = tempfile::tempdir().unwrap();
    let bystander = Exec::new("sleep").arg("600").background(&dir.path().join("log")).unwrap();
    let mut stale = serde_json::to_value(bystander.identity()).unwrap();
    stale["started"] = "long ago".into();
    stale["marker"]["value"] = "another".into();
    assert_eq!(serde_json::from_value::<Identity>(stale).unwrap().end(), 0);
    assert_eq!(bystander.exit().unwrap(), None);
}

#[test]
fn a_leftover_holding_the_pipe_lives_on_unless_it_is_to_be_ended() {
    let id = std::process::id().to_string();
    let leaves_one = || Exec::shell("sleep 600 & echo done").marker("LEFTOVER_TEST", &id);
    let tree = Identity::marked("LEFTOVER_TEST", &id);
    assert_eq!(leaves_one().run().unwrap().stdout.text(), "done\n");
    assert_eq!(tree.end(), 1);
    assert!(leaves_one().end_leftovers().run().unwrap().success());
    assert!(!tree.is_running());
}
