//! What a guest sees of the others, and shows them: selections, and drags in progress.

use std::mem;
use std::time::Duration;

use renew_ecs::{Patch, StableId};
use replicate::{Client, Delivery};

use super::EditId;
use crate::drag::is_drag;
use crate::messages::{Bytes, Drags, MAX_DRAG_BYTES, MAX_SELECTED, Roster, Showing};

/// The least and the most time between two showings.
const QUICKEST: Duration = Duration::from_millis(15);
const SLOWEST: Duration = Duration::from_millis(500);

/// Another guest of the scene.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Colleague {
    /// Tells it from others for as long as it lives, through reconnects too.
    pub key: u64,
    /// Its user's name.
    pub user: String,
    /// What it has selected. [`World::entity_with_id`](renew_ecs::World::entity_with_id) finds those.
    pub selection: Vec<StableId>,
}

#[derive(Default)]
pub(super) struct Company {
    colleagues: Vec<Colleague>,
    drags: Vec<Patch>,
    showing: Showing,
    /// The edit that ended the drag. That is shown until this is answered, or it would jump back.
    ended_by: Option<EditId>,
    sent: Option<(Showing, Duration)>,
}

impl Company {
    pub(super) fn colleagues(&self) -> &[Colleague] {
        &self.colleagues
    }

    pub(super) fn drags(&self) -> impl Iterator<Item = &Patch> {
        self.drags.iter()
    }

    pub(super) fn select(&mut self, ids: impl Iterator<Item = StableId>) {
        self.showing.selection = ids.take(MAX_SELECTED).collect();
    }

    pub(super) fn end_drag(&mut self, edit: Option<EditId>) {
        self.ended_by = edit.filter(|_| !self.showing.drag.0.is_empty()).or(self.ended_by);
    }

    pub(super) fn clear(&mut self) {
        (self.colleagues, self.drags, self.sent) = Default::default();
    }

    /// Returns whether the drags have changed.
    pub(super) fn receive(&mut self, client: &mut Client, own_key: u64) -> bool {
        if let Some(roster) = client.receive::<Roster>().pop() {
            let others = roster.message.guests.into_iter().filter(|(key, ..)| *key != own_key);
            self.colleagues =
                others.map(|(key, user, selection)| Colleague { key, user, selection }).collect();
        }
        let Some(drags) = client.receive::<Drags>().pop() else { return false };
        let others = drags.message.drags.into_iter().filter(|(key, _)| *key != own_key);
        let drags = others.filter_map(|(_, bytes)| Patch::from_bytes(&bytes.0).ok()).collect();
        !mem::replace(&mut self.drags, drags).is_empty() || !self.drags.is_empty()
    }

    pub(super) fn show(
        &mut self,
        client: &mut Client,
        uncommitted: &Patch,
        first_unanswered: EditId,
        now: Duration,
    ) {
        self.ended_by.take_if(|edit| *edit < first_unanswered);
        let (sent, time) = self.sent.as_ref().map(|(sent, time)| (sent, *time)).unzip();
        let elapsed = time.map_or(SLOWEST, |time| now.saturating_sub(time));
        if elapsed < QUICKEST {
            return;
        }
        if self.ended_by.is_none() {
            let bytes = is_drag(uncommitted).then(|| {
                let mut drag = uncommitted.clone();
                drag.retain_assets(|_| false);
                drag.to_bytes()
            });
            self.showing.drag =
                Bytes(bytes.filter(|it| it.len() <= MAX_DRAG_BYTES).unwrap_or_default());
        }
        if elapsed >= SLOWEST || sent != Some(&self.showing) {
            _ = client.send(&self.showing, Delivery::Unreliable);
            self.sent = Some((self.showing.clone(), now));
        }
    }
}
