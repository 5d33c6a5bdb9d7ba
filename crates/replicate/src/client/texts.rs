use std::collections::BTreeMap;

use crate::collections::Paged;

/// How much text, and how much of lists, the server has put in the world. No schema bounds that.
#[derive(Debug, Default)]
pub(super) struct Texts {
    /// By position and id.
    lengths: BTreeMap<usize, Paged<u64>>,
    pub(super) bytes: u64,
}

impl Texts {
    pub(super) fn of_component(&self, id: u32, position: usize) -> u64 {
        self.lengths.get(&position).map_or(0, |lengths| lengths[id])
    }

    pub(super) fn of_entity(&self, id: u32) -> u64 {
        self.lengths.values().map(|lengths| lengths[id]).sum()
    }

    pub(super) fn set(&mut self, id: u32, position: usize, length: usize) {
        let held = &mut self.lengths.entry(position).or_default()[id];
        self.bytes = self.bytes - std::mem::replace(held, length as u64) + length as u64;
    }

    pub(super) fn remove(&mut self, id: u32, position: usize) {
        self.bytes -= self.lengths.get_mut(&position).map_or(0, |lengths| lengths.take(id));
    }
}
