//! The side that edits.

mod company;
mod outbox;
mod playhead;

use std::collections::{BTreeSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use std::{fmt, iter, mem};

use hierarchy::{Transient, iter_descendants};
use renew_ecs::{Entity, History, Patch, PatchError, RegisterError, StableId, StepId, World};
use replicate::{Client, Delivery, SceneReplicator};

pub use self::company::Colleague;
use self::company::Company;
pub use self::outbox::EditId;
use self::outbox::Outbox;
use self::playhead::Playhead;
use crate::messages::{Hello, Welcome};
use crate::view::View;
use crate::{Components, Refusal};

/// What happened to a [`Guest`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GuestEvent {
    /// The world shows the scene, for the first time or again.
    Synced,
    /// The connection has ended, or could not be made, for this reason. Edits wait for the next.
    Lost(String),
    /// The edit is in the journal, and in the scene.
    Accepted(EditId),
    /// The edit is not in the scene. It has been rolled back, and its step is forgotten.
    #[non_exhaustive]
    Refused {
        /// Which one.
        edit: EditId,
        /// What it was committed as.
        name: String,
        /// Why.
        refusal: Refusal,
    },
}

/// One user's part in a shared scene, with no sockets, clocks or threads.
///
/// Edit your world with the ordinary functions, and [`commit`](Self::commit). The world is always the
/// server's scene with three things on top: others' drags, your edits that are yet to be answered, and
/// what you have not committed. An entity keeps its handle and your own components throughout.
///
/// A [`Client`] made from its [`replicator`](Self::replicator) carries it. Let that mirror the scene into
/// [`replica_mut`](Self::replica_mut), and then call [`update`](Self::update).
pub struct Guest {
    seat: u64,
    components: Components,
    replica: World,
    view: View,
    history: History,
    outbox: Outbox,
    company: Company,
    playhead: Playhead,
    phase: Phase,
    welcome: Option<Welcome>,
    /// Whether the world must be brought up to date, though the replica has not changed.
    is_stale: bool,
    events: VecDeque<GuestEvent>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    New,
    Greeted,
    Welcomed,
    /// The replica is whole, and no older than any edit that was answered.
    Live,
}

impl Guest {
    /// Returns a guest that is to show the scene in `world`, and registers the shared types there.
    /// Register your own first. Entities that it has already stay its own.
    ///
    /// # Errors
    /// If `world` has a shared type under another name.
    pub fn new(world: &mut World, components: &Components) -> Result<Self, RegisterError> {
        Self::with_seat(world, components, RandomState::new().hash_one(()))
    }

    /// As [`new`](Self::new), with a random number of yours, for where the standard library has none.
    /// It tells this guest from all others, past and present.
    ///
    /// # Errors
    /// As `new`.
    pub fn with_seat(
        world: &mut World,
        components: &Components,
        seat: u64,
    ) -> Result<Self, RegisterError> {
        components.register(world)?;
        let mut history = History::new(world);
        // Below are the world's own entities and the scene's first; above are dangling handles.
        history.set_origin(2 + (seat % u64::from(u32::MAX - 2)) as u32);
        Ok(Self {
            seat,
            components: components.clone(),
            replica: components.blank(),
            view: View::new(components),
            history,
            outbox: Outbox::default(),
            company: Company::default(),
            playhead: Playhead::default(),
            phase: Phase::New,
            welcome: None,
            is_stale: false,
            events: VecDeque::new(),
        })
    }

    /// Returns a replicator for its client.
    pub fn replicator(&self) -> SceneReplicator {
        self.components.replicator()
    }

    /// Returns the world for the client's `handle_` calls. Nothing else may write to it.
    pub fn replica_mut(&mut self) -> &mut World {
        &mut self.replica
    }

    /// Returns that world, which is the server's scene with nothing on top.
    pub fn replica(&self) -> &World {
        &self.replica
    }

