//! The one way in which bytes enter a component, from the application and from the network alike.

use renew_ecs::{Entity, World};

use super::{ApplyError, Hooks, sanitise};
use crate::ComponentTrustLevel;
use crate::schema::{Kind, Slots};

/// Writes one kind of component: checks each write, copies it, and notes it for the hooks.
pub(crate) struct Writer<'a> {
    pub(super) kind: &'a Kind,
    pub(super) hooks: &'a Hooks,
    pub(super) position: usize,
    pub(super) unannounced: &'a mut Vec<(Entity, usize)>,
    /// Where a component that must be checked is put together.
    pub(super) candidate: &'a mut Vec<u8>,
}

/// A [`Writer`] of properties, which keeps the world's store open from one to the next.
pub(crate) struct PropertyWriter<'a> {
    writer: Writer<'a>,
    target: Target<'a>,
}

enum Target<'a> {
    /// There is nothing to check, so bytes go straight to their offsets.
    Direct(&'a mut dyn Slots),
    Checked(&'a mut World),
}

impl<'a> Writer<'a> {
    /// Whether any bytes of the right size are valid.
    pub(crate) fn refuses_nothing(&self) -> bool {
        !self.is_sanitised() && self.hooks.validators.is_empty() && self.kind.descriptor.is_none()
    }

    fn is_sanitised(&self) -> bool {
        self.kind.trust == ComponentTrustLevel::External || self.kind.schema.is_string()
    }

    /// Checks a whole component of the right size, and gives it to a living entity.
    pub(crate) fn replace(
        &mut self,
        world: &mut World,
        entity: Entity,
        bytes: &[u8],
    ) -> Result<(), ApplyError> {
        let Kind { schema, column, .. } = self.kind;
        let refusal =
            |reason| ApplyError::Refused { entity, component: schema.name().into(), reason };
        // Sanitised first, so that a validator never meets a NaN.
        if self.is_sanitised() {
            if let Some((property, reason)) = sanitise::first_fault(schema, bytes) {
                let (component, property) = (schema.name().into(), property.name().into());
                return Err(ApplyError::InvalidValue { entity, component, property, reason });
            }
            column.check(bytes).map_err(|error| refusal(error.to_string()))?;
        }
        self.hooks.validators.iter().try_for_each(|validator| validator(bytes)).map_err(refusal)?;
        column.set(world, entity, bytes).map_err(|error| refusal(error.to_string()))?;
        self.note(entity);
        Ok(())
    }

    pub(crate) fn properties(self, world: &'a mut World) -> PropertyWriter<'a> {
        let column = &self.kind.column;
        let target = if self.refuses_nothing() && column.open(world).is_some() {
            Target::Direct(column.open(world).expect("it has just opened"))
        } else {
            Target::Checked(world)
        };
        PropertyWriter { writer: self, target }
    }

    /// Has the hooks run for this entity's component.
    #[inline]
    pub(crate) fn note(&mut self, entity: Entity) {
        if self.hooks.is_observed {
            self.unannounced.push((entity, self.position));
        }
    }
}

impl PropertyWriter<'_> {
    /// Has `copy` write at offsets of an entity's component. Returns whether it has the component.
    #[inline(always)]
    pub(crate) fn update(
        &mut self,
        entity: Entity,
        copy: impl FnOnce(&mut [u8]),
    ) -> Result<bool, ApplyError> {
        let Self { writer, target } = self;
        match target {
            Target::Direct(slots) => {
                let Some(bytes) = slots.bytes_mut(entity) else { return Ok(false) };
                copy(bytes);
                writer.note(entity);
                Ok(true)
            }
            Target::Checked(world) => {
                let Some(bytes) = writer.kind.column.get(world, entity) else { return Ok(false) };
                let mut candidate = std::mem::take(writer.candidate);
                (*bytes).clone_into(&mut candidate);
                copy(&mut candidate);
                let result = writer.replace(world, entity, &candidate);
                *writer.candidate = candidate;
                result.map(|()| true)
            }
        }
    }
}
