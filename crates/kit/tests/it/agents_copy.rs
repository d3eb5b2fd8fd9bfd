//! Turns that are taken in the agent's copy, while the user goes on working in their checkout.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use workhorse_engine::agent::Task;
use workhorse_engine::run::{Activity, Loan, Workplace};
use workhorse_engine::{Paths, Result};
use workhorse_kit::authorship::{AgentsCopy, Elsewhere, Needs, Watch, shelter};
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;

use crate::authorship::some_edits;
use crate::fixture::Fixture;

struct Run {
    repo: Fixture,
    at: Paths,
    process: Option<(Watch, Arc<AgentsCopy>)>,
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
        let process = Some(Self::open(&at, false).unwrap());
        Self { baseline: Baseline::take(&[repo.named()]).unwrap(), repo, at, process }
    }

    fn open(at: &Paths, is_resumed: bool) -> Result<(Watch, Arc<AgentsCopy>)> {
        let mut watch = Watch::open(at, is_resumed)?;
        let copy = watch.copy(at, Needs::Dependencies, is_resumed)?.unwrap();
        watch.enter(Activity::Nodes)?;
        Ok((watch, copy))
    }

    fn resume(&mut self) -> Result<()> {
        self.process = None;
        self.process = Some(Self::open(&self.at, true)?);
        Ok(())
    }

    fn lend(&self, brief: &str) -> (Task, Box<dyn Loan>) {
        let (watch, copy) = self.process.as_ref().unwrap();
        let mut task = Task::default();
        (task.repo_dir, task.dir, task.brief) =
            (self.repo.root.clone(), self.repo.root.clone(), brief.into());
        assert!(copy.fits(&task));
        watch.enter(Activity::Waiting).unwrap();
        let loan = copy.clone().lend(&mut task).unwrap();
        (task, loan)
    }

    fn in_folder(&self, folder: &Path, shell: &str) -> String {
        self.repo.sh(&format!("cd '{}'\n{shell}", folder.display()))
    }

    /// Gives what the agent prints.
    fn turn(&self, agent: &str, user: &str) -> Result<String> {
        let (task, loan) = self.lend("");
        let printed = self.in_folder(&task.dir, agent);
        self.repo.sh(user);
        loan.take_back()?;
        self.process.as_ref().unwrap().0.enter(Activity::Nodes)?;
        Ok(printed)
    }

    /// The process dies in a turn, after which the user does something.
    fn killed(&mut self, agent: &str, user: &str) -> Result<()> {
        self.in_folder(&self.lend("").0.dir, agent);
        self.process = None;
        self.repo.sh(user);
        self.resume()
    }

    /// The user does something while a check runs.
    fn checked(&self, user: &str) {
        let _elsewhere = Elsewhere::begin(&[self.repo.named()]).unwrap();
        std::thread::sleep(Duration::from_millis(20));
        self.repo.sh(user);
        std::thread::sleep(Duration::from_millis(60));
    }

    /// Commits the run's work, and gives the lines that this adds and removes.
    fn commit(&self) -> Result<String> {
        Scope::own(&self.baseline).commit(&self.repo.named(), "the run's")?;
        Ok(self.repo.sh("git show --format= -U0 | grep '^[-+][^-+]' | xargs"))
    }
}

#[test]
fn what_the_user_saves_during_a_turn_stays_theirs_also_in_a_file_that_the_agent_changes() {
    for ends in ["", "git config core.autocrlf true; rm long.txt; git checkout -q long.txt"] {
        let run = Run::start(ends);
        let user = "sed -i 's/^20\\b/mine/' long.txt; echo mine > diary.txt; rm b.txt";
        run.turn("sed -i 's/^10\\b/ours/' long.txt; mkdir new; echo made > new/c.txt", user).unwrap();
        let seen = run.turn("grep -c 'mine\\|ours' long.txt; ls | xargs", "").unwrap();
        assert_eq!(seen, "2\na.txt diary.txt long.txt new");
        assert_eq!(run.commit().unwrap(), "-10 +ours +made");
        assert_eq!(run.repo.status(), " D b.txt\n M long.txt\n?? diary.txt");
    }
}

