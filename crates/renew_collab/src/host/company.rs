//! Who is here and what they show, for a host's own guests and for other hosts. None of it is stored.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use renew_ecs::{Entity, Patch, Persist, StableId};

use crate::messages::{Drags, Roster, Showing};
use crate::scene::Sealed;

/// Each message says all, so one that is lost is made up for by the next.
const REPEAT: Duration = Duration::from_secs(1);
/// The least time between two of each kind.
const DRAGS_PACE: Duration = Duration::from_millis(15);
const ROSTER_PACE: Duration = Duration::from_millis(100);
/// How long the guests of a silent host are shown, and the drag of a silent guest.
const PATIENCE: Duration = Duration::from_secs(4);
/// What does not fit in this much is left out of a message.
const MAX_BYTES: usize = 96 << 10;
const MAX_EARLY: usize = 64;

type Guests = BTreeMap<u64, (String, Showing)>;

/// One host's guests, for the others.
#[derive(Clone, Persist)]
struct Relay {
    host: u64,
    /// It waits until the scene is this far, lest a drag end before its edit shows.
    position: u64,
    guests: Guests,
}

impl Sealed for Relay {
    const TAG: [u8; 4] = *b"RNWG";
}

#[derive(Default)]
pub(super) struct Company {
    own: Guests,
    /// When those of them who drag were last heard. Left there, a drag would hide others' edits.
    dragging: BTreeMap<u64, Duration>,
    now: Duration,
    /// Those of each other host, and when it was last heard.
    others: BTreeMap<u64, (Guests, Duration)>,
    early: VecDeque<Relay>,
    /// The entities of the last drags that were sent.
    dragged: BTreeSet<StableId>,
    roster: Pace,
    drags: Pace,
    relay: Pace,
}

#[derive(Default)]
struct Pace {
    has_changed: bool,
    sent: Duration,
}

impl Pace {
    fn is_due(&mut self, now: Duration, pace: Duration) -> bool {
        let is_due = now.saturating_sub(self.sent) >= if self.has_changed { pace } else { REPEAT };
        if is_due {
            *self = Self { has_changed: false, sent: now };
        }
        is_due
    }
}

impl Company {
    /// Says what one of the host's guests shows, or with `None` that it has left.
    pub(super) fn set(&mut self, key: u64, guest: Option<(String, Showing)>) {
        let old = match guest.clone() {
            Some(guest) => self.own.insert(key, guest),
            None => self.own.remove(&key),
        };
        match guest.as_ref().filter(|(_, showing)| !showing.drag.0.is_empty()) {
            Some(_) => self.dragging.insert(key, self.now),
            None => self.dragging.remove(&key),
        };
        self.relay.has_changed |= old != guest;
        self.compare(old.as_ref(), guest.as_ref());
    }

    pub(super) fn handle_relay(&mut self, own_host: u64, bytes: &[u8]) {
        // One from another release is passed over.
        self.early.extend(Relay::unseal(bytes, String::new).ok().filter(|it| it.host != own_host));
        if self.early.len() > MAX_EARLY {
            self.early.pop_front();
        }
    }

    pub(super) fn poll_relay(
        &mut self,
        host: u64,
        position: u64,
        now: Duration,
    ) -> Option<Vec<u8>> {
        self.relay.is_due(now, DRAGS_PACE).then(|| {
            let guests = self.own.iter().map(|(&key, guest)| (key, guest.clone()));
            let size = |(_, (user, it)): &(_, (String, Showing))| {
                user.len() + 8 * it.selection.len() + it.drag.0.len()
            };
            Relay { host, position, guests: fitting(guests, size).collect() }.seal()
        })
    }

    /// Takes in the other hosts' news that the scene has caught up with, and forgets the silent.
    pub(super) fn update(&mut self, position: u64, now: Duration) {
        while let Some(relay) = self.early.pop_front_if(|relay| relay.position <= position) {
            let old = self.others.remove(&relay.host).unwrap_or_default().0;
            for key in old.keys().chain(relay.guests.keys()) {
                self.compare(old.get(key), relay.guests.get(key));
            }
            self.others.insert(relay.host, (relay.guests, now));
        }
        let is_silent = |heard: &Duration| now.saturating_sub(*heard) >= PATIENCE;
        self.others.retain(|_, (_, heard)| !is_silent(heard));
        self.now = now;
        for (key, _) in Vec::from_iter(self.dragging.extract_if(.., |_, heard| is_silent(heard))) {
            let mut guest = self.own.get(&key).cloned();
            guest.iter_mut().for_each(|(_, showing)| showing.drag.0.clear());
            self.set(key, guest);
        }
    }

    pub(super) fn poll_roster(&mut self, now: Duration) -> Option<Roster> {
        self.roster.is_due(now, ROSTER_PACE).then(|| {
            let all = self.all().into_iter();
            let guests = all.map(|(key, (user, it))| (key, user.clone(), it.selection.clone()));
            Roster { guests: fitting(guests, |it| it.1.len() + 8 * it.2.len()).collect() }
        })
    }

    pub(super) fn poll_drags(
        &mut self,
        now: Duration,
        handle: impl Fn(StableId) -> Option<Entity>,
    ) -> Option<Drags> {
        self.drags.is_due(now, DRAGS_PACE).then(|| {
            let all = self.all().into_iter().filter(|(_, (_, it))| !it.drag.0.is_empty());
            let drags = all.map(|(key, (_, it))| (key, it.drag.clone()));
            let drags: Vec<_> = fitting(drags, |(_, drag)| drag.0.len()).collect();
            let patches = drags.iter().filter_map(|(_, drag)| Patch::from_bytes(&drag.0).ok());
            let dragged: BTreeSet<_> = patches.flat_map(|patch| patch.entities()).collect();
            let entities = self.dragged.difference(&dragged).filter_map(|&id| handle(id)).collect();
            self.dragged = dragged;
            Drags { drags, entities }
        })
    }

    /// A guest that has changed hosts may be with two for a while.
    fn all(&self) -> BTreeMap<u64, &(String, Showing)> {
        let others = self.others.values().flat_map(|(guests, _)| guests);
        others.chain(&self.own).map(|(&key, guest)| (key, guest)).collect()
    }

    fn compare(&mut self, old: Option<&(String, Showing)>, new: Option<&(String, Showing)>) {
        let [old, new] = [old, new].map(|guest| guest.map(|(_, showing)| showing));
        self.roster.has_changed |= old.map(|it| &it.selection) != new.map(|it| &it.selection);
        self.drags.has_changed |= old.map(|it| &it.drag) != new.map(|it| &it.drag);
    }
}

/// Those of `items` that fit in one message.
fn fitting<T>(
    items: impl Iterator<Item = T>,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = T> {
    let mut room = MAX_BYTES;
    items.filter(move |item| room.checked_sub(32 + size(item)).map(|left| room = left).is_some())
}
