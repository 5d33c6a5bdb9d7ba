//! Keeps an edit from reaching the prims that are composed from the edited one.
//!
//! In the world those are entities of their own, which did not change. So each repeats, as a
//! stronger opinion, what the source says of it.

use usd_stage::Prim;

use super::{Plan, SpecId, refusal};
use crate::SyncError;
use crate::content::api_schemas;
use crate::node::VISIBILITY;
use crate::schema::has_schema;
use crate::sync::UsdSyncService;
use crate::sync::edit::Key;

/// What one spec says that its echoes would hear.
#[derive(Default, PartialEq)]
struct Leak<'a> {
    removal: bool,
    retyping: bool,
    ops: bool,
    order: bool,
    kind: bool,
    schemas: Vec<&'a str>,
    /// Names and declarations.
    attributes: Vec<(&'a str, &'a str)>,
    links: Vec<&'a str>,
    new_children: Vec<&'a str>,
}

impl<'a> Plan<'a> {
    pub(super) fn shield_echoes(&mut self) -> Result<(), SyncError> {
        let UsdSyncService { source, sharing, .. } = self.service;
        if sharing.is_empty() {
            return Ok(());
        }
        // An echo's echoes are the original's too, so the shields need none of their own.
        let leaks: Vec<_> = (0..self.specs.len())
            .filter_map(|id| Some((self.specs[id].site?, self.leak(id))))
            .filter(|(_, leak)| *leak != Leak::default())
            .collect();
        for (site, leak) in leaks {
            for echo in sharing.echoes(&source.stage, site) {
                if leak.retyping {
                    let reason = format!("cannot change type, as {} is made of it", echo.path());
                    return Err(refusal(site, reason));
                }
                self.shield(echo, &leak);
            }
        }
        Ok(())
    }

    fn leak(&self, id: SpecId) -> Leak<'a> {
        let (spec, service) = (&self.specs[id], self.service);
        let mut leak = Leak {
            removal: spec.active == Some(false),
            order: spec.order.is_some(),
            links: spec.links.keys().copied().collect(),
            ..Leak::default()
        };
        let Some(key) = spec.key else { return leak };
        leak.new_children.extend(service.edits.placed_under(key).map(|it| service.name_of(it)));
        if let Some(opinions) = service.edits.get(key).map(|edit| &edit.opinions) {
            leak.retyping = opinions.type_name.is_some();
            leak.kind = opinions.kind.is_some();
            leak.schemas.extend(api_schemas(&opinions.attributes).map(|(schema, _)| schema));
            leak.ops = opinions.ops.is_some();
            leak.attributes.extend(opinions.visible.map(|_| (VISIBILITY, "token")));
            for attribute in &opinions.attributes {
                if attribute.is_relationship() {
                    leak.links.push(&attribute.name);
                } else {
                    leak.attributes.push((&attribute.name, attribute.declaration));
                }
            }
        }
        leak
    }

    fn shield(&mut self, echo: Prim<'a>, leak: &Leak<'a>) {
        let key = Key::Prim(echo.index());
        let Some(id) = self.spec(key) else { return };
        let spec = &mut self.specs[id];
        if leak.removal {
            spec.active = Some(true);
        }
        spec.keeps_ops |= leak.ops;
        spec.keeps_kind |= leak.kind;
        spec.keeps_schemas.extend(leak.schemas.iter().map(|&it| (it, has_schema(echo, it))));
        spec.keeps.extend(leak.attributes.iter().copied());
        for &name in &leak.links {
            spec.links.entry(name).or_insert(echo);
        }
        if leak.order {
            self.add_order(key, true);
        }
        for &name in &leak.new_children {
            let child = self.child(id, name);
            self.specs[child].active = Some(false);
        }
    }
}