#[test]
fn what_the_user_saves_during_a_check_stays_theirs_and_what_the_run_writes_after_it_does_not() {
    let run = Run::start("");
    run.turn("sed -i 's/^10$/ours/' long.txt", "").unwrap();
    run.checked("sed -i 's/^20$/mine/' long.txt; echo mine > diary.txt");
    run.repo.sh("echo node > a.txt");
    assert_eq!(run.commit().unwrap(), "-a +node -10 +ours");
    assert_eq!(run.repo.status(), " M long.txt\n?? diary.txt");
}

#[test]
fn lines_that_both_change_in_one_turn_are_both_kept_and_asked_about() {
    let mut run = Run::start("");
    let error = run.turn("echo ours > a.txt; echo more > b.txt", "echo mine > a.txt").unwrap_err();
    assert!(error.to_string().contains("cannot be told apart in `a.txt`"), "{error}");
    assert_eq!(run.repo.sh("cat a.txt"), "<<<<<<< yours\nmine\n=======\nours\n>>>>>>> the agent's");
    run.resume().unwrap();
    assert!(run.commit().is_err());
    run.process.as_ref().unwrap().0.leave().unwrap();
    run.repo.sh("echo agreed > a.txt; git add a.txt");
    run.resume().unwrap();
    assert_eq!(run.commit().unwrap(), "-a +agreed -b +more");
}

#[test]
fn where_no_markers_can_go_the_users_file_stays_and_the_agents_is_set_aside() {
    let run = Run::start("");
    run.turn("printf 'ours\\0' > a.txt; rm b.txt", "printf 'mine\\0' > a.txt; echo mine > b.txt").unwrap();
    let kept = "cat a.txt b.txt .agents/runs/one/agents-files/a.txt | tr '\\0\\n' '  '";
    assert_eq!(run.repo.sh(kept).trim(), "mine mine ours");
}

#[test]
fn an_environment_file_that_both_change_stays_as_the_user_has_it() {
    let run = Run::start("save .gitignore .env; echo A=1 > .env; chmod 644 .env");
    run.turn("echo B=ours >> .env", "echo B=mine >> .env").unwrap();
    run.turn("sed -i 1iC=ours .env", "").unwrap();
    assert_eq!(run.repo.sh("xargs < .env; ls -l .env | cut -c-10"), "C=ours A=1 B=mine\n-rw-r--r--");
}

#[test]
fn what_lies_beside_the_checkout_lies_beside_the_copy() {
    let run = Run::start("mkdir ../library; echo shared > ../library/code");
    assert_eq!(run.turn("cat ../library/code; echo first > ../notes", "").unwrap(), "shared");
    run.turn("echo second >> ../notes", "").unwrap();
    assert_eq!(run.repo.sh("cat ../notes"), "first\nsecond");
}

#[test]
fn a_folder_that_the_agent_makes_a_link_brings_back_nothing_from_behind_it() {
    let run = Run::start("mkdir ../private; echo private > ../private/key; mkdir keys; save keys/key public");
    run.turn("rm -r keys; ln -s ../private keys", "").unwrap();
    assert_eq!(run.repo.status(), " D keys/key\n?? keys");
}

#[test]
fn the_agents_commits_flags_and_wipes_stay_in_its_copy() {
    let run = Run::start("save .gitignore 'local*'; echo mine > local.json; echo mine > a.txt");
    let head = run.repo.rev("HEAD");
    let agent = "git reset -q --hard; git clean -qfdx; echo ours > b.txt; git commit -qam ours
                 git update-index --assume-unchanged long.txt; sed -i s/^3$/hidden/ long.txt";
    run.turn(agent, "").unwrap();
    assert_eq!((run.repo.rev("HEAD"), run.repo.sh("cat local.json a.txt")), (head, "mine\nmine".into()));
    assert_eq!(run.turn("cat local.json a.txt", "").unwrap(), "mine\nmine");
    assert_eq!(run.commit().unwrap(), "-b +ours -3 +hidden");
}

