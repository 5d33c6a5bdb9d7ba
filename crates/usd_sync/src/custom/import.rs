//! The attribute components of an imported stage.

use std::mem::take;

use renew_ecs::World;
use usd_stage::UsdError;

use super::schema::{Access, Schema};
use crate::attribute::Datum;
use crate::{ImportedStage, built_in};

impl ImportedStage {
    pub(crate) fn read_components(&mut self) -> Result<(), UsdError> {
        let Some(schemas) = &self.schemas else { return Ok(()) };
        let (mut writer, time) = (schemas.writer(), self.time());
        for prim in self.stage.prims() {
            for schema in 0..schemas.len() {
                let place = (&self.stage, prim);
                match schemas.read(schema, place, time, &mut self.report)? {
                    Some(component) if writer.accepts(schema, &component.bytes) => {
                        self.components.insert((prim.index(), schema), component);
                    }
                    Some(_) => {
                        let name = &schemas.all[schema].name;
                        let cause = format!("{name} fails its schema's checks, and is ignored");
                        self.report.add(&cause, || prim.path());
                    }
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// Fills in the entity references, once the prims have entities.
    pub(crate) fn resolve_components(&mut self) {
        let Some(schemas) = &self.schemas else { return };
        for (&(_, schema), component) in &mut self.components {
            let Schema { mapping, access, default, .. } = &schemas.all[schema];
            if component.references.is_empty() {
                continue;
            }
            for (place, mut data) in take(&mut component.references) {
                for datum in data.iter_mut().flatten() {
                    if let Datum::Entities(targets) = datum {
                        targets.iter_mut().for_each(|it| *it = self.entities[it.index() as usize]);
                    }
                }
                let binding = &mapping.bindings[place];
                if !mapping.set_all(binding, &mut component.bytes, &data) {
                    mapping.copy(binding, &mut component.bytes, default);
                }
            }
            // A set of entities is in the order of their handles.
            if let Access::Described(descriptor) = access
                && let Ok(sorted) = descriptor.map_entities(&component.bytes, |it| it)
            {
                component.bytes = sorted;
            }
        }
    }

    pub(crate) fn spawn_components(&mut self, world: &mut World) {
        self.resolve_components();
        if !self.components.is_empty() {
            built_in::register(world);
        }
        let Some(mut writer) = self.schemas.as_ref().map(|it| it.writer()) else { return };
        for (&(prim, schema), component) in &self.components {
            writer.put(world, self.entities[prim], schema, Some(&component.bytes));
        }
    }

    pub(crate) fn component(&self, prim: usize, schema: usize) -> Option<&[u8]> {
        self.components.get(&(prim, schema)).map(|component| &*component.bytes)
    }
}
