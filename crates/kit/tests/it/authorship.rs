//! A watched checkout, with the test as the user, the agent and the host in turn.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use workhorse_engine::Paths;
use workhorse_engine::run::Activity;
use workhorse_kit::authorship::{Hold, Watch, shelter};
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::git::Result;

use crate::fixture::{Fixture, names};

struct Run {
    repo: Fixture,
    at: Paths,
    watch: Option<Watch>,
    baseline: Baseline,
}

impl Run {
    /// Starts after the user has done `before` to a repo whose `long.txt` counts to 40.
    fn start(before: &str) -> Self {
        let repo = Fixture::new();
        repo.sh(&format!("seq 40 > long.txt; git add .; git commit -qm long\n{before}"));
        let mut at = Paths::of_repo(&repo.root);
        at.run_dir = repo.root.join(".agents/runs/one");
        shelter(&at.run_dir).unwrap();
        let watch = Watch::open(&at, false).unwrap();
        watch.enter(Activity::Nodes).unwrap();
        Self { baseline: Baseline::take(&[repo.named()]).unwrap(), repo, at, watch: Some(watch) }
    }

    fn enter(&self, activity: Activity) -> Result<()> {
        self.watch.as_ref().unwrap().enter(activity)
    }

    fn turn(&self, shell: &str) {
        self.enter(Activity::Turn).unwrap();
        self.repo.sh(shell);
        self.enter(Activity::Nodes).unwrap();
    }

    /// The user does something while the run is stopped.
    fn stopped(&mut self, shell: &str) -> Result<()> {
        self.enter(Activity::Waiting).unwrap();
        self.watch = None;
        self.repo.sh(shell);
        self.resume()
    }

    /// The process dies in a turn, and a minute later the user does something.
    fn killed(&mut self, agent: &str, user: &str) {
        self.enter(Activity::Turn).unwrap();
        self.repo.sh(agent);
        self.watch = None;
        let date =
            |file: &std::path::Path, time| std::fs::File::open(file).unwrap().set_modified(time).unwrap();
        let files = || {
            let top = self.repo.root.read_dir().unwrap().map(|entry| entry.unwrap().path());
            let all = top.chain([self.repo.root.join(".git/logs/HEAD")]).filter(|file| file.is_file());
            all.map(|file| (fs_err::read(&file).unwrap(), file)).collect::<BTreeSet<_>>()
        };
        let before = files();
        self.repo.sh(user);
        for (_, file) in files().difference(&before) {
            date(file, SystemTime::now() + Duration::from_mins(1));
        }
        date(&self.at.run_dir.join("snapshots/pulse"), SystemTime::now());
        self.resume().unwrap();
    }

    fn resume(&mut self) -> Result<()> {
        self.watch = Some(Watch::open(&self.at, true)?);
        self.enter(Activity::Nodes)
    }

    /// Commits the run's work, and gives the lines that this adds and removes.
    fn commit(&self) -> Result<String> {
        Scope::own(&self.baseline).commit(&self.repo.named(), "the run's")?;
        Ok(self.repo.sh("git show --format= -U0 | grep '^[-+][^-+]' | xargs"))
    }
}

#[test]
fn only_the_runs_lines_of_a_file_are_committed_whatever_a_hook_stages() {
    for ends in ["", "git config core.autocrlf true; rm long.txt; git checkout -q long.txt"] {
        let mut run = Run::start(&format!("{ends}\nsed -i s/^2\\\\b/before/ long.txt; echo mine > a.txt"));
        run.repo.hook("pre-commit", "git add -A");
        run.turn("sed -i 's/^10\\b/ours/' long.txt");
        run.stopped("sed -i 's/^20\\b/meanwhile/' long.txt; echo mine > diary.txt").unwrap();
        run.turn("sed -i 's/^30\\b/more/' long.txt");
        assert_eq!(run.commit().unwrap(), "-10 +ours -30 +more");
        assert_eq!(run.repo.status(), " M a.txt\n M long.txt\n?? diary.txt");
        assert_eq!(run.repo.sh("git diff -U0 long.txt | grep '^+[^+]' | xargs"), "+before +meanwhile");
        assert_eq!(run.baseline.committed_by_accident(&run.repo.named()).unwrap(), []);
    }
}

#[test]
fn what_a_turn_wipes_is_put_back_around_its_own_change() {
    for wipe in
        ["git reset -q --hard; git clean -qfdx", "git stash -qa", "git reset -q --hard HEAD~; git clean -qf"]
    {
        let run = Run::start(
            "save .gitignore .env; echo KEY=1 > .env; save c.txt committed; sed -i 2d long.txt; rm b.txt
             echo true > my.sh; chmod +x my.sh; ln -s a.txt link",
        );
        let (status, head) = (run.repo.status(), run.repo.rev("HEAD"));
        run.turn(&format!("{wipe}; sed -i s/^30$/ours/ long.txt"));
        assert_eq!((run.repo.status(), run.repo.rev("HEAD")), (status, head), "{wipe}");
        assert_eq!(run.repo.sh("./my.sh; cat .env link c.txt; sed -n 2p long.txt"), "KEY=1\na\ncommitted\n3");
        assert_eq!(run.commit().unwrap(), "-30 +ours");
    }
}

#[test]
fn lines_that_cannot_be_told_apart_wait_for_the_user_to_stage_the_file() {
    let mut run = Run::start("echo mine > a.txt");
    run.turn("echo ours > a.txt; git add -A");
    assert_eq!(run.repo.sh("cat .agents/runs/one/your-files/*/a.txt"), "mine");
    for _ in 0..2 {
        assert!(run.commit().unwrap_err().to_string().contains("cannot be told apart in `a.txt`"));
        run.stopped("").unwrap();
    }
    run.stopped("git add a.txt").unwrap();
    assert_eq!(run.commit().unwrap(), "-a +ours");
}

