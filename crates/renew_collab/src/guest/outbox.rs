//! A guest's edits, from their commit to their verdict.

use std::collections::BTreeMap;

use renew_ecs::{Patch, StepId, World};
use replicate::{Client, Delivery, SendError};

use crate::Refusal;
use crate::messages::{Bytes, MAX_EDIT_BYTES, MAX_NAME_BYTES, Proposal, Verdicts, WINDOW};

/// No more is handed to the client while this much waits there.
const UNSENT_BYTES: usize = 256 << 10;

/// Names one of a [`Guest`](crate::Guest)'s edits. A later one is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EditId(u64);

#[derive(Default)]
pub(super) struct Outbox {
    /// The last place in the journal that the guest has heard of.
    pub(super) position: u64,
    edits: BTreeMap<u64, Edit>,
    committed: u64,
    /// The last that was sent on this connection.
    sent: u64,
    /// The last that was made for another scene.
    abandoned: u64,
}

pub(super) struct Edit {
    pub(super) id: EditId,
    pub(super) name: String,
    pub(super) step: Option<StepId>,
    patch: Patch,
    /// The position when it was first sent.
    sent_at: Option<u64>,
}

impl Outbox {
    pub(super) fn push(&mut self, name: String, patch: Patch, step: Option<StepId>) -> EditId {
        self.committed += 1;
        let id = EditId(self.committed);
        self.edits.insert(id.0, Edit { id, name, step, patch, sent_at: None });
        id
    }

    pub(super) fn patches(&self) -> impl ExactSizeIterator<Item = &Patch> {
        self.edits.values().map(|edit| &edit.patch)
    }

    /// That may be the next to be committed.
    pub(super) fn first_unanswered(&self) -> EditId {
        EditId(self.edits.keys().next().copied().unwrap_or(self.committed + 1))
    }

    /// Has every edit sent again. The journal knows those that it has by their numbers.
    pub(super) fn rewind(&mut self) {
        self.sent = 0;
    }

    pub(super) fn abandon(&mut self) {
        self.abandoned = self.committed;
    }

    /// Sends what is due, and returns the edits that are settled, with any refusal.
    pub(super) fn exchange(
        &mut self,
        client: &mut Client,
        replica: &World,
        may_edit: bool,
    ) -> Vec<(Edit, Option<Refusal>)> {
        let mut verdicts = Vec::new();
        for Verdicts { position, verdicts: more, .. } in
            client.receive().into_iter().map(|it| it.message)
        {
            self.position = position;
            verdicts.extend(more);
        }
        let heard = self.first_unanswered().0 - 1;
        for (&number, edit) in self.edits.range_mut(self.sent + 1..) {
            if number > heard + WINDOW || client.unsent_bytes() > UNSENT_BYTES {
                break;
            }
            // A reader only asks for the verdict. A host would close one that sent much, each time.
            let mut patch = if may_edit { edit.patch.clone() } else { Patch::default() };
            patch.retain_assets(|id| !replica.has_asset(id));
            let (patch, resent_since) = (Bytes(patch.to_bytes()), edit.sent_at);
            let name = edit.name[..edit.name.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
            let refusal = if number <= self.abandoned {
                Some(Refusal::Conflict("the server has begun another scene".into()))
            } else if patch.0.len() > MAX_EDIT_BYTES {
                let (size, limit) = (patch.0.len().div_ceil(1 << 20), MAX_EDIT_BYTES >> 20);
                Some(Refusal::Invalid(format!("it takes {size} MiB, and an edit may take {limit}")))
            } else {
                let proposal = Proposal { number, heard, resent_since, name, patch };
                match client.send(&proposal, Delivery::Reliable) {
                    Ok(()) => None,
                    Err(SendError::Full | SendError::Closed) => break,
                    Err(error) => Some(Refusal::Invalid(error.to_string())),
                }
            };
            verdicts.extend(refusal.map(|refusal| (number, Some(refusal))));
            (self.sent, edit.sent_at) = (number, edit.sent_at.or(Some(self.position)));
        }
        let settle = |(number, refusal)| Some((self.edits.remove(&number)?, refusal));
        verdicts.into_iter().filter_map(settle).collect()
    }
}
