use crate::collections::Paged;

/// How much text the server has put in the world, which no schema bounds.
#[derive(Debug)]
pub(super) struct Texts {
    /// By position and id.
    lengths: Vec<Paged<u32>>,
    pub(super) bytes: u64,
}

impl Texts {
    pub(super) fn new(components: usize) -> Self {
        Self { lengths: (0..components).map(|_| Paged::default()).collect(), bytes: 0 }
    }

    pub(super) fn of_component(&self, id: u32, position: usize) -> u64 {
        self.lengths[position][id].into()
    }

    pub(super) fn of_entity(&self, id: u32) -> u64 {
        self.lengths.iter().map(|lengths| u64::from(lengths[id])).sum()
    }

    /// The text came in one message, so its length fits 32 bits.
    pub(super) fn set(&mut self, id: u32, position: usize, text: &[u8]) {
        self.remove(id, position);
        self.lengths[position][id] = text.len() as u32;
        self.bytes += text.len() as u64;
    }

    pub(super) fn remove(&mut self, id: u32, position: usize) {
        self.bytes -= u64::from(self.lengths[position].take(id));
    }
}
