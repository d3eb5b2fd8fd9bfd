//! What a command runs, in order, as far as its text and the scripts behind it say.

use std::path::{Path, PathBuf};

use serde_json::Value;
use workhorse_process::{Output, shell_word};

use super::call::Caller;
use super::shell;
use super::tool::Tool;

/// How many scripts one command may open, which also ends a script that calls itself.
const SCRIPTS: usize = 32;
const LARGEST_SCRIPT: u64 = 1 << 20;

/// The steps of a command, without those such as `cd` and `echo` that check nothing.
#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
    /// If words at the end of the command reach its last step, what has to come before them.
    pub(super) passage: Option<String>,
    /// Whether it may change files outside its steps, as with `rm` or `>`.
    pub(super) writes: bool,
}

#[derive(Debug)]
pub(super) struct Step {
    pub(super) kind: Kind,
    /// The program's name and its arguments.
    pub(super) words: Vec<String>,
    pub(super) dir: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Known(Tool),
    /// A program that we know nothing of.
    Program,
    /// Runs other commands that we cannot see: `tox`, a loop, a script that cannot be read.
    Wrapper,
}

impl Step {
    pub(super) fn tool(&self) -> Option<Tool> {
        if let Kind::Known(tool) = self.kind { Some(tool) } else { None }
    }

    /// Whether it has one of these arguments, alone or with `=value`.
    pub(super) fn has(&self, flags: &[&str]) -> bool {
        self.words.iter().any(|word| flags.contains(&word.split('=').next().unwrap_or(word)))
    }

    /// Whether it is the shell's `test`.
    pub(super) fn is_condition(&self) -> bool {
        matches!(self.words[0].as_str(), "test" | "[" | "[[")
    }

    pub(super) fn text(&self) -> String {
        self.words.join(" ")
    }

    /// Whether a file in its folder, of a name that starts in one of these ways, matches `pattern`.
    pub(super) fn is_configured(&self, starts: &[&str], pattern: &regex::Regex) -> bool {
        let files = self.dir.iter().flat_map(fs_err::read_dir).flatten().flatten();
        files
            .filter(|file| starts.iter().any(|start| file.file_name().to_string_lossy().starts_with(start)))
            .any(|file| small_file(&file.path()).is_some_and(|text| pattern.is_match(&text)))
    }
}

impl Plan {
    pub(super) fn of(command: &str, caller: &Caller<'_>) -> Self {
        let mut resolver = Resolver { caller, scripts: 0, writes: false };
        let plan =
            resolver.text(command, Some(caller.dir.to_owned())).or_own_report(command, "sh", caller.dir);
        Self { writes: resolver.writes, ..plan }
    }

    pub(super) fn uses(&self, tool: Tool) -> bool {
        self.steps.iter().any(|step| step.tool() == Some(tool))
    }

    /// Whether it may run a tool that none of its steps names.
    pub(super) fn is_open(&self) -> bool {
        self.steps.iter().all(|step| step.tool().is_none())
            || self.steps.iter().any(|step| step.kind == Kind::Wrapper)
            || self.steps.last().is_some_and(|step| step.kind == Kind::Program)
    }

    /// Shell text that calls no known tool and writes a report of its own is one test runner.
    fn or_own_report(self, text: &str, name: &str, dir: &Path) -> Self {
        let kind = if text.contains("1..") && text.contains("not ok") {
            Some(Kind::Known(Tool::Tap))
        } else {
            text.contains("<testcase").then_some(Kind::Program)
        };
        match kind.filter(|_| self.steps.iter().all(|step| step.tool().is_none())) {
            Some(kind) => Self { passage: None, ..Self::single(kind, &[name.to_owned()], Some(dir)) },
            None => self,
        }
    }

    fn single(kind: Kind, words: &[String], dir: Option<&Path>) -> Self {
        let mut words = words.to_vec();
        if let Some(program) = words.first_mut() {
            *program = base_name(program).to_owned();
        }
        Self {
            steps: vec![Step { kind, words, dir: dir.map(Path::to_owned) }],
            passage: Some(String::new()),
            writes: false,
        }
    }
}

struct Resolver<'a> {
    caller: &'a Caller<'a>,
    scripts: usize,
    writes: bool,
}

