#![doc = include_str!("../README.md")]

mod expand;
mod model;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

/// Implements `Persist` for a struct or an enum, and `Described` if it is given a name.
#[proc_macro_derive(Persist, attributes(persist, hint))]
pub fn derive_persist(input: TokenStream) -> TokenStream {
    implement(input)
}

/// As the derive, for an outline of a type that is declared elsewhere. Its fields' types are never
/// read, so `persist!` need not know them.
#[proc_macro]
pub fn implement(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let item = model::Item::parse(&input);
    item.map_or_else(Error::into_compile_error, |item| expand::item(&item)).into()
}
