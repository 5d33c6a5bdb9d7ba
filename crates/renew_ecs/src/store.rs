use std::num::NonZeroU32;
use std::{fmt, iter, mem};

use prefetch_index::prefetch_index;

use crate::change_log::{ChangeLog, PAGE_SLOTS};
use crate::{Changes, Cursor, Entity, StaleEntityError};

/// The one index that is never spawned, so that a pass may let it stand for "none".
const NO_SLOT: u32 = u32::MAX;

/// An occupied slot. The generation shares the value's cache line, and makes `Option` free.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot<T> {
    pub(crate) generation: NonZeroU32,
    pub(crate) value: T,
}

/// Empty until a slot in it is first filled.
pub(crate) type Page<T> = Box<[Option<Slot<T>>]>;

/// A map from [`Entity`] to `T` that remembers which slots changed.
///
/// The key is the whole handle: a recycled slot never inherits a component, and a stale handle never
/// touches the new occupant's. Look-ups and edits take constant time. Memory is taken in pages of
/// up to 1,024 neighbouring slots, and kept until the store is dropped. The list of pages reaches to
/// the highest index inserted, so check a handle from outside with `is_alive` first, as `World` does.
///
/// Handing out `&mut T` counts as a change. Mutation through `&T`, as with an atomic, does not.
#[derive(Clone)]
pub struct Store<T> {
    pub(crate) pages: Vec<Page<T>>,
    pub(crate) len: usize,
    pub(crate) log: ChangeLog,
}

impl<T> Store<T> {
    /// A power of two that keeps a page within 64 KiB, unless one value is larger.
    pub(crate) const PAGE_LEN: usize = {
        let mut len = PAGE_SLOTS;
        while len > 1 && size_of::<Option<Slot<T>>>() > (64 << 10) / len {
            len /= 2;
        }
        len
    };

    /// An empty store. It allocates nothing.
    pub fn new() -> Self {
        Self { pages: Vec::new(), len: 0, log: ChangeLog::default() }
    }

    /// How many values are stored, those that despawned entities left behind included.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no value is stored.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Gives `entity` a value, and returns the one it had. An earlier occupant's is dropped.
    ///
    /// # Errors
    /// If a later occupant of the slot has a value here, or no allocator could have made `entity`.
    pub fn insert(&mut self, entity: Entity, value: T) -> Result<Option<T>, StaleEntityError> {
        let oldest = self.slot(entity.index()).map_or(1, |slot| slot.generation.get());
        if entity.generation() < oldest || entity.index() == NO_SLOT {
            return Err(StaleEntityError { entity });
        }
        Ok(self.overwrite(entity, value))
    }

    /// As [`insert`](Self::insert), for a caller who knows that `entity` is alive: any leftover in
    /// the slot is dropped, even a later generation's, such as a rollback leaves. A handle that
    /// no allocator could have made stores nothing.
    pub fn overwrite(&mut self, entity: Entity, value: T) -> Option<T> {
        let generation =
            NonZeroU32::new(entity.generation()).filter(|_| entity.index() != NO_SLOT)?;
        let old = self.put(entity.index(), Some(Slot { generation, value }))?;
        (old.generation == generation).then_some(old.value)
    }

    /// As [`insert`](Self::insert), but an equal value is left alone, and so is no change to a
    /// cursor. Returns whether it wrote.
    ///
    /// # Errors
    /// As [`insert`](Self::insert).
    pub fn set_if_changed(&mut self, entity: Entity, value: T) -> Result<bool, StaleEntityError>
    where
        T: PartialEq,
    {
        if self.get(entity) == Some(&value) {
            return Ok(false);
        }
        self.insert(entity, value).map(|_| true)
    }

    /// Takes the entity's value out, if it has one.
    pub fn remove(&mut self, entity: Entity) -> Option<T> {
        self.get(entity)?;
        self.put(entity.index(), None).map(|slot| slot.value)
    }

