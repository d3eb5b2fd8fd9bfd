//! The walk over a syntax tree that finds a file's tests and helpers.

use std::collections::HashMap;
use std::path::Path;

use ostler::symbols::Language;
use tree_sitter::Node;
use workhorse_files::is_test_path;

use super::body::Body;
use super::file::{Binding, CALLS, CLOSURES, DEEPEST, FUNCTIONS, File, Role, Span, Unit};
use super::frameworks::Dialect;
use super::macros;
use super::step::Step;
use super::subtests::{is_a_subtest, name_contexts};
use super::tables::Table;
use super::tokens::{Chain, Class, Token, callees, names, split, tokenize};
use crate::among;

const CONTAINERS: &str =
    "class_definition class_declaration mod_item trait_declaration interface_declaration";
const HOOKS: &str = "before after beforeEach afterEach beforeAll afterAll";

/// What a node is inside of.
#[derive(Clone, Default)]
struct Around<'a> {
    titles: Vec<&'a str>,
    scope: Option<Span>,
    is_test_code: bool,
    is_collected: bool,
    /// The loops and `each` calls that make its tests.
    tables: Vec<Table<'a>>,
    depth: usize,
}

impl<'a> File<'a> {
    pub(super) fn read(path: &'a Path, source: &'a str) -> Option<Self> {
        let language = Language::of(path)?;
        let (dialect, mut tree) = (Dialect::of(language)?, language.parse(source)?);
        let mut tokens = tokenize(&tree, source);
        let properties = macros::properties(&tokens);
        if dialect == Dialect::Rust
            && let Some(plain) = macros::laid_open(source, &tokens)
        {
            tree = language.parse(&plain)?;
            tokens = tokenize(&tree, source);
        }
        if dialect == Dialect::Script {
            name_contexts(&mut tokens);
        }
        let mut file = Self {
            path,
            source,
            dialect,
            units: Vec::new(),
            bindings: Vec::new(),
            markers: Vec::new(),
            scopes: Vec::new(),
            properties,
            tokens,
        };
        let is_collected = dialect.is_collected(path, source);
        let is_test_code = is_test_path(path) || (is_collected && dialect != Dialect::Rust);
        file.visit_children(tree.root_node(), &Around { is_test_code, is_collected, ..Around::default() });
        if dialect == Dialect::Python {
            // The later of two functions with one name is the only one that runs.
            let last: HashMap<_, _> = file.units.iter().map(|it| (it.title.clone(), it.span.start)).collect();
            file.units.retain(|unit| unit.is_local || last.get(&unit.title) == Some(&unit.span.start));
        }
        file.markers = file.find_markers(tree.root_node(), &file.scopes);
        Some(file)
    }

    /// Whether a function declares tests. A parameter called `test`, or a call of it with no title, does not.
    fn makes_tests(&self, node: Node) -> bool {
        let declares = |it: &[Token]| it[0].is("it test") && it[1].is("( .") && !it[2].is(")");
        self.of(node).windows(3).any(declares)
    }

    fn visit_children(&mut self, node: Node, around: &Around<'a>) {
        if around.depth > DEEPEST {
            return;
        }
        let around = Around { depth: around.depth + 1, ..around.clone() };
        let (mut attributes, mut doc) = (None, "");
        for child in node.named_children(&mut node.walk()) {
            match child.kind() {
                "attribute_item" | "decorator" => attributes = attributes.or(Some(self.span(child).start)),
                kind if kind.ends_with("comment") => {
                    doc = self.source.get(child.byte_range()).unwrap_or_default();
                }
                _ => {
                    let own = self.span(child);
                    let span = attributes.take().unwrap_or(own.start)..own.end;
                    if span != own || among(CONTAINERS, child.kind()) {
                        self.scopes.push(span.clone());
                    }
                    self.visit(child, span, std::mem::take(&mut doc), &around);
                }
            }
        }
    }

    fn visit(&mut self, node: Node, span: Span, doc: &'a str, around: &Around<'a>) {
        let kind = node.kind();
        if among(FUNCTIONS, kind) {
            self.function(node, span, doc, around);
        } else if among(CONTAINERS, kind) {
            self.container(node, span, around);
        } else if let Some((name, value)) = self.binding(node) {
            self.bindings.push(Binding { name, value: self.span(value), scope: around.scope.clone() });
            if among(CLOSURES, value.kind()) && !self.makes_tests(value) {
                self.add(name, around.other_role(), span, Some(value), Vec::new(), around);
            } else {
                self.visit_children(node, around);
            }
        } else if let Some(over) = self.looped_over(node) {
            let mut around = around.clone();
            let mut table = Table::over(self.at(&over));
            table.extent.exits = self.exits_before_tests(node, &over);
            around.tables.push(table);
            self.visit_children(node, &around);
        } else if kind == "macro_invocation" && around.is_test_code {
            self.declared_by_macro(node, span, around);
        } else if !(among(CALLS, kind) && self.declared_by_call(node, around)) {
            self.visit_children(node, around);
        }
    }

