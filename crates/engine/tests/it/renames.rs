//! Stored names that a later build has changed, and the list that keeps them.

use tempfile::NamedTempFile;
use workhorse_engine::testing::{Gallery, StoredNames};

use crate::bench::{Bench, registry, says};

mod first {
    use workhorse_engine::prelude::*;

    use crate::bench::Say;

    #[flow]
    #[derive(JsonSchema)]
    pub(super) struct Foreman {}

    #[flow(output = String)]
    impl Foreman {
        async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
            cx.spawn("key", &Mason::new())?;
            let lane = cx.next_lane::<Mason>().await?.context("no lane")?.1;
            done(lane + &cx.flow(Mason::new()).await?)
        }
    }

    #[flow]
    pub(super) struct Mason {
        #[memory]
        spent: u32,
        #[memory]
        mood: String,
    }

    #[flow(output = String)]
    impl Mason {
        async fn start(&mut self, _: &mut Cx) -> Next<Self> {
            (self.spent, self.mood) = (self.spent + 1, "calm".into());
            goto!(lay { rows: 2, tool: 0 })
        }

        async fn lay(&mut self, cx: &mut Cx, rows: u32, tool: u32) -> Next<Self> {
            cx.turn(Say { word: "one" }).await?;
            cx.turn(Say { word: "two" }).await?;
            done(format!("{}{}", self.spent, rows + tool))
        }
    }
}

mod second {
    use workhorse_engine::prelude::*;

    #[flow]
    #[derive(JsonSchema)]
    pub(super) struct Manager {}

    #[flow(output = String, aliases("Foreman"))]
    impl Manager {
        async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
            cx.spawn("key", &Builder::new())?;
            let lane = cx.next_lane::<Builder>().await?.context("no lane")?.1;
            done(lane + &cx.flow(Builder::new()).await?)
        }
    }

    #[flow]
    struct Builder {
        #[memory(aliases("spent"))]
        attempts: u32,
    }

    #[flow(output = String, aliases("Mason"), forgets("mood"))]
    impl Builder {
        async fn start(&mut self, _: &mut Cx) -> Next<Self> {
            goto!(build { courses: 9 })
        }

        #[replaces("lay")]
        async fn build(&mut self, cx: &mut Cx, #[alias("rows")] courses: u32) -> Next<Self> {
            cx.turn(Speak { text: "one" }).await?;
            cx.turn(Speak { text: "two" }).await?;
            done(format!("{}{courses}", self.attempts))
        }
    }

    // The template still says `word`, as a flavor would.
    #[turn(prompt = "say", reply = String, renamed(word = "text"))]
    pub(super) struct Speak<'a> {
        pub(super) text: &'a str,
    }

    #[node]
    pub(super) fn weigh(#[alias("pounds")] kilos: u32) -> Result<u32> {
        Ok(kilos)
    }
}

#[test]
fn a_lane_goes_on_with_its_memory_when_every_name_has_changed() {
    let bench = Bench::new();
    bench.stop_at::<first::Foreman>("two");
    assert_eq!(bench.run::<second::Manager>(), "1209");
    assert_eq!(bench.paid(), ["one", "two", "one", "two"]);
}

#[test]
fn a_renamed_sub_flow_goes_on_after_a_lane_that_has_ended() {
    let bench = Bench::new();
    bench.stop_at::<first::Foreman>("two");
    bench.stop_at::<first::Foreman>("one");
    bench.stop_at::<first::Foreman>("two");
    assert_eq!(bench.run::<second::Manager>(), "1212");
    assert_eq!(bench.paid(), ["one", "two", "one", "two"]);
}

#[test]
fn stored_memory_that_has_no_field_stops_the_run() {
    let bench = Bench::new();
    bench.stop_at::<first::Foreman>("two");
    let journal = bench.in_run("journal/00000001.jsonl");
    bench.write(&journal, bench.read(&journal).replace(r#""spent""#, r#""tries""#));
    says(
        &bench.run::<first::Foreman>(),
        &["stopped:", "the memory `tries`", r#"#[memory(aliases("tries"))]"#],
    );
}

fn names() -> StoredNames {
    let repo = tempfile::tempdir().unwrap();
    let mut gallery = Gallery::new(&registry::<second::Manager>(), repo.path()).unwrap();
    gallery.render(&second::Speak { text: "hello" }).unwrap();
    gallery.stored_names()
}

/// Adds today's names to a list, and gives what that says and the list afterwards.
fn added_to(list: &str) -> (Result<(), String>, String) {
    let file = NamedTempFile::new().unwrap();
    fs_err::write(file.path(), list).unwrap();
    let outcome = names().compare(file.path(), true).map_err(|error| error.to_string());
    (outcome, fs_err::read_to_string(file.path()).unwrap())
}

#[test]
fn a_planted_rename_fails_the_check_and_stays_in_the_list() {
    let list = added_to("").1;
    for (now, released, hint) in [
        ("flow Manager", "flow Boss", r#"#[flow(aliases("Boss"))]"#),
        ("memory attempts", "memory tries", r#"#[memory(aliases("tries"))]"#),
        ("flow Builder state build", "flow Builder state erect", r#"#[replaces("erect")]"#),
        ("param courses", "param layers", r#"#[alias("layers")]"#),
        ("flow Three param name", "flow Three param title", r#"#[param(aliases("title"))]"#),
        ("node weigh", "node heft", r#"#[node(aliases("heft"))]"#),
        ("argument kilos", "argument stones", r#"#[alias("stones")]"#),
        ("turn say", "turn tell", "keep the prompt's name"),
        ("variable text", "variable phrase", "renamed(phrase = "),
    ] {
        says(&list, &[now]);
        let (outcome, after) = added_to(&list.replace(now, released));
        says(&outcome.unwrap_err(), &[released, hint]);
        says(&after, &[released, now]);
    }
}

#[test]
fn an_alias_a_migration_or_a_note_covers_a_name_that_is_gone() {
    let list = "flow Mason memory attempts\nflow Builder memory spent\nflow Builder memory mood\n\
        flow Builder state lay\nflow Builder state lay param tool\nflow Builder state build param rows\n\
        node weigh argument pounds\nturn say variable word\n\
        node heft\nnode heft retired: nothing reads its result\nnode heft argument stones\n";
    assert_eq!(added_to(list).0, Ok(()));
    assert_eq!(second::weigh(1).run(&workhorse_engine::Paths::default()).unwrap(), 1);
}

#[test]
fn a_note_does_not_cover_a_state_that_a_run_may_be_in() {
    says(&added_to("flow Builder state erect retired: not needed").0.unwrap_err(), &["#[replaces("]);
}

#[test]
fn a_new_name_fails_the_check_with_the_command_that_adds_it() {
    let file = NamedTempFile::new().unwrap();
    fs_err::write(file.path(), added_to("").1.replace("node weigh argument kilos\n", "")).unwrap();
    let refusal = names().compare(file.path(), false).unwrap_err().to_string();
    says(&refusal, &["names:\n  node weigh argument kilos\nto add", "ADD_STORED_NAMES=1 cargo test"]);
}
