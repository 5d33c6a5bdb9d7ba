//! Keeps an edit from reaching the prims that are composed from the edited one.
//!
//! In the world those are entities of their own, which did not change. So each repeats, as a
//! stronger opinion, what the source says of it.

use usd_stage::Prim;

use super::{Plan, SpecId, refusal};
use crate::SyncError;
use crate::content::api_schemas;
use crate::look::hands_down_skin;
use crate::node::VISIBILITY;
use crate::schema::has_schema;
use crate::sync::UsdSyncService;
use crate::sync::dependents::lineage;
use crate::sync::edit::Key;

/// What one spec says that would reach its prim's dependents.
#[derive(Default, PartialEq)]
struct Overrides<'a> {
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
    pub(super) fn isolate_dependents(&mut self) -> Result<(), SyncError> {
        let UsdSyncService { source, dependents, .. } = self.service;
        if dependents.is_empty() {
            return Ok(());
        }
        // A dependent's dependents are the original's too, so one pass is enough.
        let all: Vec<_> = (0..self.specs.len())
            .filter_map(|id| Some((self.specs[id].site?, self.overrides(id))))
            .filter(|(_, overrides)| *overrides != Overrides::default())
            .collect();
        for (site, overrides) in all {
            for dependent in dependents.of(&source.stage, site) {
                // No opinion takes a type away.
                if overrides.retyping
                    && dependent.type_name().is_empty()
                    && self.spec(Key::Prim(dependent.index())).is_some()
                {
                    let reason =
                        format!("cannot change type, as {} is made of it", dependent.path());
                    return Err(refusal(site, reason));
                }
                self.isolate(dependent, &overrides);
            }
        }
        Ok(())
    }

    fn overrides(&self, id: SpecId) -> Overrides<'a> {
        let (spec, service) = (&self.specs[id], self.service);
        let mut overrides = Overrides {
            removal: spec.active == Some(false),
            order: spec.order.is_some(),
            links: spec.links.keys().copied().collect(),
            ..Overrides::default()
        };
        let Some(key) = spec.key else { return overrides };
        overrides
            .new_children
            .extend(service.edits.placed_under(key).map(|it| service.name_of(it)));
        if let Some(opinions) = service.edits.get(key).map(|edit| &edit.opinions) {
            overrides.retyping = opinions.type_name.is_some();
            overrides.kind = opinions.kind.is_some();
            overrides.schemas.extend(api_schemas(&opinions.attributes).map(|(schema, _)| schema));
            overrides.ops = opinions.ops.is_some();
            overrides.attributes.extend(opinions.visible.map(|_| (VISIBILITY, "token")));
            for attribute in &opinions.attributes {
                if attribute.is_relationship() || attribute.is_connection() {
                    overrides.links.push(&attribute.name);
                }
                if !attribute.is_relationship() {
                    overrides.attributes.push((&attribute.name, attribute.declaration));
                }
            }
        }
        overrides
    }

    fn isolate(&mut self, dependent: Prim<'a>, overrides: &Overrides<'a>) {
        let key = Key::Prim(dependent.index());
        let Some(id) = self.spec(key) else { return };
        let spec = &mut self.specs[id];
        if overrides.removal {
            spec.active = Some(true);
        }
        spec.keeps_type |= overrides.retyping;
        spec.keeps_ops |= overrides.ops;
        spec.keeps_kind |= overrides.kind;
        spec.keeps_schemas
            .extend(overrides.schemas.iter().map(|&it| (it, has_schema(dependent, it))));
        spec.keeps.extend(overrides.attributes.iter().copied());
        for &name in &overrides.links {
            // An empty list would shut out the skeleton that it inherits.
            let binds = |it: &Prim<'_>| it.is_relationship(name) && hands_down_skin(*it, name);
            let binder = lineage(dependent).find(binds);
            spec.keeps_schemas.extend(binder.map(|_| ("SkelBindingAPI", true)));
            spec.links.entry(name).or_insert(binder.unwrap_or(dependent));
        }
        if overrides.order {
            self.add_order(key, true);
        }
        for &name in &overrides.new_children {
            let child = self.child(id, name);
            self.specs[child].active = Some(false);
        }
    }
}
