use super::flight::Rows;
use crate::Property;
use crate::collections::{BitSet, Paged, ones};
use crate::mirror::{Mirror, Track};
use crate::schema::Fnv;
use crate::wire::Put;
use crate::wire::datagram::{Runs, Writer};
use crate::wire::hello::Match;
use crate::wire::record::Edit;

/// What one client has of one component that both sides know.
#[derive(Debug)]
pub(super) struct Lane {
    pub(super) component: u32,
    /// The properties that both sides know.
    shared: u64,
    runs: Runs,
    /// By slot: the tick up to which the client has the value, or zero if it lacks the component.
    acknowledged: Paged<u64>,
    /// The slots that may need a datagram.
    pub(super) due: BitSet,
}

impl Lane {
    pub(super) fn new(mirror: &Mirror, matched: &Match) -> Self {
        let schema = &mirror.tracks[matched.position].kind.schema;
        Self {
            component: matched.position as u32,
            shared: matched.properties.iter().flatten().fold(0, |mask, index| mask | 1 << index),
            runs: Runs::new(schema.properties().iter().map(Property::span)),
            acknowledged: Paged::default(),
            due: BitSet::default(),
        }
    }

    #[inline]
    pub(super) fn track<'m>(&self, mirror: &'m Mirror) -> &'m Track {
        &mirror.tracks[self.component as usize]
    }

    /// Whether either side may have the component on some entity.
    pub(super) fn is_used(&self, mirror: &Mirror) -> bool {
        !self.track(mirror).present.is_empty() || !self.acknowledged.is_untouched()
    }

    /// Takes in what the mirror's last update changed.
    pub(super) fn observe(&mut self, mirror: &Mirror) {
        let track = self.track(mirror);
        if !track.reliable {
            self.due.extend(&track.changed);
            // Scattered rows would each wait for memory as a datagram is filled.
            for (index, slots) in track.changed.words() {
                self.acknowledged.prefetch(index as u32 * 64 + slots.trailing_zeros());
            }
        }
    }

    /// Notes that the client has nothing, for any entity.
    pub(super) fn clear(&mut self) {
        (self.acknowledged, self.due) = Default::default();
    }

    /// Notes that the client lacks this entity's component.
    pub(super) fn forget(&mut self, slot: u32) {
        self.acknowledged.take(slot);
    }

    /// Notes the tick of rows that arrived, or with `None` that they must go again.
    #[inline]
    pub(super) fn settle(&mut self, Rows { index, bits, .. }: Rows, arrived: Option<u64>) {
        let Some(tick) = arrived else { return self.due.insert_word(index as usize, bits) };
        for bit in ones(bits) {
            if let Some(known @ 1..) = self.acknowledged.existing(index * 64 + bit as u32) {
                *known = tick.max(*known);
            }
        }
    }

    /// The properties that the client may lack, and the component's bytes, if both sides have it.
    #[inline(always)]
    pub(super) fn unacknowledged<'m>(
        &self,
        track: &'m Track,
        slot: u32,
    ) -> Option<(u64, &'m [u8])> {
        let (row, known) = (track.row(slot)?, self.acknowledged[slot]);
        let mask = row.changed_after(known) & self.shared;
        (known != 0 && mask != 0).then_some((mask, row.bytes))
    }

    /// The tick that the client's value must be from to be as new as `tick`, unless it is known to be.
    pub(super) fn awaited(&self, track: &Track, slot: u32, tick: u64) -> Option<u64> {
        let (mask, _) = self.unacknowledged(track, slot)?;
        Some(track.row(slot)?.last_change(mask).min(tick))
    }

    /// Adds due rows from slot `from` on, other than those that `held` gives for each word of
    /// slots, and tells `sent` of each word's. Returns the slot whose row did not fit, if any.
    #[inline]
    pub(super) fn fill(
        &mut self,
        track: &Track,
        from: u32,
        held: impl Fn(usize) -> u64,
        writer: &mut Writer<'_>,
        mut sent: impl FnMut(u32, u64),
    ) -> Option<u32> {
        let mut from = u64::from(from);
        while let Some((index, due)) = self.due.word_from(from) {
            let (mut written, mut unfit) = (0, None);
            for bit in ones(due & !held(index)) {
                let slot = (index * 64 + bit) as u32;
                let Some((mask, bytes)) = self.unacknowledged(track, slot) else { continue };
                if !writer.row((self.component, slot), mask, &mut self.runs, bytes) {
                    unfit = Some(slot);
                    break;
                }
                written |= 1 << bit;
            }
            if written != 0 {
                sent(index as u32, written);
            }
            if let Some(slot) = unfit {
                self.due.remove_word(index, due & ((1 << (slot % 64)) - 1));
                return unfit;
            }
            self.due.remove_word(index, due);
            from = (index as u64 + 1) * 64;
        }
        None
    }

    /// Adds to a record's entry whatever brings the client up to date, which then counts as done.
    pub(super) fn write_edit(&mut self, mirror: &Mirror, slot: u32, body: &mut Vec<u8>) {
        let (track, component) = (self.track(mirror), self.component);
        let Some(row) = track.row(slot) else {
            if self.acknowledged.take(slot) != 0 {
                Edit::Remove { component }.write(body);
            }
            return;
        };
        let known = std::mem::replace(&mut self.acknowledged[slot], mirror.tick);
        let mask = row.changed_after(known) & self.shared;
        if known == 0 || mask != 0 {
            Edit::Write { component, mask }.write(body);
            if !track.kind.schema.is_string() {
                self.runs.select(mask);
                self.runs.gather(row.bytes, body);
            } else if mask != 0 {
                body.put_text(row.bytes);
            }
        }
    }

    pub(super) fn hash(&self, mirror: &Mirror, slot: u32, omitted: u64, hash: &mut Fnv) {
        let track = self.track(mirror);
        if let Some(row) = track.row(slot) {
            hash.word(self.component.into());
            for index in ones(self.shared & !omitted) {
                hash.bytes(track.kind.schema.properties()[index].slice(row.bytes));
            }
        }
    }
}
