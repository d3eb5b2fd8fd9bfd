//! A digest of what a piece of code does, which a formatter or a comment does not change.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::Path;

use sha2::{Digest, Sha256};
use tree_sitter::{Node, Tree};

use super::imports::{Import, imports};
use super::{Declaration, Language, Outline, identifiers};

/// What formatters add and drop. The tree keeps what they mean.
const PUNCTUATION: [&str; 6] = [",", ";", "(", ")", "'", "\""];
/// Nodes that a formatter may put around others.
const WRAPPERS: [&str; 3] = ["parenthesized_expression", "formal_parameters", "required_parameter"];

/// A file's text, parsed once for the digests of all that is cited in it.
#[derive(Debug)]
pub struct Source {
    text: String,
    tree: Option<Tree>,
    outline: Outline,
    imports: BTreeSet<Import>,
}

impl Source {
    /// Reads the text of the file at `path`. Without a grammar for it, only its whitespace is ignored.
    pub fn new(path: impl AsRef<Path>, text: &str) -> Self {
        let (language, text) = (Language::of(path), workhorse_files::without_bom(text).replace("\r\n", "\n"));
        let outline = language.map(|language| language.outline(&text)).unwrap_or_default();
        let tree = language.and_then(|language| language.parse(&text));
        let imports = tree.as_ref().map(|tree| imports(tree, &outline, &text)).unwrap_or_default();
        Self { text, tree, outline, imports }
    }

    /// The digest of a symbol and of the imports and private declarations of this file that it uses.
    ///
    /// With no symbol it is that of the file apart from its public declarations, which have their own. For a
    /// symbol that is no declaration, such as a field, it is that of the whole file.
    pub fn digest(&self, symbol: Option<&str>) -> String {
        let (all, whole) = (self.outline.declarations(), 0..self.text.len());
        let tokens = match symbol.map(|symbol| self.named(symbol)) {
            None => {
                let public: Vec<_> = all.iter().filter(|it| it.public).map(|it| it.span.clone()).collect();
                self.tokens(&whole, &public)
            }
            Some(named) if named.is_empty() => self.tokens(&whole, &[]),
            Some(named) => self.with_imports(self.with_helpers(named)),
        };
        let mut digest = Sha256::new();
        for token in tokens {
            digest.update(token.as_bytes());
            digest.update([0]);
        }
        format!(
            "{:016x}",
            digest.finalize().iter().take(8).fold(0_u64, |sum, byte| sum << 8 | u64::from(*byte))
        )
    }

    /// The lines that declare a symbol or, if none do, those of the file. Blank ones are left out.
    pub(crate) fn lines_of(&self, symbol: Option<&str>) -> Vec<String> {
        let named = symbol.map(|symbol| self.named(symbol)).unwrap_or_default();
        let is_its = |number: &usize| named.is_empty() || named.iter().any(|it| it.lines.contains(number));
        let lines =
            (1..).zip(self.text.lines()).filter(|(number, line)| is_its(number) && !line.trim().is_empty());
        lines.map(|(_, line)| line.into()).collect()
    }

    fn named(&self, symbol: &str) -> Vec<&Declaration> {
        let (all, wanted) = (self.outline.declarations(), identifiers(symbol).collect::<Vec<_>>());
        let exact: Vec<_> =
            all.iter().filter(|it| identifiers(&it.name).eq(wanted.iter().copied())).collect();
        let ends_so = |it: &&Declaration| identifiers(&it.name).collect::<Vec<_>>().ends_with(&wanted);
        if exact.is_empty() { all.iter().filter(ends_so).collect() } else { exact }
    }

    fn with_imports<'a>(&'a self, mut tokens: Vec<Cow<'a, str>>) -> Vec<Cow<'a, str>> {
        let words: HashSet<&str> = tokens.iter().map(AsRef::as_ref).collect();
        let used = self.imports.iter().filter(|import| words.contains(import.name.as_str()));
        let origins: Vec<_> = used.map(|import| Cow::from(&import.origin)).collect();
        tokens.extend(origins);
        tokens
    }

