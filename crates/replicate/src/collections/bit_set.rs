use std::iter;

/// A set of slots. A second level of bits lets a search skip 4,096 absent slots at a step.
///
/// On `fixedbitset`, which has one level, an idle tick reads every word: at 30,000 entities a server
/// takes half as many instructions again, and 5% more when all of them change.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    /// One bit for each word that is not zero.
    summary: Vec<u64>,
    /// How many words are not zero.
    used: usize,
    /// No member is below this.
    floor: u32,
}

/// The positions of the bits that are set, ascending.
#[inline]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

impl BitSet {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.used == 0
    }

    #[inline]
    pub(crate) fn contains(&self, slot: u32) -> bool {
        self.words.get(slot as usize / 64).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    #[inline]
    pub(crate) fn insert(&mut self, slot: u32) {
        self.insert_word(slot as usize / 64, 1 << (slot % 64));
    }

    /// Inserts, and returns whether the slot is new.
    pub(crate) fn add(&mut self, slot: u32) -> bool {
        let is_new = !self.contains(slot);
        self.insert(slot);
        is_new
    }

    #[inline]
    pub(crate) fn remove(&mut self, slot: u32) {
        self.remove_word(slot as usize / 64, 1 << (slot % 64));
    }

    /// Adds the slots `64 * index + bit`. At least one bit is set.
    #[inline(always)]
    pub(crate) fn insert_word(&mut self, index: usize, bits: u64) {
        if self.words.len() <= index {
            self.grow(index);
        }
        if self.words[index] == 0 {
            self.summary[index / 64] |= 1 << (index % 64);
            self.used += 1;
            self.floor = self.floor.min(index as u32 * 64);
        }
        self.words[index] |= bits;
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.words.resize(index + 1, 0);
        self.summary.resize(index / 64 + 1, 0);
    }

    /// Takes out the slots `64 * index + bit`.
    #[inline]
    pub(crate) fn remove_word(&mut self, index: usize, bits: u64) {
        let Some(word) = self.words.get_mut(index).filter(|word| **word != 0) else { return };
        *word &= !bits;
        if *word == 0 {
            self.summary[index / 64] &= !(1 << (index % 64));
            self.used -= 1;
        }
    }

    /// The members `64 * index + bit`, as bits.
    #[inline]
    pub(crate) fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    /// The first word with a member at or after `slot`: its index, and those members.
    #[inline]
    pub(crate) fn word_from(&self, slot: u64) -> Option<(usize, u64)> {
        let index = (slot / 64) as usize;
        let bits = self.words.get(index)? & u64::MAX << (slot % 64);
        if bits != 0 {
            return Some((index, bits));
        }
        if self.is_empty() {
            return None;
        }
        let mut group = (index + 1) / 64;
        let mut candidates = self.summary.get(group)? & u64::MAX << ((index + 1) % 64);
        while candidates == 0 {
            group += 1;
            candidates = *self.summary.get(group)?;
        }
        let index = group * 64 + candidates.trailing_zeros() as usize;
        Some((index, self.words[index]))
    }

    /// The words that have members, with their indices.
    pub(crate) fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        iter::successors(self.word_from(0), |&(index, _)| self.word_from((index as u64 + 1) * 64))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> {
        self.words().flat_map(|(index, bits)| ones(bits).map(move |bit| (index * 64 + bit) as u32))
    }

    pub(crate) fn pop_first(&mut self) -> Option<u32> {
        let (index, bits) = self.word_from(self.floor.into())?;
        self.floor = index as u32 * 64;
        let slot = self.floor + bits.trailing_zeros();
        self.remove(slot);
        Some(slot)
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        other.words().for_each(|(index, bits)| self.insert_word(index, bits));
    }

    /// Empties the set, at a cost that follows its members.
    pub(crate) fn clear(&mut self) {
        let mut from = 0;
        while let Some((index, bits)) = self.word_from(from) {
            self.remove_word(index, bits);
            from = (index as u64 + 1) * 64;
        }
    }
}

impl FromIterator<u32> for BitSet {
    fn from_iter<I: IntoIterator<Item = u32>>(slots: I) -> Self {
        let mut set = Self::default();
        slots.into_iter().for_each(|slot| set.insert(slot));
        set
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 64,
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_a_btree_set(
            steps in prop::collection::vec((0..16, prop_oneof![0..130u32, 0..20_000u32]), 0..200),
        ) {
            let (mut set, mut model) = (BitSet::default(), BTreeSet::new());
            for (step, slot) in steps {
                match step {
                    0 => (set.clear(), model.clear()).0,
                    1..4 => prop_assert_eq!(set.pop_first(), model.pop_first()),
                    4..7 => (set.remove(slot), model.remove(&slot)).0,
                    _ => (set.insert(slot), model.insert(slot)).0,
                }
                let next = set.word_from(slot.into());
                let next = next.map(|(index, bits)| index as u32 * 64 + bits.trailing_zeros());
                prop_assert_eq!(next, model.range(slot..).next().copied());
                prop_assert_eq!(set.is_empty(), model.is_empty());
            }
            let mut copy = BitSet::default();
            copy.extend(&set);
            prop_assert!(copy.iter().eq(model));
        }
    }
}
