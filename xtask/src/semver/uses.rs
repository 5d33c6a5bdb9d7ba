//! For each kind of item, code that compiles for as long as the item keeps its promises. A function
//! returns `None` if that code would have to name something private.

use rustdoc_types::{
    Attribute, Enum, Function, Generics, Id, Impl, Item, ItemEnum, Struct, StructKind, Trait, Type,
    TypeAlias, VariantKind,
};

use super::syntax::{Scope, Syntax, join};

/// Lets code state a type exactly, with no coercion.
pub(super) const PRELUDE: &str =
    "use std::marker::PhantomData as Is; fn type_of<T: ?Sized>(_: &T) -> Is<T> { Is }";

/// Two glob imports of one name clash, unless they lead to the same item. Across crates, the clash
/// is only a lint so far.
pub(super) fn same_item(path: &str, other: &str) -> String {
    format!(
        "#![deny(future_incompatible)] \
         mod a {{ pub use ::{path} as Item; }} mod b {{ pub use ::{other} as Item; }} \
         use {{a::*, b::*}}; use self::Item as Same;"
    )
}

/// A function with the release's signature, which hands its arguments on.
pub(super) fn call(
    syntax: Syntax<'_>,
    outer: &Scope,
    path: &str,
    function: &Function,
) -> Option<String> {
    let mut scope = syntax.scope(outer, &function.generics)?;
    let own = join(&scope.parameters[outer.parameters.len()..], ", ", |it| Some(it.1.clone()))?;
    // Outside its `impl`, the output has to say that it borrows from `self`.
    let inputs = &function.sig.inputs;
    let borrows = match inputs.first() {
        Some((name, Type::BorrowedRef { lifetime, .. })) if name == "self" => {
            Syntax { elided: lifetime.as_deref().unwrap_or("'this"), ..syntax }
        }
        _ => syntax,
    };
    scope.lifetimes.extend((borrows.elided == "'this").then(|| "'this".to_owned()));
    let parameters = join(inputs.iter().enumerate(), ", ", |(n, (_, ty))| {
        Some(format!("a{n}: {}", if n == 0 { borrows } else { syntax }.ty(ty)?))
    })?;
    let arguments = join(0..inputs.len(), ", ", |n| Some(format!("a{n}")))?;
    Some(format!(
        "{} fn f{}({parameters}) -> {} {} {{ {path}::<{own}>({arguments}){} }}",
        qualifiers(function),
        scope.declaration(),
        borrows.output(&function.sig.output)?,
        scope.where_clause(),
        if function.header.is_async { ".await" } else { "" },
    ))
}

fn qualifiers(function: &Function) -> String {
    let header = &function.header;
    let words =
        [(header.is_const, "const "), (header.is_async, "async "), (header.is_unsafe, "unsafe ")];
    words.iter().filter(|word| word.0).map(|word| word.1).collect()
}

pub(super) fn constant(syntax: Syntax<'_>, scope: &Scope, path: &str, ty: &Type) -> Option<String> {
    let ty = Syntax { elided: "'static", ..syntax }.ty(ty)?;
    Some(function(
        scope,
        "",
        &format!("const {{ &{path} }}; {}", has_type(&format!("&{path}"), &ty)),
    ))
}

pub(super) fn alias(syntax: Syntax<'_>, name: &str, alias: &TypeAlias) -> Option<String> {
    let (scope, ty) = declared(syntax, name, &alias.generics)?;
    Some(function(&scope, &format!("it: &{ty}"), &has_type("it", &syntax.ty(&alias.type_)?)))
}

/// Takes a value apart. If a user may also build one, the pattern names every field.
pub(super) fn structure(
    syntax: Syntax<'_>,
    name: &str,
    item: &Item,
    shape: &Struct,
) -> Option<String> {
    let (scope, ty) = declared(syntax, name, &shape.generics)?;
    let fields = match &shape.kind {
        StructKind::Unit => Fields::None,
        StructKind::Tuple(fields) => Fields::Tuple(fields),
        StructKind::Plain { fields, has_stripped_fields } => {
            Fields::Named(fields, *has_stripped_fields)
        }
    };
    let arm = arm(Syntax { this: &ty, ..syntax }, name, item, fields)?;
    Some(function(&scope, &format!("it: &{ty}"), &format!("match it {{ {arm} }}")))
}

