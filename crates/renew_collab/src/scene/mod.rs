//! The scene as a function of its journal.

mod checkpoint;
mod directory;
mod edit;
mod format;
mod graves;
mod ledger;
mod origin;
mod past_edit;
mod rights;

use std::fmt;
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use renew_ecs::{Entity, Patch, Persist, StableId, World};

pub use self::checkpoint::Checkpoint;
pub(crate) use self::checkpoint::Mark;
use self::directory::Directory;
pub(crate) use self::format::{Entry, Record, Sealed};
use self::graves::Graves;
use self::ledger::Ledger;
pub(crate) use self::ledger::SeatId;
pub(crate) use self::origin::identify;
pub use self::past_edit::PastEdit;
use crate::{Components, JournalError, Refusal};

/// Unused assets and graves go whenever the journal has grown by this much, and so alike everywhere.
const TIDY_BYTES: u64 = 16 << 20;
/// The end of the year 9999, in milliseconds. Not every system can hold a later time.
const LAST_TIME: u64 = 253_402_300_799_000;

/// A shared scene at one position of its journal.
///
/// Whether an edit fits is decided from the entries alone. So all who apply the same ones hold the
/// same world, handles included, and give the same verdicts.
pub struct Scene {
    world: World,
    directory: Directory,
    state: State,
    components: Components,
}

/// All that a checkpoint holds beside the world.
#[derive(Clone, Default, Persist)]
struct State {
    id: u64,
    source: [u8; 32],
    mark: Mark,
    edits: u64,
    ledger: Ledger,
    graves: Graves,
}

impl Scene {
    /// Returns the world. Every entity has a [`StableId`]. It holds no globals.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Returns the world, for yourself.
    pub fn into_world(self) -> World {
        self.world
    }

    /// Returns the number that tells this scene from others.
    pub fn id(&self) -> u64 {
        self.state.id
    }

    /// Returns how many entries of the journal have been applied. Each holds one edit or more.
    pub fn position(&self) -> u64 {
        self.state.mark.position
    }

    /// Returns how many edits have been accepted.
    pub fn edits(&self) -> u64 {
        self.state.edits
    }

    /// Returns the entity at a path such as `/World/Chair`. It costs the path's length.
    pub fn entity(&self, path: &str) -> Option<Entity> {
        self.directory.find(path)?
    }

    pub(crate) fn source(&self) -> [u8; 32] {
        self.state.source
    }

    pub(crate) fn mark(&self) -> Mark {
        self.state.mark
    }

    pub(crate) fn components(&self) -> &Components {
        &self.components
    }

    /// The handle of an entity that is alive, or lately was.
    pub(crate) fn handle(&self, id: StableId) -> Option<Entity> {
        self.world.entity_with_id(id).or_else(|| self.state.graves.handle(id))
    }

    pub(crate) fn verdict(&self, seat: SeatId, number: u64) -> Option<Result<(), Refusal>> {
        self.state.ledger.verdict(seat, number)
    }

    /// Applies the journal's next entry, and returns the id of the host that made it. `visit` follows
    /// each accepted edit. If it breaks, the scene stays just so, and is good only for reading.
    ///
    /// # Errors
    /// If the entry is not the next, is damaged or newer, or holds a type that the scene lacks. The
    /// scene cannot go on.
    pub fn apply(
        &mut self,
        position: u64,
        bytes: &[u8],
        mut visit: impl FnMut(PastEdit<'_>) -> ControlFlow<()>,
    ) -> Result<u64, JournalError> {
        let (mark, next) = (self.state.mark, self.position().saturating_add(1));
        if position != next {
            return Err(JournalError::Damaged(format!("entry {next} is missing")));
        }
        let entry = Entry::unseal(bytes, || format!("entry {position}"))?;
        self.state.mark = Mark { position, bytes: mark.bytes.saturating_add(bytes.len() as u64) };
        self.state.ledger.trim();
        if mark.bytes / TIDY_BYTES != self.state.mark.bytes / TIDY_BYTES {
            self.state.graves.tidy(&mut self.world);
            _ = self.world.collect_assets();
        }
        let time = SystemTime::UNIX_EPOCH + Duration::from_millis(entry.time.min(LAST_TIME));
        for record in &entry.records {
            if record.number == 0 || self.verdict(record.seat, record.number).is_some() {
                continue;
            }
            let unreadable = |error| JournalError::Types(format!("entry {position}: {error}"));
            let patch = Patch::from_bytes(&record.patch.0).map_err(unreadable)?;
            let refusal = self.edit(record, &patch).err().map(Refusal::shortened);
            let is_accepted = refusal.is_none();
            if !is_accepted {
                // It passed this once. If it fails now, others have accepted what we cannot read.
                patch.check(&self.world).map_err(unreadable)?;
            }
            self.state.ledger.enter(record, position, refusal);
            self.state.edits = self.state.edits.saturating_add(is_accepted.into());
            let (number, user, name) = (self.edits(), &*record.user, &*record.name);
            let edit = PastEdit { number, time, user, name, patch: &patch, scene: self };
            if is_accepted && visit(edit).is_break() {
                break;
            }
        }
        Ok(entry.host)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene")
            .field("position", &self.position())
            .field("edits", &self.edits())
            .finish_non_exhaustive()
    }
}