    /// Sends what is due, and brings `world` up to date. Call it once a frame, after the client has
    /// taken in what came, always with the same world. `now` is the time since any fixed moment.
    pub fn update(&mut self, client: &mut Client, world: &mut World, now: Duration) {
        self.greet(client);
        let key = self.welcome.as_ref().map_or(0, |welcome| welcome.key);
        self.is_stale |= self.company.receive(client, key);
        if self.phase != Phase::Live {
            return;
        }
        let refused = self.exchange_edits(client);
        let uncommitted = self.history.uncommitted(world).clone();
        let uncommitted = self.shared_part(world, uncommitted);
        self.company.show(client, &uncommitted, self.outbox.first_unanswered(), now);
        let is_behind = self.view.is_behind(&self.replica);
        self.is_stale |= self.playhead.update(client, is_behind || !refused.is_empty());
        // A drag that has come back to its start must not hide what others did meanwhile.
        let was_stale = mem::replace(&mut self.is_stale, !uncommitted.is_empty());
        if was_stale || self.is_stale || is_behind {
            let Playhead { frame, spent, .. } = &mut self.playhead;
            let layers = self.company.drags().chain(self.outbox.patches());
            let layers: Vec<_> = layers.chain([&*frame, &uncommitted]).collect();
            self.history.outside(world, |world| {
                spent.drain(..).for_each(|id| self.view.free_asset(world, id));
                self.view.follow(&self.replica, world, &layers);
            });
        }
        // Only now, since a step holds the handles of what it removed.
        refused.into_iter().for_each(|step| self.history.forget_step(world, step));
    }

    /// Says that the connection has ended. Call it before the client
    /// [reconnects](Client::reconnect). The world stays as it is until the scene has come again.
    pub fn disconnect(&mut self, reason: impl fmt::Display) {
        (self.phase, self.is_stale) = (Phase::New, true);
        self.outbox.rewind();
        self.company.clear();
        self.playhead.rewind();
        self.events.push_back(GuestEvent::Lost(reason.to_string()));
    }

    /// Returns the oldest unread event.
    pub fn poll_event(&mut self) -> Option<GuestEvent> {
        self.events.pop_front()
    }

    /// Makes a step of your changes since the last, and sends it as one edit. Returns `None` if nothing
    /// that is shared has changed.
    ///
    /// Until then others see changes of values as a drag. So commit a drag once, when it ends.
    ///
    /// # Errors
    /// As [`History::commit`].
    pub fn commit(&mut self, world: &mut World, name: &str) -> Result<Option<EditId>, PatchError> {
        let change = self.history.uncommitted(world).clone();
        let edit = if self.playhead.bears_on(&change) {
            self.commit_played(world, name, change)?
        } else {
            let patch = self.history.commit(world, name)?;
            self.propose(world, name.to_owned(), Some(patch))
        };
        self.company.end_drag(edit);
        Ok(edit)
    }

    /// Takes back your last step, as an edit of its own. What others have changed since is left alone.
    ///
    /// # Errors
    /// As [`History::undo`].
    pub fn undo(&mut self, world: &mut World) -> Result<Option<EditId>, PatchError> {
        self.commit(world, "")?;
        let name = format!("Undo {}", self.history.undo_names().next().unwrap_or_default());
        self.stored_step(world, name, History::undo)
    }

    /// Takes back your last undo, in the same way.
    ///
    /// # Errors
    /// As [`History::redo`].
    pub fn redo(&mut self, world: &mut World) -> Result<Option<EditId>, PatchError> {
        self.commit(world, "")?;
        let name = format!("Redo {}", self.history.redo_names().next().unwrap_or_default());
        self.stored_step(world, name, History::redo)
    }

    /// Takes back what you have not committed, as when a drag is abandoned.
    ///
    /// # Errors
    /// As [`History::cancel`].
    pub fn cancel(&mut self, world: &mut World) -> Result<(), PatchError> {
        self.history.cancel(world)
    }

    /// Runs `change`, whose writes are in no step and are shown to nobody, as a gizmo's should be. One
    /// to a shared component lasts until the scene next changes that entity.
    pub fn outside<R>(&mut self, world: &mut World, change: impl FnOnce(&mut World) -> R) -> R {
        self.history.outside(world, change)
    }

    /// Shows others what you have selected: the first 1,024.
    pub fn select(&mut self, world: &World, entities: &[Entity]) {
        self.company.select(entities.iter().filter_map(|&entity| world.get(entity).copied()));
    }