/// Matches each variant, and if none has fields, casts each to its number.
pub(super) fn enumeration(
    syntax: Syntax<'_>,
    name: &str,
    item: &Item,
    shape: &Enum,
) -> Option<String> {
    let (scope, ty) = declared(syntax, name, &shape.generics)?;
    let (mut arms, mut casts, mut number) = (String::new(), Some(String::new()), 0);
    for member in shape.variants.iter().map(|id| &syntax.krate.index[id]) {
        let ItemEnum::Variant(variant) = &member.inner else { return None };
        let path = format!("{name}::{}", member.name.as_ref()?);
        let fields = match &variant.kind {
            VariantKind::Plain => Fields::None,
            VariantKind::Tuple(fields) => Fields::Tuple(fields),
            VariantKind::Struct { fields, has_stripped_fields } => {
                Fields::Named(fields, *has_stripped_fields)
            }
        };
        number =
            variant.discriminant.as_ref().map_or(Ok(number), |it| it.value.parse::<i128>()).ok()?;
        let cast = format!("const _: [(); 1] = [(); ({path} as i128 == {number}) as usize];");
        casts = casts.filter(|_| matches!(fields, Fields::None)).map(|casts| casts + &cast);
        arms += &arm(Syntax { this: &ty, ..syntax }, &path, member, fields)?;
        number += 1;
    }
    if shape.has_stripped_variants || may_grow(item) {
        (arms, casts) = (arms + "_ => {}", None);
    }
    let body = format!("match it {{ {arms} }} {}", casts.unwrap_or_default());
    Some(function(&scope, &format!("it: &{ty}"), &body))
}

