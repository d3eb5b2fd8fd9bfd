//! From the text of a plan to a [`Plan`], by way of every check.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use workhorse_files::phrase::listed;
use workhorse_files::read_text;
use workhorse_files::yaml::{Mapping, Value};

use super::tokens::{self, Tokens};
use super::{
    Body, Command, Driver, Mechanism, NO_CLOUDWATCH, Op, Plan, Scenario, Target, UiAction, coverage, targets,
};
use crate::SpecDir;
use crate::fields::{self, Fields, Problems, scalar};
use crate::qa_context::QaContext;
use crate::spec_dir::{PLAN, WRITTEN_LIMIT, resolve};
use crate::text::{pattern, sha256};

pub(super) const NEEDS_VERSION_2: &str = "the plan: `version` must be 2; write `version: 2` with `targets` and `scenarios`, which alone leave evidence";

/// The plan's mapping, and the digest of its text.
pub(super) fn document(path: &Path) -> Result<(Mapping, String), String> {
    let in_python = path.with_file_name("qa_plan.py");
    if path.extension().is_some_and(|kind| kind == "py") || !path.exists() && in_python.exists() {
        return Err(format!("plans in Python are not supported; write this one in YAML, as `{PLAN}`"));
    }
    let text = read_text(path, WRITTEN_LIMIT).map_err(|error| format!("the plan cannot be read: {error}"))?;
    Ok((fields::parse(&text, "the plan")?, sha256(text)))
}

impl Plan {
    pub(crate) fn load(spec: &SpecDir, path: &Path) -> Result<Self, Vec<String>> {
        let (map, digest) = document(path).map_err(|problem| vec![problem])?;
        let problems = Problems::default();
        let top = Fields::new(&map, "the plan", &problems);

        let version = top.text("version");
        let flat = version.as_deref().is_none_or(|version| version == "1") && !top.has("scenarios");
        if !flat && version.as_deref() != Some("2") {
            problems.add(NEEDS_VERSION_2);
        }
        if !flat && spec.name_of(resolve(path)).is_none_or(|name| name.starts_with("qa/")) {
            top.report(format_args!(
                "move it into `{}`, outside `qa/`, which runs wipe",
                spec.dir().display()
            ));
        }

        let mut plan = Self {
            run_id: top.need("run_id", "a short name for this run"),
            story: top.need("story", "the story's slug"),
            env: top.text_map("env").into_iter().collect(),
            inputs: inputs(&top, spec),
            secrets: secrets(&top),
            targets: if flat { vec![Target::for_steps()] } else { targets::read(&top) },
            background: Vec::new(),
            scenarios: Vec::new(),
            digest,
            qa_context: None,
        };
        let mut reader =
            Reader { spec, tokens: Tokens::without_secrets(&plan, spec), action_ids: HashSet::new() };
        plan.background = targets::daemons(&top);
        for key in ["targets", "background"] {
            top.get(key).inspect(|value| reader.check_text(&top, value));
        }
        if flat {
            plan.scenarios = reader.steps(&top);
        } else {
            plan.scenarios = reader.scenarios(&top, &plan.targets);
            match QaContext::load_with_digest(spec) {
                Ok(loaded) => {
                    coverage::check(&plan, &loaded.0, &reader.tokens, spec, &problems);
                    plan.qa_context = Some(loaded);
                }
                Err(all) => all.into_iter().for_each(|problem| problems.add(problem)),
            }
        }
        problems.or(plan)
    }
}

fn inputs(top: &Fields, spec: &SpecDir) -> BTreeMap<String, PathBuf> {
    let input = |(name, path): (String, String)| {
        if spec.name_of(&path).is_none_or(|inside| inside.starts_with("qa/")) {
            top.report(format_args!(
                "input `{name}` must be inside the spec folder and outside `qa/`; put it in `qa-inputs/`"
            ));
        } else if !spec.join(&path).is_file() {
            top.report(format_args!("input `{name}` is not a file; create `{path}` in the spec folder"));
        }
        (name, resolve(&spec.join(path)))
    };
    top.text_map("inputs").into_iter().map(input).collect()
}

