//! A whole night of `workhorse-coder`, and the morning after.

use workhorse_tests::Sandbox;
use workhorse_tests::night::{Night, QUESTIONS, TURNS};

#[test]
fn by_morning_all_is_done_that_depends_on_no_question_and_no_finished_turn_is_repeated() {
    let seed = std::env::var("WORKHORSE_NIGHT_SEED").map_or(1, |seed| seed.parse().unwrap());
    let sandbox = Sandbox::new();
    let (night, repo) = (Night::plan(&sandbox, seed), sandbox.repo());
    repo.write("mine.txt", "unfinished\n");
    // The questions outlive one more kill.
    night.until_morning().kill();
    let run = night.until_morning();

    assert_eq!(night.still_due(), "");
    let mut turns: Vec<_> =
        Night::independent().iter().flat_map(|story| TURNS.map(|turn| format!("{story} {turn}"))).collect();
    for question in &QUESTIONS {
        let so_far = TURNS.iter().take_while(|turn| **turn != question.turn);
        let so_far = so_far.chain([&question.turn, &"resolve-operator"]);
        turns.extend(so_far.map(|turn| format!("{} {turn}", question.story)));
    }
    assert_eq!(night.finished(), turns.into_iter().map(|turn| (turn, 1)).collect());

    let status = sandbox.command("workhorse-coder").args(["status", "--json"]).run().json();
    let status = &status["runs"][0];
    let ids = |list: &str| -> Vec<&str> {
        status[list].as_array().unwrap().iter().filter_map(|it| it["work_id"].as_str()).collect()
    };
    assert_eq!(ids("work"), Night::independent());
    assert_eq!(ids("questions"), ["add-tax", "apply-coupon", "close-account"]);
    assert!(status["work"].as_array().unwrap().iter().all(|work| work["ready"] == true));
    assert_eq!(
        repo.git(["grep", "-h", "", "feat/cart", "feat/checkout", "feat/account", "--", "notes"])
            .lines()
            .collect::<std::collections::BTreeSet<_>>(),
        Night::independent().into_iter().collect()
    );
    assert_eq!(repo.git(["status", "--porcelain"]), "?? mine.txt");

    for question in status["questions"].as_array().unwrap() {
        let answer = sandbox.command("workhorse-coder").args(["control", "answer", "--text", "a", "--gate"]);
        answer.arg(question["path"].as_str().unwrap()).run().success();
    }
    run.wait().success().stdout_has("Stories passed: 30");
    let mut again = night.finished();
    again.retain(|_, times| *times > 1);
    assert_eq!(again.keys().collect::<Vec<_>>(), ["add-tax implement-plan", "close-account implement-plan"]);
    assert_eq!(repo.git(["ls-files", "notes"]).lines().count(), 30);
    assert_eq!(repo.git(["status", "--porcelain"]), "?? mine.txt");
}
