//! The words of each launch. A conversation that may lack the task always gets all of it.

use workhorse_engine::agent::Task;

use super::progress::{Ask, Holds, Progress};

pub(super) fn prompt(task: &Task, progress: &Progress) -> String {
    let knows_task = progress.holds == Holds::Task;
    let shape = reply_shape(task, progress.tally.reframes);
    let brief = task.brief.trim_end();
    let sections = match &progress.ask {
        Ask::Compact => return "/compact".to_owned(),
        Ask::Task if knows_task => vec![GO_ON.to_owned(), shape],
        Ask::Task if progress.touched => vec![brief.to_owned(), EARLIER_WORK.to_owned(), shape],
        Ask::Task if progress.tally.reframes == 0 => return task.prompt(),
        Ask::Task => vec![brief.to_owned(), shape],
        Ask::AfterCut(why) => vec![brief.to_owned(), EARLIER_WORK.to_owned(), cut(why), shape],
        Ask::Correction { fault, .. } if knows_task => vec![correction(fault), shape],
        Ask::Correction { fault, reply } => {
            let work = if progress.touched { EARLIER_WORK } else { "" };
            vec![brief.to_owned(), work.to_owned(), earlier_reply(fault, reply), shape]
        }
    };
    let sections: Vec<_> =
        sections.iter().map(|section| section.trim_end()).filter(|s| !s.is_empty()).collect();
    sections.join("\n\n") + "\n"
}

const GO_ON: &str = "The connection to the model was interrupted. Carry on with the task from where you were, \
    without redoing what is done.";

const EARLIER_WORK: &str = "## An earlier attempt\n\n\
    An earlier attempt at this task did not finish, and its changes may still be in the working directory. \
    Look at what is there first, keep what is right, and do the rest.";

fn cut(why: &str) -> String {
    format!(
        "That attempt was stopped from outside: {why}. A command that waits for input or never returns is the \
         usual cause, so give long commands a time limit and start servers in the background."
    )
}

fn correction(fault: &str) -> String {
    format!(
        "Your last reply could not be used: {fault}\n\n\
         Do not redo work that is done. Fix only what is named here, then send the corrected reply \
         alone, and keep it true to what you did."
    )
}

fn earlier_reply(fault: &str, reply: &str) -> String {
    let mut section =
        format!("## An earlier reply\n\nAn earlier reply to this task could not be used: {fault}");
    if !reply.trim().is_empty() {
        section.push_str("\n\nIf its work is done, only the reply needs correcting. It ended:\n");
        section.extend(reply.lines().flat_map(|line| ["\n> ", line]));
    }
    section
}

/// How to reply, more plainly with each new start. The first of them keeps what each key means.
fn reply_shape(task: &Task, reframes: u32) -> String {
    let Some(shape) = &task.shape else { return String::new() };
    let (instructions, skeleton) = (shape.instructions.trim_end(), &shape.skeleton);
    match reframes {
        0 => instructions.to_owned(),
        1 => format!(
            "{instructions}\n\nA program reads your last message, so make it this object alone:\n\n{skeleton}"
        ),
        2 => format!("## Reply\n\nEnd with this JSON object, filled in, and nothing after it:\n\n{skeleton}"),
        _ => format!("Reply with one line of JSON and no other text:\n\n{skeleton}"),
    }
}
