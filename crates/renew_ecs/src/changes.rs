use crate::change_log::ChangedSlots;
use crate::{Cursor, Entity, Store};

/// A slot that was written to, filled or emptied, however many times.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change<'a, T> {
    /// The slot's index.
    pub index: u32,
    /// Who is in the slot now, or `None` after a removal. It may be another entity than before.
    pub occupant: Option<(Entity, &'a T)>,
}

impl<T> Clone for Change<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Change<'_, T> {}

/// The slots that changed since a [`Cursor`] last read, each once, in index order.
#[derive(Debug)]
#[must_use = "the cursor has moved on, so these changes will not be reported again"]
pub struct Changes<'a, T> {
    pub(crate) store: Option<&'a Store<T>>,
    pub(crate) slots: ChangedSlots<'a>,
}

impl<'a, T> Changes<'a, T> {
    /// Reads a store that may not have been made yet.
    #[inline]
    pub fn of(store: Option<&'a Store<T>>, cursor: &mut Cursor) -> Self {
        match store {
            Some(store) => store.changes(cursor),
            None => Self { store: None, slots: ChangedSlots::absent(cursor) },
        }
    }

    /// Whether the cursor was new or came from another store.
    ///
    /// The reader must then forget what it knew: every occupied slot is reported, but a slot that
    /// only the other store filled is not. A store also resets its readers once in 2^32 reads that
    /// find a change.
    #[inline]
    pub fn is_reset(&self) -> bool {
        self.slots.is_reset()
    }

    /// The indices alone, which spares looking up each occupant.
    #[inline]
    pub fn into_slots(self) -> ChangedSlots<'a> {
        self.slots
    }
}

impl<T> Clone for Changes<'_, T> {
    fn clone(&self) -> Self {
        Self { store: self.store, slots: self.slots.clone() }
    }
}

impl<'a, T> Iterator for Changes<'a, T> {
    type Item = Change<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.slots.next()?;
        Some(Change { index, occupant: self.store?.at(index) })
    }
}