impl Resolver<'_> {
    fn text(&mut self, text: &str, mut dir: Option<PathBuf>) -> Plan {
        let mut plan = Plan::default();
        let mut outer_dirs = Vec::new();
        for piece in shell::split(text.trim()) {
            let words = piece.words();
            self.writes |= piece.text.contains('>');
            let part = match words.as_deref().map(unwrapped) {
                None => Plan::single(Kind::Wrapper, &[piece.text.to_owned()], None),
                Some([cd, rest @ ..]) if matches!(cd.as_str(), "cd" | "pushd" | "popd") => {
                    let folder =
                        rest.last().filter(|folder| !folder.contains(['$', '`', '~']) && *folder != "-");
                    dir = dir.zip(folder).map(|(dir, folder)| dir.join(folder));
                    Plan::default()
                }
                Some(words) => self.command(words, dir.as_deref()),
            };
            plan.steps.extend(part.steps);
            plan.passage = part.passage;
            match piece.then {
                "(" => outer_dirs.push(dir.clone()),
                ")" => dir = outer_dirs.pop().flatten(),
                _ => {}
            }
        }
        plan
    }

    fn command(&mut self, words: &[String], dir: Option<&Path>) -> Plan {
        let Some((program, args)) = words.split_first() else { return Plan::default() };
        let name = base_name(program);
        if let Some(tool) = Tool::called(name, args) {
            return Plan::single(Kind::Known(tool), words, dir);
        }
        let is_quiet = re!(r"^(:|true|echo|printf|set|unset|export|trap|umask|ulimit|fi|cat|sleep)$");
        let writes = re!(r"^(rm|mkdir|cp|mv|ln|touch|tee|rimraf)$").is_match(name);
        self.writes |= writes;
        let is_plain_exit =
            name == "exit" && args.iter().all(|code| code == "$?" || code.parse::<u8>().is_ok());
        let sets_variables =
            matches!(name, "." | "source") && args.iter().all(|file| re!("(activate|env)$").is_match(file));
        if is_quiet.is_match(name) || writes || is_plain_exit || sets_variables {
            return Plan::default();
        }
        self.scripts += 1;
        let opened = dir.filter(|_| self.scripts <= SCRIPTS).and_then(|dir| match (name, args) {
            ("npm" | "pnpm" | "yarn" | "bun", _) => self.package_script(name, args, dir),
            ("make" | "gmake" | "just", _) => self.recipe(words, dir),
            ("sh" | "bash" | "dash" | "zsh", [flag, text, ..]) if re!("^-[a-z]*c$").is_match(flag) => {
                Some(Plan { passage: None, ..self.text(text, Some(dir.to_owned())) })
            }
            ("sh" | "bash" | "dash" | "zsh" | "." | "source", _) => {
                let file = args.iter().find(|arg| !arg.starts_with('-'))?;
                Some(self.script(&small_file(&dir.join(file))?, file, dir))
            }
            _ if program.contains('/') => small_file(&dir.join(program))
                .filter(|text| re!(r"^#!.*\b(ba|da|z)?sh\b").is_match(text))
                .map(|text| self.script(&text, program, dir)),
            _ => None,
        });
        opened.unwrap_or_else(|| {
            let runs_others = re!(
                r"^(npm|pnpm|yarn|bun|g?make|just|task|(ba|da|z)?sh|.*\.sh|tox|nox|hatch|pdm|poe|invoke|rake|composer|turbo|nx|lerna|gulp|grunt|run-[sp]|npm-run-all|concurrently|pre-commit|docker.*|\.|source|xargs|find|eval|done|esac|\}|wait|exit|.*\$.*)$"
            );
            Plan::single(if runs_others.is_match(name) { Kind::Wrapper } else { Kind::Program }, words, dir)
        })
    }

    fn script(&mut self, text: &str, file: &str, dir: &Path) -> Plan {
        Plan { passage: None, ..self.text(text, Some(dir.to_owned())).or_own_report(text, file, dir) }
    }

    /// The script of `package.json` that this calls, between its `pre` and `post` scripts.
    fn package_script(&mut self, manager: &str, args: &[String], dir: &Path) -> Option<Plan> {
        let mut args = args.iter().map(String::as_str).filter(|arg| !matches!(*arg, "-s" | "--silent"));
        let first = args.next()?;
        // Before version 10, `pnpm test` takes options for its own, where `pnpm run test` passes them on.
        let passes_options = manager != "pnpm" || !matches!(first, "t" | "test");
        let name = match first {
            "run" | "run-script" => args.next()?,
            "test" if manager == "bun" => return None,
            "t" | "test" => "test",
            name if manager != "npm" => name,
            _ => return None,
        };
        let mut args = args.peekable();
        let is_separated = args.next_if_eq(&"--").is_some();
        let args: Vec<_> = args.map(shell_word).collect();
        if manager == "npm" && !is_separated && !args.is_empty() {
            return None;
        }
        let manifest: Value =
            serde_json::from_str(small_file(&dir.join("package.json"))?.trim_start_matches('\u{feff}'))
                .ok()?;
        let script = |when: &str| manifest["scripts"][format!("{when}{name}")].as_str();
        let main = script("").or_else(|| Tool::called(name, &[]).map(|_| name))?;
        let mut resolve = |text: &str| self.text(text, Some(dir.to_owned()));
        let mut steps = resolve(script("pre").unwrap_or_default()).steps;
        let main = resolve(&format!("{main} {}", args.join(" ")));
        let post = resolve(script("post").unwrap_or_default()).steps;
        let separator = if manager == "npm" && !is_separated { " --" } else { "" };
        let passage = main
            .passage
            .filter(|_| passes_options && post.is_empty())
            .map(|inner| format!("{separator}{inner}"));
        steps.extend(main.steps.into_iter().chain(post));
        Some(Plan { steps, passage, writes: false })
    }

    /// The commands that `make` or `just` says it would run, each in a shell of its own.
    fn recipe(&mut self, words: &[String], dir: &Path) -> Option<Plan> {
        let (program, args) = words.split_first()?;
        if args.iter().any(|arg| arg.contains(['$', '`'])) {
            return None;
        }
        let job = self.caller.runner.program(program, dir).arg("--dry-run");
        let job = if base_name(program) == "just" {
            job.merged()
        } else {
            job.args(["-s", "--no-print-directory"])
        };
        let output =
            job.args(args).complete(1 << 20).run(self.caller.time_left()).ok().filter(Output::success)?;
        let folder = args.iter().skip_while(|arg| *arg != "-C").nth(1);
        let dir = folder.map_or_else(|| dir.to_owned(), |folder| dir.join(folder));
        let lines = output.stdout.text().replace("\\\n", " ");
        let steps = lines.lines().flat_map(|line| self.text(line, Some(dir.clone())).steps).collect();
        Some(Plan { steps, passage: None, writes: false })
    }
}

