use std::{iter, mem, slice};

use crate::change_log::{ChangeLog, FAN, PAGE_SLOTS};
use crate::store::{Page, Slot};
use crate::{Entity, Store};

/// A forward-only position in a store, which is what lets it lend many `&mut T` at once.
#[derive(Debug)]
pub struct WalkMut<'a, T> {
    pages: iter::Enumerate<slice::IterMut<'a, Page<T>>>,
    slots: slice::IterMut<'a, Option<Slot<T>>>,
    /// The index of the first of `slots`.
    index: u64,
    marks: Marks<'a>,
}

impl<T> Store<T> {
    /// [`iter_mut`](Self::iter_mut) in parts of up to 1,024 slots, which any threads may take.
    ///
    /// Those yielded count as changed. It is meant for writing most of a store: each cursor's next
    /// read looks at every slot.
    ///
    /// ```
    /// # let (mut entities, mut ages) = (renew_ecs::Entities::new(), renew_ecs::Store::new());
    /// # (0..3_000).for_each(|_| _ = ages.insert(entities.spawn(), 0_u32));
    /// std::thread::scope(|scope| {
    ///     for chunk in ages.chunks_mut() {
    ///         scope.spawn(|| chunk.for_each(|(_, age)| *age += 1));
    ///     }
    /// });
    /// assert!(ages.iter().all(|(_, &age)| age == 1));
    /// ```
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = impl Iterator<Item = (Entity, &mut T)>> {
        let (now, ticks) = self.log.open_pages();
        // A page of ticks serves several pages of large values.
        let pages = self.pages.chunks_mut(PAGE_SLOTS / Self::PAGE_LEN).zip(ticks).enumerate();
        let parts = pages.flat_map(|(at, (pages, ticks))| {
            let firsts = (at * PAGE_SLOTS..).step_by(Self::PAGE_LEN);
            pages.iter_mut().zip(ticks.chunks_mut(Self::PAGE_LEN)).zip(firsts)
        });
        parts.filter(|((slots, _), _)| !slots.is_empty()).map(move |((slots, ticks), first)| {
            slots.iter_mut().zip(ticks).enumerate().filter_map(move |(offset, (slot, tick))| {
                let Slot { generation, value } = slot.as_mut()?;
                *tick = now;
                Some((Entity::new((first + offset) as u32, generation.get()), value))
            })
        })
    }

    #[inline]
    pub(crate) fn walk_mut(&mut self) -> WalkMut<'_, T> {
        let pages = self.pages.iter_mut().enumerate();
        WalkMut { pages, slots: Default::default(), index: 0, marks: Marks::new(&mut self.log) }
    }
}

impl<T> WalkMut<'_, T> {
    /// Moves on to the first occupied slot at or after `from`, and returns its owner.
    #[inline]
    pub(crate) fn seek(&mut self, from: u32) -> Option<Entity> {
        loop {
            match self.slots.as_slice().first() {
                Some(Some(slot)) if self.index >= u64::from(from) => {
                    return Some(Entity::new(self.index as u32, slot.generation.get()));
                }
                Some(_) => {
                    let skipped = u64::from(from).saturating_sub(self.index).max(1);
                    self.slots.nth(skipped as usize - 1);
                    self.index += skipped;
                }
                None => self.turn_page()?,
            }
        }
    }

    #[inline]
    fn turn_page(&mut self) -> Option<()> {
        let (page, slots) = self.pages.next()?;
        self.slots = slots.iter_mut();
        self.index = (page * Store::<T>::PAGE_LEN) as u64;
        Some(())
    }
}

impl<'a, T> Iterator for WalkMut<'a, T> {
    type Item = (Entity, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Some(slot) = self.slots.next() else {
                self.turn_page()?;
                continue;
            };
            let index = self.index as u32;
            self.index += 1;
            if let Some(slot) = slot {
                self.marks.mark(index);
                return Some((Entity::new(index, slot.generation.get()), &mut slot.value));
            }
        }
    }

    /// As a loop over `next`, but the inner loop here has no call in it.
    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut visit: F) -> B {
        loop {
            let mut rest = mem::take(&mut self.slots).into_slice();
            while !rest.is_empty() {
                let first = self.index as u32;
                let group;
                (group, rest) = rest.split_at_mut(rest.len().min(FAN - first as usize % FAN));
                self.index += group.len() as u64;
                let lanes = self.marks.lanes_of(first);
                for (offset, slot) in group.iter_mut().enumerate() {
                    if let Some(Slot { generation, value }) = slot {
                        let index = first + offset as u32;
                        *lanes |= 1 << (index % FAN as u32);
                        folded = visit(folded, (Entity::new(index, generation.get()), value));
                    }
                }
            }
            if self.turn_page().is_none() {
                return folded;
            }
        }
    }
}

/// Marks many slots, writing to the log only once for each run that stays within a group.
#[derive(Debug)]
struct Marks<'a> {
    log: &'a mut ChangeLog,
    group: u32,
    lanes: u32,
}

impl<'a> Marks<'a> {
    fn new(log: &'a mut ChangeLog) -> Self {
        Self { log, group: 0, lanes: 0 }
    }

    #[inline(always)]
    fn mark(&mut self, index: u32) {
        *self.lanes_of(index) |= 1 << (index % FAN as u32);
    }

    /// The bits to set for slots in the same group as this one.
    #[inline(always)]
    fn lanes_of(&mut self, index: u32) -> &mut u32 {
        let group = index / FAN as u32;
        if group != self.group {
            self.log.mark_group(self.group * FAN as u32, self.lanes);
            (self.group, self.lanes) = (group, 0);
        }
        &mut self.lanes
    }
}

impl Drop for Marks<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.log.mark_group(self.group * FAN as u32, self.lanes);
    }
}
