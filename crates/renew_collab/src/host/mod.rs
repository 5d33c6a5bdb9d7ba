//! The side that serves a shared scene.

mod author;
mod company;
mod guests;
mod queue;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use renew_ecs::Patch;
use replicate::ClientId;

use self::author::Author;
use self::company::Company;
use self::guests::Caller;
pub use self::queue::AppendError;
use self::queue::Queue;
use crate::messages::{Bytes, MAX_EDIT_BYTES, MAX_NAME_BYTES, Proposal, WINDOW};
use crate::scene::{Entry, Mark, Record, Sealed, SeatId};
use crate::{Checkpoint, JournalError, Refusal, Scene, User};

/// A checkpoint is due when the journal has grown by this share of the last one's size, or this much.
const CHECKPOINT_SHARE: u64 = 16;
const CHECKPOINT_BYTES: u64 = 256 << 10;

/// Names an edit that was [submitted](Host::submit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(SeatId, u64);

/// Stands between a [`Scene`]'s guests and its journal, with no sockets, files, clocks or threads.
/// A [`Service`](crate::Service) gives it those.
///
/// It changes the scene only by the entries that the journal hands back. So nobody sees an edit that
/// is not stored, and any number of hosts may share a journal.
pub struct Host {
    id: u64,
    scene: Scene,
    callers: BTreeMap<ClientId, Caller>,
    /// By user, for edits that come through no client.
    submitters: BTreeMap<String, Author>,
    outcomes: VecDeque<(Ticket, Result<(), Refusal>)>,
    queue: Queue,
    company: Company,
    /// The scene's position when the entry that is being appended was made.
    appending_at: u64,
    about: BTreeMap<String, String>,
    /// A power of two, so that hosts agree on where checkpoints fall.
    checkpoint_interval: u64,
    is_checkpoint_due: bool,
}

impl Host {
    /// Returns a host of `scene`. `id` must be random: no other host may ever have had it.
    pub fn new(scene: Scene, id: u64) -> Self {
        let (callers, submitters, outcomes, queue, company) = Default::default();
        Self {
            id,
            scene,
            callers,
            submitters,
            outcomes,
            queue,
            company,
            appending_at: 0,
            about: BTreeMap::new(),
            checkpoint_interval: CHECKPOINT_BYTES,
            is_checkpoint_due: false,
        }
    }

    /// Returns the scene.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Proposes an edit that comes through no client, such as a simulation's or a sensor's.
    pub fn submit(&mut self, user: &User, name: &str, patch: &Patch) -> Ticket {
        let new = || Author::new(SeatId::new(&user.name, self.id));
        let author = self.submitters.entry(user.name.clone()).or_insert_with(new);
        let number = author.last + 1;
        let heard = author.first_waiting().unwrap_or(number) - 1;
        let name = name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
        let patch = Bytes(patch.to_bytes());
        let proposal = Proposal { number, heard, resent_since: None, name, patch };
        propose(&self.scene, &mut self.queue, author, user, proposal);
        let ticket = Ticket(author.seat, number);
        self.collect_verdicts();
        ticket
    }

    /// Returns what has become of a submitted edit. One that is accepted is in the journal.
    pub fn poll_outcome(&mut self) -> Option<(Ticket, Result<(), Refusal>)> {
        self.outcomes.pop_front()
    }

    /// Returns the next entry to append to the journal, which bears `time`. There is no other until
    /// [`handle_appended`](Self::handle_appended). After a failure, pause before you ask.
    pub fn poll_entry(&mut self, time: SystemTime) -> Option<Vec<u8>> {
        let records = Some(self.queue.start()).filter(|records| !records.is_empty())?;
        let time = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis();
        self.appending_at = self.scene.position();
        Some(Entry { host: self.id, time: time as u64, records }.seal())
    }

    /// Says what became of that entry.
    pub fn handle_appended(&mut self, outcome: Result<(), AppendError>) {
        let mut authors = authors(&mut self.callers, &mut self.submitters);
        for (seat, number, refusal) in self.queue.finish(outcome, self.appending_at) {
            authors.entry(seat).and_modify(|author| author.refuse(number, refusal));
        }
        self.collect_verdicts();
    }

    /// Applies the journal's next entry, which must be durable. The first has position 1, and those
    /// that the scene has had are passed over.
    ///
    /// # Errors
    /// If the entry is not the next, is damaged or newer, or holds a type that this host lacks. The
    /// host cannot go on.
    pub fn handle_entry(&mut self, position: u64, bytes: &[u8]) -> Result<(), JournalError> {
        if position <= self.scene.position() {
            return Ok(());
        }
        let before = self.scene.mark().bytes / self.checkpoint_interval;
        let host = self.scene.apply(position, bytes, |_| ControlFlow::Continue(()))?;
        // Of all hosts, it falls to the one whose entry crossed the line.
        let has_crossed = before != self.scene.mark().bytes / self.checkpoint_interval;
        self.is_checkpoint_due |= has_crossed && host == self.id;
        self.collect_verdicts();
        Ok(())
    }

