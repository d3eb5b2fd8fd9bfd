//! `#[flow]` on an `impl` block: the states, their enum, the dispatch and the graph.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, FnArg, Ident, ImplItem, ImplItemFn, ItemImpl, LitStr, Result, Type, parse_quote};

use crate::body::{self, Facts};
use crate::stored_name;

#[derive(Default)]
struct Options {
    output: Option<Type>,
    transitions: Option<Expr>,
    progress: Vec<LitStr>,
    ambient: Vec<LitStr>,
    aliases: Vec<LitStr>,
    forgets: Vec<LitStr>,
}

struct State {
    name: Ident,
    aliases: Vec<LitStr>,
    replaces: Vec<LitStr>,
    discards: Vec<LitStr>,
    params: Vec<(Ident, Type)>,
    /// Each former name of a param, with its present one.
    renamed: Vec<(LitStr, String)>,
    /// The argument that receives what `setup` returned.
    context: Option<Type>,
    /// What follows `cx` in a call of the method.
    arguments: Vec<TokenStream>,
}

pub(crate) fn expand(options: TokenStream, mut item: ItemImpl) -> Result<TokenStream> {
    let Options { output, transitions, progress, ambient, aliases, forgets } = parse_options(options)?;
    let Some(flow) = crate::last_segment(&item.self_ty).map(|segment| segment.ident.clone()) else {
        return Err(Error::new_spanned(&item.self_ty, "expected the name of a `#[flow]` struct"));
    };
    let state_enum = format_ident!("{flow}State");

    let (mut states, mut facts) = (Vec::new(), BTreeMap::new());
    let (mut setup, mut labels) = (no_setup(), None);
    for member in &mut item.items {
        let ImplItem::Fn(method) = member else { continue };
        facts.insert(method.sig.ident.to_string(), body::read(&mut method.block, &state_enum)?);
        if method.sig.ident == "setup" {
            setup = read_setup(method)?;
        } else if method.sig.ident == "labels" {
            labels = Some(quote!(
                fn labels(&self) -> ::workhorse_engine::Labels {
                    Self::labels(self)
                }
            ));
        } else if is_state(method) {
            states.push(read_state(method)?);
        }
    }
    check(&flow, &states, &facts)?;
    // Memory is declared on the struct, so only the compiler can tell whether these names exist.
    let is_state_param = |name: &LitStr| {
        states.iter().flat_map(|state| &state.params).any(|(param, _)| *param == name.value())
    };
    let remembered = progress.iter().filter(|name| !is_state_param(name)).map(field_named);
    let remembered: Vec<Ident> = remembered.collect::<Result<_>>()?;

    let support = quote!(::workhorse_engine::macro_support);
    let (self_ty, generics) = (&item.self_ty, &item.generics);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let output = output.unwrap_or_else(|| parse_quote!(()));
    let transitions = transitions.map_or_else(|| quote!(None), |budget| quote!(Some(#budget)));
    let variants = states.iter().map(|State { name, params, .. }| {
        let params = params.iter().map(|(name, ty)| quote!(#name: #ty));
        quote!(#name { #(#params),* })
    });
    let arms = states.iter().map(|State { name, params, arguments, .. }| {
        let params = params.iter().map(|(name, _)| name);
        quote!(#state_enum::#name { #(#params),* } => Box::pin(self.#name(__cx, #(#arguments),*)))
    });
    let graph = states.iter().map(|state| describe(state, &facts));

    Ok(quote! {
        #item

        #[allow(non_camel_case_types, missing_docs, private_interfaces, private_bounds, clippy::all, clippy::pedantic)]
        #[doc(hidden)]
        #[derive(#support::serde::Serialize, #support::serde::Deserialize)]
        #[serde(crate = "::workhorse_engine::macro_support::serde", bound = "", deny_unknown_fields)]
        pub enum #state_enum #generics #where_clause {
            #(#variants,)*
            #[serde(skip)]
            __Never(::core::convert::Infallible, ::core::marker::PhantomData<#self_ty>),
        }

        const _: () = {
            const INFO: #support::FlowInfo = #support::FlowInfo {
                module: module_path!(),
                name: stringify!(#flow),
                aliases: &[#(#aliases),*],
                forgets: &[#(#forgets),*],
                states: &[#(#graph),*],
                transitions: #transitions,
                progress: &[#(#progress),*],
                ambient: &[#(#ambient),*],
            };
            #support::inventory::submit!(INFO);

            impl #impl_generics ::workhorse_engine::Flow for #self_ty #where_clause {
                type Output = #output;
                type State = #state_enum #type_generics;
                const INFO: &'static #support::FlowInfo = &INFO;

                #setup
                #labels

                fn enter<'a>(
                    &'a mut self,
                    __cx: &'a mut ::workhorse_engine::Cx,
                    __ctx: &'a Self::Ctx,
                    __state: Self::State,
                ) -> ::workhorse_engine::agent::LocalBoxFuture<'a, ::workhorse_engine::Next<Self>> {
                    #(let _ = &self.#remembered;)*
                    match __state {
                        #(#arms,)*
                        #state_enum::__Never(never, _) => match never {},
                    }
                }
            }
        };
    })
}

fn parse_options(tokens: TokenStream) -> Result<Options> {
    let mut options = Options::default();
    crate::parse_options(tokens, |key, option| {
        match key {
            "output" => options.output = Some(option.value()?.parse()?),
            "transitions" => options.transitions = Some(option.value()?.parse()?),
            "progress" => options.progress = crate::parse_names(option)?,
            "ambient" => options.ambient = crate::parse_names(option)?,
            "aliases" => options.aliases = crate::parse_names(option)?,
            "forgets" => options.forgets = crate::parse_names(option)?,
            _ => {
                let known = "`output`, `transitions`, `progress`, `ambient`, `aliases` or `forgets`";
                return Err(option.error(format!("expected {known}")));
            }
        }
        Ok(())
    })?;
    match options
        .ambient
        .iter()
        .find(|path| !["docs_path", "workspace_file"].contains(&path.value().as_str()))
    {
        Some(other) => Err(Error::new(other.span(), "expected \"docs_path\" or \"workspace_file\"")),
        None => Ok(options),
    }
}

/// An error about it points at the text, and does not suggest dropping the quotes.
fn field_named(name: &LitStr) -> Result<Ident> {
    let mut field: Ident = name.parse()?;
    field.set_span(Span::call_site().located_at(name.span()));
    Ok(field)
}

/// An `async fn` that returns `Next<Self>`. Any other method is a helper.
fn is_state(method: &ImplItemFn) -> bool {
    let returns_next = |ty| crate::last_segment(ty).is_some_and(|segment| segment.ident == "Next");
    method.sig.asyncness.is_some()
        && matches!(&method.sig.output, syn::ReturnType::Type(_, ty) if returns_next(ty))
}

fn read_state(method: &mut ImplItemFn) -> Result<State> {
    let [aliases, replaces, discards] =
        ["alias", "replaces", "discards"].map(|name| crate::take_names(&mut method.attrs, name));
    method.attrs.push(parse_quote!(#[allow(clippy::unused_async)]));

    let mut inputs = method.sig.inputs.iter();
    let is_cx = |ty: &Type| matches!(ty, Type::Reference(to) if to.mutability.is_some());
    if !matches!((inputs.next(), inputs.next()), (Some(FnArg::Receiver(_)), Some(FnArg::Typed(cx))) if is_cx(&cx.ty))
    {
        return Err(Error::new_spanned(&method.sig, "a state starts with `(&mut self, cx: &mut Cx`"));
    }
    let name = method.sig.ident.clone();
    let mut state = State {
        name,
        aliases: aliases?,
        replaces: replaces?,
        discards: discards?,
        params: Vec::new(),
        renamed: Vec::new(),
        context: None,
        arguments: Vec::new(),
    };
    for input in method.sig.inputs.iter_mut().skip(2) {
        let FnArg::Typed(input) = input else { continue };
        if let Type::Reference(_) = *input.ty {
            state.arguments.push(quote_spanned!(input.ty.span()=> __ctx));
            state.context = Some((*input.ty).clone());
        } else {
            let former = crate::take_names(&mut input.attrs, "alias")?;
            let name = crate::argument_name(input)?;
            state.renamed.extend(former.into_iter().map(|old| (old, stored_name(name))));
            state.arguments.push(quote!(#name));
            state.params.push((name.clone(), (*input.ty).clone()));
        }
    }
    Ok(state)
}

fn no_setup() -> TokenStream {
    quote! {
        type Ctx = ();
        fn set_up(&self, _: &::workhorse_engine::Paths, _: bool) -> ::workhorse_engine::Result<()> { Ok(()) }
    }
}

fn read_setup(method: &mut ImplItemFn) -> Result<TokenStream> {
    if method.sig.asyncness.is_some() || method.sig.inputs.len() != 2 {
        return Err(Error::new_spanned(&method.sig, "expected `fn setup(&self, at: &Paths) -> Result<T>`"));
    }
    let ctx = crate::success_type(&method.sig)?;
    let stub =
        crate::take_attrs(&mut method.attrs, "stub").pop().map(|stub| stub.parse_args()).transpose()?;
    let stub = stub.unwrap_or_else(|| crate::blank(&ctx));
    method.attrs.push(parse_quote!(#[allow(clippy::unused_self, clippy::unnecessary_wraps)]));
    Ok(quote! {
        type Ctx = #ctx;
        fn set_up(&self, at: &::workhorse_engine::Paths, dry_run: bool) -> ::workhorse_engine::Result<#ctx> {
            if dry_run { Ok(#stub) } else { self.setup(at) }
        }
    })
}

fn check(flow: &Ident, states: &[State], facts: &BTreeMap<String, Facts>) -> Result<()> {
    match states.iter().find(|state| state.name == "start").map(|start| start.params.first()) {
        None => {
            let start = "async fn start(&mut self, cx: &mut Cx) -> Next<Self>";
            return Err(Error::new(flow.span(), format!("a flow begins at the state `{start}`")));
        }
        Some(Some((param, _))) => {
            return Err(Error::new(param.span(), "`start` takes no params; make this a field of the flow"));
        }
        Some(None) => {}
    }
    let mut names: Vec<String> = states.iter().map(|state| state.name.to_string()).collect();
    for (target, _) in facts.values().flat_map(|facts| &facts.edges) {
        if !names.contains(&target.to_string()) {
            let problem = if facts.contains_key(&target.to_string()) {
                format!("`{target}` is only a helper; a state is an `async fn` that returns `Next<Self>`")
            } else {
                format!("`{flow}` has no state `{target}`; it has {}", names.join(", "))
            };
            return Err(Error::new(target.span(), problem));
        }
    }
    if !facts.contains_key("setup")
        && let Some(reference) = states.iter().find_map(|state| state.context.as_ref())
    {
        let problem =
            "a reference receives what `setup` returns, and this flow has none; a state owns its params";
        return Err(Error::new_spanned(reference, problem));
    }
    for alias in states.iter().flat_map(|state| state.aliases.iter().chain(&state.replaces)) {
        if names.contains(&alias.value()) {
            return Err(Error::new(alias.span(), "this name already belongs to a state or to another alias"));
        }
        names.push(alias.value());
    }
    Ok(())
}

/// The state's entry in the graph, with what it does through helper methods folded in.
fn describe(state: &State, facts: &BTreeMap<String, Facts>) -> TokenStream {
    let (mut edges, mut mentions, mut finishes) = (Vec::new(), Vec::new(), false);
    let mut variants = Vec::new();
    let mut methods = vec![state.name.to_string()];
    let mut visited = 0;
    while let Some(method) = methods.get(visited) {
        visited += 1;
        let Some(found) = facts.get(method) else { continue };
        extend_unique(&mut edges, &found.edges);
        extend_unique(&mut mentions, &found.mentions);
        extend_unique(&mut variants, &found.variants);
        extend_unique(&mut methods, &found.helpers);
        finishes |= found.finishes;
    }

    let edges = edges.iter().map(|(to, gated)| {
        let to = stored_name(to);
        quote!((#to, #gated))
    });
    let State { name, aliases, replaces, discards, params, renamed, .. } = state;
    let renamed = renamed.iter().map(|(old, now)| quote!((#old, #now)));
    let (name, params) = (stored_name(name), params.iter().map(|(name, _)| stored_name(name)));
    quote! {
        ::workhorse_engine::macro_support::StateInfo {
            name: #name,
            aliases: &[#(#aliases),*],
            replaces: &[#(#replaces),*],
            discards: &[#(#discards),*],
            params: &[#(#params),*],
            renamed: &[#(#renamed),*],
            edges: &[#(#edges),*],
            mentions: &[#(#mentions),*],
            variants: &[#(#variants),*],
            finishes: #finishes,
        }
    }
}

fn extend_unique<T: PartialEq + Clone>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
