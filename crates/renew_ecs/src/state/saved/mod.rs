//! The saved form of a world, for files and for other machines.

mod form;
mod section;
mod v1;
mod v2;

use self::form::Form;
use crate::stable_id::IdsMade;
use crate::{DecodeError, Entities, Entity, StableId, UnregisteredError, World, WorldSnapshot};

/// The state of a [`World`] as plain data, for any `serde` format.
///
/// Components are held as their [`Persist`](crate::Persist) bytes under their registered names, so
/// they need no `serde` of their own. Beside them stands each type's [description](crate::description::Type), so
/// they still load after its fields have changed. The form has a version: every later release reads
/// it, and reading a newer one fails with an error that says so.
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
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct SavedWorld(Form);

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
    /// A type's bytes are damaged, or the type has changed in a way that needs a migration.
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
        self.check_registered()?;
        Ok(SavedWorld(Form::V2(v2::Saved::of(self))))
    }

    /// Replaces this world's state with a saved one, as [`restore`](Self::restore) does. Register
    /// the types first.
    ///
    /// # Errors
    /// If the form is damaged or names an unregistered type, a value does not fit what its type has
    /// become, or this world holds a value of an unregistered type.
    pub fn load(&mut self, saved: &SavedWorld) -> Result<(), LoadError> {
        let mut world = self.blank();
        world.register_ids();
        match &saved.0 {
            Form::V1(saved) => saved.load_into(&mut world)?,
            Form::V2(saved) => saved.load_into(&mut world)?,
        }
        let mut snapshot = WorldSnapshot::new();
        world.save(&mut snapshot)?;
        if world.store::<StableId>().is_some() || world.resource::<IdsMade>().is_some() {
            self.register_ids();
        }
        Ok(self.restore(&snapshot)?)
    }
}

/// The allocator that has, for each slot, its occupant's generation, or the next if it is free, or
/// zero if it is retired. The `free` slot that is to be used next comes last.
fn allocator(generations: &[u32], free: &[u32]) -> Result<Entities, LoadError> {
    let mut entities = Entities::new();
    entities.slots =
        generations.len().try_into().map_err(|_| inconsistent("it has too many slots"))?;
    for (index, &generation) in (0..).zip(generations) {
        entities.alive.overwrite(Entity::new(index, generation), ());
    }
    for &index in free {
        let next = entities.at(index).ok_or_else(|| {
            inconsistent(format!("free slot {index} is listed twice, retired or out of range"))
        })?;
        entities.alive.remove(next);
        entities.free.push(next);
    }
    Ok(entities)
}

fn check_order<'a>(names: impl Iterator<Item = &'a String>) -> Result<(), LoadError> {
    let is_sorted = names.is_sorted_by(|a, b| a < b);
    is_sorted.then_some(()).ok_or_else(|| inconsistent("its types are repeated or out of order"))
}