    /// Goes on from a later `scene` of the same journal, when the entries between are no longer kept.
    pub fn skip_to(&mut self, scene: Scene) {
        if scene.position() > self.scene.position() {
            self.scene = scene;
            self.collect_verdicts();
        }
    }

    /// Returns a checkpoint to store, if one is due.
    pub fn poll_checkpoint(&mut self) -> Option<Checkpoint> {
        std::mem::take(&mut self.is_checkpoint_due).then(|| self.scene.checkpoint())
    }

    /// Says how large a checkpoint is, so that they take a bounded share of all writes.
    pub fn set_checkpoint_size(&mut self, bytes: u64) {
        self.checkpoint_interval =
            (bytes / CHECKPOINT_SHARE).max(CHECKPOINT_BYTES).next_power_of_two();
    }

    /// Says which checkpoint the scene was loaded from. After a long replay the next is due at once.
    pub(crate) fn note_checkpoint(&mut self, mark: Mark, bytes: u64) {
        self.set_checkpoint_size(bytes);
        self.is_checkpoint_due = self.scene.mark().bytes - mark.bytes > self.checkpoint_interval;
    }

    /// Whether every edit that it has taken is answered.
    pub(crate) fn is_idle(&mut self) -> bool {
        let authors = authors(&mut self.callers, &mut self.submitters);
        authors.values().all(|it| it.first_waiting().is_none() && it.verdicts.is_empty())
    }

    /// Returns news of selections and drags for the journal's other hosts. It may be lost.
    pub fn poll_relay(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.company.poll_relay(self.id, self.scene.position(), now)
    }

    /// Takes in another host's news.
    pub fn handle_relay(&mut self, bytes: &[u8]) {
        self.company.handle_relay(self.id, bytes);
    }

    fn collect_verdicts(&mut self) {
        let guests = self.callers.values_mut().filter_map(|caller| caller.author.as_mut());
        guests.for_each(|author| author.collect(&self.scene));
        for author in self.submitters.values_mut() {
            author.collect(&self.scene);
            author.entities.clear();
            for (number, refusal) in author.verdicts.drain(..) {
                self.outcomes.push_back((Ticket(author.seat, number), refusal.map_or(Ok(()), Err)));
            }
        }
    }
}

fn authors<'a>(
    callers: &'a mut BTreeMap<ClientId, Caller>,
    submitters: &'a mut BTreeMap<String, Author>,
) -> BTreeMap<SeatId, &'a mut Author> {
    let guests = callers.values_mut().filter_map(|caller| caller.author.as_mut());
    guests.chain(submitters.values_mut()).map(|author| (author.seat, author)).collect()
}

/// Queues an edit, or refuses it for what needs no journal to decide.
fn propose(scene: &Scene, queue: &mut Queue, author: &mut Author, user: &User, proposal: Proposal) {
    let Proposal { number, heard, resent_since, name, patch: bytes } = proposal;
    author.last = number;
    let is_decided = scene.verdict(author.seat, number).is_some();
    let patch = if user.rights.is_empty() && !is_decided {
        Err(Refusal::Forbidden("you may only read this scene".into()))
    } else if bytes.0.len() > MAX_EDIT_BYTES {
        Err(Refusal::Invalid(format!("an edit may take {} MiB", MAX_EDIT_BYTES >> 20)))
    } else if number > author.first_waiting().unwrap_or(number).saturating_add(WINDOW - 1) {
        Err(Refusal::Unavailable("too many of your edits are waiting".into()))
    } else {
        let open = if is_decided || resent_since.is_some() { Ok(()) } else { queue.check_open() };
        open.and_then(|()| {
            let patch = Patch::from_bytes(&bytes.0);
            let checked = patch.and_then(|patch| patch.check(scene.world()).map(|()| patch));
            checked.map_err(|error| Refusal::Invalid(error.to_string()))
        })
    };
    match patch {
        Ok(patch) => author.wait(number, patch.entities(), resent_since.is_some()),
        Err(refusal) => return author.verdicts.push((number, Some(refusal.shortened()))),
    }
    if is_decided {
        return author.collect(scene);
    }
    let (seat, User { name: user, rights }) = (author.seat, user.clone());
    queue.push(Record { seat, number, heard, resent_since, user, rights, name, patch: bytes });
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("scene", &self.scene)
            .field("clients", &self.callers.len())
            .finish_non_exhaustive()
    }
}