/// A field is left out, or marked as missing, if it is private.
enum Fields<'a> {
    None,
    Tuple(&'a [Option<Id>]),
    Named(&'a [Id], bool),
}

fn arm(syntax: Syntax<'_>, path: &str, item: &Item, fields: Fields<'_>) -> Option<String> {
    let (ids, has_private) = match fields {
        Fields::None => (Vec::new(), false),
        Fields::Tuple(ids) => (ids.iter().flatten().copied().collect(), ids.contains(&None)),
        Fields::Named(ids, has_private) => (ids.to_vec(), has_private),
    };
    let (mut named, mut bare, mut body) = (String::new(), String::new(), String::new());
    for (n, field) in ids.iter().map(|id| &syntax.krate.index[id]).enumerate() {
        let ItemEnum::StructField(ty) = &field.inner else { return None };
        named += &format!("{}: f{n}, ", field.name.as_ref()?);
        bare += &format!("f{n}, ");
        body += &has_type(&format!("f{n}"), &syntax.ty(ty)?);
    }
    let pattern = match fields {
        _ if has_private || may_grow(item) => format!("{{ {named} .. }}"),
        Fields::None => String::new(),
        Fields::Tuple(_) => format!("({bare})"),
        Fields::Named(..) => format!("{{ {named} }}"),
    };
    Some(format!("{path} {pattern} => {{ {body} }}"))
}

fn may_grow(item: &Item) -> bool {
    item.attrs.contains(&Attribute::NonExhaustive)
}

/// A subtrait of `bound`, which only a type that has `bound` can have.
pub(super) fn implements(
    syntax: Syntax<'_>,
    scope: &Scope,
    bound: &str,
    block: &Impl,
) -> Option<String> {
    let scope = Scope {
        lifetimes: [&scope.lifetimes[..], &[syntax.elided.to_owned()]].concat(),
        ..scope.clone()
    };
    let is_unsized =
        matches!(block.for_, Type::Slice(_) | Type::DynTrait(_)) || syntax.this == "str";
    let sized = if is_unsized { "" } else { "Sized +" };
    let mut body = String::new();
    for member in block.items.iter().map(|id| &syntax.krate.index[id]) {
        if let ItemEnum::AssocType { generics, type_: Some(ty), .. } = &member.inner
            && let Some(ty) = syntax.ty(ty).filter(|_| generics.params.is_empty())
        {
            let name = member.name.as_ref()?;
            body += &format!("let _: crate::Is<{ty}> = crate::Is::<<Self as {bound}>::{name}>;");
        }
    }
    let (generics, arguments, clause) =
        (scope.declaration(), scope.arguments(), scope.where_clause());
    Some(format!(
        "trait Has{generics}: {sized} {bound} {clause} {{ fn f(&self); }} \
         impl{generics} Has{arguments} for {} {clause} {{ fn f(&self) {{ {body} }} }}",
        syntax.this,
    ))
}

/// Returns a scope in which `This` is any type that has the trait, and the trait as a bound.
pub(super) fn implementor(
    syntax: Syntax<'_>,
    name: &str,
    shape: &Trait,
) -> Option<(Scope, String)> {
    let (mut scope, bound) = declared(Syntax { this: "This", ..syntax }, name, &shape.generics)?;
    scope.declare("This");
    scope.predicates.push(format!("This: {bound}"));
    Some((scope, bound))
}

/// Relies on the trait's supertraits; and, unless it is sealed or has a blanket implementation,
/// implements it with only the members that were required.
pub(super) fn implement(syntax: Syntax<'_>, name: &str, shape: &Trait) -> Option<String> {
    let index = &syntax.krate.index;
    let (any, bound) = implementor(syntax, name, shape)?;
    let this = Syntax { this: "This", ..syntax };
    let public = Vec::from_iter(shape.bounds.chunks(1).filter_map(|bound| this.bounds(bound)));
    let (generics, supertraits) = (any.declaration(), public.join(" + "));
    let mut code = format!(
        "fn needs<This: {supertraits}>() {{}} fn has{generics}() {} {{ needs::<This>() }}",
        any.where_clause(),
    );
    let has_types =
        shape.items.iter().any(|id| matches!(index[id].inner, ItemEnum::AssocType { .. }));
    if shape.is_dyn_compatible && !has_types {
        code += &function(&any, &format!("_: &dyn {bound}"), "");
    }
    let is_blanket =
        |id| matches!(&index[id].inner, ItemEnum::Impl(it) if matches!(it.for_, Type::Generic(_)));
    if public.len() < shape.bounds.len() || shape.implementations.iter().any(is_blanket) {
        return Some(code);
    }
    let (mut scope, bound) = declared(syntax, name, &shape.generics)?;
    // The binder keeps the compiler from finding at once that `Mine` has none of these.
    scope.predicates.push(format!("for<'any> Self: {}", syntax.bounds(&shape.bounds)?));
    let (mut members, mut types) = (String::new(), String::new());
    for member in shape.items.iter().map(|id| &index[id]) {
        let name = member.name.as_ref()?;
        members += &match &member.inner {
            ItemEnum::Function(function) if !function.has_body => stub(syntax, name, function)?,
            ItemEnum::AssocConst { type_, value: None } => {
                format!("const {name}: {} = panic!();", syntax.ty(type_)?)
            }
            ItemEnum::AssocType { bounds, .. } => {
                scope.declare(name);
                scope.predicates.push(format!("{name}: {}", syntax.bounds(bounds)?));
                types += &format!("{name}, ");
                format!("type {name} = {name};")
            }
            _ => continue,
        };
    }
    Some(format!(
        "{code} struct Mine<T>(T); {} impl{} {bound} for Mine<({types})> {} {{ {members} }}",
        if shape.is_unsafe { "unsafe" } else { "" },
        scope.declaration(),
        scope.where_clause(),
    ))
}

fn stub(syntax: Syntax<'_>, name: &str, function: &Function) -> Option<String> {
    let scope = syntax.scope(&Scope::default(), &function.generics)?;
    let inputs = join(&function.sig.inputs, ", ", |(name, ty)| {
        Some(format!("{}: {}", if name == "self" { name } else { "_" }, syntax.ty(ty)?))
    })?;
    Some(format!(
        "{} fn {name}{}({inputs}) -> {} {} {{ loop {{}} }}",
        qualifiers(function),
        scope.declaration(),
        syntax.output(&function.sig.output)?,
        scope.where_clause(),
    ))
}

/// Returns the examples in `docs` that rustdoc would compile.
pub(super) fn examples(docs: &str) -> impl Iterator<Item = String> {
    docs.split("```").skip(1).step_by(2).filter_map(|block| {
        let (tags, code) = block.split_once('\n')?;
        let compiles = |tag: &str| matches!(tag.trim(), "" | "rust" | "no_run" | "should_panic");
        let shown = code.lines().map(|line| match line.trim_start() {
            "#" => "",
            line => line.strip_prefix("# ").unwrap_or(line),
        });
        // A closure may end in a `Result`, as an example may.
        let code = Vec::from_iter(shown).join("\n");
        tags.split(',').all(compiles).then(|| format!("fn f() {{ || {{\n{code}\n}}; }}"))
    })
}

/// Returns the parameters of a generic item, and its name with them as arguments.
fn declared(syntax: Syntax<'_>, name: &str, generics: &Generics) -> Option<(Scope, String)> {
    let scope = syntax.scope(&Scope::default(), generics)?;
    let ty = format!("{name}{}", scope.arguments());
    Some((scope, ty))
}

fn function(scope: &Scope, parameters: &str, body: &str) -> String {
    format!("fn f{}({parameters}) {} {{ {body} }}", scope.declaration(), scope.where_clause())
}

fn has_type(reference: &str, ty: &str) -> String {
    format!("let found = crate::type_of({reference}); let _: crate::Is<{ty}> = found;")
}
