//! `#[flow]` on a struct: which fields are params and which are memory.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Expr, Field, Fields, ItemStruct, LitStr, Result, parse_quote};

enum Role {
    Param(Param),
    /// With its aliases.
    Memory(Vec<LitStr>),
}

#[derive(Default)]
struct Param {
    /// Without one, it is required.
    default: Option<TokenStream>,
    aliases: Vec<LitStr>,
    is_internal: bool,
}

pub(crate) fn expand(options: &TokenStream, mut item: ItemStruct) -> Result<TokenStream> {
    if !options.is_empty() {
        return Err(Error::new_spanned(options, "a flow's options go on its `impl` block"));
    }
    let Fields::Named(fields) = &mut item.fields else {
        return Err(Error::new_spanned(
            &item.ident,
            "a flow is a struct with named fields; write `{}` for none",
        ));
    };
    let (flow, visibility) = (&item.ident, &item.vis);
    let (impl_generics, type_generics, where_clause) = item.generics.split_for_impl();
    let turbofish = type_generics.as_turbofish();

    let support = quote!(::workhorse_engine::macro_support);
    let (mut params, mut remembered) = (Vec::new(), Vec::new());
    let (mut required, mut initial, mut methods, mut memory) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for field in &mut fields.named {
        let role = take_role(field)?;
        let (Some(name), ty) = (&field.ident, &field.ty) else { continue };
        if let Role::Param(Param { aliases, is_internal, .. }) = &role {
            let name = crate::stored_name(name);
            params.push(quote! {
                #support::ParamInfo { name: #name, aliases: &[#(#aliases),*], is_internal: #is_internal }
            });
            field.attrs.extend(aliases.iter().map(|alias| parse_quote!(#[serde(alias = #alias)])));
        }
        match role {
            Role::Param(Param { default: None, .. }) => {
                required.push(quote!(#name: #ty));
                initial.push(quote!(#name));
            }
            Role::Param(Param { default: Some(default), .. }) => {
                let stored = crate::stored_name(name);
                let (getter, setter) = (format_ident!("default_{stored}"), format_ident!("with_{stored}"));
                let doc = format!("Sets the param `{stored}`.");
                methods.push(quote! {
                    fn #getter() -> #ty { #default }
                    #[doc = #doc]
                    #visibility fn #setter(mut self, #name: #ty) -> Self { self.#name = #name; self }
                });
                initial.push(quote!(#name: Self::#getter()));
                let path = quote!(#flow #turbofish::#getter).to_string();
                field.attrs.push(parse_quote!(#[serde(default = #path)]));
            }
            Role::Memory(aliases) => {
                remembered.push(quote!((stringify!(#name), &[#(#aliases),*])));
                initial.push(quote!(#name: Default::default()));
                memory.push(name.clone());
                field.attrs.push(parse_quote!(#[serde(skip)]));
            }
        }
    }

    let fields = quote! {
        #support::FieldsInfo {
            module: module_path!(),
            flow: stringify!(#flow),
            params: &[#(#params),*],
            memory: &[#(#remembered),*],
        }
    };
    Ok(quote! {
        #[derive(#support::serde::Serialize, #support::serde::Deserialize)]
        #[serde(crate = "::workhorse_engine::macro_support::serde", bound(serialize = "", deserialize = ""))]
        #item

        #[allow(dead_code, clippy::all, clippy::pedantic)]
        impl #impl_generics #flow #type_generics #where_clause {
            /// The flow with its required params, and the default of every other.
            #visibility fn new(#(#required),*) -> Self { Self { #(#initial),* } }
            #(#methods)*
        }

        #support::inventory::submit!(#fields);

        impl #impl_generics #support::Remembers for #flow #type_generics #where_clause {
            const FIELDS: &'static #support::FieldsInfo = &#fields;

            fn memory(&self) -> ::workhorse_engine::Result<#support::Object> {
                #support::object([#((stringify!(#memory), #support::serde_json::to_value(&self.#memory))),*])
            }

            fn recall(&mut self, memory: &#support::Object) -> ::workhorse_engine::Result<()> {
                #(#support::recall(&mut self.#memory, stringify!(#memory), memory)?;)*
                let _ = memory;
                Ok(())
            }
        }
    })
}

fn take_role(field: &mut Field) -> Result<Role> {
    let memory = crate::take_attrs(&mut field.attrs, "memory").pop();
    let param = crate::take_attrs(&mut field.attrs, "param").pop();
    match (memory, param) {
        (Some(both), Some(_)) => Err(Error::new_spanned(both, "a field is a param or memory, not both")),
        (Some(memory), None) => read_memory(&memory).map(Role::Memory),
        (None, None) => Ok(Role::Param(Param::default())),
        (None, Some(param)) => read_param(&param).map(Role::Param),
    }
}

fn read_memory(attribute: &syn::Attribute) -> Result<Vec<LitStr>> {
    let mut aliases = Vec::new();
    if let syn::Meta::List(options) = &attribute.meta {
        crate::parse_options(options.tokens.clone(), |key, option| match key {
            "aliases" => crate::parse_names(option).map(|names| aliases = names),
            _ => Err(option.error("expected `aliases`")),
        })?;
    }
    Ok(aliases)
}

fn read_param(attribute: &syn::Attribute) -> Result<Param> {
    let mut param = Param::default();
    crate::parse_options(attribute.meta.require_list()?.tokens.clone(), |key, option| {
        match key {
            "default" if option.input.peek(syn::Token![=]) => {
                param.default = Some(match option.value()?.parse()? {
                    Expr::Lit(text) if matches!(text.lit, syn::Lit::Str(_)) => quote!(#text.into()),
                    value => quote!(#value),
                });
            }
            "default" => param.default = Some(quote!(Default::default())),
            "aliases" => param.aliases = crate::parse_names(option)?,
            "internal" => param.is_internal = true,
            _ => return Err(option.error("expected `default`, `aliases` or `internal`")),
        }
        Ok(())
    })?;
    if param.is_internal && param.default.is_none() {
        return Err(Error::new_spanned(
            attribute,
            "an operator never gives an internal param, so it needs a `default`",
        ));
    }
    Ok(param)
}