    /// Shows the source's animation at a time code, to this guest alone, or with `None` the scene as it is
    /// stored. The world follows a round trip later.
    ///
    /// It takes a server that has a timeline. That tells [`about`](Self::about) `startTimeCode`,
    /// `endTimeCode`, `timeCodesPerSecond`, and the stored scene's `timeCode`.
    pub fn seek(&mut self, time: Option<f64>) {
        let has_timeline = self.about("timeCode").is_some();
        self.playhead.seek(time.filter(|time| has_timeline && time.is_finite()));
    }

    /// Returns the other invited guests, on any server.
    pub fn colleagues(&self) -> &[Colleague] {
        self.company.colleagues()
    }

    /// Returns your steps, for their names.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Returns whether the world is following the scene.
    pub fn is_synced(&self) -> bool {
        self.phase == Phase::Live
    }

    /// Returns how many edits are yet to be accepted or refused.
    pub fn unanswered(&self) -> usize {
        self.outbox.patches().len()
    }

    /// Returns the name that you were invited under. It is empty before the first connection, and for
    /// the URL that only reads.
    pub fn user(&self) -> &str {
        self.welcome.as_ref().map_or("", |welcome| &welcome.user)
    }

    /// Returns the paths of the subtrees that you may edit.
    pub fn rights(&self) -> &[String] {
        self.welcome.as_ref().map_or(&[], |welcome| &welcome.rights)
    }

    /// Returns what the server says of the scene under `key`. `renew serve` gives its source's
    /// `metersPerUnit` and `upAxis`.
    pub fn about(&self, key: &str) -> Option<&str> {
        self.welcome.as_ref()?.about.get(key).map(String::as_str)
    }

    fn greet(&mut self, client: &mut Client) {
        let scene = self.welcome.as_ref().map_or(0, |welcome| welcome.scene);
        let hello = Hello { seat: self.seat, scene, position: self.outbox.position };
        if self.phase == Phase::New && client.send(&hello, Delivery::Reliable).is_ok() {
            self.phase = Phase::Greeted;
        }
        if let Some(welcome) = client.receive::<Welcome>().pop().map(|it| it.message) {
            if welcome.scene != scene && scene != 0 {
                self.outbox.abandon();
            }
            self.outbox.position = welcome.position;
            (self.phase, self.welcome) = (Phase::Welcomed, Some(welcome));
        }
        if self.phase == Phase::Welcomed && client.is_synced() {
            self.phase = Phase::Live;
            self.events.push_back(GuestEvent::Synced);
        }
    }

    fn propose(&mut self, world: &World, name: String, patch: Option<Patch>) -> Option<EditId> {
        let patch = Some(self.shared_part(world, patch?)).filter(|patch| !patch.is_empty())?;
        Some(self.outbox.push(name, patch, self.history.latest_step()))
    }

    /// Takes in verdicts, sends edits, and returns the steps that were refused.
    fn exchange_edits(&mut self, client: &mut Client) -> Vec<StepId> {
        let (may_edit, mut refused) = (!self.rights().is_empty(), Vec::new());
        for (edit, refusal) in self.outbox.exchange(client, &self.replica, may_edit) {
            self.is_stale = true;
            refused.extend(edit.step.filter(|_| refusal.is_some()));
            self.events.push_back(match refusal {
                None => GuestEvent::Accepted(edit.id),
                Some(refusal) => GuestEvent::Refused { edit: edit.id, name: edit.name, refusal },
            });
        }
        refused
    }

    /// Leaves out of a patch what is only this world's.
    fn shared_part(&mut self, world: &World, mut patch: Patch) -> Patch {
        let mut made: BTreeSet<_> = patch.made().collect();
        for (top, _) in world.query::<&Transient>().take_while(|_| patch.made().next().is_some()) {
            let subtree = iter::once(top).chain(iter_descendants(world, top));
            subtree.filter_map(|it| world.get::<StableId>(it)).for_each(|id| _ = made.remove(id));
        }
        let is_shared = |id| made.contains(&id) || self.view.handle(id).is_some();
        patch.retain(|owner| owner.is_some_and(is_shared), |name| self.view.shares_type(name));
        self.view.cover(world, patch.entities());
        patch
    }
}

impl fmt::Debug for Guest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guest")
            .field("user", &self.user())
            .field("unanswered", &self.unanswered())
            .finish_non_exhaustive()
    }
}
