//! Builds the file behind `--cli script`.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

/// What a scripted agent does. Each launch takes its prompt's next step, and the last step repeats.
///
/// Hand it to [`Cmd::script`](crate::Cmd::script); [`RunDir::asked`](crate::RunDir::asked) tells what was asked.
#[derive(Clone, Debug, Default)]
pub struct Script(BTreeMap<String, Vec<Value>>);

impl Script {
    /// A script that answers nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The script of a workflow's demo, which works on the repo of that [`demo`](crate::demo).
    pub fn of_demo(workflow: &str) -> Self {
        let text = fs_err::read_to_string(crate::demo(workflow).join("script.yml")).unwrap();
        Self(workhorse_files::yaml::from_str(&text).unwrap())
    }

    /// Adds a step that only replies: a string as it is, any other value as JSON.
    pub fn reply(self, prompt: &str, reply: impl Into<Value>) -> Self {
        self.push(prompt, json!({"reply": reply.into()}))
    }

    /// Adds a step that runs shell text in the turn's directory and then replies.
    pub fn step(self, prompt: &str, shell: &str, reply: impl Into<Value>) -> Self {
        self.push(prompt, json!({"run": shell, "reply": reply.into()}))
    }

    /// Adds another script's steps after these.
    pub fn then(mut self, more: Self) -> Self {
        for (prompt, steps) in more.0 {
            self.0.entry(prompt).or_default().extend(steps);
        }
        self
    }

    /// Makes each step so far report this cost, in US dollars.
    pub fn costing(self, usd: f64) -> Self {
        self.reporting("cost_usd", &usd.into())
    }

    /// Makes each step so far report these tokens.
    pub fn using_tokens(self, input: u64, output: u64) -> Self {
        self.reporting("input_tokens", &input.into()).reporting("output_tokens", &output.into())
    }

    /// Has each of a prompt's steps run more shell text after its own.
    pub fn also(mut self, prompt: &str, shell: &str) -> Self {
        for step in self.0.get_mut(prompt).unwrap() {
            step["run"] = format!("{}\n{shell}", step["run"].as_str().unwrap_or_default()).into();
        }
        self
    }

    /// Has every step so far run more shell text after its own, with the prompt in `$prompt`.
    pub fn after_each(mut self, shell: &str) -> Self {
        for step in self.0.values_mut().flatten() {
            let own = step["run"].as_str().unwrap_or("true");
            step["run"] =
                format!("prompt=$(cat)\nprintf %s \"$prompt\" | (\n{own}\n) || exit\n{shell}").into();
        }
        self
    }

    /// Forgets a prompt's steps, so that a test can vary a shared script.
    pub fn without(mut self, prompt: &str) -> Self {
        self.0.remove(prompt);
        self
    }

    /// Each prompt, with its first step.
    pub(crate) fn first_steps(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(prompt, steps)| (prompt.as_str(), &steps[0]))
    }

    fn reporting(mut self, key: &str, figure: &Value) -> Self {
        for step in self.0.values_mut().flatten() {
            step[key] = figure.clone();
        }
        self
    }

    fn push(mut self, prompt: &str, step: Value) -> Self {
        self.0.entry(prompt.to_owned()).or_default().push(step);
        self
    }
}

/// The script's file, in the JSON subset of YAML.
impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:#}", json!(self.0))
    }
}
