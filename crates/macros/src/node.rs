//! `#[node]`: the function keeps its name and arguments, but returns the call for `cx.node` to make.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, FnArg, Ident, ItemFn, Result, Type};

pub(crate) fn expand(options: TokenStream, mut item: ItemFn) -> Result<TokenStream> {
    let (mut stub, mut retries, mut volatile, mut aliases) = (None::<Expr>, quote!(0), false, Vec::new());
    crate::parse_options(options, |key, option| {
        match key {
            "stub" => stub = Some(option.value()?.parse()?),
            "retries" => retries = option.value()?.parse::<Expr>().map(|n| quote!(#n))?,
            "volatile" => volatile = true,
            "aliases" => aliases = crate::parse_names(option)?,
            _ => return Err(option.error("expected `stub`, `retries`, `volatile` or `aliases`")),
        }
        Ok(())
    })?;
    if let Some(word) = item.sig.asyncness {
        return Err(Error::new_spanned(
            word,
            "a node is a plain function; the engine runs it on a worker thread",
        ));
    }
    let output = crate::success_type(&item.sig)?;

    // Hygienic, so that an argument may have any of these names.
    let [ambient, dry_run, arguments] =
        ["ambient", "dry_run", "arguments"].map(|name| Ident::new(name, Span::mixed_site()));

    // The body runs on another thread, perhaps more than once, so it works on copies of the arguments.
    let (mut taken, mut names, mut copies, mut passed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut renamed = Vec::new();
    for argument in &mut item.sig.inputs {
        let FnArg::Typed(argument) = argument else {
            return Err(Error::new_spanned(argument, "a node is a free function and takes no `self`"));
        };
        let former = crate::take_names(&mut argument.attrs, "alias")?;
        let (name, ty) = (crate::argument_name(argument)?, &argument.ty);
        renamed.extend(former.iter().map(|old| quote!((#old, stringify!(#name)))));
        match &**ty {
            Type::Reference(to) if to.mutability.is_some() => {
                let why = "a resume serves a node's result without running it; return the new value instead";
                return Err(Error::new_spanned(ty, why));
            }
            Type::Reference(to) if crate::last_segment(&to.elem).is_some_and(|ty| ty.ident == "Paths") => {
                passed.push(quote!(#ambient));
                continue;
            }
            Type::Reference(_) => {
                copies.push(quote_spanned!(ty.span()=> let #name = ::std::borrow::ToOwned::to_owned(#name);));
                passed.push(quote!(&#name));
            }
            _ => passed.push(quote_spanned!(ty.span()=> ::core::clone::Clone::clone(&#name))),
        }
        taken.push(quote!(#name: #ty));
        names.push(name.clone());
    }

    let name = std::mem::replace(&mut item.sig.ident, format_ident!("__body"));
    let visibility = std::mem::replace(&mut item.vis, syn::Visibility::Inherited);
    let docs = crate::take_attrs(&mut item.attrs, "doc");
    let (generics, where_clause) = (&item.sig.generics, &item.sig.generics.where_clause);
    let declared = stub.is_some();
    let stub = stub.map_or_else(|| crate::blank(&output), |stub| quote!(#stub));
    Ok(quote! {
        #(#docs)*
        #[allow(clippy::all, clippy::pedantic)]
        #visibility fn #name #generics(#(#taken),*) -> ::workhorse_engine::Node<#output> #where_clause {
            #[allow(clippy::unnecessary_wraps, clippy::ref_option)]
            #[warn(clippy::all)]
            #item

            use ::workhorse_engine::macro_support as support;
            const INFO: support::NodeInfo = support::NodeInfo {
                module: module_path!(),
                name: stringify!(#name),
                aliases: &[#(#aliases),*],
                arguments: &[#(stringify!(#names)),*],
                renamed: &[#(#renamed),*],
                retries: #retries,
                volatile: #volatile,
                declares_stub: #declared,
            };
            support::inventory::submit!(INFO);

            let #arguments = [#((stringify!(#names), support::serde_json::to_value(&#names))),*];
            #(#copies)*
            support::node(&INFO, #arguments, move |#ambient, #dry_run| {
                let _ = #ambient;
                if #dry_run { Ok(#stub) } else { __body(#(#passed),*) }
            })
        }
    })
}
