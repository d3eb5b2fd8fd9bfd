use std::path::Path;

use workhorse_qa::stack::{self, Manifest, Stack};

use crate::support::{Project, assert_says, serve};

const MANIFEST: &str = "qa-stack.yml";

fn ensure(project: &Project, manifest: &str) -> Stack {
    project.write(MANIFEST, manifest);
    load(project).ensure(&project.root().join("logs/stack.log"), &project.host).unwrap()
}

fn load(project: &Project) -> Manifest {
    let manifest = Manifest::load(project.root(), Path::new(MANIFEST)).unwrap().unwrap();
    Manifest { launch_record: Some(project.root().join("launched")), ..manifest }
}

#[track_caller]
fn failure(stack: Stack) -> (String, String) {
    let Stack::Failed { failed_step, error } = stack else { panic!("{stack:?}") };
    (failed_step, error)
}

/// A server that is up only while the project has a file named `up`.
fn app(project: &Project) -> String {
    let up = project.root().join("up");
    serve(move |path| match path {
        _ if !up.exists() => (503, String::new()),
        "/" => (302, "/home".to_owned()),
        _ => (200, "<title>Notes</title>".to_owned()),
    })
}

#[test]
fn a_key_that_is_nearly_ours_is_refused_and_any_other_is_left_alone() {
    let project = Project::new();
    project
        .write(MANIFEST, "entry-url: http://a\nlauch: b\nseed: [{run: c, timout: 5}]\nowner: d\nx-seed: e\n");
    let problems = Manifest::load(project.root(), Path::new(MANIFEST)).unwrap_err();
    assert_eq!(problems.len(), 3, "{problems:?}");
    for meant in ["write `entry_url`", "write `launch`", "write `timeout`"] {
        assert_says(&problems, &[meant]);
    }
}

#[test]
fn steps_run_in_order_and_a_foreground_server_stays_up_until_stopped() {
    let project = Project::new();
    project.write("db/.keep", "");
    let manifest = format!(
        "entry_url: {}\nidentity: Notes\nprepare: [echo prepare >> order]\n\
         launch: 'echo launch >> order; echo $$ > pid; touch up; exec sleep 600'\n\
         seed: [{{run: echo seed >> ../order, working-directory: db}}]\nhealth: [echo health >> order]\nstop: echo stop >> order",
        app(&project)
    );
    assert!(matches!(ensure(&project, &manifest), Stack::Ready { adopted: false, pid: Some(_), .. }));
    assert!(project.is_running("pid"));

    assert_eq!(load(&project).shut_down(&project.host), Ok(None));
    assert!(!project.is_running("pid"));
    assert_eq!(
        fs_err::read_to_string(project.root().join("order")).unwrap(),
        "prepare\nlaunch\nseed\nhealth\nstop\n"
    );
}

#[test]
fn a_hand_off_is_ready_once_health_passes_and_the_next_launch_ends_it() {
    let project = Project::new();
    let manifest = "launch: 'test -e guard || (nohup sleep 600 >/dev/null 2>&1 & echo $! > pid; disown)'\n\
                    health: ['echo try >> tries; test $(wc -l < tries) -ge 3']";
    assert_eq!(ensure(&project, manifest), Stack::Ready { adopted: false, entry_url: None, pid: None });
    assert!(project.is_running("pid"));

    fs_err::rename(project.root().join("pid"), project.root().join("first")).unwrap();
    ensure(&project, manifest);
    assert_eq!((project.is_running("first"), project.is_running("pid")), (false, true));
    stack::end_launched(project.root(), Path::new(MANIFEST));
    assert!(!project.is_running("pid"));
}

#[test]
fn the_runs_own_app_is_adopted_only_when_known_to_be_fresh_or_told_to() {
    let project = Project::new();
    let url = app(&project);
    ensure(&project, &format!("entry_url: {url}\nprepare: [touch up]"));
    let adopted = |keys: &str| match ensure(&project, &format!("entry_url: {url}\nlaunch: 'true'\n{keys}")) {
        Stack::Ready { adopted, .. } => adopted,
        other => panic!("{other:?}"),
    };
    assert!(adopted("identity: Notes\nfresh: 'true'") && adopted("identity: Notes\nreuse: always"));
    for keys in [
        "identity: Notes",
        "identity: Notes\nfresh: 'false'",
        "reuse: always",
        "identity: Notes\nfresh: 'true'\nreuse: never",
    ] {
        assert!(!adopted(keys), "{keys}");
    }
}

