//! The code that is written for an item.
//!
//! It reaches fields only through patterns, so it never needs their types. Its own names start with
//! two underscores, so that no constant in the user's scope can take their place in a pattern. It
//! names no `std` and allows no lint, since the user's crate may lack the one and forbid the other.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, parse_quote};

use crate::model::{Field, Item, Names, Variant};

pub(crate) fn item(item: &Item<'_>) -> TokenStream {
    let Item { ident, ecs, .. } = item;
    let mut generics = item.generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(#ecs::Persist)));
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let described = item.name.as_ref().map(|name| {
        quote! {
            #[automatically_derived]
            impl #parameters #ecs::Described for #ident #arguments #bounds {
                const NAME: &'static str = #name;
            }
        }
    });
    let (encode, decode) = (encode(item), decode(item));
    let (map_entities, describe) = (map_entities(item), describe(item));
    quote! {
        #[automatically_derived]
        impl #parameters #ecs::Persist for #ident #arguments #bounds {
            #[inline]
            fn encode(&self, __output: &mut #ecs::Encoder) {
                #encode
            }

            fn decode(
                __input: &mut #ecs::Decoder<'_>,
            ) -> ::core::result::Result<Self, #ecs::DecodeError> {
                #decode
            }

            #[inline]
            fn map_entities(
                &mut self,
                __map: &mut dyn ::core::ops::FnMut(#ecs::Entity) -> #ecs::Entity,
            ) {
                #map_entities
            }

            fn describe(__describer: &mut #ecs::description::Describer) -> #ecs::description::Type {
                #describe
            }
        }

        #described
    }
}

/// A pattern that names every field, and the names that it binds them to.
fn pattern(variant: &Variant, mode: &TokenStream) -> (TokenStream, Vec<Ident>) {
    let Variant { path, fields, .. } = variant;
    let members = fields.iter().map(|field| &field.member);
    let bound: Vec<_> = (0..fields.len()).map(|place| format_ident!("__{place}")).collect();
    (quote!(#path { #(#members: #mode #bound),* }), bound)
}

fn encode(Item { ecs, variants, is_enum, .. }: &Item<'_>) -> TokenStream {
    let arms = (0_u32..).zip(variants).map(|(tag, variant)| {
        let (pattern, bound) = pattern(variant, &quote!(ref));
        let tag = is_enum.then(|| quote!(#ecs::Persist::encode(&#tag, __output);));
        quote!(#pattern => { #tag #(#ecs::Persist::encode(#bound, __output);)* })
    });
    quote!(match *self { #(#arms)* })
}

fn decode(Item { ident, ecs, support, variants, is_enum, .. }: &Item<'_>) -> TokenStream {
    let values = variants.iter().map(|Variant { path, fields, .. }| {
        let members = fields.iter().map(|field| &field.member);
        quote!(::core::result::Result::Ok(#path { #(#members: #ecs::Persist::decode(__input)?),* }))
    });
    if !is_enum {
        return values.collect();
    }
    let tags = 0..variants.len() as u32;
    quote! {
        match <u32 as #ecs::Persist>::decode(__input)? {
            #(#tags => #values,)*
            __tag => ::core::result::Result::Err(
                #support::no_variant(::core::stringify!(#ident), __tag),
            ),
        }
    }
}

fn map_entities(Item { ecs, variants, .. }: &Item<'_>) -> TokenStream {
    let arms = variants.iter().map(|variant| {
        let (pattern, bound) = pattern(variant, &quote!(ref mut));
        quote!(#pattern => { #(#ecs::Persist::map_entities(#bound, __map);)* })
    });
    quote!(match *self { #(#arms)* })
}

fn describe(item: &Item<'_>) -> TokenStream {
    let Item { support, version, .. } = item;
    let version = match &item.from {
        Some(older) => quote!(#support::version_from::<#older, Self>(#version)),
        None => quote!(#support::version(#version)),
    };
    let variants = item.variants.iter().map(|variant| {
        let fields = variant.fields.iter().map(|field| describe_field(item, variant, field));
        let (names, fields) = (names(&variant.names), list(fields));
        if item.is_enum { quote!(#support::variant(#names, #fields)) } else { fields }
    });
    let (constructor, parts) = if item.is_enum {
        (quote!(enumeration), list(variants))
    } else {
        (quote!(structure), variants.collect())
    };
    quote!(#support::#constructor::<Self>(__describer, #version, |__describer| #parts))
}

fn describe_field(item: &Item<'_>, Variant { path, .. }: &Variant, field: &Field) -> TokenStream {
    let (Item { ecs, support, .. }, Field { member, is_local, .. }) = (item, field);
    let borrow = quote! {
        |__whole: &Self| match __whole {
            #path { #member: __field, .. } => ::core::option::Option::Some(__field),
            _ => ::core::option::Option::None,
        }
    };
    let default = match &field.default {
        Some(value) => {
            quote!(::core::option::Option::Some(#ecs::Persist::encode(&#value, __output)))
        }
        None => quote! {{
            use #support::WithoutDefault as _;
            let __whole = #support::Probe::<Self>::default_value()?;
            #support::encode_field(&__whole, #borrow, __output)
        }},
    };
    let range = match &field.range {
        Some(range) => quote!(#support::range(#range)),
        None => quote!(::core::option::Option::None),
    };
    let hints = field.hints.iter().map(|(key, text)| quote!((#key, #text)));
    let names = names(&field.names);
    quote! {
        #support::field(
            __describer, #borrow, #names, |__output| #default, #range, #is_local, &[#(#hints),*],
        )
    }
}

fn list(items: impl Iterator<Item = TokenStream>) -> TokenStream {
    quote!(::core::convert::From::from([#(#items),*]))
}

fn names(Names { now, former }: &Names) -> TokenStream {
    quote!((#now, &[#(#former),*]))
}
