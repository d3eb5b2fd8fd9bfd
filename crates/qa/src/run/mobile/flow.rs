//! Compiles a scenario's actions into a Maestro flow.

use serde_json::{Value, json};
use workhorse_files::yaml;

use crate::plan::tokens::Tokens;
use crate::plan::{Check, Locator, Op, Presence, UiAction};
use crate::run::context::{Context, Halt};
use crate::text::{file_stem, pattern};

/// How many characters are erased to clear a field. Maestro's own figure is 50.
const LONGEST_FIELD: u32 = 500;

pub(super) struct Flow {
    pub text: String,
    /// The screenshots that it will take, relative to the spec folder.
    pub screenshots: Vec<String>,
}

/// The variable that carries a secret. Maestro shows a flow only the variables that start with `MAESTRO_`.
pub(super) fn variable(secret: &str) -> String {
    format!("MAESTRO_OSTLER_SECRET_{}", secret.to_uppercase().replace(['-', '.'], "_"))
}

pub(super) fn compile(
    cx: &Context,
    app_id: &str,
    stem: &str,
    actions: &[UiAction],
    shoot_each: bool,
) -> Result<Flow, Halt> {
    let mut tokens: Tokens = cx.tokens.clone();
    for (name, _) in &cx.secrets {
        tokens.set(format!("secret.{name}"), format!("{{{{secret.{name}}}}}"));
    }
    let (mut commands, mut screenshots) = (Vec::new(), Vec::new());
    for (n, action) in (1..).zip(actions) {
        if let Some(why) = action.op.emptied(&cx.tokens) {
            return Err(Halt::Fault(format!("action {n}: {why}")));
        }
        let op = action.op.map(|text| tokens.expand(text));
        commands.extend(steps(&op, action.timeout.as_secs_f64() * 1000.0));
        let shot = match &op {
            Op::Screenshot { name: Some(name), .. } => Some(file_stem(name)),
            Op::Screenshot { name: None, .. } => Some(format!("{n}")),
            _ => shoot_each.then(|| format!("step-{n}")),
        };
        if let Some(shot) = shot {
            // Maestro refuses a path that leaves its own output folder.
            commands.push(json!({"takeScreenshot": format!("{stem}-{shot}")}));
            screenshots.push(format!("qa/screenshots/{stem}-{shot}.png"));
        }
    }
    let write = |value: &Value| yaml::to_string(value).map_err(|error| Halt::Fault(error.to_string()));
    let text =
        format!("{}---\n{}", write(&json!({"appId": tokens.expand(app_id)}))?, write(&commands.into())?);
    Ok(Flow { text, screenshots })
}

fn steps(op: &Op, timeout_ms: f64) -> Vec<Value> {
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "positive, and a week at most"
    )]
    let timeout = timeout_ms as u64;
    let until =
        |state: &str, selector: Value| json!({"extendedWaitUntil": {state: selector, "timeout": timeout}});
    match op {
        Op::Launch { clear_state } => vec![json!({"launchApp": {"clearState": clear_state}})],
        Op::Reload => vec![json!("launchApp")],
        Op::Back => vec![json!("back")],
        Op::Click(at) => vec![json!({"tapOn": selector(at)})],
        Op::Clear(at) => vec![json!({"tapOn": selector(at)}), json!({"eraseText": LONGEST_FIELD})],
        Op::Fill(at, value) => {
            let typed = with_secrets(value, |text| text.replace("${", r"\${"));
            vec![
                json!({"tapOn": selector(at)}),
                json!({"eraseText": LONGEST_FIELD}),
                json!({"inputText": typed}),
            ]
        }
        Op::WaitForIdle => vec![json!({"waitForAnimationToEnd": {"timeout": timeout}})],
        Op::WaitFor(at, Presence::Hidden | Presence::Detached) | Op::Expect(at, Check::Hidden) => {
            vec![until("notVisible", selector(at))]
        }
        Op::Expect(at, Check::Text(value) | Check::Value(value)) => {
            let mut holding = selector(at);
            holding["text"] = exactly(value);
            vec![until("visible", selector(at)), until("visible", holding)]
        }
        Op::Expect(Locator::Text(text), _) => vec![until("visible", json!({"text": exactly(text)}))],
        Op::WaitFor(at, _) | Op::Expect(at, _) => vec![until("visible", selector(at))],
        // Validation keeps the browser's operations out, and screenshots are added by the caller.
        _ => Vec::new(),
    }
}

/// A pattern for this very text. Maestro ignores case unless it is told not to.
fn exactly(text: &str) -> Value {
    format!("(?-i){}", with_secrets(text, regex::escape)).into()
}

/// Maestro reads a selector as a regular expression.
fn selector(at: &Locator) -> Value {
    match at {
        Locator::TestId(id) => json!({"id": with_secrets(id, regex::escape)}),
        Locator::Text(text)
        | Locator::Label(text)
        | Locator::Css(text)
        | Locator::Role { role: text, .. } => {
            json!({"text": with_secrets(text, regex::escape)})
        }
    }
}

/// The text escaped, with each secret's token turned into a reference to its variable.
fn with_secrets(text: &str, escape: impl Fn(&str) -> String) -> String {
    let (mut written, mut from) = (String::new(), 0);
    for found in pattern!(r"\{\{secret\.([\w.-]+)\}\}").captures_iter(text) {
        written.extend([&escape(&text[from..found.get_match().start()]), "${", &variable(&found[1]), "}"]);
        from = found.get_match().end();
    }
    written + &escape(&text[from..])
}
