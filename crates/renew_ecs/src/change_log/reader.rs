use super::page::{Page, pop_lowest};
use super::{ChangeLog, Cursor, FAN, PAGE_SLOTS};

/// The indices that one read of a [`ChangeLog`] found, ascending.
#[derive(Clone, Debug)]
pub struct ChangedSlots<'a> {
    /// `None` if nothing changed.
    log: Option<&'a ChangeLog>,
    since: u32,
    reset: bool,
    turnover: bool,
    next_directory: usize,
    page: Option<&'a Page>,
    /// The first slot of the current page, and of the current group.
    page_start: u32,
    group_start: u32,
    /// One bit for each page, group and lane still to visit at the current position.
    pages: u32,
    groups: u32,
    lanes: u32,
}

impl<'a> ChangedSlots<'a> {
    #[inline]
    pub(super) fn none(reset: bool) -> Self {
        Self {
            log: None,
            since: 0,
            reset,
            turnover: false,
            next_directory: 0,
            page: None,
            page_start: 0,
            group_start: 0,
            pages: 0,
            groups: 0,
            lanes: 0,
        }
    }

    #[inline]
    pub(super) fn since(log: &'a ChangeLog, since: u32, reset: bool) -> Self {
        Self { log: Some(log), since, turnover: log.latest_turnover > since, ..Self::none(reset) }
    }

    /// A read of a store that does not exist yet.
    #[inline]
    pub(crate) fn absent(cursor: &mut Cursor) -> Self {
        let reset = cursor.log != Cursor::ABSENT;
        *cursor = Cursor { log: Cursor::ABSENT, tick: 0 };
        Self::none(reset)
    }

    /// Whether the cursor was new, or belonged to another log.
    #[inline]
    pub fn is_reset(&self) -> bool {
        self.reset
    }

    /// Whether the read found that nothing happened at all.
    #[inline]
    pub fn is_idle(&self) -> bool {
        !self.reset && self.log.is_none()
    }

    /// Whether any of the slots gained or lost an occupant, as against only being written to.
    #[inline]
    pub fn has_turnover(&self) -> bool {
        self.turnover
    }

    /// The next run of 32 slots with a change in it: its first index, and a bit for each change.
    #[inline]
    pub fn next_group(&mut self) -> Option<(u32, u32)> {
        if self.lanes == 0 && !self.find_group(self.log?) {
            return None;
        }
        Some((self.group_start, std::mem::take(&mut self.lanes)))
    }

    fn find_group(&mut self, log: &'a ChangeLog) -> bool {
        while self.lanes == 0 {
            if let Some(page) = self.page.filter(|_| self.groups != 0) {
                let group = pop_lowest(&mut self.groups);
                self.group_start = self.page_start + (group * FAN) as u32;
                self.lanes = page.newer_lanes(group, self.since);
            } else if self.pages != 0 {
                let page = (self.next_directory - 1) * FAN + pop_lowest(&mut self.pages);
                self.page_start = (page * PAGE_SLOTS) as u32;
                self.page = log.places[page].page.as_deref();
                self.groups = self.page.map_or(0, |page| page.newer_groups(self.since));
            } else if let Some(&tick) = log.directories.get(self.next_directory) {
                if tick > self.since {
                    let pages = log.places[self.next_directory * FAN..].iter().take(FAN).rev();
                    self.pages =
                        pages.fold(0, |mask, it| mask << 1 | u32::from(it.tick > self.since));
                }
                self.next_directory += 1;
            } else {
                return false;
            }
        }
        true
    }
}

impl Iterator for ChangedSlots<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let (start, mut lanes) = self.next_group()?;
        let lane = pop_lowest(&mut lanes);
        self.lanes = lanes;
        Some(start + lane as u32)
    }

    /// As a loop over `next`, but a group's bits stay in a register.
    #[inline]
    fn fold<B, F: FnMut(B, u32) -> B>(mut self, mut folded: B, mut visit: F) -> B {
        while let Some((start, mut lanes)) = self.next_group() {
            while lanes != 0 {
                folded = visit(folded, start + pop_lowest(&mut lanes) as u32);
            }
        }
        folded
    }
}
