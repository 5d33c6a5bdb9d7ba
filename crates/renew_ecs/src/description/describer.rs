use std::any::TypeId;

use super::Type;
use super::ty::{Field, Struct, Version};
use crate::Persist;

/// What [`Persist::describe`] describes other types with. It is what lets a type hold itself.
#[derive(Debug)]
pub struct Describer {
    /// The structs and enums that are being described, the innermost last.
    enclosing: Vec<TypeId>,
    /// Whether each type gives way to the one that it came from.
    earliest: bool,
}

impl Describer {
    pub(crate) fn present() -> Self {
        Self { enclosing: Vec::new(), earliest: false }
    }

    /// For bytes that were saved with no description, and so before any version but the first.
    #[cfg(feature = "serde")]
    pub(crate) fn earliest() -> Self {
        Self { enclosing: Vec::new(), earliest: true }
    }

    /// Describes `T`.
    pub fn of<T: Persist>(&mut self) -> Type {
        T::describe(self)
    }

    /// Describes the struct or enum `T` by calling `body`, unless that is under way already.
    pub(super) fn composite<T: 'static>(
        &mut self,
        version: Version,
        body: impl FnOnce(&mut Self, Version) -> Type,
    ) -> Type {
        if let Some(migration) = version.migration.as_ref().filter(|_| self.earliest) {
            return (migration.describe)(self);
        }
        if let Some(levels) = self.enclosing.iter().rev().position(|&id| id == TypeId::of::<T>()) {
            return Type::Recursive(levels);
        }
        self.enclosing.push(TypeId::of::<T>());
        let ty = body(self, version);
        self.enclosing.pop();
        ty
    }

    /// Describes the tuple `T`, given a way to describe each of its items.
    pub(crate) fn tuple<T: 'static>(&mut self, items: &[fn(&mut Self) -> Type]) -> Type {
        self.composite::<T>(Version::new(1), |describer, version| {
            let items = items.iter().enumerate();
            let fields = items.map(|(place, item)| Field::new(place.to_string(), item(describer)));
            Type::Struct(Struct { version, fields: fields.collect() })
        })
    }
}
