use renew_ecs::AssetId;

use super::ClientId;
use super::flight::Rows;
use crate::collections::{BitSet, Paged, ones};
use crate::mirror::{Mirror, Row, Track};
use crate::schema::Fnv;
use crate::wire::datagram::{Runs, Writer};
use crate::wire::hello::Match;
use crate::wire::packed::Bits;
use crate::wire::record::Edit;
use crate::wire::{Features, Put};
use crate::{ComponentHash, Property};

/// What one client has of one component that both sides know.
#[derive(Debug)]
pub(super) struct Lane {
    pub(super) component: u32,
    /// Its place among the client's lanes.
    number: u32,
    /// The properties that both sides know.
    pub(super) shared: u64,
    runs: Runs,
    is_varying: bool,
    is_packed: bool,
    /// The component and the client, if it gets only those that it is admitted to.
    restricted: Option<(ComponentHash, ClientId)>,
    /// By slot: the tick up to which the client has the value, or zero if it lacks the component.
    acknowledged: Paged<u64>,
    /// The slots that may need a datagram.
    pub(super) due: BitSet,
}

impl Lane {
    pub(super) fn new(mirror: &Mirror, matched: &Match, number: usize, features: Features) -> Self {
        let schema = &mirror.tracks[matched.position].kind.schema;
        let shared = || matched.properties.iter().flatten();
        let is_quantised = shared().any(|&index| schema.properties()[index].step.is_some());
        Self {
            component: matched.position as u32,
            number: number as u32,
            shared: shared().fold(0, |mask, index| mask | 1 << index),
            runs: Runs::new(schema.properties().iter().map(Property::span)),
            is_varying: schema.is_varying(),
            is_packed: is_quantised && features.has(Features::STATE),
            restricted: None,
            acknowledged: Paged::default(),
            due: BitSet::default(),
        }
    }

    /// Keeps a private component to what `client` is admitted to, or with `None` lets all through.
    pub(super) fn restrict(&mut self, mirror: &Mirror, client: Option<ClientId>) {
        let kind = &self.track(mirror).kind;
        self.restricted = client.filter(|_| kind.is_private).map(|it| (kind.schema.hash(), it));
    }

    #[inline]
    pub(super) fn track<'m>(&self, mirror: &'m Mirror) -> &'m Track {
        &mirror.tracks[self.component as usize]
    }

    /// The entity's component, if it has one that the client may see.
    #[inline]
    pub(super) fn visible<'m>(&self, mirror: &'m Mirror, slot: u32) -> Option<Row<'m>> {
        let admits = |(component, client)| mirror.insiders.admits(slot, component, client);
        self.track(mirror).row(slot).filter(|_| self.restricted.is_none_or(admits))
    }

    /// The assets that the client's copy of the entity's component names.
    #[inline]
    pub(super) fn assets<'m>(&self, mirror: &'m Mirror, slot: u32) -> &'m [AssetId] {
        let track = self.track(mirror);
        if track.kind.names_assets && self.acknowledged[slot] != 0 {
            track.assets(slot)
        } else {
            &[]
        }
    }

    /// Whether either side may have the component on some entity.
    pub(super) fn is_used(&self, mirror: &Mirror) -> bool {
        !self.track(mirror).present.is_empty() || !self.acknowledged.is_untouched()
    }

    /// Takes in what the last update changed of a component that travels in datagrams.
    pub(super) fn observe(&mut self, track: &Track) {
        self.due.extend(&track.changed);
        // Scattered rows would each wait for memory as a datagram is filled.
        for (index, slots) in track.changed.words() {
            self.acknowledged.prefetch(index as u32 * 64 + slots.trailing_zeros());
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

    /// Adds the due rows among a word of slots, and lists them in `rows`. Returns the slot whose row
    /// did not fit, if any.
    #[inline(always)]
    pub(super) fn fill(
        &mut self,
        mirror: &Mirror,
        (index, slots): (usize, u64),
        writer: &mut Writer<'_>,
        rows: &mut Vec<Rows>,
    ) -> Option<u32> {
        let (track, mut done) = (self.track(mirror), self.due.word(index) & slots);
        let (mut written, mut unfit) = (0, None);
        for bit in ones(done) {
            let slot = (index * 64 + bit) as u32;
            let Some((mask, bytes)) = self.unacknowledged(track, slot) else { continue };
            let has_fitted = match self.is_packed {
                false => writer.row((self.component, slot), mask, &mut self.runs, bytes),
                true => self.pack(track, slot, (mask, bytes), writer),
            };
            if !has_fitted {
                (unfit, done) = (Some(slot), done & ((1 << bit) - 1));
                break;
            }
            written |= 1 << bit;
        }
        self.due.remove_word(index, done);
        if written != 0 {
            rows.push(Rows { lane: self.number, index: index as u32, bits: written });
        }
        unfit
    }

    #[inline(never)]
    fn pack(
        &self,
        track: &Track,
        slot: u32,
        (mask, bytes): (u64, &[u8]),
        writer: &mut Writer<'_>,
    ) -> bool {
        let (properties, row) = (track.kind.schema.properties(), (bytes, track.number_ticks(slot)));
        let pack = |bits: &mut Bits| {
            bits.row((properties, self.shared), mask, row, self.acknowledged[slot]);
        };
        writer.packed_row((self.component, slot), pack)
    }

    /// Adds to a record's entry whatever brings the client up to date, which then counts as done.
    pub(super) fn write_edit(&mut self, mirror: &Mirror, slot: u32, body: &mut Vec<u8>) {
        let component = self.component;
        let Some(row) = self.visible(mirror, slot) else {
            if self.acknowledged.take(slot) != 0 {
                Edit::Remove { component }.write(body);
            }
            return;
        };
        let known = std::mem::replace(&mut self.acknowledged[slot], mirror.tick);
        let mask = row.changed_after(known) & self.shared;
        if known != 0 && mask == 0 {
            return;
        }
        Edit::Write { component, mask }.write(body);
        if !self.is_varying {
            self.runs.select(mask);
            return self.runs.gather(row.bytes, body);
        }
        let properties = self.track(mirror).kind.schema.properties();
        for property in ones(mask).map(|index| &properties[index]) {
            match property.is_varying() {
                true => body.put_text(property.slice(row.bytes)),
                false => body.put(property.slice(row.bytes)),
            }
        }
    }

    /// Hashes the component, if the client has it.
    pub(super) fn hash(&self, mirror: &Mirror, slot: u32, omitted: u64, hash: &mut Fnv) {
        if let Some(row) = self.visible(mirror, slot) {
            let properties = self.track(mirror).kind.schema.properties();
            hash.word(self.component.into());
            ones(self.shared & !omitted)
                .for_each(|it| _ = hash.bytes(properties[it].slice(row.bytes)));
        }
    }
}
