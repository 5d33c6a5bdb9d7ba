use std::ops::{Index, IndexMut};
use std::{array, slice};

use prefetch_index::prefetch_index;

const PAGE: usize = 256;

/// An endless array of `T::default()`, which takes memory only around the slots that are written.
#[derive(Debug, Default)]
pub(crate) struct Paged<T> {
    pages: Vec<Option<Box<[T; PAGE]>>>,
    vacant: T,
}

impl<T: Default> Paged<T> {
    /// Sets a slot back to the default, without making its page, and returns what it held.
    #[inline]
    pub(crate) fn take(&mut self, slot: u32) -> T {
        self.existing(slot).map(std::mem::take).unwrap_or_default()
    }

    /// Whether no slot was ever written.
    pub(crate) fn is_untouched(&self) -> bool {
        self.pages.is_empty()
    }

    /// The slot, unless nothing near it was ever written.
    #[inline]
    pub(crate) fn existing(&mut self, slot: u32) -> Option<&mut T> {
        let page = self.pages.get_mut(slot as usize / PAGE)?.as_mut()?;
        Some(&mut page[slot as usize % PAGE])
    }

    #[cold]
    fn make_page(&mut self, number: usize) {
        self.pages.resize_with(self.pages.len().max(number + 1), || None);
        self.pages[number] = Some(Box::new(array::from_fn(|_| T::default())));
    }

    /// Asks the CPU for a slot that is about to be read.
    #[inline]
    pub(crate) fn prefetch(&self, slot: u32) {
        prefetch_index(slice::from_ref(&self[slot]), 0);
    }

    /// Every slot that may have been written, ascending.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let pages = self.pages.iter().enumerate();
        let pages = pages.filter_map(|(number, page)| Some((number * PAGE, page.as_deref()?)));
        pages.flat_map(|(first, page)| (first..).map(|slot| slot as u32).zip(page))
    }
}

impl<T> Index<u32> for Paged<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: u32) -> &T {
        match self.pages.get(slot as usize / PAGE) {
            Some(Some(page)) => &page[slot as usize % PAGE],
            _ => &self.vacant,
        }
    }
}

impl<T: Default> IndexMut<u32> for Paged<T> {
    #[inline]
    fn index_mut(&mut self, slot: u32) -> &mut T {
        if self.existing(slot).is_none() {
            self.make_page(slot as usize / PAGE);
        }
        self.existing(slot).expect("its page is made")
    }
}