fn secrets(top: &Fields) -> BTreeMap<String, String> {
    let Some(all) = top.child("secrets") else { return BTreeMap::new() };
    let secret = |(name, value): (String, &Value)| {
        let variable = value.as_mapping().filter(|map| map.len() == 1).and_then(|map| map.get("from_env"));
        let variable = variable.and_then(Value::as_str).filter(|variable| !variable.is_empty());
        if variable.is_none() {
            all.report(format_args!(
                "`{name}` must be exactly `{{from_env: VARIABLE}}`, never the value itself"
            ));
        }
        if !pattern!(r"^[\w.-]+$").is_match(&name) {
            all.report(format_args!("`{name}` cannot name a variable; use letters, digits and `_`"));
        }
        (name, variable.unwrap_or_default().to_owned())
    };
    all.pairs().map(secret).collect()
}

struct Reader<'a> {
    spec: &'a SpecDir,
    tokens: Tokens,
    action_ids: HashSet<String>,
}

impl Reader<'_> {
    fn scenarios(&mut self, top: &Fields, targets: &[Target]) -> Vec<Scenario> {
        let mut scenarios = Vec::new();
        let mut ids = HashSet::new();
        for fields in items(top, "scenarios", "scenario") {
            let scenario = self.scenario(&fields, targets);
            if !scenario.id.is_empty() && !ids.insert(scenario.id.clone()) {
                fields.report("an earlier scenario has this `id`; give each its own");
            }
            scenarios.push(scenario);
        }
        scenarios
    }

    fn scenario(&mut self, fields: &Fields, targets: &[Target]) -> Scenario {
        let id = fields.need("id", "a short name that no other scenario has");
        let target = fields.need("target", "the name of one of `targets`");
        let driver = targets.iter().find(|known| known.name == target).map(|known| &known.driver);
        if driver.is_none() && !target.is_empty() {
            let known = listed(targets.iter().map(|known| &known.name));
            fields
                .report(format_args!("`{target}` is not a usable target; define it, or use one of: {known}"));
        }
        let mechanism = fields.need_choice("mechanism", &Mechanism::ALL).unwrap_or(Mechanism::Live);
        refuse_cloudwatch(fields);
        fields.refuse_slips(&["covers", "test_name", "timeout"]);
        let body = self.body(fields, driver, mechanism);
        Scenario { id, target, mechanism, covers: fields.texts("covers"), timeout: fields.timeout(600), body }
    }

    fn body(&mut self, fields: &Fields, driver: Option<&Driver>, mechanism: Mechanism) -> Body {
        let actions = fields.list("actions");
        let given = [!actions.is_empty(), fields.has("test_file"), fields.has("maestro_flow")];
        if given.into_iter().filter(|given| *given).count() != 1 {
            fields
                .report("give it exactly one of a non-empty `actions` list, `test_file` and `maestro_flow`");
        }
        if let Some(file) = self.repo_file(fields, "test_file") {
            if matches!(driver, Some(Driver::Command | Driver::Mobile(_))) {
                fields.report("`test_file` needs a `playwright` target; run other tests with `do: command`");
            }
            return Body::TestFile {
                file,
                name: fields.text("test_name").filter(|name| !name.trim().is_empty()),
            };
        }
        if let Some(file) = self.repo_file(fields, "maestro_flow") {
            if matches!(driver, Some(Driver::Command | Driver::Browser(_))) {
                fields.report("`maestro_flow` needs a `maestro` target; point `target` at one");
            }
            return Body::MaestroFlow(file);
        }

        let (mut commands, mut ui) = (Vec::new(), Vec::new());
        for (n, value) in (1..).zip(actions) {
            let Some(action) = fields.item(value, format!("{} action {n}", fields.place())) else { continue };
            self.check_action(&action, value);
            // With no usable target, the action's own look says which checks are worth making.
            match driver.or(action.has("cmd").then_some(&Driver::Command)) {
                Some(Driver::Command) => {
                    commands.extend(Command::read_action(&action, mechanism, self.spec, &self.tokens));
                }
                Some(driver) => ui.extend(UiAction::read(&action, driver)),
                None => {}
            }
        }
        let mut before_any_page = ui.iter().take_while(|action| !matches!(action.op, Op::Goto(_)));
        if matches!(driver, Some(Driver::Browser(_))) && before_any_page.any(|action| action.op.asserts()) {
            fields
                .report("it starts on a blank page; open the product with `goto` before the first `expect`");
        }
        if commands.is_empty() { Body::Ui(ui) } else { Body::Commands(commands) }
    }

    /// A version 1 plan: each step runs as a scenario of one command that covers nothing.
    fn steps(&mut self, top: &Fields) -> Vec<Scenario> {
        let mut scenarios = Vec::new();
        let mut captured = HashSet::new();
        for step in items(top, "steps", "step") {
            let id = step.need("id", "a short name that no other step has");
            let mechanism = step.need_choice("mechanism", &Mechanism::ALL).unwrap_or(Mechanism::Live);
            self.check_action(&step, step.get("cmd").unwrap_or(&Value::Null));
            let command = Command::read(&step, mechanism, self.spec, &self.tokens);
            for key in tokens::names(&command.cmd) {
                if !key.contains('.') && !self.tokens.knows(key) && !captured.contains(key) {
                    step.report(format_args!(
                        "no earlier step captures `{{{{{key}}}}}`; add it to a `capture`"
                    ));
                }
            }
            captured.extend(command.capture.iter().map(|(key, _)| key.clone()));
            let (target, timeout) = (Target::for_steps().name, command.timeout);
            let body = Body::Commands(vec![command]);
            scenarios.push(Scenario { id, target, mechanism, covers: Vec::new(), timeout, body });
        }
        scenarios
    }

    /// What holds for an action of any driver.
    fn check_action(&mut self, action: &Fields, text: &Value) {
        if let Some(id) = action.get("id").and_then(scalar)
            && !self.action_ids.insert(id.clone())
        {
            action
                .report(format_args!("the id `{id}` is already used in this plan; give each action its own"));
        }
        refuse_cloudwatch(action);
        self.check_text(action, text);
    }

    fn check_text(&self, place: &Fields, value: &Value) {
        match value {
            Value::String(text) => {
                if let Some(why) = tokens::exposure(text) {
                    place.report(why);
                }
                for name in tokens::names(text).filter(|name| !self.tokens.knows(name)) {
                    if let Some(section) = tokens::section(name) {
                        place.report(format_args!(
                            "`{{{{{name}}}}}` is not defined; add it under `{section}`"
                        ));
                    }
                }
            }
            Value::Sequence(all) => all.iter().for_each(|value| self.check_text(place, value)),
            Value::Mapping(all) => all.values().for_each(|value| self.check_text(place, value)),
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::Tagged(_) => {}
        }
    }

    fn repo_file(&self, fields: &Fields, key: &str) -> Option<PathBuf> {
        let name = fields.text(key)?;
        let file = resolve(&self.spec.repo().join(&name));
        if !(file.starts_with(self.spec.repo()) && file.is_file()) {
            fields.report(format_args!(
                "`{key}` `{name}` is not a file in the repository; give its path from the root"
            ));
        }
        Some(file)
    }
}