/// The words from the real program on: without variables, keywords and launchers such as `npx` or `uv run`.
fn unwrapped(mut words: &[String]) -> &[String] {
    loop {
        let names: Vec<_> = words.iter().take(3).map(|word| base_name(word)).collect();
        let is_python = |name: &str| re!(r"^(python|pypy)[\d.]*$").is_match(name);
        let launcher = match names[..] {
            [_, ..] if re!(r"^\w+=").is_match(&words[0]) => 1,
            [
                "if" | "then" | "else" | "elif" | "do" | "!" | "{" | "exec" | "time" | "env" | "cross-env"
                | "npx" | "bunx" | "uvx" | "nyc" | "c8" | "xvfb-run",
                ..,
            ] => 1,
            ["uv" | "poetry" | "pipenv" | "pdm" | "coverage", "run", ..]
            | ["bundle" | "pnpm" | "yarn", "exec", ..]
            | ["npm" | "composer", "exec", "--"]
            | ["timeout", _, ..] => 2,
            [python, ..] if is_python(python) => match words.iter().position(|word| word == "-m") {
                Some(at) if words[1..at].iter().all(|word| !word.contains('.')) => at + 1,
                _ => return words,
            },
            ["php", script, ..] if Tool::called(script, &[]).is_some() => 1,
            _ => return words,
        };
        words = &words[launcher..];
        if words.first().is_some_and(|word| word.starts_with('-')) {
            // Which of a launcher's options take a value is unknown, so look for a program that is known.
            let starts = |at: &usize| {
                let name = base_name(&words[*at]);
                let is_value = matches!(words[at - 1].as_str(), "--with" | "--group" | "--extra" | "-p");
                let is_launcher = is_python(name) || matches!(name, "npm" | "yarn" | "pnpm" | "coverage");
                !is_value && (is_launcher || Tool::called(name, &words[at + 1..]).is_some())
            };
            words = &words[(1..words.len()).find(starts).unwrap_or(0)..];
        }
    }
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

fn small_file(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|meta| meta.is_file() && meta.len() <= LARGEST_SCRIPT)?;
    fs_err::read_to_string(path).ok()
}
