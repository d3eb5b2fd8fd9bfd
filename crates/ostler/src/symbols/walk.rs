//! One walk over a syntax tree, in which each language says only what a node declares.

use std::cell::RefCell;

use tree_sitter::{Node, Parser, Tree};

use super::{Declaration, Outline, identifiers};

/// Declarations nested deeper than this belong to the one around them.
const DEEPEST_OWNER: usize = 16;

/// What the walk needs to know of a language.
pub(super) struct Rules {
    /// Called on every named node.
    pub(super) read: fn(&Place, &mut Found),
    /// The kinds of node within which variables are local.
    pub(super) bodies: &'static [&'static str],
}

/// A node with its surroundings.
pub(super) struct Place<'a> {
    pub(super) node: Node<'a>,
    pub(super) kind: &'a str,
    /// The attributes or decorators just before it.
    pub(super) attributes: &'a [Node<'a>],
    pub(super) scope: Scope,
    source: &'a str,
    above: &'a [Frame<'a>],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    /// The position of the nearest enclosing declaration.
    owner: Option<usize>,
    depth: usize,
    /// Whether this is inside a function.
    pub(super) local: bool,
    /// Whether the nearest enclosing declaration is public.
    pub(super) owner_is_public: bool,
    in_test: bool,
}

struct Frame<'a> {
    node: Node<'a>,
    /// The scope of the node's children.
    scope: Scope,
    attributes: Vec<Node<'a>>,
}

/// What has been found so far.
#[derive(Default)]
pub(super) struct Found {
    outline: Outline,
    exported: std::collections::HashSet<String>,
    /// The scope of the current node's children.
    inner: Scope,
}

pub(super) fn parse(language: &tree_sitter::Language, source: &str) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(language).ok().and_then(|()| parser.parse(source, None))
    })
}

pub(super) fn outline(tree: &Tree, rules: &Rules, source: &str) -> Outline {
    let (mut found, mut cursor) = (Found::default(), tree.walk());
    let mut frames: Vec<Frame> = Vec::new();
    loop {
        let node = cursor.node();
        if node.is_named() {
            found.visit(rules, source, node, &mut frames);
        } else {
            found.inner = frames.last().map(|parent| parent.scope).unwrap_or_default();
        }
        if cursor.goto_first_child() {
            frames.push(Frame { node, scope: found.inner, attributes: Vec::new() });
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found.finish();
            }
            frames.pop();
        }
    }
}

impl Found {
    fn visit<'a>(&mut self, rules: &Rules, source: &'a str, node: Node<'a>, frames: &mut [Frame<'a>]) {
        let (kind, scope) = (node.kind(), frames.last().map(|parent| parent.scope).unwrap_or_default());
        self.inner = Scope { local: scope.local || rules.bodies.contains(&kind), ..scope };
        if matches!(kind, "comment" | "line_comment" | "block_comment") {
            return self.outline.comments.push(node.byte_range());
        }
        let attributes = frames.last().map_or(&[][..], |parent| &parent.attributes);
        (rules.read)(&Place { node, kind, attributes, scope, source, above: frames }, self);
        match frames.last_mut() {
            Some(parent) if matches!(kind, "attribute_item" | "decorator") => parent.attributes.push(node),
            Some(parent) => parent.attributes.clear(),
            None => {}
        }
    }

    /// Records the node as a declaration, which then owns those inside it.
    pub(super) fn declare(&mut self, at: &Place, name: &str, public: bool) {
        self.bind(name);
        if name.is_empty() || at.scope.depth >= DEEPEST_OWNER {
            return;
        }
        let declarations = &mut self.outline.declarations;
        let name = at
            .scope
            .owner
            .map_or_else(|| name.to_owned(), |owner| format!("{}.{name}", declarations[owner].name));
        let public = public && !at.scope.local && !self.inner.in_test;
        self.inner = Scope {
            owner: Some(declarations.len()),
            depth: at.scope.depth + 1,
            owner_is_public: public,
            ..self.inner
        };
        let span = at.attributes.first().unwrap_or(&at.node).start_byte()..at.node.end_byte();
        declarations.push(Declaration { name, lines: at.lines(), public, span });
    }

    /// Records a variable: a declaration at the top level, and elsewhere only a name.
    pub(super) fn variable(&mut self, at: &Place, name: &str, public: bool) {
        if at.is_top_level() { self.declare(at, name, public) } else { self.bind(name) }
    }

    /// Records a name that can be cited, but that no line is attributed to.
    pub(super) fn bind(&mut self, name: &str) {
        self.outline.names.extend(identifiers(name).map(str::to_owned));
    }

    /// Makes the top-level declaration of this name public, wherever in the file it is.
    pub(super) fn export(&mut self, name: &str) {
        self.exported.insert(name.to_owned());
    }

    /// Marks the node, and all inside it, as there for tests only.
    pub(super) fn test_only(&mut self, at: &Place) {
        self.inner.in_test = true;
        self.outline.test_lines.push(at.lines());
    }

    fn finish(mut self) -> Outline {
        for declaration in &mut self.outline.declarations {
            declaration.public |= self.exported.contains(&declaration.name);
        }
        self.outline
    }
}

impl<'a> Place<'a> {
    pub(super) fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// The text of one of the node's fields, or `""`.
    pub(super) fn field(&self, field: &str) -> &'a str {
        self.node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    /// The text of the node's first child of a kind, or `""`.
    pub(super) fn child(&self, kind: &str) -> &'a str {
        self.node
            .children(&mut self.node.walk())
            .find(|child| child.kind() == kind)
            .map_or("", |child| self.text(child))
    }

    /// The enclosing nodes, nearest first.
    pub(super) fn ancestors(&self) -> impl Iterator<Item = Node<'a>> {
        self.above.iter().rev().map(|frame| frame.node)
    }

    pub(super) fn is_top_level(&self) -> bool {
        self.scope.owner.is_none() && !self.scope.local
    }

    /// The names that the pattern in one of the node's fields binds, looking inside these kinds of node only.
    pub(super) fn bound_names(&self, field: &str, patterns: &[&str]) -> Vec<&'a str> {
        let (mut names, mut pending) = (Vec::new(), Vec::from_iter(self.node.child_by_field_name(field)));
        while let Some(node) = pending.pop() {
            if matches!(node.kind(), "identifier" | "shorthand_property_identifier_pattern") {
                names.push(self.text(node));
            } else if patterns.contains(&node.kind()) {
                let default = node.child_by_field_name("right");
                pending.extend(node.named_children(&mut node.walk()).filter(|child| Some(*child) != default));
            }
        }
        names.reverse();
        names
    }

    fn lines(&self) -> std::ops::RangeInclusive<usize> {
        let (start, end) =
            (self.attributes.first().unwrap_or(&self.node).start_position(), self.node.end_position());
        // A node that takes in its line ending stops at the very start of the next line.
        start.row + 1..=(end.row + usize::from(end.column > 0)).max(start.row + 1)
    }
}
