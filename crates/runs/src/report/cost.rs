//! What each work item and stage used. The totals are the journal's.

use std::collections::BTreeMap;

use workhorse_engine::agent::Usage;
use workhorse_engine::history::Bill;
use workhorse_engine::run::Position;

use super::figures::{dollars, length, thousands};
use super::groups::{Group, Groups, Sum, Turn};
use super::html::{Page, markup};
use super::timeline::{bar, row_heading};
use crate::words::count;
use crate::words::tokens;

pub(super) fn write(page: &mut Page, run: &Position, groups: &Groups) {
    let listed = Sum::of(groups.turns());
    let whole = Sum { turns: run.launches, usage: run.used, time: listed.time };
    let table = Table { rest: unaccounted(&whole, &listed), whole };
    let measure = match (table.whole.usage.total_cost_usd, tokens(&table.whole.usage)) {
        (Some(_), _) => "Bars show money, coloured by stage.",
        (None, Some(_)) => "The agent reported no prices, so bars show tokens, coloured by stage.",
        (None, None) => "The agent reported no usage, so bars show turns, coloured by stage.",
    };
    markup!(page, "<p class='quiet'>{}</p>", measure);
    table.write(page, "Stage", &groups.stages, true);
    table.write(page, "Work item", &groups.works, false);

    if table.rest.is_some() {
        markup!(
            page,
            "<p class='caveat'>The journal counts turns whose folders do not say what they used.</p>"
        );
    }
    let is_cut = |turn: &&Turn| turn.bill.is_none() && !turn.launch.is_finished;
    let cut = groups.turns().filter(is_cut).count();
    if cut > 0 {
        let turns = count(cut, "turn");
        markup!(
            page,
            "<p class='caveat'>In no total: {} still running or cut short, of unknown cost.</p>",
            turns
        );
    }
}

/// What the journal counts beyond the turns that are listed.
fn unaccounted(whole: &Sum, listed: &Sum) -> Option<Sum> {
    let less = |all: Option<u64>, some: Option<u64>| Some(all?.saturating_sub(some.unwrap_or(0)));
    let (all, some) = (whole.usage, listed.usage);
    let usage = Usage {
        input_tokens: less(all.input_tokens, some.input_tokens),
        output_tokens: less(all.output_tokens, some.output_tokens),
        total_cost_usd: all.total_cost_usd.map(|all| (all - some.total_cost_usd.unwrap_or(0.0)).max(0.0)),
        ..Usage::default()
    };
    (whole.turns > listed.turns).then(|| Sum { turns: whole.turns - listed.turns, usage, ..Sum::default() })
}

struct Table {
    whole: Sum,
    rest: Option<Sum>,
}

impl Table {
    fn write(&self, page: &mut Page, heading: &str, groups: &[Group], is_stage: bool) {
        markup!(
            page,
            "<div class='card scroll'><table class='chart'><thead><tr><th>{}</th><th></th>",
            heading
        );
        for (name, _) in self.figures(&self.whole) {
            markup!(page, "<th>{}</th>", name);
        }
        markup!(page, "</tr></thead><tbody>");
        let weight = |group: &Group| group.turns.iter().map(|turn| self.weight(turn)).sum::<f64>();
        let mut rows: Vec<_> = groups.iter().filter(|group| !group.turns.is_empty()).collect();
        if !is_stage {
            rows.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        }
        let heaviest = rows.iter().map(|group| weight(group)).fold(0.0, f64::max);
        for group in rows {
            row_heading(page, group, is_stage);
            markup!(page, "<td><svg class='track'>");
            let mut shares: BTreeMap<usize, f64> = BTreeMap::new();
            for turn in &group.turns {
                *shares.entry(turn.colour).or_default() += self.weight(turn) / heaviest;
            }
            let mut start = 0.0;
            for (colour, share) in shares {
                bar(page, &format!("c{colour}"), start, share);
                start += share;
            }
            markup!(page, "</svg></td>");
            self.cells(page, &Sum::of(&group.turns));
        }
        markup!(page, "</tbody><tfoot>");
        for (name, sum) in
            self.rest.iter().map(|rest| ("Unaccounted for", rest)).chain([("Total", &self.whole)])
        {
            markup!(page, "<tr><th scope='row'>{}</th><td></td>", name);
            self.cells(page, sum);
        }
        markup!(page, "</tfoot></table></div>");
    }

    fn cells(&self, page: &mut Page, sum: &Sum) {
        for (_, figure) in self.figures(sum) {
            markup!(page, "<td>{}</td>", figure.as_deref().unwrap_or("–"));
        }
        markup!(page, "</tr>\n");
    }

    /// The columns that the run has figures for.
    fn figures(&self, sum: &Sum) -> impl Iterator<Item = (&'static str, Option<String>)> {
        let all = |sum: &Sum| {
            [
                ("Turns", Some(thousands(sum.turns))),
                ("Agent time", (!sum.time.is_zero()).then(|| length(sum.time))),
                ("Tokens", tokens(&sum.usage).map(thousands)),
                ("Cost", dollars(&sum.usage)),
            ]
        };
        all(sum).into_iter().zip(all(&self.whole)).filter_map(|(own, (_, whole))| whole.and(Some(own)))
    }

    #[expect(clippy::cast_precision_loss, reason = "it is the length of a bar")]
    fn weight(&self, turn: &Turn) -> f64 {
        let Some(Bill { usage, free: false }) = turn.bill else { return 0.0 };
        match (self.whole.usage.total_cost_usd, tokens(&self.whole.usage)) {
            (Some(_), _) => usage.total_cost_usd.unwrap_or(0.0),
            (None, Some(_)) => tokens(&usage).unwrap_or(0) as f64,
            (None, None) => 1.0,
        }
    }
}