#[test]
fn the_user_may_take_back_the_runs_lines_but_is_asked_about_changing_them() {
    let mut run = Run::start("");
    run.turn("sed -i 's/^10$/good/; s/^20$/bad/' long.txt");
    run.stopped("sed -i s/bad/20/ long.txt").unwrap();
    assert_eq!(run.commit().unwrap(), "-10 +good");
    run.turn("echo ours > new.txt");
    run.stopped("echo mine >> new.txt").unwrap();
    assert!(run.commit().unwrap_err().to_string().contains("`new.txt`"));
}

#[test]
fn the_users_commits_move_the_baseline_unless_they_take_the_runs_work() {
    let mut run = Run::start("");
    let own = |run: &Run| names(&run.baseline.own_paths(&run.repo.named()).unwrap());
    run.turn("echo ours > a.txt");
    run.stopped("save b.txt pulled").unwrap();
    assert_eq!(run.baseline.diff_base(&run.repo.named()).unwrap().unwrap().to_string(), run.repo.rev("HEAD"));
    run.stopped("git commit -qam 'by hand'").unwrap();
    assert_eq!(own(&run), ["a.txt"]);
    run.stopped("save c.txt pulled").unwrap();
    assert_eq!(own(&run), ["a.txt"]);
}

#[test]
fn a_run_with_uncommitted_work_goes_on_only_on_its_branch() {
    let mut run = Run::start("");
    run.turn("echo ours > a.txt");
    assert!(run.stopped("git switch -qc other").unwrap_err().to_string().contains("git switch main"));
    run.stopped("git switch -q main").unwrap();
    assert_eq!(run.commit().unwrap(), "-a +ours");
}

#[test]
fn an_agents_commit_of_some_of_the_users_lines_is_found() {
    let run = Run::start("sed -i s/^2$/mine/ long.txt");
    run.turn("sed -i s/^30$/ours/ long.txt; echo ours > a.txt; git commit -qam all");
    assert_eq!(names(&run.baseline.committed_by_accident(&run.repo.named()).unwrap()), ["long.txt"]);
}

#[test]
fn a_checkout_is_held_by_one_run_at_a_time() {
    let first = Run::start("");
    let mut second = first.at.clone();
    second.run_dir.set_file_name("two");
    let held = Hold::take(&first.at).unwrap();
    assert!(Hold::take(&second).err().unwrap().to_string().contains("runs/one` is at work"));
    drop(held);
    assert!(Hold::take(&second).is_ok());
}

/// The user's commands and the agent's for one step.
/// Each writer marks a line of its own, with an untouched one between it and the next, or makes a file.
pub(crate) fn some_edits(dice: &mut fastrand::Rng, step: usize) -> (String, String) {
    let mut write = |who: &str, line: usize| match dice.choice(["long.txt", "wide.txt", ""]).unwrap() {
        "" => format!("echo {who}-{step}. > {who}-{step}.txt"),
        file => format!("sed -i '{line}s/$/ {who}-{step}./' {file}"),
    };
    let (edit, build) = (write("user", 4 * step), write("agent", 4 * step + 2));
    let user = match dice.u8(..5) {
        0 => format!("echo user-{step}. > own-{step}; git add own-{step}; git commit -qm own own-{step}"),
        1 => format!(
            "git stash -qu; git switch -q side; save s{step} x; git switch -q main; git stash pop -q || true; {edit}"
        ),
        2 => format!("{edit}; git add -A"),
        _ => edit,
    };
    (user, build)
}

#[test]
fn whatever_both_do_the_user_loses_nothing_and_no_commit_of_the_runs_has_their_lines() {
    for seed in 0..6 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let mut run = Run::start("seq 40 > wide.txt; git add .; git commit -qm wide; git branch side");
        let (mut story, mut users, mut agents) = (Vec::new(), Vec::new(), Vec::new());
        for step in 1..=9 {
            let (user, build) = some_edits(&mut dice, step);
            let wipes = [
                "git reset -q --hard",
                "git stash -qu",
                "git reset -q --hard; git clean -qfdx",
                "git checkout -q HEAD .",
            ];
            let wipe = dice.choice(wipes).filter(|_| dice.bool());
            let agent = format!("{}; {build}", wipe.unwrap_or("true"));
            if wipe.is_some() {
                agents.clear();
            }
            let is_killed = dice.u8(..3) == 0 && !user.contains("stash");
            if is_killed {
                run.killed(&agent, &user);
            } else {
                run.turn(&agent);
                run.stopped(&user).unwrap();
                agents.push(format!("agent-{step}."));
            }
            story.push(format!("agent: {agent}\nkilled: {is_killed}\nuser: {user}"));
            users.push(format!("user-{step}."));

            let tree = run.repo.sh("cat ./*");
            let lost: Vec<_> = users.iter().filter(|mark| !tree.contains(*mark)).collect();
            assert!(lost.is_empty(), "seed {seed} lost {lost:?}:\n{}", story.join("\n"));
            if step % 3 == 0 {
                Scope::own(&run.baseline).commit(&run.repo.named(), &format!("run {step}")).unwrap();
                let ours = run.repo.sh("git log --branches --grep=^run -p -U0 --format= | grep '^+' || true");
                let is_whole = agents.drain(..).all(|mark| ours.contains(&mark));
                assert!(is_whole && !ours.contains("user-"), "seed {seed}:\n{}\n{ours}", story.join("\n"));
            }
        }
    }
}