    /// Whether the entity has a value.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.get(entity).is_some()
    }

    /// The entity's value, if it has one.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        let slot = self.slot(entity.index())?;
        (slot.generation.get() == entity.generation()).then_some(&slot.value)
    }

    /// The entity's value, if it has one, which then counts as changed.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        let slot = Self::slot_in(&mut self.pages, entity.index())?;
        if slot.generation.get() != entity.generation() {
            return None;
        }
        self.log.mark(entity.index());
        Some(&mut slot.value)
    }

    /// Whoever has a value in the slot, of any generation, and that value.
    #[inline]
    pub fn at(&self, index: u32) -> Option<(Entity, &T)> {
        self.slot(index).map(|slot| (Entity::new(index, slot.generation.get()), &slot.value))
    }

    /// Every value with its owner, in index order.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &T)> + Clone {
        self.pages.iter().enumerate().flat_map(|(page, slots)| {
            slots.iter().enumerate().filter_map(move |(offset, slot)| {
                let slot = slot.as_ref()?;
                let index = (page * Self::PAGE_LEN + offset) as u32;
                Some((Entity::new(index, slot.generation.get()), &slot.value))
            })
        })
    }

    /// Every value with its owner, in index order. Those yielded count as changed, unless the
    /// iterator is leaked.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Entity, &mut T)> {
        self.walk_mut()
    }

    /// The slots that changed since `cursor` last read, removals included.
    ///
    /// The cursor moves to the present at once. The cost follows the number of changed slots, plus
    /// one comparison for every 32,768 slots if there is any.
    #[inline]
    pub fn changes(&self, cursor: &mut Cursor) -> Changes<'_, T> {
        Changes { store: Some(self), slots: self.log.read(cursor) }
    }

    /// Asks the CPU for a slot's memory, so that a loop over scattered slots need not wait for each.
    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        Self::prefetch_in(&self.pages, index);
    }

    #[inline(always)]
    pub(crate) fn prefetch_in(pages: &[Page<T>], index: u32) {
        if let Some(page) = pages.get(index as usize / Self::PAGE_LEN) {
            // A slot may reach into the cache line in which the next one starts.
            prefetch_index(page, index as usize % Self::PAGE_LEN);
            prefetch_index(page, index as usize % Self::PAGE_LEN + 1);
        }
    }

    #[inline]
    pub(crate) fn slot(&self, index: u32) -> Option<&Slot<T>> {
        let index = index as usize;
        self.pages.get(index / Self::PAGE_LEN)?.get(index % Self::PAGE_LEN)?.as_ref()
    }

    #[inline]
    pub(crate) fn slot_in(pages: &mut [Page<T>], index: u32) -> Option<&mut Slot<T>> {
        let index = index as usize;
        pages.get_mut(index / Self::PAGE_LEN)?.get_mut(index % Self::PAGE_LEN)?.as_mut()
    }

    /// Replaces a slot's whole content, and keeps the length and the log right.
    #[inline]
    pub(crate) fn put(&mut self, index: u32, new: Option<Slot<T>>) -> Option<Slot<T>> {
        let generation = |slot: &Option<Slot<T>>| slot.as_ref().map(|slot| slot.generation);
        let arriving = generation(&new);
        let page = self.page_mut(index as usize / Self::PAGE_LEN);
        let old = mem::replace(&mut page[index as usize % Self::PAGE_LEN], new);
        if generation(&old) == arriving {
            self.log.mark(index);
        } else {
            self.len = self.len + usize::from(arriving.is_some()) - usize::from(old.is_some());
            self.log.mark_turnover(index);
        }
        old
    }

    /// A page, made if need be.
    #[inline]
    pub(crate) fn page_mut(&mut self, page: usize) -> &mut [Option<Slot<T>>] {
        if self.pages.get(page).is_none_or(|slots| slots.is_empty()) {
            self.make_page(page);
        }
        &mut self.pages[page]
    }

    #[cold]
    fn make_page(&mut self, page: usize) {
        if self.pages.len() <= page {
            self.pages.resize_with(page + 1, Page::default);
        }
        self.pages[page] = iter::repeat_with(|| None).take(Self::PAGE_LEN).collect();
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: fmt::Debug> fmt::Debug for Store<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// Stores are equal when the same handles have equal values, whatever their histories.
impl<T: PartialEq> PartialEq for Store<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}
