//! What a person is asked about findings.

use workhorse_kit::gate::Opening;

use crate::shared::numbered::listed;
use crate::shared::suites::Flagged;
use crate::shared::text::fenced;

pub(super) fn opening() -> Opening {
    Opening::new("May this work weaken the tests, as is listed below?")
        .recommend("restore", "Put the tests back as they were, and make the code pass them.")
        .offer("accept", "Allow all of it.")
}

pub(super) fn question(findings: &[Flagged], justification: &str, patch: &str) -> String {
    let mut parts = vec![
        "The tests are weaker than they were before this work, and only you can allow that. To allow it, make \
         the first line of your answer `accept all`, or `accept 1 3` for only some. A reason may follow a \
         colon. Any other answer accepts nothing, and goes to the agent as an instruction."
            .to_owned(),
        listed(findings),
    ];
    parts.extend(
        (!justification.trim().is_empty())
            .then(|| format!("The agent says that it is needed: {}", justification.trim())),
    );
    parts.push(fenced("diff", patch));
    parts.join("\n\n")
}
