//! The paths by which a user reaches each item of some crates.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use rustdoc_types::{Crate, Id, Item, ItemEnum};

pub(super) struct Api {
    /// By name.
    crates: BTreeMap<String, Crate>,
    /// A public path for each of their items, by the path at which it is defined.
    public: BTreeMap<Vec<String>, String>,
}

/// One public path, and what it leads to.
pub(super) struct Export<'a> {
    pub path: String,
    pub id: Id,
    /// `None` if another crate defines it.
    pub item: Option<&'a Item>,
}

impl Api {
    pub(super) fn new(crates: Vec<Crate>) -> Result<Self> {
        let named = |krate: Crate| (krate.paths[&krate.root].path.concat(), krate);
        let mut api = Self { crates: crates.into_iter().map(named).collect(), public: [].into() };
        let mut public = BTreeMap::new();
        for (name, krate) in &api.crates {
            public.insert(vec![name.clone()], name.clone());
            for export in api.exports(name)?.into_iter().filter(|export| export.item.is_some()) {
                if let Some(summary) = krate.paths.get(&export.id) {
                    public.entry(summary.path.clone()).or_insert(export.path);
                }
            }
        }
        api.public = public;
        Ok(api)
    }

    pub(super) fn crates(&self) -> impl Iterator<Item = &str> {
        self.crates.keys().map(String::as_str)
    }

    pub(super) fn get(&self, name: &str) -> &Crate {
        &self.crates[name]
    }

    pub(super) fn exports(&self, name: &str) -> Result<Vec<Export<'_>>> {
        let krate = self.get(name);
        let (mut exports, mut modules) = (Vec::new(), vec![(name.to_owned(), krate.root)]);
        while let Some((prefix, module)) = modules.pop() {
            let Some(ItemEnum::Module(module)) = krate.index.get(&module).map(|it| &it.inner)
            else {
                bail!("{prefix} re-exports the whole of an enum or of another crate's module");
            };
            for member in module.items.iter().map(|id| &krate.index[id]) {
                let (name, id) = match &member.inner {
                    ItemEnum::Use(import) if import.is_glob => {
                        modules.extend(import.id.map(|id| (prefix.clone(), id)));
                        continue;
                    }
                    ItemEnum::Use(import) => (Some(&import.name), import.id),
                    _ => (member.name.as_ref(), Some(member.id)),
                };
                let Some((name, id)) = name.zip(id) else { continue };
                let (path, item) = (format!("{prefix}::{name}"), krate.index.get(&id));
                let item = item.filter(|item| item.crate_id == 0);
                if matches!(item, Some(Item { inner: ItemEnum::Module(_), .. })) {
                    modules.push((path.clone(), id));
                }
                exports.push(Export { path, id, item });
            }
        }
        Ok(exports)
    }

    /// Returns a path to what `krate` knows as `id`, or `None` if a user cannot name it.
    pub(super) fn path_to(&self, krate: &Crate, id: Id) -> Option<String> {
        let defined = &krate.paths.get(&id)?.path;
        if self.crates.contains_key(&defined[0]) {
            return self.public.get(defined).cloned();
        }
        // Of others' items rustdoc tells only where they are defined, often in a private module.
        let parts: Vec<&str> = defined.iter().map(String::as_str).collect();
        Some(match parts[..] {
            ["core" | "alloc" | "std", module, .., name] => format!("std::{module}::{name}"),
            ["serde" | "serde_core", module, .., name] => format!("serde::{module}::{name}"),
            [krate, .., name] => format!("{krate}::{name}"),
            _ => parts.concat(),
        })
    }
}