    /// How many statements of a loop can leave it, or its round, before it has made a test.
    fn exits_before_tests(&self, node: Node, over: &Span) -> usize {
        let callback =
            || closure_after(node, self.tokens.get(over.end)?.start, 0)?.child_by_field_name("body");
        let Some(body) = node.child_by_field_name("body").or_else(callback) else { return 0 };
        let mut cursor = body.walk();
        let before = body.named_children(&mut cursor).take_while(|it| !self.makes_tests(*it));
        let branches =
            before.filter(|it| among("if_statement continue_statement break_statement", it.kind()));
        branches.filter(|it| self.of(*it).iter().any(|token| token.is("continue break return"))).count()
    }

    fn function(&mut self, node: Node, span: Span, doc: &'a str, around: &Around<'a>) {
        let Some(name) = node.child_by_field_name("name") else { return };
        let head = self.at(&(span.start..self.span(name).start));
        let name = self.written(self.of(name));
        let is_a_property = self.properties.iter().any(|it| it.contains(&node.start_byte()));
        let is_test = around.is_collected && (is_a_property || self.dialect.is_test(name, head, doc));
        let role = if is_test { Role::Test } else { around.other_role() };
        let tables = if role == Role::Product { Vec::new() } else { Table::in_attributes(name, head, doc) };
        if self.dialect == Dialect::Script && self.makes_tests(node) {
            // It makes tests, and is no test itself.
            return self.visit_children(node, around);
        }
        self.add(name, role, span, node.child_by_field_name("body"), tables, around);
    }

    fn container(&mut self, node: Node, span: Span, around: &Around<'a>) {
        let name = node.child_by_field_name("name").map_or("", |name| self.written(self.of(name)));
        let head = self.at(&(span.start..self.span(node).start));
        let mut inner = around.clone();
        inner.is_test_code |= head.iter().any(|token| token.is("test"));
        if self.dialect == Dialect::Python {
            inner.is_collected &= name.contains("Test")
                || name.ends_with("Mixin")
                || node.child_by_field_name("superclasses").is_some();
            inner.tables.extend(Table::in_attributes(name, head, ""));
        }
        if node.child_by_field_name("body").is_some() {
            inner.titles.push(name);
            inner.scope = Some(span);
            self.visit_children(node, &inner);
        } else if inner.is_test_code || name.contains("test") {
            self.add(name, Role::Module, span, None, Vec::new(), around);
        }
    }

