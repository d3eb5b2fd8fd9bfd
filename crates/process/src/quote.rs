//! Text as part of a shell command.

/// The text as one word of a shell command, in quotes if it needs them.
///
/// ```
/// # use workhorse_process::{Exec, shell_word};
/// assert_eq!(shell_word("docs/a.md"), "docs/a.md");
///
/// let text = "it's $(not) run";
/// let echoed = Exec::shell(format!("printf %s {}", shell_word(text))).run()?;
/// assert_eq!(echoed.stdout.text(), text);
/// # Ok::<(), workhorse_process::Error>(())
/// ```
pub fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./:=@+,".contains(c)) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
