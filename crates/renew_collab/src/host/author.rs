//! One seat's edits, until they are answered.

use std::collections::{BTreeMap, BTreeSet};

use renew_ecs::StableId;

use crate::Refusal;
use crate::scene::{Scene, SeatId};

pub(super) struct Author {
    pub(super) seat: SeatId,
    /// The number of its last edit here.
    pub(super) last: u64,
    waiting: BTreeMap<u64, Waiting>,
    pub(super) verdicts: Vec<(u64, Option<Refusal>)>,
    /// Those that the verdicts concern.
    pub(super) entities: BTreeSet<StableId>,
}

struct Waiting {
    entities: BTreeSet<StableId>,
    is_resent: bool,
}

impl Author {
    pub(super) fn new(seat: SeatId) -> Self {
        let (waiting, verdicts, entities) = Default::default();
        Self { seat, last: 0, waiting, verdicts, entities }
    }

    pub(super) fn first_waiting(&self) -> Option<u64> {
        self.waiting.keys().next().copied()
    }

    pub(super) fn wait(&mut self, number: u64, entities: BTreeSet<StableId>, is_resent: bool) {
        self.waiting.insert(number, Waiting { entities, is_resent });
    }

    /// Refuses an edit that did not reach the journal from here, unless it may have from elsewhere.
    pub(super) fn refuse(&mut self, number: u64, refusal: Refusal) {
        if self.waiting.get(&number).is_some_and(|waiting| !waiting.is_resent) {
            self.waiting.remove(&number);
            self.verdicts.push((number, Some(refusal)));
        }
    }

    /// Takes up the verdicts that the scene has, through whichever host the edits came.
    pub(super) fn collect(&mut self, scene: &Scene) {
        while let Some(first) = self.waiting.first_entry()
            && let Some(verdict) = scene.verdict(self.seat, *first.key())
        {
            self.verdicts.push((*first.key(), verdict.err()));
            self.entities.extend(first.remove().entities);
        }
    }
}
