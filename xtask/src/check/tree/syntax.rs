//! What the checks need from one module's syntax tree. Comments and test code never get here.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprLit, Ident, Item, Lit, LitStr, Meta, UseTree};

#[derive(Default)]
pub(in crate::check) struct Syntax {
    /// The names of the items that it defines.
    pub(in crate::check) items: Vec<String>,
    /// Its imports, also those inside functions, each under the name it binds. A glob's name is `*`.
    pub(super) imports: Vec<(String, Written)>,
    /// Its paths outside imports.
    pub(super) paths: Vec<Written>,
    pub(in crate::check) strings: Vec<Literal>,
    /// Method calls whose first argument is a string literal.
    pub(in crate::check) calls: Vec<(String, Literal)>,
    /// The prompts that its `#[turn]` attributes name.
    pub(in crate::check) turns: Vec<Literal>,
}

/// A path as the source spells it.
pub(super) struct Written {
    pub(super) segments: Vec<String>,
    pub(super) line: usize,
}

pub(in crate::check) struct Literal {
    pub(in crate::check) text: String,
    pub(in crate::check) line: usize,
}

impl Syntax {
    pub(super) fn of(items: &[Item]) -> Self {
        let mut syntax = Self::default();
        for item in items {
            syntax.items.extend(header(item).1.map(name));
            if !matches!(item, Item::Mod(_)) {
                syntax.visit_item(item);
            }
        }
        syntax
    }

    fn import(&mut self, prefix: &[String], tree: &UseTree) {
        let extended = |ident: &Ident| match name(ident) {
            last if last == "self" && !prefix.is_empty() => prefix.to_vec(),
            last => [prefix, &[last]].concat(),
        };
        let (alias, segments, span) = match tree {
            UseTree::Path(path) => return self.import(&extended(&path.ident), &path.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(prefix, tree)),
            UseTree::Name(leaf) => (None, extended(&leaf.ident), leaf.ident.span()),
            UseTree::Rename(leaf) => (Some(name(&leaf.rename)), extended(&leaf.ident), leaf.ident.span()),
            UseTree::Glob(glob) => (Some("*".into()), prefix.to_vec(), glob.star_token.span),
        };
        let bound = alias.or_else(|| segments.last().cloned()).unwrap_or_default();
        self.imports.push((bound, Written { segments, line: span.start().line }));
    }

    /// Reads the arguments of a macro or an attribute, which have no syntax tree.
    fn tokens(&mut self, stream: &TokenStream) {
        let tokens: Vec<_> = stream.clone().into_iter().collect();
        let is = |token: &TokenTree, mark: char| matches!(token, TokenTree::Punct(p) if p.as_char() == mark);
        let mut rest = &tokens[..];
        while let [token, after @ ..] = rest {
            rest = after;
            match (token, after) {
                (dot, [TokenTree::Ident(method), TokenTree::Group(arguments), ..]) if is(dot, '.') => {
                    let first = arguments.stream().into_iter().next().as_ref().and_then(string_token);
                    self.calls.extend(first.map(|argument| (name(method), argument)));
                    rest = &after[1..];
                }
                (TokenTree::Ident(first), _) => {
                    let mut segments = vec![name(first)];
                    while let [a, b, TokenTree::Ident(next), after @ ..] = rest
                        && is(a, ':')
                        && is(b, ':')
                    {
                        segments.push(name(next));
                        rest = after;
                    }
                    self.paths.push(Written { segments, line: first.span().start().line });
                }
                (TokenTree::Group(group), _) => self.tokens(&group.stream()),
                (other, _) => self.strings.extend(string_token(other)),
            }
        }
    }
}

impl Visit<'_> for Syntax {
    fn visit_item(&mut self, item: &Item) {
        match item {
            _ if is_test(header(item).0) => {}
            Item::Use(import) => self.import(&[], &import.tree),
            Item::ExternCrate(import) => {
                let bound = name(import.rename.as_ref().map_or(&import.ident, |(_, alias)| alias));
                let line = import.ident.span().start().line;
                self.imports.push((bound, Written { segments: vec![name(&import.ident)], line }));
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_test(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        let Meta::List(list) = &attribute.meta else { return };
        if list.path.segments.last().is_some_and(|last| last.ident == "turn") {
            let tokens: Vec<_> = list.tokens.clone().into_iter().collect();
            let option = tokens.windows(3).find(|words| words[0].to_string() == "prompt");
            self.turns.extend(option.and_then(|words| string_token(&words[2])));
        }
        self.tokens(&list.tokens);
    }

    /// `pub(in crate::x)` uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.tokens(&call.tokens);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if let Some(first) = path.segments.first() {
            let segments = path.segments.iter().map(|segment| name(&segment.ident)).collect();
            self.paths.push(Written { segments, line: first.ident.span().start().line });
        }
        visit::visit_path(self, path);
    }

    fn visit_lit_str(&mut self, literal: &LitStr) {
        self.strings.push(literal.into());
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.calls.extend(call.args.first().and_then(string).map(|argument| (name(&call.method), argument)));
        visit::visit_expr_method_call(self, call);
    }
}

impl From<&LitStr> for Literal {
    fn from(literal: &LitStr) -> Self {
        Self { text: literal.value(), line: literal.span().start().line }
    }
}

pub(super) fn name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Whether these attributes keep an item out of every build but a test's.
pub(super) fn is_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg") => {
            let condition = list.tokens.to_string().replace(' ', "");
            condition == "test" || condition.starts_with("all(test,")
        }
        meta => meta.path().segments.last().is_some_and(|last| last.ident == "test"),
    })
}

/// The file that `#[path = "..."]` names.
pub(super) fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|attribute| attribute.path().is_ident("path"))?;
    Some(string(&attribute.meta.require_name_value().ok()?.value)?.text)
}

/// An item's attributes, and the name that it defines.
fn header(item: &Item) -> (&[Attribute], Option<&Ident>) {
    match item {
        Item::Const(item) => (&item.attrs, Some(&item.ident)),
        Item::Enum(item) => (&item.attrs, Some(&item.ident)),
        Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
        Item::Mod(item) => (&item.attrs, Some(&item.ident)),
        Item::Static(item) => (&item.attrs, Some(&item.ident)),
        Item::Struct(item) => (&item.attrs, Some(&item.ident)),
        Item::Trait(item) => (&item.attrs, Some(&item.ident)),
        Item::Type(item) => (&item.attrs, Some(&item.ident)),
        Item::Macro(item) => (&item.attrs, item.ident.as_ref()),
        Item::Impl(item) => (&item.attrs, None),
        Item::Use(item) => (&item.attrs, None),
        _ => (&[], None),
    }
}

fn string(expr: &Expr) -> Option<Literal> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) => Some(literal.into()),
        _ => None,
    }
}

fn string_token(token: &TokenTree) -> Option<Literal> {
    let TokenTree::Literal(literal) = token else { return None };
    let Lit::Str(literal) = Lit::new(literal.clone()) else { return None };
    Some((&literal).into())
}
