//! What the workflow writes into a question file, and what it reads back.

use std::path::Path;

use workhorse_engine::gate::{GateFile, Opening, QUESTIONS_HEADING, Status, without_markers};
use workhorse_engine::prelude::*;
use workhorse_files::phrase::single_spaced;

use super::{Acceptance, Answer, Authority, Block, Decision, Resolution, Scope};

const ANSWERS_HEADING: &str = "## Your answers";
/// Under a heading, since only who reads the file needs it.
const HOW_TO_ANSWER: &str = "## How to answer\n\n\
    Write a choice's word or your own answer at the end, then set the first line to `STATUS: ANSWERED`.";

/// The question for a person, ending with the heading to write under.
pub(super) fn question(
    opening: &Opening,
    block: &Block,
    attempt: Option<&Resolution>,
    replans: bool,
    at: &Paths,
) -> String {
    let is_all_said = opening.question == block.reason.trim();
    let mut parts = vec![opening.to_string()];
    parts.extend(if is_all_said { place(block).map(|place| place + ".") } else { Some(statement(block)) });
    if let Some(Resolution { decision, answer, tried, .. }) = attempt {
        parts.push(match decision {
            Decision::Answered => {
                "An agent proposed this, but gave no source that could be confirmed:".into()
            }
            Decision::Escalated => "An agent looked for a written answer, and needs this from you:".into(),
        });
        parts.push(quoted(answer));
        parts.extend(listed("It looked at:", tried.iter().cloned()));
    }
    let work = block.file.parent().map(|folder| at.repo_dir.join(folder)).unwrap_or_default();
    let [work, run] = [&work, &at.run_dir].map(|path| Path::new(".").join(at.portable(path)));
    if work != run {
        parts.push(format!(
            "The work is in `{}`, and the run's records are in `{}`.",
            work.display(),
            run.display()
        ));
    }
    if replans {
        parts.push(
            "If your answer changes the whole epic, add the line `SCOPE: epic` to have that planned again."
                .into(),
        );
    }
    parts.extend([HOW_TO_ANSWER, ANSWERS_HEADING].map(str::to_owned));
    parts.join("\n\n")
}

/// Adds a resolver's answer to the history if the run may act on it, and says whether it may.
#[node]
pub(super) fn record_resolution(
    at: &Paths,
    block: &Block,
    resolution: &Resolution,
    authority: Authority,
) -> Result<bool> {
    if !resolution.stands(authority) {
        return Ok(false);
    }

    let mut parts = vec![QUESTIONS_HEADING.into(), statement(block), ANSWERS_HEADING.into()];
    parts.extend(["Answered by an agent:".into(), quoted(&resolution.answer)]);
    parts.extend(listed(
        "Sources:",
        resolution.grounded.iter().map(|it| format!("`{}`: {}", it.file, it.quote)),
    ));
    parts.extend(listed("Assumptions:", resolution.assumptions.iter().cloned()));
    let round = parts.join("\n\n");

    let mut file = GateFile::read(&at.repo_dir.join(&block.file))?;
    if !file.text().trim_end().ends_with(round.trim_end()) {
        file.set_status(Status::Consumed);
        file.append(&round);
        file.save()?;
    }
    Ok(true)
}

#[node]
pub(super) fn read_answer(at: &Paths, file: &Path) -> Result<Answer> {
    let gate = GateFile::read(&at.repo_dir.join(file))?;
    let round = gate.last_round();
    let mut text =
        without_markers(round.split_once(&format!("\n{ANSWERS_HEADING}")).map_or(round, |(_, below)| below));
    let opening = Opening::split(round).map(|(opening, _)| opening).unwrap_or_default();
    // Code reads an acceptance, and an agent anything else.
    if let Some(choice) = opening.chosen(&text).filter(|choice| Acceptance::read(&choice.word).is_empty()) {
        text.clone_from(&choice.meaning);
    }
    if text.is_empty() {
        text = format!(
            "The operator marked the question as answered, and wrote nothing under it; read `{}`.",
            file.display()
        );
    }
    // Earlier answers' scopes were all put back to `story`, so an `epic` anywhere is this answer's.
    let scope = if gate.scopes().any(|scope| scope == "epic") { Scope::Epic } else { Scope::Story };
    Ok(Answer { text, scope })
}

#[node]
pub(super) fn mark_consumed(at: &Paths, file: &Path) -> Result<()> {
    let mut gate = GateFile::read(&at.repo_dir.join(file))?;
    gate.set_status(Status::Consumed);
    gate.set_scopes("story");
    Ok(gate.save()?)
}

fn statement(block: &Block) -> String {
    format!("{}:\n\n{}", place(block).as_deref().unwrap_or("In full"), quoted(&block.reason))
}

fn place(block: &Block) -> Option<String> {
    (!block.is_question()).then(|| format!("Block {}, in the `{}` stage", block.number, block.stage))
}

/// As a block quote, so that no line of an agent's or a tool's text can pass for a status or a heading.
fn quoted(text: &str) -> String {
    text.trim().lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

fn listed(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let items: Vec<String> = items.map(|item| format!("- {}", single_spaced(&item))).collect();
    (!items.is_empty()).then(|| format!("{title}\n\n{}", items.join("\n")))
}
