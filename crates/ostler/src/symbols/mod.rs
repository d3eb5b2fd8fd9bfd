//! What a source file declares, read with tree-sitter so that no toolchain is needed.
//!
//! The coverage inventory, `doctor` and QA all ask here, so they cannot disagree. Comments and strings
//! declare nothing, and neither does an import or a re-export.

mod digest;
mod files;
mod functions;
mod go;
mod imports;
mod java;
mod php;
mod python;
mod revision;
mod rust;
mod script;
mod twig;
mod walk;

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

pub use digest::Source;
pub use files::has_generated_header;
pub use functions::{Function, Stop};
pub use revision::OldBodies;
use serde::{Deserialize, Serialize};
pub use workhorse_files::{is_generated_path, is_test_path};

/// A language whose declarations can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the meaning")]
pub enum Language {
    Go,
    Python,
    TypeScript,
    Tsx,
    JavaScript,
    Rust,
    Java,
    Php,
    Twig,
}

/// The declarations of one source text.
#[derive(Debug, Clone, Default)]
pub struct Outline {
    declarations: Vec<Declaration>,
    /// Every identifier declared, down to fields and local variables.
    names: HashSet<String>,
    comments: Vec<Range<usize>>,
    test_lines: Vec<RangeInclusive<usize>>,
}

/// A function, type, method or top-level value; never a field or a local variable.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Declaration {
    /// Its name, qualified by its owners, as a `code:` reference spells it: `Cart.total`, `(*Server).List`.
    pub name: String,
    /// Its lines, from 1, with its attributes or decorators.
    pub lines: RangeInclusive<usize>,
    /// Whether the coverage inventory counts it.
    pub public: bool,
    /// Its bytes, with its attributes or decorators.
    #[serde(skip)]
    span: Range<usize>,
}

impl Language {
    /// The language of a file, by its suffix.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        Some(match path.as_ref().extension()?.to_str()? {
            "go" => Self::Go,
            "py" => Self::Python,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "rs" => Self::Rust,
            "java" => Self::Java,
            "php" => Self::Php,
            "twig" => Self::Twig,
            _ => return None,
        })
    }

    /// Reads a source text. Where it does not parse, what can be recognised is still found.
    pub fn outline(self, source: &str) -> Outline {
        let Some((grammar, rules)) = self.grammar() else { return twig::outline(source) };
        walk::parse(&grammar, source).map(|tree| walk::outline(&tree, rules, source)).unwrap_or_default()
    }

    /// The syntax tree of a source text; `None` for Twig, which is read without one.
    pub fn parse(self, source: &str) -> Option<tree_sitter::Tree> {
        walk::parse(&self.grammar()?.0, source)
    }

    fn grammar(self) -> Option<(tree_sitter::Language, &'static walk::Rules)> {
        let (grammar, rules) = match self {
            Self::Go => (tree_sitter_go::LANGUAGE, &go::RULES),
            Self::Python => (tree_sitter_python::LANGUAGE, &python::RULES),
            Self::TypeScript => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, &script::RULES),
            Self::Tsx => (tree_sitter_typescript::LANGUAGE_TSX, &script::RULES),
            Self::JavaScript => (tree_sitter_javascript::LANGUAGE, &script::RULES),
            Self::Rust => (tree_sitter_rust::LANGUAGE, &rust::RULES),
            Self::Java => (tree_sitter_java::LANGUAGE, &java::RULES),
            Self::Php => (tree_sitter_php::LANGUAGE_PHP, &php::RULES),
            Self::Twig => return None,
        };
        Some((grammar.into(), rules))
    }
}

impl Outline {
    /// Reads a file's text; `None` if its language is not one of ours.
    pub fn of(path: impl AsRef<Path>, source: &str) -> Option<Self> {
        Language::of(path).map(|language| language.outline(source))
    }

    /// Every declaration in source order, each before those inside it.
    pub fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    /// The distinct names of the public declarations, in source order.
    pub fn public_symbols(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let public = self.declarations.iter().filter(|declaration| declaration.public);
        public.map(|declaration| declaration.name.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// The innermost declaration that spans a line.
    pub fn declaration_at(&self, line: usize) -> Option<&Declaration> {
        self.declarations.iter().rfind(|declaration| declaration.lines.contains(&line))
    }

    /// Whether every identifier of a cited symbol is declared. One with whitespace describes a region, and passes.
    pub fn grounds(&self, symbol: &str) -> bool {
        symbol.contains(char::is_whitespace) || identifiers(symbol).all(|name| self.names.contains(name))
    }

    /// Whether a line is part of an item under `#[cfg(test)]`.
    pub fn is_test_line(&self, line: usize) -> bool {
        self.test_lines.iter().any(|lines| lines.contains(&line))
    }

    /// The lines of `source`, the text this was read from, that hold a comment and nothing else.
    pub fn comment_only_lines(&self, source: &str) -> Vec<usize> {
        let in_comment = |offset| crate::markdown::covers(&self.comments, offset);
        let (mut lines, mut start) = (Vec::new(), 0);
        for (number, line) in (1..).zip(source.split_inclusive('\n')) {
            let mut marks =
                line.char_indices().filter(|(_, c)| !c.is_whitespace() && *c != '\u{feff}').peekable();
            if marks.peek().is_some() && marks.all(|(at, _)| in_comment(start + at)) {
                lines.push(number);
            }
            start += line.len();
        }
        lines
    }
}

pub(crate) fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    symbol.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '$')).filter(|name| !name.is_empty())
}