#[test]
fn small_ignored_files_go_both_ways_large_ones_are_linked_and_dependencies_are_apart() {
    let run = Run::start(
        "save .gitignore 'data/\n*.log\nnode_modules/'; mkdir data node_modules; (cd data; seq 600 | xargs touch)
         echo theirs > node_modules/x.js; echo old > app.log
         git update-index --skip-worktree b.txt; echo local > b.txt",
    );
    let agent = "cat app.log b.txt node_modules/x.js; test -L data; git status --short
                 echo new > app.log; echo made > qa.log; rm node_modules/x.js";
    assert_eq!(run.turn(agent, "").unwrap(), "old\nlocal\ntheirs\n M b.txt");
    assert_eq!(run.repo.sh("cat app.log qa.log node_modules/x.js"), "new\nmade\ntheirs");
    run.turn("rm app.log qa.log data", "").unwrap();
    assert_eq!(run.repo.sh("ls *.log; ls data | wc -l"), "app.log\n600");
}

#[test]
fn work_waits_in_the_copy_while_the_user_is_on_another_branch() {
    let mut run = Run::start("");
    let error = run.turn("echo ours > a.txt", "git switch -qc other").unwrap_err();
    assert!(error.to_string().contains("git switch main"), "{error}");
    assert_eq!(run.repo.status(), "");
    assert!(run.resume().is_err());
    run.repo.sh("git switch -q main");
    run.resume().unwrap();
    assert_eq!(run.commit().unwrap(), "-a +ours");
}

#[test]
fn the_copy_follows_the_users_commits_and_is_made_again_if_it_is_deleted() {
    let run = Run::start("");
    run.turn("echo ours > a.txt", "save c.txt pulled").unwrap();
    assert_eq!(run.turn("cat c.txt; git status --short; git rev-parse main", "").unwrap(), {
        format!("pulled\n M a.txt\n{}", run.repo.rev("HEAD"))
    });
    let error = run.turn("rm -rf \"$PWD\"", "").unwrap_err();
    assert!(error.to_string().contains("was deleted"), "{error}");
    assert_eq!(run.turn("cat a.txt", "").unwrap(), "ours");
}

#[test]
fn the_prompt_names_the_copy_and_the_reply_the_checkout() {
    let run = Run::start("");
    let root = run.repo.root.display();
    let brief = format!(
        "Edit {root}/a.txt in {root}. Read {root}/.agents/runs/one/log and {root}-old. Run {root}/.git/hooks/x."
    );
    let (task, loan) = run.lend(&brief);
    let copy = task.dir.display();
    assert_eq!(
        task.brief,
        format!(
            "Edit {copy}/a.txt in {copy}. Read {root}/.agents/runs/one/log and {root}-old. Run {root}/.git/hooks/x."
        )
    );
    assert_eq!(loan.in_users_terms(&task.brief), brief);
}

#[test]
fn whenever_the_user_writes_they_lose_nothing_and_no_commit_of_the_runs_has_their_lines() {
    for seed in 0..5 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let mut run = Run::start("seq 40 > wide.txt; git add .; git commit -qm wide; git branch side");
        let (mut story, mut users, mut agents) = (Vec::new(), Vec::new(), Vec::new());
        for step in 1..=9 {
            let (user, build) = some_edits(&mut dice, step);
            let wipes = ["git reset -q --hard", "git stash -qu", "git reset -q --hard; git clean -qfdx"];
            let wipe = dice.choice(wipes).filter(|_| dice.bool());
            let commit = if dice.bool() { "git add -A; git commit -qm all" } else { "" };
            let agent = format!("{}; {build}; {commit}", wipe.unwrap_or("true"));
            if wipe.is_some() {
                agents.clear();
            }
            let when = dice.choice(["turn", "kill", "check"]).unwrap();
            match when {
                "turn" => drop(run.turn(&agent, &user).unwrap()),
                "kill" => run.killed(&agent, &user).unwrap(),
                _ => run.turn(&agent, "").map(|_| run.checked(&user)).unwrap(),
            }
            story.push(format!("agent: {agent}\nuser, at the {when}: {user}"));
            agents.push(format!("agent-{step}."));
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
