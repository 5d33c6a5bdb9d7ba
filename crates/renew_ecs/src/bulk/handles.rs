//! Values by a list of handles. Neighbours in the list and in the store share one look-up.

use crate::change_log::FAN;
use crate::store::Slot;
use crate::{Entity, Store};

impl<T> Store<T> {
    /// Hands `visit` the value of each entity in turn, with its place in the list.
    ///
    /// It is several times as fast as [`get`](Self::get) where the handles' indices count upwards.
    ///
    /// # Errors
    /// It stops at the first entity that has no value, and returns that one's place.
    #[inline(always)]
    pub fn get_each<'a>(
        &'a self,
        entities: &[Entity],
        mut visit: impl FnMut(usize, &'a T),
    ) -> Result<(), usize> {
        for (start, entities) in (0..).step_by(FAN).zip(entities.chunks(FAN)) {
            if let Some((page, offset)) = self.find_run(entities) {
                for (at, slot) in (start..).zip(&self.pages[page][offset..][..FAN]) {
                    slot.as_ref().inspect(|slot| visit(at, &slot.value));
                }
            } else {
                for (at, &entity) in (start..).zip(entities) {
                    visit(at, self.get(entity).ok_or(at)?);
                }
            }
        }
        Ok(())
    }

    /// As [`get_each`](Self::get_each), and the values that it hands out count as changed.
    ///
    /// # Errors
    /// As [`get_each`](Self::get_each).
    #[inline(always)]
    pub fn get_each_mut(
        &mut self,
        entities: &[Entity],
        mut visit: impl FnMut(usize, &mut T),
    ) -> Result<(), usize> {
        for (start, entities) in (0..).step_by(FAN).zip(entities.chunks(FAN)) {
            if let Some((page, offset)) = self.find_run(entities) {
                self.log.mark_run(entities[0].index());
                for (at, slot) in (start..).zip(&mut self.pages[page][offset..][..FAN]) {
                    if let Some(slot) = slot {
                        visit(at, &mut slot.value);
                    }
                }
            } else {
                for (at, &entity) in (start..).zip(entities) {
                    visit(at, self.get_mut(entity).ok_or(at)?);
                }
            }
        }
        Ok(())
    }

    /// The page and the offset in it, if these are the owners of [`FAN`] neighbouring slots there.
    #[inline(always)]
    fn find_run(&self, entities: &[Entity]) -> Option<(usize, usize)> {
        let entities: &[Entity; FAN] = entities.first_chunk()?;
        let first = entities[0].index();
        let (page, offset) = (first as usize / Self::PAGE_LEN, first as usize % Self::PAGE_LEN);
        let slots: &[Option<Slot<T>>; FAN] = self.pages.get(page)?.get(offset..)?.first_chunk()?;
        if entities[FAN - 1].index() != first + (FAN as u32 - 1) {
            return None;
        }
        // No branch for each: an empty slot has generation 0, so that is tested apart.
        let (mut strays, mut oldest) = (0, u32::MAX);
        for (lane, (slot, entity)) in (0..).zip(slots.iter().zip(entities)) {
            let generation = slot.as_ref().map_or(0, |slot| slot.generation.get());
            strays |= entity.index() ^ (first + lane) | entity.generation() ^ generation;
            oldest = oldest.min(generation);
        }
        (strays == 0 && oldest != 0).then_some((page, offset))
    }
}
