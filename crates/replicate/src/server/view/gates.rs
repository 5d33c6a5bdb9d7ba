use std::collections::{BTreeMap, VecDeque};

use crate::collections::BitSet;
use crate::wire::ProtocolError;

/// Beyond this many, the oldest records are waited for together.
const MAX_GATES: usize = 16;

/// The entities whose last entries are in one record.
#[derive(Debug)]
pub(super) struct Gate {
    /// How many records the client has applied once it has that one.
    pub(super) records: u64,
    /// Words of slots, by their indices.
    pub(super) words: BTreeMap<usize, u64>,
}

/// Which record each entity's values must not overtake.
///
/// A datagram waits at the client for one record, so rows that need different ones travel apart, and
/// a record that is late holds up only its own entities.
#[derive(Debug, Default)]
pub(super) struct Gates {
    /// Whether the client says how many records it has applied. If not, every row waits for all.
    pub(super) are_confirmed: bool,
    /// How many records the transport has wholly taken.
    sent: u64,
    /// How many the entities behind no gate need.
    applied: u64,
    /// Oldest first. No slot is in two.
    pub(super) closed: VecDeque<Gate>,
    /// The slots of them all.
    pub(super) slots: BitSet,
}

impl Gates {
    /// Notes that one more record has left, with entries for these words of slots.
    pub(super) fn add(&mut self, words: impl Iterator<Item = (usize, u64)>) {
        self.sent += 1;
        if !self.are_confirmed {
            return self.applied = self.sent;
        }
        let mut gate = Gate { records: self.sent, words: BTreeMap::new() };
        if self.closed.len() == MAX_GATES
            && let Some(oldest) = self.closed.pop_front()
        {
            oldest.words.into_iter().for_each(|word| self.closed[0].extend(word));
        }
        for (index, bits) in words {
            if self.slots.word(index) & bits != 0 {
                let older = self.closed.iter_mut().filter_map(|gate| gate.words.get_mut(&index));
                older.for_each(|word| *word &= !bits);
            }
            self.slots.insert_word(index, bits);
            gate.extend((index, bits));
        }
        self.closed.push_back(gate);
    }

    pub(super) fn confirm(&mut self, records: u64) -> Result<(), ProtocolError> {
        if records > self.sent {
            return Err(ProtocolError::Malformed("an acknowledgement of what was never sent"));
        }
        self.applied = self.applied.max(records);
        while let Some(gate) = self.closed.pop_front_if(|gate| gate.records <= records) {
            gate.words.into_iter().for_each(|(index, bits)| self.slots.remove_word(index, bits));
        }
        Ok(())
    }

    /// How many records the entities behind a gate, or behind none, need.
    pub(super) fn records(&self, gate: Option<usize>) -> u64 {
        gate.map_or(self.applied, |gate| self.closed[gate].records)
    }

    /// The place among the `closed` of the gate that a slot is behind.
    pub(super) fn of(&self, slot: u32) -> Option<usize> {
        let has = |gate: &Gate| {
            gate.words.get(&(slot as usize / 64)).is_some_and(|word| word >> (slot % 64) & 1 != 0)
        };
        self.closed.iter().position(has)
    }
}

impl Gate {
    fn extend(&mut self, (index, bits): (usize, u64)) {
        *self.words.entry(index).or_default() |= bits;
    }
}