    /// Reads `it("…", () => …)`, `describe(…)` and a hook that asserts, and says whether the call is one of them.
    fn declared_by_call(&mut self, node: Node, around: &Around<'a>) -> bool {
        let (span, chain) = (self.span(node), Chain::of(self.of(node)));
        let root = chain.names.iter().find(|name| !among("Deno QUnit", name)).copied().unwrap_or_default();
        let root = self.stands_for(root).unwrap_or(root);
        let is_group =
            chain.has("describe xdescribe fdescribe") || among("describe context xcontext suite", root);
        let is_test = (among("it test specify xit xtest xspecify fit", root)
            || is_a_subtest(self.dialect, &chain))
            && !chain.has("beforeEach afterEach beforeAll afterAll use extend setTimeout");
        let hook = chain.names.iter().find(|name| among(HOOKS, name)).filter(|_| chain.groups.len() == 1);
        if let Some(hook) = hook.filter(|_| self.dialect == Dialect::Script && around.is_collected)
            && let Some(body) = closure_after(node, node.start_byte(), 0).filter(|it| self.asserts_in(*it))
        {
            self.add(hook, Role::Helper, span, Some(body), Vec::new(), around);
            return true;
        }
        let is_table = |name: &str| among("each for with", name);
        let titled = if self.dialect == Dialect::Php { chain.groups.first() } else { chain.groups.last() };
        let Some(title) = titled.and_then(|(_, group)| group.first()).copied() else { return false };
        if !matches!(self.dialect, Dialect::Script | Dialect::Php)
            || !around.is_collected
            || !(is_group || is_test)
        {
            return false;
        }

        let mut inner = around.clone();
        let tables =
            chain.groups.iter().filter(|(name, group)| is_table(name) && group.first() != Some(&title));
        inner.tables.extend(tables.map(|(_, group)| Table::over(group)));
        let template =
            self.at(&span).windows(2).find(|pair| pair[0].is("each") && pair[1].class == Class::Text);
        inner
            .tables
            .extend(template.filter(|pair| pair[1].start < title.start).map(|pair| Table::of_lines(pair[1])));
        let body = closure_after(node, title.start, 0);
        if is_group {
            self.scopes.push(span.clone());
            inner.scope = Some(span.clone());
            inner.titles.push(title.text);
            if let Some(body) = body {
                let before = self.units.len();
                self.visit_children(body, &inner);
                if self.units.len() == before && callees(self.of(body)).any(|name| !among(HOOKS, name)) {
                    self.add(title.text, Role::Module, span, Some(body), Vec::new(), around);
                }
            }
        } else if body.is_some() || title.class == Class::Text {
            // A title that is worked out is quoted whole.
            let whole = titled.and_then(|(_, group)| split(group, ",").first().copied());
            let name = whole.filter(|_| title.class == Class::Name).map_or(title.text, |it| self.written(it));
            self.add(name, Role::Test, span.clone(), body, Vec::new(), &inner);
            let opens_one = |it: &[Token]| it[0].is("t") && it[1].is(".") && it[2].is("test");
            if let Some(body) = body.filter(|it| self.of(*it).windows(3).any(opens_one)) {
                inner.scope = Some(span);
                inner.titles.push(name);
                self.visit_children(body, &inner);
            }
        }
        true
    }

    /// The `test` or `describe` that a name is given, as in `const onUnix = isWindows ? test.skip : test`.
    fn stands_for(&self, name: &str) -> Option<&'a str> {
        let value = self.at(&self.bindings.iter().rfind(|it| it.name == name)?.value);
        let last = split(value, "? :").pop()?;
        let is_plain = last.iter().all(|it| it.is("it test describe . skip"));
        names(last).next().filter(|_| is_plain)
    }

    /// Reads `case!(name, …)` among Rust's tests as one test, all of which is its assertion.
    fn declared_by_macro(&mut self, node: Node, span: Span, around: &Around<'a>) {
        let chain = Chain::of(self.of(node));
        if let Some((_, [name, comma, rest @ ..])) = chain.groups.last()
            && name.class == Class::Name
            && name.text.starts_with(char::is_lowercase)
            && comma.is(",")
        {
            let (name, body) = (name.text, span.end.saturating_sub(rest.len() + 1)..span.end);
            let steps = Step::in_macro(self, &body);
            let title = [&around.titles[..], &[name]].concat().join(" › ");
            self.units.push(Unit {
                name,
                title,
                role: Role::Test,
                is_local: false,
                span,
                body,
                steps,
                tables: Vec::new(),
            });
        }
    }

    fn add(
        &mut self,
        name: &'a str,
        role: Role,
        span: Span,
        body: Option<Node>,
        mut tables: Vec<Table<'a>>,
        around: &Around<'a>,
    ) {
        let title = [&around.titles[..], &[name]].concat().join(" › ");
        tables.extend(around.tables.iter().cloned());
        let body = body.map(|body| {
            body.child_by_field_name("body").filter(|_| among(CLOSURES, body.kind())).unwrap_or(body)
        });
        let mut read = body.map(|body| Body::read(self, body, role, !tables.is_empty())).unwrap_or_default();
        let head = span.start..body.map_or(span.end, |body| self.span(body).start);
        read.steps.extend(Step::in_annotation(self, &head));
        tables.extend(read.tables);
        let body = body.map_or(span.end..span.end, |body| self.span(body));
        self.units.extend(read.helpers.into_iter().filter(|_| role != Role::Product));
        self.units.push(Unit { name, title, role, is_local: false, span, body, steps: read.steps, tables });
    }
}

impl Around<'_> {
    fn other_role(&self) -> Role {
        if self.is_test_code { Role::Helper } else { Role::Product }
    }
}

/// The first closure that starts at or after a byte.
fn closure_after(node: Node<'_>, byte: usize, depth: usize) -> Option<Node<'_>> {
    if among(CLOSURES, node.kind()) {
        return (node.start_byte() >= byte).then_some(node);
    }
    let mut cursor = node.walk();
    let mut children = node.named_children(&mut cursor).filter(|_| depth < DEEPEST);
    children.find_map(|child| closure_after(child, byte, depth + 1))
}
