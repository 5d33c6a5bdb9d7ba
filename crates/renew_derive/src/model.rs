//! What a declaration and its attributes say.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::ParseStream;
use syn::{
    AngleBracketedGenericArguments, Attribute, Data, DeriveInput, Error, Fields, Generics, Ident,
    LitInt, LitStr, Member, Result, Token, Type,
};

pub(crate) struct Item<'a> {
    pub(crate) ident: &'a Ident,
    pub(crate) generics: &'a Generics,
    /// The path of `renew_ecs`.
    pub(crate) ecs: TokenStream,
    /// The path of its module for generated code.
    pub(crate) support: TokenStream,
    pub(crate) name: Option<LitStr>,
    pub(crate) version: u32,
    pub(crate) from: Option<Type>,
    pub(crate) is_enum: bool,
    /// A struct has one.
    pub(crate) variants: Vec<Variant>,
}

pub(crate) struct Variant {
    /// `Self`, or `Self::Name`.
    pub(crate) path: TokenStream,
    pub(crate) names: Names,
    pub(crate) fields: Vec<Field>,
}

pub(crate) struct Field {
    pub(crate) member: Member,
    pub(crate) names: Names,
    /// An expression of the field's type.
    pub(crate) default: Option<TokenStream>,
    pub(crate) range: Option<TokenStream>,
    pub(crate) is_local: bool,
    pub(crate) hints: Vec<(String, LitStr)>,
}

/// What a field or a variant is called in data, and what it has been called.
pub(crate) struct Names {
    pub(crate) now: String,
    pub(crate) former: Vec<String>,
}

impl<'a> Item<'a> {
    pub(crate) fn parse(input: &'a DeriveInput) -> Result<Self> {
        let ident = &input.ident;
        let variants = match &input.data {
            Data::Struct(data) => {
                let (names, fields) = (Names::of(ident), Field::parse_all(&data.fields)?);
                vec![Variant { path: quote!(Self), names, fields }]
            }
            Data::Enum(data) => data.variants.iter().map(Variant::parse).collect::<Result<_>>()?,
            Data::Union(_) => return Err(Error::new(ident.span(), "a union cannot be saved")),
        };
        check_distinct(variants.iter().map(|variant| &variant.names), ident)?;
        for variant in &variants {
            check_distinct(variant.fields.iter().map(|field| &field.names), ident)?;
        }

        // Not `::renew_ecs`, so that `use hierarchy::renew_ecs;` is enough to find it.
        let (mut ecs, mut name, mut version, mut from) = (quote!(renew_ecs), None, 1, None);
        each_key(&input.attrs, "persist", |key, meta| {
            match key {
                "name" => name = Some(meta.value()?.parse()?),
                "version" => version = meta.value()?.parse::<LitInt>()?.base10_parse()?,
                "from" => from = Some(meta.value()?.parse()?),
                "crate" => ecs = up_to_comma(meta.value()?)?,
                _ => return Err(meta.error("expected `name`, `version`, `from` or `crate`")),
            }
            Ok(())
        })?;
        if version == 0 || version == 1 && from.is_some() {
            let reason =
                "versions start at 1, and a type that comes `from` another needs a later one";
            return Err(Error::new(ident.span(), reason));
        }
        let (generics, is_enum) = (&input.generics, matches!(input.data, Data::Enum(_)));
        let support = quote!(#ecs::description::derive);
        Ok(Self { ident, generics, ecs, support, name, version, from, is_enum, variants })
    }
}

impl Variant {
    fn parse(variant: &syn::Variant) -> Result<Self> {
        let (ident, mut names) = (&variant.ident, Names::of(&variant.ident));
        each_key(&variant.attrs, "persist", |key, meta| {
            names.parse(key, meta, "expected `name` or `was`")
        })?;
        Ok(Self { path: quote!(Self::#ident), names, fields: Field::parse_all(&variant.fields)? })
    }
}

impl Field {
    fn parse_all(fields: &Fields) -> Result<Vec<Self>> {
        fields.iter().zip(fields.members()).map(|(it, member)| Self::parse(it, member)).collect()
    }

    fn parse(source: &syn::Field, member: Member) -> Result<Self> {
        let mut names = match &member {
            Member::Named(ident) => Names::of(ident),
            Member::Unnamed(place) => Names { now: place.index.to_string(), former: Vec::new() },
        };
        let (mut default, mut range, mut is_local, mut hints) = (None, None, false, Vec::new());
        each_key(&source.attrs, "persist", |key, meta| {
            match key {
                "default" => {
                    let value = if meta.input.peek(Token![=]) {
                        up_to_comma(meta.value()?)?
                    } else {
                        quote!(::core::default::Default::default())
                    };
                    let ty = &source.ty;
                    default = Some(quote!(::core::convert::identity::<#ty>(#value)));
                }
                "range" => range = Some(up_to_comma(meta.value()?)?),
                "local" => is_local = true,
                _ => {
                    let expected = "expected `name`, `was`, `default`, `range` or `local`";
                    names.parse(key, meta, expected)?;
                }
            }
            Ok(())
        })?;
        each_key(&source.attrs, "hint", |key, meta| {
            hints.push((key.to_owned(), meta.value()?.parse()?));
            Ok(())
        })?;
        Ok(Self { member, names, default, range, is_local, hints })
    }
}

impl Names {
    fn of(ident: &Ident) -> Self {
        Self { now: ident.unraw().to_string(), former: Vec::new() }
    }

    fn parse(&mut self, key: &str, meta: &ParseNestedMeta<'_>, expected: &str) -> Result<()> {
        let text = || meta.value()?.parse().map(|text: LitStr| text.value());
        match key {
            "name" => self.now = text()?,
            "was" => self.former.push(text()?),
            _ => return Err(meta.error(expected)),
        }
        Ok(())
    }
}

/// A saved name must lead to one field or variant.
fn check_distinct<'a>(names: impl Iterator<Item = &'a Names>, owner: &Ident) -> Result<()> {
    let mut all: Vec<_> = names.flat_map(|it| it.former.iter().chain([&it.now])).collect();
    all.sort_unstable();
    match all.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => {
            Err(Error::new(owner.span(), format!("the name `{}` is used twice", pair[0])))
        }
        None => Ok(()),
    }
}

/// Visits each `key` of each `#[attribute(key, ..)]`.
fn each_key(
    attributes: &[Attribute],
    attribute: &str,
    mut visit: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    attributes.iter().filter(|it| it.path().is_ident(attribute)).try_for_each(|it| {
        it.parse_nested_meta(|meta| visit(&meta.path.require_ident()?.to_string(), &meta))
    })
}

/// Reads a value as bare tokens, which the compiler will parse where they are put.
fn up_to_comma(input: ParseStream<'_>) -> Result<TokenStream> {
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        // The commas of `::<A, B>` end nothing.
        if input.peek(Token![::]) && input.peek3(Token![<]) {
            input.parse::<AngleBracketedGenericArguments>()?.to_tokens(&mut tokens);
        } else {
            tokens.extend([input.parse::<TokenTree>()?]);
        }
    }
    Ok(tokens)
}
