//! A program that uses every public item of a release, in all the ways that a user may rely on.

use anyhow::Result;
use rustdoc_types::{Crate, Id, Impl, Item, ItemEnum};

use super::api::{Api, Export};
use super::syntax::{Scope, Syntax};
use super::uses;

/// Traits that rustdoc lists, and stable Rust cannot name.
const UNSTABLE: [&str; 4] = ["Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"];

#[derive(Default)]
pub(super) struct Program {
    /// What each piece of code uses, and the code.
    uses: Vec<(String, String)>,
    unchecked: Vec<String>,
}

impl Program {
    /// Covers the crates of `api` that are `wanted`.
    pub(super) fn new(api: &Api, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut program = Self::default();
        for name in api.crates().filter(|name| wanted(name)) {
            let krate = api.get(name);
            let syntax = Syntax { api, krate, this: "Self", elided: "'_" };
            for export in api.exports(name)? {
                program.export(syntax, &export);
            }
            for item in in_order(krate) {
                if let ItemEnum::Impl(block) = &item.inner {
                    program.implementation(syntax, block);
                }
                for example in uses::examples(item.docs.as_deref().unwrap_or_default()) {
                    let place = item.name.as_deref().unwrap_or_default();
                    program.add(format!("the example of `{place}` in {name}"), Some(example));
                }
            }
        }
        Ok(program)
    }

    pub(super) fn len(&self) -> usize {
        self.uses.len()
    }

    pub(super) fn unchecked(&self) -> &[String] {
        &self.unchecked
    }

    /// Each use is a module, so that it may pick its names freely.
    pub(super) fn source(&self) -> String {
        let modules =
            self.uses.iter().enumerate().map(|(n, (_, code))| format!("mod m{n} {{ {code} }}\n"));
        format!("#![allow(warnings)] {}\n", uses::PRELUDE) + &String::from_iter(modules)
    }

    /// Names what a line of the source uses. They count from 1.
    pub(super) fn subject_at(&self, line: usize) -> &str {
        let mut last_line = 1;
        let found = self.uses.iter().find(|(_, code)| {
            last_line += code.split('\n').count();
            last_line >= line
        });
        found.map_or("the program", |(subject, _)| subject)
    }

    fn add(&mut self, subject: String, code: Option<String>) {
        match code {
            Some(code) => self.uses.push((subject, code)),
            None => self.unchecked.push(subject),
        }
    }

    fn export(&mut self, syntax: Syntax<'_>, Export { path, id, item }: &Export<'_>) {
        let first_path = syntax.api.path_to(syntax.krate, *id);
        self.add(path.clone(), Some(uses::same_item(path, first_path.as_ref().unwrap_or(path))));
        let Some(item) = item.filter(|_| first_path.as_ref() == Some(path)) else { return };
        let (name, outer) = (format!("::{path}"), Scope::default());
        let code = match &item.inner {
            ItemEnum::Function(function) => uses::call(syntax, &outer, &name, function),
            ItemEnum::Constant { type_, .. } => uses::constant(syntax, &outer, &name, type_),
            ItemEnum::Static(value) => uses::constant(syntax, &outer, &name, &value.type_),
            ItemEnum::TypeAlias(alias) => uses::alias(syntax, &name, alias),
            ItemEnum::Struct(shape) => uses::structure(syntax, &name, item, shape),
            ItemEnum::Enum(shape) => uses::enumeration(syntax, &name, item, shape),
            ItemEnum::Trait(shape) => {
                if let Some((scope, bound)) = uses::implementor(syntax, &name, shape) {
                    let owner = format!("<This as {bound}>");
                    self.members(
                        Syntax { this: "This", ..syntax },
                        &scope,
                        &owner,
                        path,
                        &shape.items,
                    );
                }
                uses::implement(syntax, &name, shape)
            }
            _ => return,
        };
        self.add(path.clone(), code);
    }

    /// Passes over a block for a private type or trait, which was never a user's to rely on.
    fn implementation(&mut self, syntax: Syntax<'_>, block: &Impl) {
        // A trait's arguments are repeated where no lifetime may be left out.
        let syntax =
            if block.trait_.is_some() { Syntax { elided: "'any", ..syntax } } else { syntax };
        let Some(ty) = syntax.ty(&block.for_) else { return };
        let syntax = Syntax { this: &ty, ..syntax };
        let (subject, scope) =
            (&ty.replace("<::", "<"), syntax.scope(&Scope::default(), &block.generics));
        let subject = subject.trim_start_matches("::");
        let Some(trait_) = &block.trait_ else {
            match scope {
                Some(scope) => {
                    self.members(syntax, &scope, &format!("<{ty}>"), subject, &block.items);
                }
                None => self.add(subject.to_owned(), None),
            }
            return;
        };
        let Some(bound) = syntax.path(trait_) else { return };
        let is_unstable = UNSTABLE.iter().any(|name| bound.ends_with(&format!("::{name}")));
        // A blanket implementation is checked where it is written, and not for each type.
        if !block.is_negative && block.blanket_impl.is_none() && !is_unstable {
            let code = scope.and_then(|scope| uses::implements(syntax, &scope, &bound, block));
            self.add(format!("{subject} as {}", trait_.path), code);
        }
    }

    fn members(
        &mut self,
        syntax: Syntax<'_>,
        scope: &Scope,
        owner: &str,
        subject: &str,
        ids: &[Id],
    ) {
        for member in ids.iter().map(|id| &syntax.krate.index[id]) {
            let name = member.name.as_deref().unwrap_or_default();
            let path = format!("{owner}::{name}");
            let code = match &member.inner {
                ItemEnum::Function(function) => uses::call(syntax, scope, &path, function),
                ItemEnum::AssocConst { type_, .. } => uses::constant(syntax, scope, &path, type_),
                _ => continue,
            };
            self.add(format!("{subject}::{name}"), code);
        }
    }
}

fn in_order(krate: &Crate) -> Vec<&Item> {
    let mut items = Vec::from_iter(krate.index.values().filter(|item| item.crate_id == 0));
    items.sort_by_key(|item| item.id);
    items
}
