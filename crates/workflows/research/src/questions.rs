//! What the operator is asked, and may choose from.

use workhorse_kit::gate::Opening;

#[derive(Clone, Copy)]
pub(crate) enum Question {
    Documents,
    Thresholds,
    DoubtedMarks,
    Records,
    Budget,
    Verdict,
}

impl Question {
    pub(crate) fn stage(self) -> &'static str {
        match self {
            Self::Documents => "documents",
            Self::Thresholds | Self::DoubtedMarks => "marks",
            Self::Records => "records",
            Self::Budget => "budget",
            Self::Verdict => "target",
        }
    }

    pub(crate) fn opening(self) -> Opening {
        let fixed =
            |question| Opening::new(question).recommend("done", "I have fixed it. Read the documents again.");
        match self {
            Self::Documents => {
                fixed("The program cannot run as it is written. Will you fix what is named below?")
            }
            Self::Thresholds => fixed("Will you make the thresholds that are named below clear?"),
            Self::Records => fixed("The lead's plan is still not written as it must be. Will you fix it?")
                .offer("retry", "Try again to fix it yourself."),
            Self::DoubtedMarks => Opening::new("Are the marks that the judge doubts as you meant them?")
                .offer("done", "I have corrected the marks.")
                .offer("keep", "The marks are as I meant them."),
            Self::Budget => Opening::new("The lead has used up its attempts. May it have one more?")
                .offer("more", "Take one more attempt."),
            Self::Verdict => {
                Opening::new("The approved measurements do not show the lead's verdict. May it stand?")
                    .recommend(
                        "measure",
                        "Do not end the program yet. Plan a gate that measures what is missing.",
                    )
                    .offer("accept", "End the program with this verdict.")
            }
        }
    }
}
