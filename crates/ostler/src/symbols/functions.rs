//! The functions of a script, and how to keep their bodies from running.

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::Node;

use super::Language;

const KINDS: [&str; 7] = [
    "function_definition",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
    "arrow_function",
];

/// A function, method or closure whose body is a block.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    /// Empty if it has none.
    pub name: String,
    /// From 0, with its signature.
    pub lines: Range<usize>,
    pub(super) bytes: Range<usize>,
    pub(super) body: Range<usize>,
    parameters: Vec<Parameter>,
    /// The byte at which its body's statements begin.
    pub(super) entry: usize,
    /// Its language's way to throw.
    throw: &'static str,
    /// What ends a statement that is put there.
    pub(super) gap: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Parameter {
    pub(super) name: String,
    /// The body names it, or is not meant to.
    pub(super) is_used: bool,
}

/// What a function does in place of its body.
#[derive(Debug, Clone, Copy)]
pub enum Stop {
    /// It throws.
    Throw,
    /// It returns nothing.
    Return,
}

impl Language {
    /// Whether it is Python, JavaScript or TypeScript.
    pub fn is_script(self) -> bool {
        matches!(self, Self::Python | Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    /// Each function, before those inside it. `None` for a language other than Python, JavaScript and TypeScript.
    pub fn functions(self, source: &str) -> Option<Vec<Function>> {
        let tree = self.is_script().then(|| self.parse(source))??;
        let (mut pending, mut found) = (vec![tree.root_node()], Vec::new());
        while let Some(node) = pending.pop() {
            found.extend(Function::at(node, source));
            pending.extend(node.named_children(&mut node.walk()));
        }
        Some(found)
    }
}

impl Function {
    fn at(node: Node, source: &str) -> Option<Self> {
        let body = node.child_by_field_name("body").filter(|_| KINDS.contains(&node.kind()))?;
        let start = body.start_byte();
        let (entry, throw, gap) = match body.kind() {
            "statement_block" => (start + 1, "throw new Error('this must not run')", ";".to_owned()),
            "block" => {
                let before = source.get(start - body.start_position().column..start)?;
                let gap = if before.trim().is_empty() { format!("\n{before}") } else { "; ".to_owned() };
                (start, "raise SystemExit('this must not run')", gap)
            }
            _ => return None,
        };
        let named = node.child_by_field_name("name").or_else(|| node.parent()?.child_by_field_name("name"));
        let name = named.and_then(|name| source.get(name.byte_range())).unwrap_or_default().to_owned();
        let lines = node.start_position().row..node.end_position().row + 1;
        let parameters = parameters(node, body, source);
        Some(Self {
            name,
            lines,
            bytes: node.byte_range(),
            body: body.byte_range(),
            parameters,
            entry,
            throw,
            gap,
        })
    }

    /// Its parameters that `was` does not have.
    pub(super) fn gained(&self, was: &Self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|it| was.parameters.iter().all(|old| old.name != it.name))
    }

    /// `source`, which they were read from, with each of these functions stopping as soon as it is called.
    pub fn stopped(functions: &[&Self], source: &str, stop: Stop) -> String {
        let by_entry: BTreeMap<_, _> = functions.iter().map(|it| (it.entry, it)).collect();
        let (mut text, mut copied) = (String::new(), 0);
        for (entry, function) in by_entry {
            let statement = match stop {
                Stop::Throw => function.throw,
                Stop::Return => "return",
            };
            text.extend([source.get(copied..entry).unwrap_or_default(), statement, &function.gap]);
            copied = entry;
        }
        text + source.get(copied..).unwrap_or_default()
    }
}

/// Those that have a plain name.
fn parameters(function: Node, body: Node, source: &str) -> Vec<Parameter> {
    let text = |node: Node| source.get(node.byte_range()).unwrap_or_default();
    let Some(list) = function.child_by_field_name("parameters") else { return Vec::new() };
    let is_named = |name: &str| {
        let code = source.get(body.byte_range()).unwrap_or_default();
        let starts = code.match_indices(name).map(|(at, _)| body.start_byte() + at);
        let mut nodes = starts.filter_map(|at| body.descendant_for_byte_range(at, at + name.len()));
        nodes.any(|it| it.kind().ends_with("identifier") && text(it) == name)
    };
    let parameter = |node: Node| {
        // TypeScript's `private x` is a property, and has its modifier first.
        let mut firsts = std::iter::successors(Some(node), |it| it.named_child(0));
        let name = text(firsts.find(|it| it.kind() == "identifier")?);
        let is_used = name.starts_with('_') || text(node).starts_with("readonly ") || is_named(name);
        Some(Parameter { name: name.to_owned(), is_used })
    };
    list.named_children(&mut list.walk()).filter_map(parameter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stopped(language: Language, source: &str) -> String {
        let functions = language.functions(source).unwrap();
        Function::stopped(&functions.iter().collect::<Vec<_>>(), source, Stop::Throw)
            .replace("'this must not run'", "")
    }

    #[test]
    fn a_python_function_stays_well_formed() {
        assert_eq!(
            stopped(Language::Python, "def f(x):\n\tif x:\n\t\treturn 1\ndef g(): return 2\n"),
            "def f(x):\n\traise SystemExit()\n\tif x:\n\t\treturn 1\ndef g(): raise SystemExit(); return 2\n"
        );
    }

    #[test]
    fn a_closure_is_stopped_only_if_it_has_a_block() {
        assert_eq!(
            stopped(Language::JavaScript, "const f = () => { a(x => x) }"),
            "const f = () => {throw new Error(); a(x => x) }"
        );
    }
}
