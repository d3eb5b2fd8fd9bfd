//! The code host of a task's repository, and the questions that go there.

use std::num::NonZeroU32;

use workhorse_engine::gate::QUESTIONS_HEADING;
use workhorse_engine::prelude::*;
use workhorse_kit::forge;
use workhorse_kit::workspace::Workspace;

use super::job::Job;
use crate::shared::answer_watch::AnswerWatch;
use crate::shared::branches::docs_repo;
use crate::shared::pulls::Hosted;
use crate::shared::topic::Topic;

pub(super) const POLL_SECONDS: NonZeroU32 = NonZeroU32::new(30).expect("30 is not 0");
const HOW_TO_ANSWER: &str = "Answer in a comment here. It counts if you have write access.";

pub(super) fn host(at: &Paths) -> Result<Hosted> {
    let hosted = Hosted::connect(at, &docs_repo(&Workspace::of(at)?)?.name)?;
    hosted.context("issues and reviews are on a code host, and this repository is offline")
}

/// Whether the host may well serve the next look.
pub(super) fn is_outage(error: &workhorse_engine::Error) -> bool {
    matches!(error.downcast_ref(), Some(forge::Error::Unavailable { .. }))
}

/// While these last, each question of the task is also put to this issue or pull request, and is answered from there.
pub(super) fn relay_questions(
    at: &Paths,
    job: &Job,
    number: u64,
    seconds: NonZeroU32,
) -> [AnswerWatch; Topic::ALL.len()] {
    Topic::ALL.map(|topic| {
        let (file, gate, folder) = (topic.file(at, &job.key()), topic.name(&job.key()), job.folder.clone());
        AnswerWatch::start(at, &file, seconds.get(), move |at, file| {
            // The choices and the paths around the quotes are for who sits at this machine.
            let round = file.open_question();
            let quoted = round.lines().filter_map(|line| line.strip_prefix('>'));
            let question: Vec<_> = quoted.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
            let rounds = file.text().matches(QUESTIONS_HEADING).count();
            let id = format!("{} {gate} {rounds} {round}", folder.display());
            Ok(host(at)?.forge.ask(number, &id, &format!("{}\n\n{HOW_TO_ANSWER}", question.join("\n")))?)
        })
    })
}
