//! A night's queue, with the trouble that nights bring. The seed decides which story meets which.
//!
//! The agent is a stand-in for `claude`, so its failures are read and recovered from as real ones are.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{Cmd, Running, Sandbox, Script, demo};

const EPICS: [(&str, &str); 3] = [
    (
        "0001-cart",
        "add-item remove-item set-quantity show-total apply-coupon save-for-later empty-cart share-cart \
         merge-carts show-savings",
    ),
    (
        "0002-checkout",
        "enter-address pick-delivery pay-by-card pay-as-guest add-tax gift-wrap review-order send-receipt \
         retry-payment print-invoice",
    ),
    (
        "0003-account",
        "sign-up sign-in reset-password list-orders reorder track-parcel edit-profile export-data \
         close-account say-goodbye",
    ),
];

/// A story that asks, and what it asks.
pub struct Question {
    /// The story.
    pub story: &'static str,
    /// The story that depends on it.
    pub dependent: &'static str,
    /// The turn that is blocked.
    pub turn: &'static str,
    /// The question.
    pub text: &'static str,
    /// The choices, with the recommended one first.
    pub choices: [&'static str; 2],
}

/// The night's three questions.
pub const QUESTIONS: [Question; 3] = [
    Question {
        story: "apply-coupon",
        dependent: "show-savings",
        turn: "plan-story",
        text: "May a coupon be used on an item that is on sale?",
        choices: ["No, the larger discount applies.", "Yes, the two add up."],
    },
    Question {
        story: "add-tax",
        dependent: "print-invoice",
        turn: "implement-plan",
        text: "Is tax rounded for each line, or once for the order?",
        choices: ["Once for the order.", "For each line."],
    },
    Question {
        story: "close-account",
        dependent: "say-goodbye",
        turn: "implement-plan",
        text: "What becomes of a closed account's orders?",
        choices: ["Keep them, without the name.", "Delete them."],
    },
];

/// The turns of a story that meets no trouble.
pub const TURNS: [&str; 5] = ["plan-story", "implement-plan", "review-implementation", "plan-qa", "audit-qa"];

/// Each kind of trouble, where it may strike, and how many stories meet it.
const TROUBLE: [(&str, &[&str], usize); 8] = [
    ("cap", &TURNS, 3),
    ("outage", &TURNS, 4),
    ("broken", &["implement-plan", "plan-qa"], 3),
    ("flaky", &["test"], 3),
    ("untidy", &["implement-plan"], 4),
    ("kill", &TURNS, 3),
    ("kill", &["test"], 1),
    ("kill", &["hook"], 1),
];

/// Each trouble strikes once.
const DUE: &str = r#"due="$NIGHT/due/$(cat "$NIGHT/story").$2.$1"; [ -e "$due" ] && rm "$due""#;
/// Whoever called it ends with it, as in a power cut.
const HANG: &str =
    r#"touch "$NIGHT/hanging"; while [ -e "$NIGHT/hanging" ]; do sleep 0.05; done; kill -9 $PPID"#;
const TEST: &str = r#"[ -e "notes/$(cat "$NIGHT/story").md" ] || exit 0
sh "$NIGHT/due.sh" kill test && sh "$NIGHT/hang.sh"
! sh "$NIGHT/due.sh" flaky test"#;
const FORMATTER: &str = r#"#!/bin/sh
sh "$NIGHT/due.sh" kill hook && sh "$NIGHT/hang.sh"
untidy=$(grep -ls ' $' notes/*) || exit 0
sed -i 's/ *$//' $untidy
exit 1"#;

/// Thirty stories in three epics, in a sandbox's repository.
pub struct Night<'a>(&'a Sandbox);

impl<'a> Night<'a> {
    /// Plans the stories and their trouble.
    pub fn plan(sandbox: &'a Sandbox, seed: u64) -> Self {
        let (night, repo) = (Self(sandbox), sandbox.repo());
        repo.copy_from(demo("coder-queue").join("repo"));
        for ((epic, stories), question) in EPICS.iter().zip(&QUESTIONS) {
            sandbox.sh(&format!("sh plan.sh {epic} {stories}")).run().success();
            let (file, entry) =
                (format!("docs/epics/{epic}/epic.md"), format!("{}\n- depends on: ", question.dependent));
            let plan =
                repo.read(&file).replace(&format!("{entry}(none)"), &format!("{entry}{}", question.story));
            repo.write(file, plan);
            night.write(&format!("due/{}.{}.question", question.story, question.turn), "");
            let Question { text, choices, .. } = question;
            let answer = "Neither the story nor the code says.";
            let asks =
                json!({"decision": "escalated", "answer": answer, "question": text, "choices": choices});
            night.reply(question.story, &asks);
        }
        repo.write("test.sh", night.placed(TEST)).write("agents.yml", "services: {.: {test: sh test.sh}}\n");
        repo.commit("Plan");
        repo.write(".git/hooks/pre-commit", night.placed(FORMATTER));
        sandbox.sh("chmod +x .git/hooks/pre-commit").run().success();
        night.script_the_agent();

        let (free, mut state) = (Self::independent(), seed);
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            usize::try_from(state >> 33).unwrap() % bound
        };
        for (kind, places, times) in TROUBLE {
            for _ in 0..times {
                let (story, place) = (free[below(free.len())], places[below(places.len())]);
                night.write(&format!("due/{story}.{place}.{kind}"), "");
            }
        }
        night
    }

    /// The stories that depend on no question.
    pub fn independent() -> Vec<&'static str> {
        let is_held = |story: &&str| QUESTIONS.iter().any(|it| [it.story, it.dependent].contains(story));
        EPICS.iter().flat_map(|(_, stories)| stories.split_whitespace()).filter(|it| !is_held(it)).collect()
    }

    /// Runs the queue, through every kill, until all that is left waits for an answer.
    pub fn until_morning(&self) -> Running {
        let hanging = self.0.path("home/night/hanging");
        loop {
            let mut run = self.coder().spawn();
            run.wait_for_stderr_or("all that is left waits for your answer", || hanging.exists());
            if !hanging.exists() {
                return run;
            }
            run.kill();
            fs_err::remove_file(&hanging).unwrap();
        }
    }

    /// The command that starts or resumes the run.
    pub fn coder(&self) -> Cmd<'a> {
        let command = self.0.command("workhorse-coder").args(["--run-id", "night", "--budget-usd", "60"]);
        let waits = ["AGENT_INVOKE_BACKOFF_BASE_S", "AGENT_CAP_DEFAULT_WAIT_S", "WORKHORSE_AWAIT_POLL_S"];
        let command = waits.iter().fold(command, |command, wait| command.env(wait, "0.05"));
        command.env("AGENT_CAP_WAIT_MARGIN_S", "0").env("AGENT_REFRAME_WAIT_BUDGET_S", "0")
    }

    /// How often the agent has finished each turn, by `<story> <prompt>`.
    pub fn finished(&self) -> BTreeMap<String, usize> {
        let mut times = BTreeMap::new();
        for line in fs_err::read_to_string(self.0.path("home/night/finished")).unwrap().lines() {
            *times.entry(line.to_owned()).or_default() += 1;
        }
        times
    }

    /// The trouble that has not struck.
    pub fn still_due(&self) -> String {
        self.0.sh(r#"ls "$HOME/night/due""#).run().stdout
    }

    fn script_the_agent(&self) {
        self.0.stand_in("claude", include_str!("claude.sh"));
        for (file, text) in [("due.sh", DUE), ("hang.sh", HANG), ("broken", ""), ("story", "")] {
            self.write(file, &self.placed(text));
        }
        self.write("steps/resolve-operator.sh", "");
        self.write("steps/refine-plan.sh", "");
        for (prompt, step) in Script::of_demo("coder-queue").first_steps() {
            self.write(&format!("steps/{prompt}.sh"), step["run"].as_str().unwrap_or_default());
            self.reply(prompt, &step["reply"]);
        }
        self.reply(
            "plan-story.blocked",
            &json!({"status": "blocked", "summary": "The story leaves this open."}),
        );
        self.reply(
            "implement-plan.blocked",
            &json!({"status": "blocked", "notes": "The story leaves this open."}),
        );
        self.reply("refine-plan", &json!({"status": "done", "summary": "It follows the answer."}));
        self.event("began", json!({"type": "system", "subtype": "init"}));
        for (kind, status, said) in [
            ("cap", 429, "You've hit your org's monthly spend limit"),
            ("outage", 529, "API Error: 529 Overloaded"),
            ("broken", 400, "API Error: 400 due to tool use concurrency issues."),
        ] {
            self.event(
                kind,
                json!({"type": "result", "is_error": true, "api_error_status": status, "result": said}),
            );
        }
    }

    fn reply(&self, name: &str, reply: &Value) {
        let result = reply.to_string();
        self.event(name, json!({"type": "result", "subtype": "success", "num_turns": 1, "total_cost_usd": 0.27, "result": result}));
    }

    fn event(&self, name: &str, mut event: Value) {
        event["session_id"] = "SESSION".into();
        self.write(&format!("steps/{name}.json"), &format!("{event}\n"));
    }

    /// A check or a hook may have another home than the run.
    fn placed(&self, shell: &str) -> String {
        shell.replace("$NIGHT", &self.0.path("home/night").to_string_lossy())
    }

    fn write(&self, file: &str, text: &str) {
        self.0.write(format!("home/night/{file}"), text);
    }
}
