use std::collections::BTreeMap;

use crate::wire::datagram::Header;

/// What an entry costs beside its bytes, so that tiny datagrams cannot slip under the limit.
const OVERHEAD: usize = 64;

/// Datagrams that overtook the record they depend on.
#[derive(Debug, Default)]
pub(super) struct Waiting {
    datagrams: BTreeMap<(u64, u64), Box<[u8]>>,
    bytes: usize,
}

impl Waiting {
    /// Keeps the datagram if there is room for it.
    pub(super) fn push(&mut self, header: Header, datagram: &[u8], limit: usize) {
        let (key, cost) = ((header.records, header.sequence), datagram.len() + OVERHEAD);
        if self.bytes.saturating_add(cost) <= limit && !self.datagrams.contains_key(&key) {
            self.bytes += cost;
            self.datagrams.insert(key, datagram.into());
        }
    }

    /// Takes out a datagram that needs no more than `records` records.
    pub(super) fn pop(&mut self, records: u64) -> Option<Box<[u8]>> {
        let datagram =
            self.datagrams.first_entry().filter(|first| first.key().0 <= records)?.remove();
        self.bytes -= datagram.len() + OVERHEAD;
        Some(datagram)
    }
}
