//! `#[turn]`

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, Expr, Fields, ItemStruct, LitStr, Result, Type};

pub(crate) fn expand(options: TokenStream, item: &ItemStruct) -> Result<TokenStream> {
    let (mut prompt, mut reply, mut stub, mut check) = (None::<LitStr>, None::<Type>, None, None::<Expr>);
    let [mut power, mut timeout, mut retries, mut reframes] = [(); 4].map(|()| quote!(None));
    let mut renamed = Vec::new();
    crate::parse_options(options, |key, option| {
        let value = || option.value()?.parse::<Expr>();
        match key {
            "prompt" => prompt = Some(option.value()?.parse()?),
            "reply" => reply = Some(option.value()?.parse()?),
            "stub" => stub = Some(value()?),
            "check" => check = Some(value()?),
            "power" => power = value().map(|tier| quote!(Some(#tier)))?,
            "timeout_s" => timeout = value().map(|s| quote!(Some(::core::time::Duration::from_secs(#s))))?,
            "retries" => retries = value().map(|n| quote!(Some(#n)))?,
            "reframes" => reframes = value().map(|n| quote!(Some(#n)))?,
            "renamed" => option.parse_nested_meta(|old| {
                let (now, old) =
                    (old.value()?.parse::<LitStr>()?, crate::stored_name(old.path.require_ident()?));
                renamed.push(quote!((#old, #now)));
                Ok(())
            })?,
            _ => {
                let known = "`prompt`, `reply`, `power`, `timeout_s`, `retries`, `reframes`, `check`, `stub` or `renamed`";
                return Err(option.error(format!("expected {known}")));
            }
        }
        Ok(())
    })?;
    let (Some(prompt), Some(reply)) = (prompt, reply) else {
        let usage = "a turn names its prompt and its reply: `#[turn(prompt = \"greet\", reply = Greeting)]`";
        return Err(Error::new(Span::call_site(), usage));
    };
    if let Fields::Unnamed(fields) = &item.fields {
        return Err(Error::new_spanned(fields, "name these fields: they are the prompt's variables"));
    }

    let name = &item.ident;
    let (impl_generics, type_generics, where_clause) = item.generics.split_for_impl();
    let declared = stub.is_some();
    let stub = stub.map_or_else(|| crate::blank(&reply), |stub| quote!(#stub));
    let check = check.map(|check| {
        quote! { fn check(&self, reply: &#reply) -> ::core::result::Result<(), String> { #check(self, reply) } }
    });
    Ok(quote! {
        #[derive(::workhorse_engine::macro_support::serde::Serialize)]
        #[serde(crate = "::workhorse_engine::macro_support::serde")]
        #item

        impl #impl_generics ::workhorse_engine::Turn for #name #type_generics #where_clause {
            type Reply = #reply;
            const PROMPT: &'static str = #prompt;
            const OPTIONS: ::workhorse_engine::agent::TurnOptions =
                ::workhorse_engine::macro_support::turn_options(#power, #timeout, #retries, #reframes);
            const RENAMED: ::workhorse_engine::macro_support::Renamed = &[#(#renamed),*];
            const DECLARES_STUB: bool = #declared;
            fn stub(&self) -> #reply { #stub }
            #check
        }

        ::workhorse_engine::macro_support::inventory::submit! {
            ::workhorse_engine::macro_support::TurnInfo {
                module: module_path!(), name: stringify!(#name), prompt: #prompt, declares_stub: #declared,
                renamed: &[#(#renamed),*],
                reply_schema: ::workhorse_engine::macro_support::schema::<#reply>,
            }
        }
    })
}