/// The mappings of a list that may not be empty, each known by its `id` or else its position.
fn items<'a>(top: &Fields<'a>, key: &str, noun: &str) -> Vec<Fields<'a>> {
    let all = top.list(key);
    if all.is_empty() {
        top.report(format_args!("`{key}` is empty; list at least one {noun}"));
    }
    let item = |(n, value): (usize, &'a Value)| match value.get("id").and_then(scalar) {
        Some(id) => top.item(value, format!("{noun} `{id}`")),
        None => top.item(value, format!("{noun} {n}")),
    };
    (1..).zip(all).filter_map(item).collect()
}

fn refuse_cloudwatch(fields: &Fields) {
    let is_one = |word: &str| matches!(word, "cloudwatch_confirm" | "cloudwatch_filter");
    if fields.pairs().any(|(key, value)| is_one(&key) || value.as_str().is_some_and(is_one)) {
        fields.report(NO_CLOUDWATCH);
    }
}

/// The one operation that an action names: its key (`do`, `expect` or `capture`) and its name.
pub(super) fn operation(action: &Fields) -> Option<(&'static str, String)> {
    // Beside `do`, a `capture` mapping is an argument of the command.
    let is_argument =
        |key: &str| key == "capture" && action.has("do") && action.get(key).is_some_and(Value::is_mapping);
    let named: Vec<_> =
        ["do", "expect", "capture"].into_iter().filter(|key| action.has(key) && !is_argument(key)).collect();
    let [key] = named[..] else {
        action
            .report("name exactly one operation, under `do`, `expect` or `capture`; split it if it has two");
        return None;
    };
    let name = action.get(key).and_then(Value::as_str);
    if name.is_none() {
        action.report(format_args!(
            "`{key}` takes only the operation's name; write its arguments beside it, as in `{{do: click, locator: {{…}}}}`"
        ));
    }
    Some((key, name?.to_owned()))
}
