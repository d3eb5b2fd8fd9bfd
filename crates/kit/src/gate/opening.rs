//! What a person is asked first, where the caller has no words of its own for that.

use workhorse_engine::gate::Opening;
use workhorse_files::phrase::shortened;

use super::{Block, Decision, Resolution};

const WORDS: [&str; 4] = ["a", "b", "c", "d"];
const LONGEST_QUESTION: usize = 400;

pub(super) fn opening(block: &Block, attempt: Option<&Resolution>) -> Opening {
    let asked = attempt.map(|it| it.question.trim()).filter(|question| !question.is_empty());
    let opening = Opening::new(&beginning(asked.unwrap_or(&block.reason)));
    let choices = attempt.iter().flat_map(|it| &it.choices).filter(|choice| !choice.trim().is_empty());
    let mut choices = WORDS.iter().zip(choices);
    if let Some((word, best)) = choices.next() {
        return choices.fold(opening.recommend(word, best), |all, (word, other)| all.offer(word, other));
    }
    let proposal = attempt.filter(|it| it.decision == Decision::Answered && !it.answer.trim().is_empty());
    let opening = match proposal {
        Some(proposal) => opening.recommend("yes", &proposal.answer),
        None => opening.offer(
            "decide",
            "Decide this yourself. Take the simplest way that keeps all that is promised, and say what you assumed.",
        ),
    };
    if block.is_question() { opening } else { opening.offer("retry", "The cause is removed. Try again.") }
}

/// The first paragraph, or as much of it as a glance takes in.
fn beginning(text: &str) -> String {
    let first = text.trim().split("\n\n").next().filter(|first| !first.is_empty());
    shortened(first.unwrap_or("How should the work go on?"), LONGEST_QUESTION)
}
