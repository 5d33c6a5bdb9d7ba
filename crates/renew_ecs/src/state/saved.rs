//! The saved form of a world, for files and for other machines.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    DecodeError, Decoder, Encoder, Entities, Entity, UnregisteredError, World, WorldSnapshot,
};

/// The state of a [`World`] as plain data, for any `serde` format.
///
/// Components are held as their [`Persist`](crate::Persist) bytes under their registered names, so
/// they need no `serde` of their own. The form has a version: every later release reads it, and
/// reading a newer one fails with an error that says so.
///
/// ```
/// use renew_ecs::{SavedWorld, World};
///
/// let mut world = World::new();
/// world.register::<String>("game.Label")?;
/// let sign = world.spawn();
/// world.insert(sign, String::from("Exit"))?;
/// let json = serde_json::to_string(&world.to_saved()?)?;
///
/// let mut loaded = World::new();
/// loaded.register::<String>("game.Label")?;
/// loaded.load(&serde_json::from_str::<SavedWorld>(&json)?)?;
/// assert_eq!(loaded.get::<String>(sign).unwrap(), "Exit");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedWorld {
    /// First, so that it is refused before a field that has changed its shape is reached.
    version: Version,
    /// For each slot, its occupant's generation, or the next if it is free, or zero if retired.
    generations: Vec<u32>,
    /// The free slots, with the next to be used last.
    free: Vec<u32>,
    /// In name order.
    types: Vec<SavedType>,
    /// In hexadecimal, since many readers of JSON round large numbers.
    digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct SavedType {
    name: String,
    /// The slots that have this component, ascending.
    slots: Vec<u32>,
    has_resource: bool,
    /// The value of each slot, then the resource.
    values: Bytes,
}

/// Why a [`SavedWorld`] could not be loaded. The world was left as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It holds a type that the world has not registered.
    #[error("the saved world holds {name:?}, which is not registered")]
    UnknownName {
        /// The name that the type was saved under.
        name: String,
    },
    /// A type's bytes are damaged, or the type has changed since they were saved.
    #[error("cannot read {name:?} from the saved world: {cause}")]
    Value {
        /// The name of the type.
        name: String,
        /// What is wrong with its bytes.
        cause: DecodeError,
    },
    /// Its parts contradict each other.
    #[error("the saved world is inconsistent: {reason}")]
    Inconsistent {
        /// The contradiction.
        reason: String,
    },
    /// The world to be replaced holds a value of an unregistered type.
    #[error(transparent)]
    Unregistered(#[from] UnregisteredError),
}

fn inconsistent(reason: impl Into<String>) -> LoadError {
    LoadError::Inconsistent { reason: reason.into() }
}

impl World {
    /// All that [`save`](Self::save) keeps, in a form that can leave the process. Equal worlds give
    /// equal forms, and every NaN becomes the same one.
    ///
    /// # Errors
    /// If a component or resource is of an unregistered type.
    pub fn to_saved(&self) -> Result<SavedWorld, UnregisteredError> {
        let digest = format!("{:016x}", self.digest()?);
        let mut generations = vec![0; self.entities.slots as usize];
        for entity in self.entities.iter().chain(self.entities.free.iter().copied()) {
            generations[entity.index() as usize] = entity.generation();
        }
        let free = self.entities.free.iter().map(|entity| entity.index()).collect();

        let types = self.registry.state.iter().filter_map(|entry| {
            let mut output = Encoder::for_saving();
            let owners = self
                .entities
                .iter()
                .filter(|&entity| entry.kind.encode_component(self, entity, &mut output));
            let slots: Vec<u32> = owners.map(Entity::index).collect();
            let has_resource = entry.kind.encode_resource(self, &mut output);
            let is_used = has_resource || !slots.is_empty();
            is_used.then(|| SavedType {
                name: entry.name.to_owned(),
                slots,
                has_resource,
                values: Bytes(output.bytes),
            })
        });
        Ok(SavedWorld { version: Version, generations, free, types: types.collect(), digest })
    }

    /// Replaces this world's state with a saved one, as [`restore`](Self::restore) does. Register
    /// the types first.
    ///
    /// # Errors
    /// If the form is damaged or names an unregistered type, or this world holds a value of one.
    pub fn load(&mut self, saved: &SavedWorld) -> Result<(), LoadError> {
        let mut world = self.blank();
        world.entities = saved.entities()?;
        if !saved.types.is_sorted_by(|a, b| a.name < b.name) {
            return Err(inconsistent("its types are repeated or out of order"));
        }
        for saved in &saved.types {
            saved.load_into(&mut world)?;
        }
        if format!("{:016x}", world.digest()?) != saved.digest {
            return Err(inconsistent("its content does not match its digest"));
        }
        let mut snapshot = WorldSnapshot::new();
        world.save(&mut snapshot)?;
        Ok(self.restore(&snapshot)?)
    }
}

impl SavedWorld {
    fn entities(&self) -> Result<Entities, LoadError> {
        let mut entities = Entities::new();
        entities.slots =
            self.generations.len().try_into().map_err(|_| inconsistent("it has too many slots"))?;
        for (index, &generation) in (0..).zip(&self.generations) {
            entities.alive.overwrite(Entity::new(index, generation), ());
        }
        for &index in &self.free {
            let next = entities.at(index).ok_or_else(|| {
                inconsistent(format!("free slot {index} is listed twice, retired or out of range"))
            })?;
            entities.alive.remove(next);
            entities.free.push(next);
        }
        Ok(entities)
    }
}

impl SavedType {
    fn load_into(&self, world: &mut World) -> Result<(), LoadError> {
        let name = &self.name;
        let at =
            world.registry.find(name).map_err(|_| LoadError::UnknownName { name: name.clone() })?;
        let kind = world.registry.state[at].kind;
        if !self.slots.is_sorted_by(|a, b| a < b) {
            return Err(inconsistent(format!(
                "the slots of {name:?} are repeated or out of order"
            )));
        }
        let owners = self.slots.iter().map(|&index| {
            let owner = world.entities.at(index);
            owner.ok_or_else(|| inconsistent(format!("slot {index} has {name:?}, but no entity")))
        });
        let owners: Vec<Entity> = owners.collect::<Result<_, _>>()?;
        let mut owners = owners.into_iter().map(Some).chain(self.has_resource.then_some(None));
        Decoder::whole(&self.values.0, |input| {
            owners.try_for_each(|owner| kind.decode(world, owner, input))
        })
        .map_err(|cause| LoadError::Value { name: name.clone(), cause })
    }
}

/// The version of the form, which only deserialises if this release can read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Version;

impl Version {
    const CURRENT: u32 = 1;
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(Self::CURRENT)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            Self::CURRENT => Ok(Self),
            0 => Err(de::Error::custom("a saved world cannot have version 0")),
            newer => Err(de::Error::custom(format_args!(
                "the saved world has version {newer}, which is newer than this release's {}",
                Self::CURRENT
            ))),
        }
    }
}

/// Hexadecimal in a format for people, and plain bytes in any other.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            hex::serialize(&self.0, serializer)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            hex::deserialize(deserializer).map(Self)
        } else {
            Vec::deserialize(deserializer).map(Self)
        }
    }
}
