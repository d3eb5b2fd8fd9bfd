//! Commands that pass when the product fails.

use super::{Body, Scenario};
use crate::text::pattern;

/// How a scenario for this criterion hides a failure, and what to do about that.
pub(super) fn by(scenario: &Scenario, criterion: &str) -> Option<&'static str> {
    let Body::Commands(commands) = &scenario.body else { return None };
    commands.iter().find_map(|it| in_command(&it.cmd, it.assert_contains.as_deref()?.trim(), criterion))
}

fn in_command(command: &str, expected: &str, criterion: &str) -> Option<&'static str> {
    let prints_regardless = pattern!(
        r#"(?x)
        (?: except (?: \s+ (?:Base)?Exception (?:\s+as\s+\w+)? )? \s* : (?:\s|\\n)* pass
          | catch \s* (?: \(\w*\) )? \s* \{ \s* \}
          | \|\| \s* (?: true | : ) )
        (?: [\s;&] | \\n )*
        (?: print | console\.log | echo | printf ) [\s(]* \\? ( ["'] [^"'$`]* \\? ["'] \s* (?: [);"'\n] | $ ) | [\w\x20]+ $ )"#
    );
    let is_only_an_error = pattern!(r"^(?:[\w.]*(?:Error|Exception)|Traceback):?$").is_match(expected);
    let name = expected.trim_end_matches(':');
    let says = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| name.rsplit('.').next() == Some(word))
    };
    if prints_regardless.captures_iter(command).any(|it| it[1].contains(expected)) {
        Some("ignores a failure and then prints the expected text itself; assert what the product gives")
    } else if is_only_an_error
        && pattern!(r"2>&1\s*\|\|\s*(?:true|:)").is_match(command)
        && (!says(criterion) || says(command))
    {
        Some(
            "ignores the exit status and looks only for the name of an error, which another crash or a quoted line of \
             the command can print; assert the error's message too",
        )
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::in_command;

    #[test]
    fn a_swallowed_failure_is_told_from_an_expected_one() {
        for (command, expected, is_swallowed) in [
            ("python -c 'import m\ntry: m.f()\nexcept: pass\nprint(\"2nd\")'", "2nd", true),
            (r#"node -e "try { f() } catch (e) {} console.log('ok')""#, "ok", true),
            ("tool x || true; echo all done", "done", true),
            ("python -c 'm.f(-1)' 2>&1 || true", "Error", true),
            ("python -c 'm.f(-1) # ValueError' 2>&1 || true", "ValueError", true),
            ("python -c 'm.f(-1)' 2>&1 || true", "ValueError", false),
            ("tool missing 2>&1 || true", "Error: no such file", false),
            ("python -c 'try: m.f(-1)\nexcept ValueError: print(\"raised\")'", "raised", false),
            ("rm out || true; tool x && echo ok", "ok", false),
            ("tool x > out || true; echo \"[$(cat out)]\"", "[]", false),
            ("python -c 'try: m.f()\nexcept: pass\nprint(\"left\", m.n)'", "left", false),
        ] {
            let found = in_command(command, expected, "A negative number raises `ValueError`.");
            assert_eq!(found.is_some(), is_swallowed, "{command}");
        }
    }
}
