//! Saving and restoring one store, at a cost that follows what changed.

use std::sync::{Mutex, PoisonError};
use std::{fmt, iter};

use crate::store::{Page, Slot};
use crate::{Cursor, Entity, Store};

/// The slots that one bit mask of the change log covers.
const GROUP: usize = u32::BITS as usize;

/// The saved content of a [`Store`], in buffers that the next save reuses.
///
/// It is a full copy, and it remembers when it last equalled its store. So saving to it again or
/// restoring from it touches only the slots that have changed since.
pub struct StoreSnapshot<T> {
    pages: Vec<Page<T>>,
    len: usize,
    /// Behind a lock so that a restore, which changes no content, can take `&self`.
    equal_at: Mutex<Cursor>,
}

impl<T> StoreSnapshot<T> {
    /// The snapshot of an empty store. It allocates nothing.
    pub fn new() -> Self {
        Self { pages: Vec::new(), len: 0, equal_at: Mutex::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn get(&self, entity: Entity) -> Option<&T> {
        self.at(entity.index()).filter(|(owner, _)| *owner == entity).map(|(_, value)| value)
    }

    /// Visits each entity whose value `store` may have changed since it was saved here, with the
    /// values then and now.
    pub(crate) fn differences<'a>(
        &'a self,
        store: &'a Store<T>,
        mut visit: impl FnMut(Entity, Option<&'a T>, Option<&'a T>),
    ) {
        let mut compare = |index| match (self.at(index), store.at(index)) {
            (Some((old, then)), Some((new, now))) if old == new => {
                visit(new, Some(then), Some(now));
            }
            (then, now) => {
                then.into_iter().for_each(|(entity, value)| visit(entity, Some(value), None));
                now.into_iter().for_each(|(entity, value)| visit(entity, None, Some(value)));
            }
        };
        let changes = store.changes(&mut self.cursor());
        if changes.is_reset() {
            let slots = self.pages.len().max(store.pages.len()) * Store::<T>::PAGE_LEN;
            (0..slots).for_each(|index| compare(index as u32));
        } else {
            changes.for_each(|change| compare(change.index));
        }
    }

    fn at(&self, index: u32) -> Option<(Entity, &T)> {
        let (page, offset) =
            (index as usize / Store::<T>::PAGE_LEN, index as usize % Store::<T>::PAGE_LEN);
        let slot = self.pages.get(page)?.get(offset)?.as_ref()?;
        Some((Entity::new(index, slot.generation.get()), &slot.value))
    }

    fn cursor(&self) -> Cursor {
        *self.equal_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves a new cursor behind, so that a `clone` that panics cannot leave a false one.
    fn take_cursor(&mut self) -> Cursor {
        std::mem::take(self.equal_at.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    fn set_cursor(&self, cursor: Cursor) {
        *self.equal_at.lock().unwrap_or_else(PoisonError::into_inner) = cursor;
    }
}

impl<T: Clone> Store<T> {
    /// Makes `snapshot` a copy of this store.
    ///
    /// If it was last used with this store, the cost follows the slots changed since. Otherwise
    /// everything is copied.
    pub fn save(&self, snapshot: &mut StoreSnapshot<T>) {
        let mut cursor = snapshot.take_cursor();
        let mut changed = self.log.read(&mut cursor);
        if changed.is_reset() {
            snapshot.pages.clone_from(&self.pages);
        } else {
            while let Some((start, lanes)) = changed.next_group() {
                copy_group(&self.pages, &mut snapshot.pages, start, lanes);
            }
        }
        snapshot.len = self.len;
        snapshot.set_cursor(cursor);
    }

    /// Makes this store what `snapshot` holds, at the same cost as [`save`](Self::save).
    ///
    /// To a [`Cursor`], each slot that is put back is one more change: history never rewinds.
    pub fn restore(&mut self, snapshot: &StoreSnapshot<T>) {
        let mut cursor = snapshot.cursor();
        let changed = self.log.read(&mut cursor);
        if changed.is_idle() {
            return;
        }
        if changed.is_reset() {
            self.restore_all(&snapshot.pages);
        } else {
            let Self { pages, log, .. } = self;
            log.repeat_since(snapshot.cursor(), |start, lanes| {
                copy_group(&snapshot.pages, pages, start, lanes);
            });
            self.len = snapshot.len;
        }
        self.log.read(&mut cursor);
        snapshot.set_cursor(cursor);
    }

    fn restore_all(&mut self, saved: &[Page<T>]) {
        for page in 0..self.pages.len().max(saved.len()) {
            let slots = saved.get(page).map_or(&[][..], |slots| slots);
            for offset in 0..slots.len().max(self.pages.get(page).map_or(0, |slots| slots.len())) {
                let index = (page * Self::PAGE_LEN + offset) as u32;
                let slot = slots.get(offset).cloned().flatten();
                if slot.is_some() || self.slot(index).is_some() {
                    self.put(index, slot);
                }
            }
        }
    }
}

/// Copies slot `start + n` for each bit `n` of `lanes`.
#[inline]
fn copy_group<T: Clone>(from: &[Page<T>], to: &mut Vec<Page<T>>, start: u32, mut lanes: u32) {
    // A page of large values is shorter than a group.
    let longest = GROUP.min(Store::<T>::PAGE_LEN);
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        let len = ((lanes >> lane).trailing_ones() as usize).min(longest - lane % longest);
        lanes &= !(u32::MAX >> (GROUP - len) << lane);

        let index = start as usize + lane;
        let (page, offset) = (index / Store::<T>::PAGE_LEN, index % Store::<T>::PAGE_LEN);
        let run = &mut page_mut(to, page)[offset..offset + len];
        match from.get(page).and_then(|slots| slots.get(offset..offset + len)) {
            // Unlike `clone_from_slice`, this need not wait to read what it overwrites.
            Some(source) => run.iter_mut().zip(source).for_each(|(to, from)| *to = from.clone()),
            None => run.fill_with(|| None),
        }
    }
}

#[inline]
fn page_mut<T>(pages: &mut Vec<Page<T>>, page: usize) -> &mut [Option<Slot<T>>] {
    if pages.len() <= page {
        pages.resize_with(page + 1, Page::default);
    }
    if pages[page].is_empty() {
        pages[page] = iter::repeat_with(|| None).take(Store::<T>::PAGE_LEN).collect();
    }
    &mut pages[page]
}

impl<T> Default for StoreSnapshot<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for StoreSnapshot<T> {
    fn clone(&self) -> Self {
        Self { pages: self.pages.clone(), len: self.len, equal_at: Mutex::new(self.cursor()) }
    }
}

impl<T> fmt::Debug for StoreSnapshot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreSnapshot").field("len", &self.len).finish_non_exhaustive()
    }
}
