//! Makefiles and justfiles, read as text. Asking `make` would run parts of them.

use std::collections::BTreeMap;

use super::{Dir, among};

const MAKEFILES: &str = "GNUmakefile makefile Makefile";
const JUSTFILES: &str = "justfile Justfile .justfile JUSTFILE";
const MOST_INCLUDES: usize = 50;
/// How many variables one line may expand, since they can name each other without end.
const MOST_EXPANSIONS: usize = 200;
const LONGEST_LINE: usize = 64 * 1024;

/// The targets of one task file, with all that it includes.
#[derive(Debug, Default)]
pub(super) struct Recipes {
    pub(super) program: &'static str,
    pub(super) file: &'static str,
    rules: BTreeMap<String, Rule>,
    variables: BTreeMap<String, String>,
    includes: usize,
}

#[derive(Debug, Default)]
struct Rule {
    needs: Vec<String>,
    lines: Vec<String>,
}

impl Recipes {
    /// The folder's file for `make` or for `just`.
    pub(super) fn of(dir: &Dir, program: &str) -> Option<Self> {
        let (program, names) = if program == "just" { ("just", JUSTFILES) } else { ("make", MAKEFILES) };
        let mut recipes = Self { program, file: dir.first(names)?, ..Self::default() };
        recipes.read(dir, recipes.file);
        Some(recipes)
    }

    /// What a target needs first, and its own shell text.
    pub(super) fn target(&self, name: &str) -> Option<(Vec<String>, String)> {
        let rule = self.rules.get(name)?;
        let needs = self.expand(&rule.needs.join(" "));
        let lines =
            rule.lines.iter().map(|line| self.expand(line).trim_start_matches(['@', '-', '+']).to_owned());
        Some((needs.split_whitespace().map(str::to_owned).collect(), lines.collect::<Vec<_>>().join("\n")))
    }

    /// Whether asking for it runs anything. Make skips a target that is also a file, unless it is phony.
    pub(super) fn would_run(&self, dir: &Dir, name: &str) -> bool {
        let is_forced = |name: &str| {
            !dir.has(name)
                || self.target(".PHONY").is_some_and(|(phony, _)| phony.iter().any(|it| it == name))
        };
        self.target(name).is_some_and(|(needs, _)| {
            self.program == "just" || is_forced(name) || needs.iter().any(|need| is_forced(need))
        })
    }

    fn read(&mut self, dir: &Dir, file: &str) {
        let text = dir.text(file).replace("\r\n", "\n").replace("\\\n", " ");
        let (mut current, mut in_define) = (Vec::<String>::new(), None::<String>);
        for line in text.lines() {
            let first = line.split_whitespace().next().unwrap_or("#");
            if let Some(name) = &in_define {
                if first == "endef" {
                    in_define = None;
                } else {
                    self.variables.entry(name.clone()).or_default().extend([line.trim(), "\n"]);
                }
            } else if line.starts_with('\t') || (self.program == "just" && line.starts_with(' ')) {
                for target in &current {
                    self.rules.entry(target.clone()).or_default().lines.push(line.trim().to_owned());
                }
            } else if first == "define" {
                in_define = line.split_whitespace().nth(1).map(str::to_owned);
            } else if among("include -include sinclude import import?", first) {
                self.include(dir, &line.trim_start()[first.len()..]);
            } else if !first.starts_with(['#', '[']) && !among("ifeq ifneq ifdef ifndef else endif", first) {
                current = self.declare(line.split('#').next().unwrap_or_default());
            }
        }
    }

    fn include(&mut self, dir: &Dir, names: &str) {
        for name in self.expand(names).split_whitespace().map(|name| name.trim_matches(['"', '\''])) {
            let files = match name.split_once('*') {
                Some((folder, ending)) => {
                    dir.join(folder).ending(ending).iter().map(|file| format!("{folder}{file}")).collect()
                }
                None => vec![name.to_owned()],
            };
            for file in files {
                self.includes += 1;
                if self.includes <= MOST_INCLUDES {
                    self.read(dir, &file);
                }
            }
        }
    }

    /// Takes in a variable or the head of a rule, and gives the rule's targets.
    fn declare(&mut self, line: &str) -> Vec<String> {
        let is_just = self.program == "just";
        let colon = line.find(':').filter(|at| !line[*at..].trim_start_matches(':').starts_with('='));
        if let Some((head, value)) = line.split_once('=')
            && colon.is_none_or(|at| !is_just && at > head.len())
        {
            let name =
                head.trim_end_matches([':', '?', '+', '!']).split_whitespace().last().unwrap_or_default();
            if head.starts_with("alias ") {
                self.rules.entry(name.to_owned()).or_default().needs.push(value.to_owned());
            }
            let known = self.variables.entry(name.to_owned()).or_default();
            if head.ends_with('+') {
                known.extend([" ", value.trim()]);
            } else if known.is_empty() {
                value.trim().clone_into(known);
            }
            return Vec::new();
        }
        let Some((head, rest)) = colon.map(|at| line.split_at(at)) else { return Vec::new() };
        let (needs, inline) = rest.split_once(';').unwrap_or((rest, ""));
        let head = self.expand(head);
        let mut targets: Vec<_> =
            head.split_whitespace().map(|it| it.trim_start_matches('@').to_owned()).collect();
        if is_just {
            // A recipe that must be given an argument cannot be run bare.
            let needs_argument = targets
                .get(1)
                .is_some_and(|it| !it.contains('=') && !it.trim_start_matches('$').starts_with('*'));
            targets.truncate(usize::from(!needs_argument));
        } else if needs.contains('=') {
            return Vec::new();
        }
        for target in &targets {
            let rule = self.rules.entry(target.clone()).or_default();
            rule.needs.push(if is_just {
                needs.replace([':', '(', ')'], " ")
            } else {
                needs.replace(':', " ")
            });
            rule.lines.extend((!inline.is_empty()).then(|| inline.trim().to_owned()));
        }
        targets
    }

    /// Puts in the variables' values. One that is not set here, or that a function makes, stands as its own
    /// name in lower case, which is how `$(MAKE)` and `$(DOCKER)` are seen for what they are.
    fn expand(&self, text: &str) -> String {
        let mut text = text.replace("$$", "");
        let opening: &[&str] = if self.program == "just" { &["{{"] } else { &["$(", "${"] };
        for _ in 0..MOST_EXPANSIONS {
            let Some(start) = opening.iter().filter_map(|it| text.rfind(it)).max() else { break };
            let Some(length) = text[start..].find([')', '}']).filter(|_| text.len() < LONGEST_LINE) else {
                break;
            };
            let inner = text[start + 2..start + length].trim();
            let name = inner.strip_prefix("call ").and_then(|it| it.split(',').next()).unwrap_or(inner);
            let value = match self.variables.get(name) {
                Some(value) if !value.contains("$(shell") && !value.contains(&format!("({name})")) => {
                    value.replace("$$", "")
                }
                _ if name.contains(' ') => name.split_once(' ').unwrap_or_default().1.replace(',', " "),
                _ => name.to_lowercase(),
            };
            let end = start
                + length
                + if text[start + length..].starts_with("}}") { opening.len() % 2 + 1 } else { 1 };
            text.replace_range(start..end, &value);
        }
        text
    }
}
