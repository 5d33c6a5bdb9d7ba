//! Which types are a world's state, and under what names.

use std::any::{TypeId, type_name};

use crate::type_map::TypeMap;
use crate::world::Column;
use crate::{Component, Descriptor, Entity, Persist, World};

#[derive(Clone, Default)]
pub(crate) struct Registry {
    /// Sorted by name, so that nothing depends on the order of registration.
    pub(crate) state: Vec<Descriptor>,
    /// Every registered type, with no name if it is derived.
    names: TypeMap<Option<&'static str>>,
}

impl Registry {
    pub(super) fn find(&self, name: &str) -> Result<usize, usize> {
        self.state.binary_search_by(|entry| entry.name.cmp(name))
    }

    pub(super) fn is_state(&self, id: TypeId) -> bool {
        matches!(self.names.get(&id), Some(Some(_)))
    }

    /// Whether the type is registered already, which is an error unless it was in the same way.
    fn has(
        &self,
        (id, type_name): (TypeId, &'static str),
        name: Option<&str>,
    ) -> Result<bool, RegisterError> {
        match self.names.get(&id) {
            None => Ok(false),
            Some(&known) if known == name => Ok(true),
            Some(&Some(name)) => Err(RegisterError::AlreadyNamed { type_name, name }),
            Some(None) => Err(RegisterError::AlreadyDerived { type_name }),
        }
    }
}

impl World {
    /// Makes `T` part of this world's state, as a component and as a resource: it is then cloned,
    /// saved and digested. Doing so again changes nothing.
    ///
    /// The name stands for the type in digests and saved worlds, so keep it when you rename the
    /// type. Names that start with `renew.` are for the built-in components. A type that derives its
    /// name goes to [`register_descriptor`](Self::register_descriptor) instead.
    ///
    /// # Errors
    /// If another type has the name, or `T` is already registered in another way.
    pub fn register<T: Persist>(&mut self, name: &'static str) -> Result<(), RegisterError> {
        self.register_descriptor(Descriptor::named::<T>(name))
    }

    /// As [`register`](Self::register), for a type that knows its own name, or for a table of assets.
    ///
    /// # Errors
    /// As [`register`](Self::register).
    pub fn register_descriptor(&mut self, descriptor: Descriptor) -> Result<(), RegisterError> {
        let (registry, name) = (&mut self.registry, descriptor.name);
        let is_known = registry.has(descriptor.kind.rust_type(), Some(name))?;
        match registry.find(name) {
            Ok(at) if is_known => {
                let known = &mut registry.state[at];
                known.assets = known.assets.or(descriptor.assets);
                known.rule = known.rule.or(descriptor.rule);
            }
            Ok(at) => {
                let (_, type_name) = registry.state[at].kind.rust_type();
                return Err(RegisterError::NameTaken { name, type_name });
            }
            Err(at) => {
                registry.state.insert(at, descriptor);
                registry.names.insert(descriptor.id, Some(name));
            }
        }
        Ok(())
    }

    /// Declares that `T` is no part of the state, because it matters only here, as a selection
    /// does, or is rebuilt from the rest. It then stops no save or clone, and is in none.
    ///
    /// A restore leaves such values alone, except that it drops those of the entities it removes.
    ///
    /// ```
    /// struct Selected;
    ///
    /// let mut world = renew_ecs::World::new();
    /// world.register_local::<Selected>()?;
    /// let original = world.spawn_with((Selected,));
    /// let copies = world.clone_entities(&[original])?;
    /// assert!(world.get::<Selected>(copies[0]).is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `T` is already registered as state.
    pub fn register_local<T: Component>(&mut self) -> Result<(), RegisterError> {
        self.registry.has((TypeId::of::<T>(), type_name::<T>()), None)?;
        self.registry.names.insert(TypeId::of::<T>(), None);
        Ok(())
    }

    /// Another name for [`register_local`](Self::register_local).
    ///
    /// # Errors
    /// If `T` is already registered as state.
    pub fn register_derived<T: Component>(&mut self) -> Result<(), RegisterError> {
        self.register_local::<T>()
    }

    /// The types that are registered as state, in order of name.
    pub fn descriptors(&self) -> &[Descriptor] {
        &self.registry.state
    }

    /// The type that is registered under `name`, if there is one.
    pub fn descriptor(&self, name: &str) -> Option<Descriptor> {
        self.registry.find(name).ok().map(|at| self.registry.state[at])
    }

    /// Fails if a living entity's component, or a resource, is of an unregistered type.
    pub(crate) fn check_registered(&self) -> Result<(), UnregisteredError> {
        self.check_columns(|column| column.first_living(&self.entities))?;
        #[expect(clippy::disallowed_methods, reason = "the least name is the same in any order")]
        let strangers =
            self.resources.iter().filter(|(id, _)| !self.registry.names.contains_key(id));
        match strangers.map(|(_, resource)| resource.type_name).min() {
            Some(type_name) => Err(UnregisteredError { type_name, entity: None }),
            None => Ok(()),
        }
    }

    /// Fails if `owner` finds an entity in the store of an unregistered type.
    pub(super) fn check_columns(
        &self,
        owner: impl Fn(&dyn Column) -> Option<Entity>,
    ) -> Result<(), UnregisteredError> {
        for column in &self.columns {
            let (id, type_name) = column.component_type();
            if !self.registry.names.contains_key(&id)
                && let entity @ Some(_) = owner(&**column)
            {
                return Err(UnregisteredError { type_name, entity });
            }
        }
        Ok(())
    }
}

/// A registration contradicts an earlier one, which still stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegisterError {
    /// Another type has the name.
    #[error("the name {name:?} already stands for `{type_name}`")]
    NameTaken {
        /// The name that was asked for.
        name: &'static str,
        /// The type that has it.
        type_name: &'static str,
    },
    /// The type is state, under a name of its own.
    #[error("`{type_name}` is already registered as {name:?}")]
    AlreadyNamed {
        /// The type.
        type_name: &'static str,
        /// The name that it has.
        name: &'static str,
    },
    /// The type is derived.
    #[error("`{type_name}` is already registered as derived")]
    AlreadyDerived {
        /// The type.
        type_name: &'static str,
    },
}

/// A value would have been left out, because the world does not know its type. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{type_name}`{} is not registered: call `World::register`, `World::register_local`, or its crate's `register_components`",
    entity.map_or(String::new(), |entity| format!(" on entity {entity}"))
)]
#[non_exhaustive]
pub struct UnregisteredError {
    /// The Rust name of the type.
    pub type_name: &'static str,
    /// An entity of the world that has it, or `None` for a resource or a value in a snapshot.
    pub entity: Option<Entity>,
}
