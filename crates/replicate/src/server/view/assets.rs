use std::collections::BTreeSet;
use std::mem;

use renew_ecs::AssetId;

use crate::mirror::{Key, Mirror};
use crate::wire::label::{Label, MAX_PATH_BYTES, MIN_LABELLED_BYTES};
use crate::wire::{Message, Outbox, Put};

/// The table of geometry, which every client has, and has first.
const GEOMETRY: usize = 0;

/// The assets that one client holds.
#[derive(Debug, Default)]
pub(super) struct SentAssets {
    /// By the server's tables: the client's number for it.
    numbers: Vec<Option<u32>>,
    has_labels: bool,
    sent: BTreeSet<Key>,
    /// Those that the client still holds, but is to be told to forget.
    forgotten: BTreeSet<Key>,
}

impl SentAssets {
    pub(super) fn new(numbers: Vec<Option<u32>>, has_labels: bool) -> Self {
        Self { numbers, has_labels, ..Self::default() }
    }

    /// Returns the same terms, for a client that holds nothing.
    pub(super) fn emptied(self) -> Self {
        Self::new(self.numbers, self.has_labels)
    }

    pub(super) fn observe(&mut self, mirror: &Mirror) {
        self.forgotten.extend(mirror.assets.released.iter().filter(|key| self.sent.remove(key)));
    }

    pub(super) fn has_forgotten(&self) -> bool {
        !self.forgotten.is_empty()
    }

    /// Sends an asset that `slot` names, unless the client has it.
    pub(super) fn send(
        &mut self,
        mirror: &mut Mirror,
        id: AssetId,
        slot: u32,
        outbox: &mut Outbox,
    ) {
        let is_new =
            |&table: &usize| self.number(table).is_some() && !self.sent.contains(&(id, table));
        for table in mirror.assets.holding(id).filter(is_new).collect::<Vec<_>>() {
            self.sent.insert((id, table));
            if !self.forgotten.remove(&(id, table))
                && let Some((table, bytes)) =
                    self.number(table).zip(mirror.assets.encoded((id, table)))
            {
                if self.has_labels && bytes.len() >= MIN_LABELLED_BYTES {
                    let (bytes, path) = (bytes.len() as u64, &mirror.path(slot, MAX_PATH_BYTES));
                    outbox.push(Message::Label, |body| {
                        Label { table, asset: id, bytes, path }.write(body);
                    });
                }
                match table {
                    0 => outbox.push_with(Message::Geometry, |_| {}, bytes),
                    _ => outbox.push_with(
                        Message::Asset,
                        |body| body.put_number(table.into()),
                        bytes,
                    ),
                }
            }
        }
    }

    /// Tells the client what to forget with the next record, but returns the geometry, which that
    /// record lists itself.
    pub(super) fn write_forgotten(&mut self, outbox: &mut Outbox) -> Vec<AssetId> {
        let (geometry, others): (Vec<_>, Vec<_>) =
            mem::take(&mut self.forgotten).into_iter().partition(|key| key.1 == GEOMETRY);
        if !others.is_empty() {
            outbox.push(Message::Forget, |body| {
                for (id, table) in others {
                    body.put_number(self.number(table).expect("it was sent").into());
                    body.put(&id.0);
                }
            });
        }
        geometry.into_iter().map(|key| key.0).collect()
    }

    fn number(&self, table: usize) -> Option<u32> {
        if table == GEOMETRY { Some(0) } else { *self.numbers.get(table)? }
    }
}
