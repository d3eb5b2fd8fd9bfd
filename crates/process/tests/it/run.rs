use std::time::Duration;

use workhorse_process::{Error, Exec, Exit, Secret};

#[test]
fn streams_and_exit_code_are_reported_apart_or_merged() {
    let script = "echo one; echo two >&2; echo three; exit 3";
    let apart = Exec::shell(script).run().unwrap();
    assert_eq!(apart.exit, Exit::Code(3));
    assert_eq!((apart.stdout.text().as_ref(), apart.stderr.text().as_ref()), ("one\nthree\n", "two\n"));
    assert_eq!(Exec::shell(script).merged().run().unwrap().stdout.text(), "one\ntwo\nthree\n");
}

#[test]
fn input_larger_than_a_pipe_is_echoed_whole_or_may_be_ignored() {
    let input = "0123456789".repeat(100_000);
    assert_eq!(Exec::new("cat").stdin(input.clone()).run().unwrap().stdout.text(), input);
    assert!(Exec::new("true").stdin(input).run().unwrap().success());
}

#[test]
fn arguments_of_a_shell_command_stay_data() {
    let output = Exec::shell(r#"printf %s "$1""#).arg("$(echo no); 'x'").run().unwrap();
    assert_eq!(output.stdout.text(), "$(echo no); 'x'");
}

#[test]
fn output_is_cut_to_its_end_or_refused() {
    let noisy = || Exec::shell("head -c 3000000 /dev/zero; printf 'the énd'");
    let kept = noisy().keep_last(100).run().unwrap();
    assert!(kept.stdout.truncated);
    assert_eq!((kept.stdout.bytes.len(), kept.tail(3).as_str()), (100, "énd"));
    assert!(matches!(noisy().complete(1000).run(), Err(Error::TooMuchOutput { limit: 1000, .. })));
}

#[test]
fn a_timeout_keeps_the_output_so_far() {
    let output = Exec::shell("echo begun; sleep 600").timeout(Duration::from_secs(2)).run().unwrap();
    assert_eq!((output.exit, output.tail(80).as_str()), (Exit::TimedOut, "begun"));
}

#[test]
fn a_missing_program_and_a_missing_directory_are_told_apart() {
    assert!(matches!(Exec::new("no-such-program").run(), Err(Error::NotFound { .. })));
    assert!(matches!(Exec::new("true").dir("/no/such/dir").run(), Err(Error::NoDirectory { .. })));
}

#[test]
fn a_secret_reaches_the_child_and_not_the_tail() {
    let secret = Secret::new("correct-horse-battery");
    let output = Exec::shell("echo \"got $TOKEN\"").secret("TOKEN", &secret).run().unwrap();
    assert_eq!(output.stdout.text(), "got correct-horse-battery\n");
    assert_eq!(output.tail(80), "got ••••");
    assert_eq!(format!("{secret:?}"), "Secret(..)");
}