#[test]
fn each_way_of_not_coming_up_has_its_own_error() {
    let project = Project::new();
    let url = app(&project);
    let launch = |keys: &str| failure(ensure(&project, &format!("entry_url: {url}\n{keys}"))).1;
    assert!(launch("launch: sleep 600\nboot_timeout: 0.3").contains("HTTP 503"));
    assert!(launch("launch: 'true'\napp_cwd: nowhere").contains("could not start"));

    let error = launch("prepare: [touch up]\nlaunch: sleep 600\nboot_timeout: 0.3\nidentity: localhost:3000");
    assert!(
        error.contains("lacks the `identity` `localhost:3000`") && error.contains("<title>Notes"),
        "{error}"
    );
    fs_err::remove_file(project.root().join("up")).unwrap();
    let error = launch("launch: 'echo address in use; exit 3'");
    assert!(error.contains("exited with code 3") && error.contains("address in use"), "{error}");
}

#[test]
fn a_server_that_the_run_did_not_start_is_neither_used_nor_stopped() {
    let (project, url) = (Project::new(), serve(|_| (200, "Notes".to_owned())));
    let port = url.rsplit(':').next().unwrap();
    for keys in ["launch: touch ran; sleep 600", "launch: touch ran\nidentity: Notes\nreuse: always", ""] {
        let (_, error) = failure(ensure(&project, &format!("entry_url: {url}\nstop: touch ran\n{keys}")));
        assert!(error.contains(&format!("port {port} is held")), "{error}");
        assert_eq!(load(&project).shut_down(&project.host), Ok(None));
        assert!(!project.root().join("ran").exists(), "{keys}");
    }
}

#[test]
fn a_port_is_held_even_by_a_server_that_does_not_speak_its_protocol() {
    let (project, url) = (Project::new(), serve(|_| (200, String::new())));
    let manifest = format!("entry_url: {}", url.replace("http:", "https:"));
    assert!(failure(ensure(&project, &manifest)).1.contains("is held"));
}

#[test]
fn the_app_that_an_interrupted_run_left_is_stopped_before_the_next_launch() {
    let project = Project::new();
    let manifest = format!(
        "entry_url: {}\nlaunch: echo launch >> order; touch up\nstop: echo stop >> order; rm up",
        app(&project)
    );
    for _ in 0..2 {
        assert!(matches!(ensure(&project, &manifest), Stack::Ready { adopted: false, .. }));
    }
    assert_eq!(fs_err::read_to_string(project.root().join("order")).unwrap(), "launch\nstop\nlaunch\n");
}

#[test]
fn a_relative_redirect_leads_beside_the_page_that_gave_it() {
    let project = Project::new();
    let url = serve(|path| match path {
        "/app/health" => (302, "login".to_owned()),
        "/app/login" => (200, "Sign in".to_owned()),
        _ => (404, String::new()),
    });
    project.write(MANIFEST, format!("entry_url: {url}\nhealth_path: /app/health\nidentity: Sign in"));
    assert!(load(&project).is_serving());
}

#[test]
fn a_failed_step_is_named_and_takes_the_server_down_with_it() {
    let project = Project::new();
    let manifest = format!(
        "entry_url: {}\nlaunch: 'echo $$ > pid; touch up; exec sleep 600'\nseed: ['true', 'echo no such table; false']",
        app(&project)
    );
    let (step, error) = failure(ensure(&project, &manifest));
    assert_eq!(step, "seed[1]");
    assert!(error.ends_with("no such table") && !project.is_running("pid"), "{error}");
    assert_eq!(failure(ensure(&project, "health: ['false']\nhealth_timeout: 0.2")).0, "health[0]");
}

#[test]
fn a_bad_manifest_gets_all_its_problems_and_runs_nothing() {
    let project = Project::new();
    let none = stack::ensure(project.root(), Path::new(MANIFEST), Path::new("unused"), &project.host);
    assert_eq!(none, Ok(Stack::Skipped));
    let refused = |manifest: &str| {
        project.write(MANIFEST, manifest);
        failure(
            stack::ensure(project.root(), Path::new(MANIFEST), Path::new("unused"), &project.host).unwrap(),
        )
    };
    assert_eq!(refused("- a list").0, "manifest");

    let (step, error) =
        refused("entry_url: localhost\nreuse: maybe\nboot_timeout: soon\nprepare: [touch ran, {cwd: x}]");
    assert_eq!((step.as_str(), error.lines().count()), ("manifest", 4), "{error}");
    assert!(error.contains("prepare[1]") && !project.root().join("ran").exists());
}
