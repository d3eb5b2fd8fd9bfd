//! What the measurements that judges approved show of the goal, and which verdicts they can carry.

use workhorse_engine::prelude::*;

use super::survey::take_in;
use crate::program::{
    Attempt, Documents, FROZEN_TARGET, GoalStatus, Grade, Holds, Mark, Plan, Program, Results, Showing,
    Subject, listed,
};

/// How the approved measurements stand against the Frozen target.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a separate fact about the program")]
pub(crate) struct Reach {
    pub(crate) is_met: bool,
    /// No approved measurement is of the target. With none, a gate that stands for it has no approved pass.
    pub(crate) is_unmeasured: bool,
    /// The mean meets it, though perhaps by too little to pass.
    is_near: bool,
    /// A gate has left the ladder with no approved measurement, so nothing shows that its way fails.
    has_given_up: bool,
    /// An approved measurement has tripped a kill criterion that a person set.
    is_killed: bool,
    pub(crate) numbers: String,
}

impl Reach {
    /// Whether the program may end so without the operator's leave.
    pub(crate) fn carries(&self, verdict: GoalStatus) -> bool {
        let is_shown = !self.is_unmeasured && !self.has_given_up;
        match verdict {
            GoalStatus::Reached => self.is_met && !self.is_unmeasured,
            GoalStatus::Banked => is_shown,
            GoalStatus::Impossible => self.is_killed || is_shown && !self.is_near,
        }
    }
}

#[node(stub = Reach { is_met: true, ..Reach::default() })]
pub(crate) fn compare_with_target(at: &Paths, program: &Program) -> Result<Reach> {
    let (plan, results) = take_in(at, &Documents::read(at, program)?)?;
    let mut reach =
        if plan.target().is_some() { by_target(&plan, &results) } else { by_gates(&plan, &results) };
    let killed = plan.gates().filter(|gate| gate.grade == Some(Grade::Killed));
    for attempt in killed.filter_map(|gate| results.sound(&gate.name)) {
        for mark in attempt.against().filter(|(kind, _)| *kind == "kill").map(|(_, it)| &it.mark) {
            reach.is_killed = !results.is_replanned;
            let whose = if results.is_replanned { ", in a gate that a lead planned" } else { "" };
            let (gate, numbers) = (&attempt.gate, attempt.observed(mark));
            reach.numbers =
                format!("{}\n{gate} tripped the kill criterion `{mark}`{whose}: {numbers}.", reach.numbers);
        }
    }
    Ok(reach)
}

fn by_target(plan: &Plan, results: &Results) -> Reach {
    let marks = plan.target_marks();
    let counts = |attempt: &&Attempt| plan.wrong_seeds(&attempt.seeds()).is_none();
    let gates = plan.gates().filter(|gate| gate.has_passed() && gate.measures_target());
    // The latest measurement counts, and not the luckiest.
    let passed = gates.filter_map(|gate| results.sound(&gate.name)).filter(counts).last();
    let meets =
        |it: &Attempt| !marks.is_empty() && marks.iter().all(|mark| mark.holds(&it.runs) == Holds::Yes);
    // A sound miss is still told when its gate has left the ladder.
    let sound = results.attempts.iter().filter_map(|it| results.sound(&it.gate));
    let miss = || sound.filter(counts).rfind(|it| !it.target.is_empty() && !meets(it));
    let attempt = passed.or_else(miss);

    let mut lines: Vec<_> =
        attempt.iter().flat_map(|it| marks.iter().map(|mark| compared(it, mark))).collect();
    if attempt.is_none() {
        let seeds = plan.target_seeds.as_ref().map(|seeds| format!(" on its seeds, {}", listed(seeds)));
        lines.push(format!(
            "No judge has approved a measurement of the {FROZEN_TARGET}{}.",
            seeds.unwrap_or_default()
        ));
    }
    let given_up: Vec<_> = dropped(plan, results).filter(|gate| results.sound(gate).is_none()).collect();
    lines.extend(given_up.iter().map(|gate| {
        format!("{gate} left the ladder with no measurement that a judge approved, so it shows nothing.")
    }));
    Reach {
        is_met: attempt.is_some_and(meets),
        is_unmeasured: attempt.is_none(),
        is_near: attempt.is_some_and(|it| marks.iter().all(|mark| mark.holds(&it.runs) != Holds::No)),
        has_given_up: !given_up.is_empty(),
        numbers: lines.join("\n"),
        ..Reach::default()
    }
}

/// A lead that drops gates of a program with no target would be setting its own goal.
fn by_gates(plan: &Plan, results: &Results) -> Reach {
    let lacks_a_pass = |gate: &&String| results.sound(gate).is_none_or(|it| it.showing() != Showing::Met);
    let dropped = dropped(plan, results).filter(lacks_a_pass);
    let open = plan.gates().map(|gate| &gate.name).filter(lacks_a_pass);
    let gaps: Vec<_> = dropped
        .map(|gate| format!(" {gate} left the ladder with no pass."))
        .chain(open.map(|gate| format!(" {gate} has no pass that was measured and approved.")))
        .collect();
    Reach {
        is_met: plan.gates().all(Subject::has_passed),
        is_unmeasured: !gaps.is_empty(),
        is_near: gaps.is_empty(),
        numbers: format!(
            "The README has no {FROZEN_TARGET}, so the gates' own marks stand for it.{}",
            gaps.concat()
        ),
        ..Reach::default()
    }
}

fn compared(attempt: &Attempt, mark: &Mark) -> String {
    let (word, why) = match mark.holds(&attempt.runs) {
        Holds::Yes => ("met", None),
        Holds::No => ("did not meet", None),
        Holds::WithinSpread => ("did not meet", attempt.margin(mark)),
    };
    let line = format!("{} {word} the target `{mark}`: {}.", attempt.gate, attempt.observed(mark));
    [line].into_iter().chain(why).collect::<Vec<_>>().join(" ")
}

/// The gates that were once on the ladder.
fn dropped<'a>(plan: &'a Plan, results: &'a Results) -> impl Iterator<Item = &'a String> {
    let is_listed = |gate: &str| plan.gates().any(|it| it.name.eq_ignore_ascii_case(gate));
    results.marks.keys().filter(move |gate| *gate != FROZEN_TARGET && !is_listed(gate))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Run;

    #[test]
    fn a_verdict_short_of_the_goal_needs_a_clear_miss_and_no_gate_given_up() {
        let none = Reach::default;
        for (reach, banked, impossible) in [
            (none(), true, true),
            (Reach { is_unmeasured: true, ..none() }, false, false),
            (Reach { has_given_up: true, ..none() }, false, false),
            (Reach { is_near: true, ..none() }, true, false),
            (Reach { is_unmeasured: true, is_killed: true, ..none() }, false, true),
        ] {
            assert_eq!(GoalStatus::ALL.map(|it| reach.carries(it)), [false, banked, impossible], "{reach:?}");
        }
    }

    #[test]
    fn a_miss_by_the_spread_says_why() {
        let runs =
            [0.5, 1.0, 1.5].map(|ratio| Run { metrics: [("ratio".into(), ratio)].into(), ..Run::default() });
        let attempt = Attempt { gate: "G0".into(), runs: runs.into(), ..Attempt::default() };
        assert_eq!(
            compared(&attempt, &"mean ratio <= 1.25".parse().unwrap()),
            "G0 did not meet the target `mean ratio <= 1.25`: ratio 1 ± 0.5 (by seed: 0.5, 1, 1.5). Some seed misses \
             `mean ratio <= 1.25`, so the mean must meet it by more than the standard deviation, 0.5. Its margin is 0.25."
        );
    }
}