    fn with_helpers<'a>(&'a self, mut used: Vec<&'a Declaration>) -> Vec<Cow<'a, str>> {
        let all = self.outline.declarations();
        let public: HashSet<_> = all.iter().filter(|it| it.public).map(|it| &it.name).collect();
        let (mut tokens, mut next) = (Vec::new(), 0);
        while let Some(&user) = used.get(next) {
            let own = self.tokens(&user.span, &[]);
            let words: HashSet<&str> = own.iter().map(AsRef::as_ref).collect();
            let owner = parts(&user.name).0;
            for helper in all
                .iter()
                .filter(|it| !public.contains(&it.name) && !self.outline.is_test_line(*it.lines.start()))
            {
                let (its_owner, name) = parts(&helper.name);
                let is_known =
                    |it: &&Declaration| it.span.start <= helper.span.start && helper.span.end <= it.span.end;
                if words.contains(name)
                    && (its_owner.is_empty() || its_owner == owner)
                    && !used.iter().any(is_known)
                {
                    used.push(helper);
                }
            }
            tokens.extend(own);
            next += 1;
        }
        tokens
    }

    /// The tokens within `span` and outside `holes`, with brackets for the shape of the tree.
    fn tokens(&self, span: &Range<usize>, holes: &[Range<usize>]) -> Vec<Cow<'_, str>> {
        let text = |range: Range<usize>| self.text.get(range).unwrap_or_default();
        let Some(tree) = &self.tree else {
            let kept = text(span.clone()).char_indices().filter(|(_, c)| !c.is_whitespace());
            return kept
                .map(|(at, c)| text(span.start + at..span.start + at + c.len_utf8()).into())
                .collect();
        };
        let mut tokens = Vec::<Cow<str>>::new();
        // `None` closes a bracket.
        let mut pending = vec![Some(tree.root_node())];
        while let Some(entry) = pending.pop() {
            let Some(node) = entry else {
                tokens.push("\u{2}".into());
                continue;
            };
            let (range, kind) = (node.byte_range(), node.kind());
            let is_outside = range.end <= span.start || span.end <= range.start;
            // An `export` goes with what it exports.
            let is_hole = |hole: &Range<usize>| {
                kind == "export_statement"
                    && matches!(text(hole.end..range.end), "" | ";")
                    && range.contains(&hole.start)
                    || hole.start <= range.start && range.end <= hole.end
            };
            if is_outside || holes.iter().any(is_hole) || is_remark(node) {
                continue;
            }
            if let Some(joined) = self.joined(node) {
                // The tokens of one literal with that content.
                tokens.extend(["\u{1}".into(), "".into(), joined.into(), "".into(), "\u{2}".into()]);
                continue;
            }
            if node.child_count() == 0 || kind == "string_content" {
                match (kind, text(range)) {
                    ("string_start" | "string_end", quote) => {
                        tokens.push(quote.trim_matches(['"', '\'']).into());
                    }
                    ("jsx_text", words) => tokens.extend(words.split_whitespace().map(Cow::from)),
                    (_, token) if node.is_named() || !PUNCTUATION.contains(&token) => {
                        tokens.push(token.into());
                    }
                    _ => {}
                }
                continue;
            }
            let is_inside = span.start <= range.start && range.end <= span.end && range != *span;
            if is_inside && node != tree.root_node() && !WRAPPERS.contains(&kind) {
                tokens.push("\u{1}".into());
                pending.push(None);
            }
            let children: Vec<_> = node.children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev().map(Some));
        }
        tokens
    }

    /// The content of Python's adjacent string literals, if none has a prefix such as `f`.
    fn joined(&self, node: Node) -> Option<String> {
        if node.kind() != "concatenated_string" {
            return None;
        }
        let content = |literal: Node| {
            let (open, close) = (literal.child(0)?, literal.children(&mut literal.walk()).last()?);
            let is_plain = self.text.get(open.byte_range())?.starts_with(['"', '\'']);
            self.text.get(open.end_byte()..close.start_byte()).filter(|_| is_plain)
        };
        node.children(&mut node.walk()).filter(|child| !is_remark(*child)).map(content).collect()
    }
}

/// A declaration's owner and its own name.
fn parts(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

/// A comment, a docstring or a line continuation.
fn is_remark(node: Node) -> bool {
    let is_docstring = node.kind() == "expression_statement"
        && node.child_count() == 1
        && node.child(0).is_some_and(|child| {
            child.kind() == "string" && child.child(0).is_some_and(|it| it.kind() == "string_start")
        });
    is_docstring || node.kind().ends_with("comment") || node.kind() == "line_continuation"
}
