//! The attribute components of an imported stage.

use renew_ecs::World;
use usd_stage::UsdError;

use crate::ImportedStage;
use crate::attribute::Datum;

impl ImportedStage {
    pub(crate) fn read_components(&mut self) -> Result<(), UsdError> {
        let Some(schemas) = &self.schemas else { return Ok(()) };
        let mut writer = schemas.writer();
        for prim in self.stage.prims() {
            for schema in 0..schemas.len() {
                let place = (&self.stage, prim);
                match schemas.read(schema, place, self.content_time, &mut self.report)? {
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
            let mapping = &schemas.all[schema].mapping;
            for &(place, prim) in &component.references {
                let target = Datum::Entity(self.entities.get(prim).copied().unwrap_or_default());
                mapping.set(&mapping.bindings[place], &mut component.bytes, &target);
            }
        }
    }

    pub(crate) fn spawn_components(&mut self, world: &mut World) {
        self.resolve_components();
        let Some(mut writer) = self.schemas.as_ref().map(|it| it.writer()) else { return };
        for (&(prim, schema), component) in &self.components {
            writer.put(world, self.entities[prim], schema, Some(&component.bytes));
        }
    }

    pub(crate) fn component(&self, prim: usize, schema: usize) -> Option<&[u8]> {
        self.components.get(&(prim, schema)).map(|component| &*component.bytes)
    }
}
