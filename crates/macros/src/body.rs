//! Reads one method's body for the graph, and rewrites each `goto!` into a value of the state enum.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, FieldValue, Ident, Macro, Result, Stmt, Token};

/// What a body does, as far as its syntax shows.
#[derive(Default, Clone)]
pub(crate) struct Facts {
    /// Each target, and whether a question comes first.
    pub(crate) edges: Vec<(Ident, bool)>,
    pub(crate) finishes: bool,
    /// Every name in a path. The engine picks out those that are nodes, turns and flows.
    pub(crate) mentions: Vec<String>,
    /// The variants with fields that it builds.
    pub(crate) variants: Vec<String>,
    /// The methods called on `self` or `Self`, whose facts count too.
    pub(crate) helpers: Vec<String>,
}

pub(crate) fn read(body: &mut Block, state_enum: &Ident) -> Result<Facts> {
    let mut reader = Reader { state_enum, facts: Facts::default(), error: None };
    reader.visit_block_mut(body);
    reader.error.map_or(Ok(reader.facts), Err)
}

struct Reader<'a> {
    state_enum: &'a Ident,
    facts: Facts,
    error: Option<Error>,
}

impl Reader<'_> {
    fn rewrite(&mut self, call: &Macro) -> Option<Expr> {
        if !call.path.is_ident("goto") {
            return None;
        }
        let Goto { target, mut params, mut after, mut because } =
            call.parse_body().map_err(|error| self.error = Some(error)).ok()?;
        for value in params.iter_mut().map(|param| &mut param.expr).chain(&mut after).chain(&mut because) {
            self.visit_expr_mut(value);
        }
        self.facts.edges.push((target.clone(), after.is_some()));

        // The question and the reason may borrow what the params move, so they come first.
        let after = optional(after.map(|gate| quote!(#gate)));
        let because = optional(because.map(|reason| quote!(::std::string::ToString::to_string(&#reason))));
        let state_enum = Ident::new(&self.state_enum.to_string(), target.span());
        let state = quote_spanned!(target.span()=> #state_enum::#target { #params });
        Some(Expr::Verbatim(quote!(::workhorse_engine::macro_support::goto(#after, #because, #state))))
    }
}

/// The type that a path names. What follows it is a variant or a method, which may be spelt like a flow.
fn type_in(path: &syn::Path) -> Option<String> {
    path.segments
        .iter()
        .map(|segment| segment.ident.to_string())
        .find(|name| name.starts_with(char::is_uppercase))
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

impl VisitMut for Reader<'_> {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement
            && let Some(transition) = self.rewrite(&call.mac)
        {
            *statement = Stmt::Expr(transition, call.semi_token);
        } else {
            visit_mut::visit_stmt_mut(self, statement);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Macro(call) => {
                if let Some(transition) = self.rewrite(&call.mac) {
                    *expr = transition;
                }
                return;
            }
            Expr::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "done") => {
                self.facts.finishes = true;
            }
            Expr::Path(path) if path.path.segments.first().is_some_and(|first| first.ident == "Self") => {
                self.facts.helpers.extend(path.path.segments.last().map(|last| last.ident.to_string()));
            }
            Expr::MethodCall(call) if matches!(&*call.receiver, Expr::Path(on) if on.path.is_ident("self")) =>
            {
                self.facts.helpers.push(call.method.to_string());
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        // A lone lower-case name may be a variable that is spelt like a node; calls are seen below.
        self.facts.mentions.extend(type_in(&expr.path));
    }

    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        if let Expr::Path(function) = &*call.func
            && type_in(&function.path).is_none()
        {
            self.facts.mentions.extend(function.path.segments.last().map(|last| last.ident.to_string()));
        }
        visit_mut::visit_expr_call_mut(self, call);
    }

    fn visit_expr_struct_mut(&mut self, literal: &mut syn::ExprStruct) {
        let ty = type_in(&literal.path);
        let last = literal.path.segments.last().map(|last| last.ident.to_string());
        self.facts.variants.extend(last.filter(|last| Some(last) != ty.as_ref()));
        self.facts.mentions.extend(ty);
        visit_mut::visit_expr_struct_mut(self, literal);
    }
}

/// `state { param, other: value }, after = gate, because = reason`
struct Goto {
    target: Ident,
    params: Punctuated<FieldValue, Token![,]>,
    after: Option<Expr>,
    because: Option<Expr>,
}

impl Parse for Goto {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut goto = Self { target: input.parse()?, params: Punctuated::new(), after: None, because: None };
        if input.peek(syn::token::Brace) {
            let params;
            syn::braced!(params in input);
            goto.params = Punctuated::parse_terminated(&params)?;
        }
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let key: Ident = input.parse()?;
            let slot = match key.to_string().as_str() {
                "after" => &mut goto.after,
                "because" => &mut goto.because,
                _ => return Err(Error::new(key.span(), "expected `after = gate` or `because = reason`")),
            };
            input.parse::<Token![=]>()?;
            *slot = Some(input.parse()?);
        }
        Ok(goto)
    }
}
