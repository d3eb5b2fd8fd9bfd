//! The pause at a budget, across crashes and days.

use std::cell::Cell;
use std::rc::Rc;

use jiff::Timestamp;
use workhorse_engine::agent::Launch;
use workhorse_engine::budget::{DailyBudget, Limit, Today};
use workhorse_engine::event::{Event, Wait};
use workhorse_engine::gate::GateFile;
use workhorse_engine::{Result, testing};

use crate::bench::{Bench, Three, registry, says};

/// Runs with `--budget-turns` until the run is held, and leaves it as a crash would.
#[track_caller]
fn crash_while_held(bench: &Bench, turns: u64) {
    let mut options = bench.options();
    options.budget.turns = Some(Limit::Of(turns));
    let ending = testing::run_to_gate(&registry::<Three>(), options).unwrap();
    assert!(ending.is_none(), "{ending:?}");
}

fn gate(bench: &Bench) -> GateFile {
    GateFile::read(&bench.in_run("budget.md")).unwrap()
}

fn answer(bench: &Bench, words: &str) {
    let text = gate(bench).text().replacen("AWAITING_OPERATOR", "ANSWERED", 1) + words;
    bench.write(bench.in_run("budget.md"), text.replace('\n', "\r\n"));
}

#[test]
fn a_crash_while_held_asks_nothing_twice_and_a_lost_file_is_written_again() {
    let bench = Bench::new();
    crash_while_held(&bench, 1);
    let asked = gate(&bench).text().to_owned();
    crash_while_held(&bench, 1);
    assert_eq!(gate(&bench).text(), asked);

    fs_err::remove_file(bench.in_run("budget.md")).unwrap();
    let seen = Rc::new(Cell::new(false));
    let (mut options, flag) = (bench.options(), seen.clone());
    options.observer = Rc::new(move |_: &str, event: &Event| {
        if let Event::Waiting(Wait::Budget { path, .. }) = event {
            flag.set(GateFile::read(path).unwrap().text() == asked);
            fs_err::write(path, "stop").unwrap();
        }
    });
    says(&format!("{:?}", testing::run(&registry::<Three>(), options)), &["Stopped", "`stop`"]);
    assert!(seen.get());
    assert_eq!(bench.paid(), ["a1"]);
}

#[test]
fn an_answer_counts_once_even_if_a_crash_left_it_looking_fresh() {
    let bench = Bench::new();
    bench.stop_at::<Three>("a1");
    crash_while_held(&bench, 1);
    answer(&bench, "+1\n");
    let answered = gate(&bench).text().to_owned();
    bench.stop_at::<Three>("a2");

    bench.write(bench.in_run("budget.md"), answered);
    crash_while_held(&bench, 1);
    assert_eq!((bench.paid().len(), bench.position().budget.turns), (2, Some(2)));
}

#[test]
fn a_new_flag_wins_over_an_older_answer() {
    let bench = Bench::new();
    crash_while_held(&bench, 1);
    answer(&bench, "unlimited\n");
    crash_while_held(&bench, 2);
    assert_eq!(bench.paid(), ["a1", "a2"]);
    assert_eq!(bench.run_with::<Three>(|run| run.budget.turns = Some(Limit::Unlimited)), "a1 a2 a3");
    assert!(bench.position().waiting_on.is_empty());
}

/// A day on which all is spent, or the next one.
struct Days {
    is_tomorrow: Cell<bool>,
}

impl DailyBudget for Days {
    fn today(&self) -> Result<Option<Today>> {
        let (spent, ends_at) =
            if self.is_tomorrow.get() { (0.0, Timestamp::MAX) } else { (5.0, Timestamp::UNIX_EPOCH) };
        Ok(Some(Today { spent, limit: 5.0, ends_at }))
    }

    fn charge(&self, _: &Launch, _: f64) -> Result<()> {
        Ok(())
    }

    fn raise(&self, _: Limit<f64>) -> Result<()> {
        Ok(())
    }
}

#[test]
fn the_daily_pause_ends_by_itself_on_the_next_day() {
    let bench = Bench::new();
    let days = Rc::new(Days { is_tomorrow: Cell::new(false) });
    let ending = bench.run_with::<Three>(|run| {
        run.daily = Some(days.clone());
        run.observer = Rc::new(move |_: &str, event: &Event| {
            if let Event::Waiting(Wait::Budget { until, .. }) = event {
                assert_eq!(*until, Some(Timestamp::UNIX_EPOCH));
                days.is_tomorrow.set(true);
            }
        });
    });
    assert_eq!(ending, "a1 a2 a3");
    says(gate(&bench).text(), &["STATUS: CONSUMED", "spent $5.00", "needs no answer"]);
}
