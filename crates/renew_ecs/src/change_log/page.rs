use super::{FAN, PAGE_SLOTS};

/// Zero stands for "never".
type Ticks = [u32; FAN];

/// The two lowest levels of the tree, for 1,024 slots. A method takes a slot's index in the store.
///
/// Aligned, so that the ticks of a group take two cache lines and not three.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(super) struct Page {
    groups: Ticks,
    /// When all of a group was last written at once, which leaves its slots' own ticks alone.
    wholes: Ticks,
    slots: [Ticks; FAN],
}

impl Page {
    #[inline(always)]
    pub(super) fn mark(&mut self, index: u32, now: u32) {
        self.groups[index as usize / FAN % FAN] = now;
        self.slots.as_flattened_mut()[index as usize % PAGE_SLOTS] = now;
    }

    #[inline]
    pub(super) fn mark_group(&mut self, first: u32, mut lanes: u32, now: u32) {
        let group = first as usize / FAN % FAN;
        self.groups[group] = now;
        if lanes == u32::MAX {
            self.wholes[group] = now;
            return;
        }
        while lanes != 0 {
            self.slots[group][pop_lowest(&mut lanes)] = now;
        }
    }

    /// Raises every group's tick, and lends those of the slots.
    pub(super) fn open(&mut self, now: u32) -> &mut [u32] {
        self.groups = [now; FAN];
        self.slots.as_flattened_mut()
    }

    /// Marks again what is newer than `since`, and gives `visit` each group's offset and lanes.
    #[inline]
    pub(super) fn repeat(&mut self, since: u32, now: u32, mut visit: impl FnMut(u32, u32)) {
        let mut groups = self.newer_groups(since);
        while groups != 0 {
            let group = pop_lowest(&mut groups);
            let (offset, lanes) = ((group * FAN) as u32, self.newer_lanes(group, since));
            self.mark_group(offset, lanes, now);
            visit(offset, lanes);
        }
    }

    pub(super) fn ticks_mut(&mut self) -> impl Iterator<Item = &mut u32> {
        [&mut self.groups, &mut self.wholes].into_iter().chain(&mut self.slots).flatten()
    }

    /// A bit for each group with a newer tick.
    pub(super) fn newer_groups(&self, since: u32) -> u32 {
        newer(&self.groups, since)
    }

    /// A bit for each of a group's slots that was written after `since`.
    #[inline]
    pub(super) fn newer_lanes(&self, group: usize, since: u32) -> u32 {
        if self.wholes[group] > since { u32::MAX } else { newer(&self.slots[group], since) }
    }
}

/// A bit for each tick that is after `since`. Masking a table vectorises where shifting does not.
#[inline]
fn newer(ticks: &Ticks, since: u32) -> u32 {
    const BITS: [u32; FAN] = {
        let (mut bits, mut at) = ([1; FAN], 0);
        while at < FAN {
            bits[at] <<= at;
            at += 1;
        }
        bits
    };
    let bit = |(&tick, bit): (&u32, u32)| bit & u32::from(tick > since).wrapping_neg();
    ticks.iter().zip(BITS).map(bit).fold(0, |mask, bit| mask | bit)
}

#[inline]
pub(super) fn pop_lowest(mask: &mut u32) -> usize {
    let bit = mask.trailing_zeros() as usize % FAN;
    *mask &= mask.wrapping_sub(1);
    bit
}
