//! Frames of the source's animation, for guests that each have a time of their own.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use replicate::{ClientId, Delivery, FromClient, Server};
use usd_sync::SyncError;

use crate::messages::{Bytes, Frame, Seek};
use crate::{Scene, UsdFollower};

/// After a frame it rests this many times as long as that took, so that edits keep most of the time.
const REST: u32 = 2;

pub(super) struct Projector {
    source: UsdFollower,
    /// Each guest's latest wish, in the order of their turns.
    wishes: VecDeque<(ClientId, Seek)>,
    rested: Instant,
}

impl Projector {
    pub(super) fn new(source: UsdFollower, about: &mut BTreeMap<String, String>) -> Self {
        about.extend(source.time_codes().map(|(key, value)| (key.into(), value.to_string())));
        Self { source, wishes: VecDeque::new(), rested: Instant::now() }
    }

    /// Sends the frame whose turn it is, if it has rested, and returns how that went.
    pub(super) fn update(
        &mut self,
        server: &mut Server,
        scene: &Scene,
    ) -> Option<Result<(), SyncError>> {
        for FromClient { client, message, .. } in server.receive() {
            match self.wishes.iter_mut().find(|wish| wish.0 == client) {
                Some(wish) => wish.1 = message,
                None => self.wishes.push_back((client, message)),
            }
        }
        let start = Instant::now();
        let (client, Seek { number, time }) = self.wishes.pop_front_if(|_| start >= self.rested)?;
        let patch = self.source.frame(scene, time);
        let bytes = Bytes(patch.as_ref().map(|it| it.to_bytes()).unwrap_or_default());
        if server.send(client, &Frame { number, patch: bytes }, Delivery::Reliable).is_err() {
            _ = server.send(client, &Frame { number, patch: Bytes::default() }, Delivery::Reliable);
        }
        self.rested = Instant::now() + REST * start.elapsed();
        Some(patch.map(drop))
    }
}
