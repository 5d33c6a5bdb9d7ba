//! A scene, whole, so that the entries before it need no replay.

use std::fmt;

use renew_ecs::{LoadError, Persist, World};

use super::directory::Directory;
use super::format::Sealed;
use super::{Scene, State};
use crate::messages::Bytes;
use crate::{Components, JournalError};

/// A place in a journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Persist)]
pub(crate) struct Mark {
    /// How many entries it follows, and how many bytes those had.
    pub(crate) position: u64,
    pub(crate) bytes: u64,
}

/// A copy of a [`Scene`] that shares its assets, to be written out on any thread.
pub struct Checkpoint {
    world: World,
    state: State,
}

#[derive(Clone, Persist)]
struct Stored {
    state: State,
    /// A `SavedWorld`, in postcard.
    world: Bytes,
}

impl Sealed for Stored {
    const TAG: [u8; 4] = *b"RNWC";
}

impl Checkpoint {
    /// Returns the bytes for [`Scene::load`]. Every later release reads them.
    pub fn into_bytes(self) -> Vec<u8> {
        let saved = self.world.to_saved().expect(REGISTERED);
        let world = Bytes(postcard::to_allocvec(&saved).expect("a saved world is plain data"));
        drop((saved, self.world));
        Stored { state: self.state, world }.seal()
    }

    pub(crate) fn mark(&self) -> Mark {
        self.state.mark
    }
}

const REGISTERED: &str = "a scene holds only registered types";

impl Scene {
    /// Returns a copy of the scene as it is now. It costs every component, but no asset.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { world: self.world.try_clone().expect(REGISTERED), state: self.state.clone() }
    }

    /// Reads a [`Checkpoint`].
    ///
    /// # Errors
    /// If it is damaged or newer, or holds a type that is not among `components` or does not fit them.
    pub fn load(bytes: &[u8], components: &Components) -> Result<Self, JournalError> {
        let Stored { state, world: saved } = Stored::unseal(bytes, || "a checkpoint".into())?;
        let damaged =
            |error: &dyn fmt::Display| JournalError::Damaged(format!("a checkpoint: {error}"));
        let saved = postcard::from_bytes(&saved.0).map_err(|error| damaged(&error))?;
        let mut world = components.blank();
        world.load(&saved).map_err(|error| match error {
            LoadError::Inconsistent { .. } => damaged(&error),
            _ => JournalError::Types(error.to_string()),
        })?;
        Ok(Self { directory: Directory::of(&world), world, state, components: components.clone() })
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("mark", &self.state.mark).finish_non_exhaustive()
    }
}
