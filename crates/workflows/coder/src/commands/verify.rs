//! The `verify` subcommand, which runs passed stories' QA plans again.

use std::fmt;
use std::path::PathBuf;

use clap::Parser;
use workhorse_engine::prelude::*;
use workhorse_engine::{Command, Invocation, Printed};
use workhorse_kit::authorship::AgentsTree;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::qa::receipt::{Code, FILE, Receipt, WithoutIt};
use workhorse_kit::workspace::Workspace;

use crate::shared::changes::take_baseline;
use crate::shared::paths::{self, FIXES_EPIC, STACK_MANIFEST};
use crate::shared::receipt::{EvidenceDir, Rerun, RunReason, check, present_code, promised, run_again};
use crate::shared::stack::Ground;
use crate::shared::status::PASSED;
use crate::shared::story::Story;

const ABOUT: &str = "Run passed stories' QA plans again, with no agent; exit 1 unless they still pass";

pub(crate) const COMMAND: Command = Command::new("verify", ABOUT, run);

#[derive(Parser)]
#[command(about = ABOUT)]
struct Args {
    /// The story's slug [default: every passed story]
    story: Option<String>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Accept the story's plan as it now is: if it passes, write a new receipt for you to commit
    #[arg(long, requires = "story")]
    reissue: bool,
    /// The docs root, if it is not the repository's root
    #[arg(long, value_name = "DIR")]
    docs_path: Option<PathBuf>,
    /// The workspace file, if the stories span several repositories
    #[arg(long, value_name = "FILE")]
    workspace_file: Option<PathBuf>,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Results {
    version: u32,
    /// No story regressed, and none went unverified.
    ok: bool,
    stories: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    story: String,
    epic: String,
    #[serde(flatten)]
    finding: Finding,
    /// The folder that keeps the evidence of a run that did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<PathBuf>,
    /// The files that the plan's own commands changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    touched: Vec<PathBuf>,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
enum Finding {
    Passed {
        criteria: usize,
        /// The code is the very code that the receipt names.
        same_code: bool,
    },
    Reissued {
        receipt: PathBuf,
    },
    /// There is no pass to hold it to.
    Skipped {
        why: String,
    },
    #[serde(untagged)]
    Failed(Rerun),
}

fn run(call: &Invocation) -> Result<Printed> {
    let args = Args::try_parse_from(&call.args)?;
    let given = |path: &Option<PathBuf>| path.as_ref().map(|path| call.launch_dir.join(path));
    let mut at = call.paths.clone();
    at.docs_path = given(&args.docs_path).or(at.docs_path);
    at.workspace_file = given(&args.workspace_file).or(at.workspace_file);
    let stories = stories(&at, args.story.as_deref())?;
    let mut tree = None;
    let stories: Vec<_> =
        stories.iter().map(|story| verify(&at, story, &args, &mut tree)).collect::<Result<_>>()?;
    let ok = !stories.iter().any(|row| matches!(row.finding, Finding::Failed(_)));
    let results = Results { version: 1, ok, stories };
    let text = if args.json { serde_json::to_string_pretty(&results)? } else { results.to_string() };
    Ok(Printed::new(text, ok))
}

/// The stories that have passed, now or once. A book that is missing or cannot be read is an error, so that
/// no mistake in a CI job looks like a pass.
fn stories(at: &Paths, only: Option<&str>) -> Result<Vec<Story>> {
    let (book, workspace) = (paths::book(at)?, Workspace::of(at)?);
    if let Some(slug) = only {
        let entry = book.story(slug, None)?;
        ensure!(entry.is_done(), "`{slug}` has not passed QA: its status is \"{}\"", entry.status);
        return Ok(vec![Story::of_entry(at, &book, &workspace, entry)?]);
    }
    let epics = book.each_epic().collect::<Result<Vec<_>, _>>()?;
    ensure!(
        !epics.is_empty(),
        "there is no epic under `{}`; run this in the repository that has the stories, or give --docs-path",
        book.paths().root().display()
    );
    let mut passed = Vec::new();
    for entry in epics.iter().flat_map(|epic| book.stories(epic)) {
        if let Some(why) = &entry.unreadable {
            bail!("cannot tell whether `{}` has passed: {why}", entry.slug);
        }
        if entry.is_done() || book.paths().spec_dir(&entry.slug).is_ok_and(|spec| spec.join(FILE).exists()) {
            passed.push(Story::of_entry(at, &book, &workspace, entry)?);
        }
    }
    Ok(passed)
}

/// The working tree before a plan runs. It serves story after story, until a plan changes a file.
struct Tree {
    before: Baseline,
    code: Code,
}

impl Tree {
    fn now(at: &Paths) -> Result<Self> {
        let before = take_baseline().run(at)?;
        Ok(Self { code: present_code(at, &before)?, before })
    }
}

fn verify(at: &Paths, story: &Story, args: &Args, known: &mut Option<Tree>) -> Result<Row> {
    let (spec, (_, entry)) = (story.spec(at), story.in_book(at)?);
    let row = |finding| Row {
        story: story.slug.clone(),
        epic: story.epic.clone(),
        finding,
        evidence: None,
        touched: Vec::new(),
    };
    if !entry.is_done() {
        return Ok(row(Finding::Skipped {
            why: format!("it has a receipt, but its status is {:?}", entry.status),
        }));
    }
    // Like a fix, or a story that a person marked as done.
    if !spec.plan().exists() && !spec.dir().join(FILE).exists() && !spec.evidence().exists() {
        let had_one = entry.status.trim() == PASSED && paths::bare_slug(&story.epic) != FIXES_EPIC;
        return Ok(row(match args.story {
            _ if had_one => Finding::Failed(Rerun::unverified(format!(
                "- the story passed QA, and `{}` has neither its plan nor its receipt; restore them, and see that git \
                 does not ignore them",
                story.spec_dir.display()
            ))),
            Some(_) => Finding::Failed(Rerun::unverified("- the story has no QA plan")),
            None => Finding::Skipped { why: "it has no QA plan".into() },
        }));
    }

    info!("verifying `{}`", story.slug);
    let temp_dir = EvidenceDir::new()?;
    let at = &mut at.clone();
    at.run_dir = temp_dir.path();
    let tree = known.take().map_or_else(|| Tree::now(at), Ok)?;
    let ground = Ground::working(at, spec.repo(), &AgentsTree::of(at))?;
    let outcome = if args.reissue {
        accept(&ground, story, &temp_dir)?
    } else {
        check(&ground, story, &spec, &temp_dir)?
    };
    let (touched, mut evidence) = (touched(at, &tree.before)?, None);
    let finding = match outcome {
        Ok(receipt) if args.reissue => {
            let code = present_code(at, &Baseline::default())?;
            Receipt { reason: RunReason::Reissue, code, without_change: WithoutIt::default(), ..receipt }
                .write(&spec)?;
            Finding::Reissued { receipt: story.spec_dir.join(FILE) }
        }
        Ok(receipt) => Finding::Passed {
            criteria: receipt.criteria.len(),
            same_code: tree.code.digest == receipt.code.digest && tree.code.uncommitted_files == 0,
        },
        Err(failed) => {
            evidence = temp_dir.keep();
            Finding::Failed(failed)
        }
    };
    *known = touched.is_empty().then_some(tree);
    Ok(Row { evidence, touched, ..row(finding) })
}

fn touched(at: &Paths, before: &Baseline) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for repo in Workspace::of(at)?.repos()? {
        files.extend(before.own_paths(&repo)?.iter().map(|path| at.portable(&repo.git.root().join(path))));
    }
    Ok(files)
}

/// Runs whatever plan the story has now. It must still prove every criterion that the story has now.
fn accept(ground: &Ground, story: &Story, temp_dir: &EvidenceDir) -> Result<Result<Receipt, Rerun>> {
    let (at, spec) = (ground.at, story.spec(ground.at));
    let earlier = Receipt::read(&spec).map_err(|why| anyhow!(why))?.unwrap_or_default();
    let stack = earlier.stack.clone().unwrap_or_else(|| STACK_MANIFEST.into());
    let stack = Some(stack).filter(|name| spec.repo().join(name).is_file());
    let (earlier, promised) = (Receipt { story: story.slug.clone(), stack, ..earlier }, promised(at, story)?);
    Ok(run_again(ground, story, &spec, &earlier, temp_dir)?.and_then(|again| {
        let outdated = "- the story's criteria have changed; rebuild its QA context with `ostler qa context`";
        again.proves(&promised).then_some(again).ok_or_else(|| Rerun::unverified(outdated))
    }))
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.stories.is_empty() {
            return write!(f, "No story has passed QA yet, so there is nothing to verify.");
        }
        self.stories.iter().try_for_each(|row| row.fmt(f))?;
        let count = |word| self.stories.iter().filter(|row| row.finding.word() == word).count();
        let counts =
            ["passed", "reissued", "REGRESSED", "UNVERIFIED", "skipped"].map(|word| (count(word), word));
        let counts =
            counts.iter().filter(|(n, _)| *n > 0).map(|(n, word)| format!("{n} {}", word.to_lowercase()));
        write!(f, "\n{}.", counts.collect::<Vec<_>>().join(", "))?;
        if !self.ok {
            write!(
                f,
                "\nIf a story is meant to work differently now, edit its plan and run `verify STORY --reissue`."
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:<10}  {}", self.finding.word(), self.story)?;
        let mut details = Vec::new();
        match &self.finding {
            Finding::Passed { criteria, same_code } => {
                let hold = if *criteria == 1 { "criterion holds" } else { "criteria hold" };
                let code = if *same_code {
                    "the code of its receipt"
                } else {
                    "code that has changed since its receipt"
                };
                write!(f, ": {criteria} {hold}, on {code}")?;
            }
            Finding::Reissued { receipt } => write!(f, ": commit {}", receipt.display())?,
            Finding::Skipped { why } => write!(f, ": {why}")?,
            Finding::Failed(Rerun::Regressed { why } | Rerun::Unverified { why }) => {
                details.extend(why.lines().map(str::to_owned));
            }
        }
        details.extend(self.evidence.iter().map(|folder| format!("The evidence is in {}", folder.display())));
        details.extend(self.touched.iter().map(|file| format!("Its commands changed {}", file.display())));
        // What the product printed must not steer the terminal.
        let plain = |line: &str| line.replace(char::is_control, " ");
        details.iter().try_for_each(|line| write!(f, "\n{:12}{}", "", plain(line)))?;
        writeln!(f)
    }
}

impl Finding {
    fn word(&self) -> &'static str {
        match self {
            Self::Passed { .. } => "passed",
            Self::Reissued { .. } => "reissued",
            Self::Skipped { .. } => "skipped",
            Self::Failed(Rerun::Regressed { .. }) => "REGRESSED",
            Self::Failed(Rerun::Unverified { .. }) => "UNVERIFIED",
        }
    }
}
