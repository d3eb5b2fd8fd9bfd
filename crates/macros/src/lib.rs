//! The `flow`, `node` and `turn` attributes. Use them through `workhorse-engine`, which documents them.

mod body;
mod fields;
mod machine;
mod node;
mod turn;

use std::collections::BTreeSet;

use proc_macro::TokenStream;
use quote::quote_spanned;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Error, Item, LitStr, Result, Token};

/// On a struct, declares a flow's params and memory. On its `impl` block, declares its states.
#[proc_macro_attribute]
pub fn flow(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item| match item {
        Item::Struct(item) => fields::expand(&options.into(), item),
        Item::Impl(item) => machine::expand(options.into(), item),
        other => Err(Error::new_spanned(other, "`#[flow]` goes on a struct and on its `impl` block")),
    })
}

/// Turns a function into a node: an effect that a state calls through `cx.node(…)`.
#[proc_macro_attribute]
pub fn node(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item| match item {
        Item::Fn(item) => node::expand(options.into(), item),
        other => Err(Error::new_spanned(other, "`#[node]` goes on a function")),
    })
}

/// Turns a struct into a turn: a prompt whose variables are the struct's fields.
#[proc_macro_attribute]
pub fn turn(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item| match item {
        Item::Struct(item) => turn::expand(options.into(), &item),
        other => Err(Error::new_spanned(other, "`#[turn]` goes on a struct")),
    })
}

fn expand(item: TokenStream, with: impl FnOnce(Item) -> Result<proc_macro2::TokenStream>) -> TokenStream {
    syn::parse(item).and_then(with).unwrap_or_else(Error::into_compile_error).into()
}

/// Runs `each` on every `key`, `key = value` and `key(…)` of an attribute.
fn parse_options(
    options: proc_macro2::TokenStream,
    mut each: impl FnMut(&str, &ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    let mut given = BTreeSet::new();
    let parser = syn::meta::parser(|option| {
        let key = option.path.require_ident()?.to_string();
        if !given.insert(key.clone()) {
            return Err(option.error(format!("`{key}` is given twice")));
        }
        each(&key, &option)
    });
    syn::parse::Parser::parse2(parser, options)
}

/// The `("a", "b")` after an option's name.
fn parse_names(option: &ParseNestedMeta) -> Result<Vec<LitStr>> {
    let names;
    syn::parenthesized!(names in option.input);
    Ok(names.parse_terminated(<LitStr as syn::parse::Parse>::parse, Token![,])?.into_iter().collect())
}

/// The dry-run stand-in for a type that was given no `stub`.
fn blank(ty: &syn::Type) -> proc_macro2::TokenStream {
    quote_spanned!(ty.span()=> <#ty as ::workhorse_engine::macro_support::Blank>::blank())
}

/// Removes the attributes called `name` and returns them.
fn take_attrs(attrs: &mut Vec<syn::Attribute>, name: &str) -> Vec<syn::Attribute> {
    attrs.extract_if(.., |attr| attr.path().is_ident(name)).collect()
}

/// Removes each `#[name("text")]` and returns the texts.
fn take_names(attrs: &mut Vec<syn::Attribute>, name: &str) -> Result<Vec<LitStr>> {
    take_attrs(attrs, name).iter().map(syn::Attribute::parse_args).collect()
}

/// The name of an argument, which the journal knows it by.
fn argument_name(argument: &syn::PatType) -> Result<&syn::Ident> {
    match &*argument.pat {
        syn::Pat::Ident(plain) => Ok(&plain.ident),
        other => {
            Err(Error::new_spanned(other, "give this argument a plain name: the journal stores it by name"))
        }
    }
}

/// A name as serde stores it, which is without any `r#`.
fn stored_name(name: &syn::Ident) -> String {
    name.unraw().to_string()
}

/// The last segment of a type's path: `Result<T>` of `anyhow::Result<T>`.
fn last_segment(ty: &syn::Type) -> Option<&syn::PathSegment> {
    match ty {
        syn::Type::Path(ty) => ty.path.segments.last(),
        _ => None,
    }
}

/// The `T` of a signature that ends in `-> Result<T>`.
fn success_type(signature: &syn::Signature) -> Result<syn::Type> {
    if let syn::ReturnType::Type(_, ty) = &signature.output
        && let Some(segment) = last_segment(ty).filter(|segment| segment.ident == "Result")
        && let syn::PathArguments::AngleBracketed(generics) = &segment.arguments
        && let Some(syn::GenericArgument::Type(success)) = generics.args.first()
    {
        return Ok(success.clone());
    }
    Err(Error::new_spanned(signature, "this function must return `Result<T>`"))
}
