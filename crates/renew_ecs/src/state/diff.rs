//! Finding where two worlds went apart.

use std::fmt;

use super::kind::Kind;
use crate::{Encoder, Entity, UnregisteredError, World};

/// The first place where two worlds differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// An entity is alive in only one of them.
    Alive {
        /// The entity.
        entity: Entity,
    },
    /// A component has two values, or is in only one of them.
    Component {
        /// Whose component it is.
        entity: Entity,
        /// Its registered name.
        name: &'static str,
    },
    /// A resource has two values, or is in only one of them.
    Resource {
        /// Its registered name.
        name: &'static str,
    },
    /// They hold the same, but would give later spawns different handles.
    FreeSlots,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alive { entity } => write!(f, "entity {entity} is alive in only one world"),
            Self::Component { entity, name } => write!(f, "{name} differs on entity {entity}"),
            Self::Resource { name } => write!(f, "the resource {name} differs"),
            Self::FreeSlots => f.write_str("later spawns would get different handles"),
        }
    }
}

impl World {
    /// The first difference from `other` in what [`digest`](Self::digest) covers, or `None`.
    ///
    /// Entities come first, in index order, each with its components in name order; then resources,
    /// then the free slots. It looks up every registered type on every entity, so keep it for when
    /// digests disagree.
    ///
    /// # Errors
    /// If either world has a component or resource of an unregistered type.
    pub fn diff(&self, other: &World) -> Result<Option<Difference>, UnregisteredError> {
        self.check_registered()?;
        other.check_registered()?;
        let worlds = [self, other];
        let mut names: Vec<_> =
            worlds.iter().flat_map(|world| &world.registry.state).map(|entry| entry.name).collect();
        names.sort_unstable();
        names.dedup();

        let mut outputs = [Encoder::for_digest(), Encoder::for_digest()];
        let mut first_unequal = |encode: &dyn Fn(&dyn Kind, &World, &mut Encoder) -> bool| {
            names.iter().copied().find(|name| {
                let [here, there] = [0, 1].map(|side| {
                    let (registry, output) = (&worlds[side].registry, &mut outputs[side]);
                    output.bytes.clear();
                    registry
                        .find(name)
                        .is_ok_and(|at| encode(registry.state[at].kind, worlds[side], output))
                });
                here != there || outputs[0].bytes != outputs[1].bytes
            })
        };

        for index in 0..self.entities.slots.max(other.entities.slots) {
            let (here, there) = (self.entities.at(index), other.entities.at(index));
            let Some(entity) = here.or(there) else { continue };
            if here != there {
                return Ok(Some(Difference::Alive { entity }));
            }
            if let Some(name) =
                first_unequal(&|kind, world, output| kind.encode_component(world, entity, output))
            {
                return Ok(Some(Difference::Component { entity, name }));
            }
        }
        if let Some(name) =
            first_unequal(&|kind, world, output| kind.encode_resource(world, output))
        {
            return Ok(Some(Difference::Resource { name }));
        }
        let [here, there] =
            worlds.map(|world| (world.entities.slots, world.entities.next_handles()));
        Ok((here != there).then_some(Difference::FreeSlots))
    }
}
