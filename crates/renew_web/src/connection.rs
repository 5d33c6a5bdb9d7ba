//! A guest, and its side of the socket that JavaScript holds.

use std::collections::HashMap;
use std::time::Duration;
use std::{iter, mem};

use renew_collab::{Components, EditId, Guest, GuestEvent};
use renew_ecs::World;
use replicate::{Client, ClientEvent, ClientOptions, Credential, Progress};
use replicate_web::{Announcement, Tab, WebError};
use serde_json::{Value as Json, json};
use wasm_bindgen::prelude::*;

use crate::changes::Watcher;
use crate::draws::Draws;
use crate::foreign;
use crate::nodes::node;

const CHANGED: &str = "failed: the server now has other components, or serves in another way";

/// One scene, through any number of connections.
#[wasm_bindgen]
pub struct Core {
    pub(crate) guest: Guest,
    pub(crate) edited: World,
    /// Whether the server takes no edits. It welcomes no guest then, so the replica itself is shown.
    pub(crate) is_mirror: bool,
    pub(crate) announced: Vec<Announcement>,
    /// The numbers by which JavaScript knows the edits that are not answered.
    pub(crate) edits: HashMap<EditId, u32>,
    pub(crate) edits_made: u32,
    pub(crate) watcher: Watcher,
    pub(crate) draws: Draws,
    client: Client,
    tab: Option<Tab>,
    is_synced: bool,
}

/// If another connection would end alike, the message starts with the state that the scene is then in.
fn fault(error: WebError) -> JsError {
    let state = if matches!(error, WebError::Denied(_)) { "denied: " } else { "" };
    JsError::new(&format!("{state}{error}"))
}

fn time(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1e3) as u64)
}

#[wasm_bindgen]
impl Core {
    /// Returns the first message to send.
    pub fn greeting(token: &[u8]) -> Vec<u8> {
        Tab::greeting(&Credential::new(token))
    }

    /// Takes the server's first message, and a random number.
    #[wasm_bindgen(constructor)]
    pub fn new(message: &[u8], seat: u64) -> Result<Self, JsError> {
        let (tab, announced) = Tab::accept(message).map_err(fault)?;
        let mut foreign = announced.iter().filter_map(foreign::descriptor);
        let components = foreign.try_fold(Components::new(), Components::with)?;
        let mut edited = World::new();
        let mut guest = Guest::with_seat(&mut edited, &components, seat)?;
        let mut client = Client::new(guest.replicator(), ClientOptions::default());
        guest.update(&mut client, &mut edited, Duration::ZERO);
        let (edits, edits_made, watcher, draws) = Default::default();
        Ok(Self {
            guest,
            edited,
            is_mirror: false,
            announced,
            edits,
            edits_made,
            watcher,
            draws,
            client,
            tab: Some(tab),
            is_synced: false,
        })
    }

    /// Takes any later message, the first of a new connection included.
    pub fn receive(&mut self, message: &[u8]) -> Result<(), JsError> {
        if let Some(tab) = &mut self.tab {
            return tab.handle(&mut self.client, self.guest.replica_mut(), message).map_err(fault);
        }
        let (tab, announced) = Tab::accept(message).map_err(fault)?;
        if announced != self.announced {
            return Err(JsError::new(CHANGED));
        }
        self.tab = Some(tab);
        self.guest.update(&mut self.client, &mut self.edited, Duration::ZERO);
        Ok(())
    }

    /// Returns the next message to send.
    pub fn poll(&mut self, now: f64) -> Option<Vec<u8>> {
        self.tab.as_mut()?.poll(&mut self.client, time(now))
    }

    /// Says that the connection has ended.
    pub fn disconnect(&mut self) {
        (self.tab, self.is_synced) = (None, false);
        self.guest.disconnect("");
        self.client.reconnect();
    }

    /// Brings the scene up to date, and returns the verdicts that have come, as JSON.
    pub fn update(&mut self, now: f64) -> Result<String, JsError> {
        self.client.end_batch(self.guest.replica_mut());
        while let Some(event) = self.client.poll_event() {
            // The server does not take a guest's hello.
            if let ClientEvent::Unsent(_) = event
                && !mem::replace(&mut self.is_mirror, true)
                && !self.edited.entities().is_empty()
            {
                return Err(JsError::new(CHANGED));
            }
        }
        self.guest.update(&mut self.client, &mut self.edited, time(now));
        self.is_synced |=
            if self.is_mirror { self.client.is_synced() } else { self.guest.is_synced() };
        let verdicts = iter::from_fn(|| self.guest.poll_event()).filter_map(|event| match event {
            GuestEvent::Accepted(edit) => Some(json!({ "edit": self.edits.remove(&edit) })),
            GuestEvent::Refused { edit, name, refusal, .. } => {
                let (edit, refusal) = (self.edits.remove(&edit), refusal.to_string());
                Some(json!({ "edit": edit, "name": name, "refusal": refusal }))
            }
            _ => None,
        });
        Ok(Json::from_iter(verdicts).to_string())
    }

    /// Returns whether the whole scene has come on this connection.
    pub fn is_synced(&self) -> bool {
        self.is_synced
    }

    /// Returns the entities that have come, those that are to, and the bytes so far.
    pub fn progress(&self) -> Vec<f64> {
        let Progress { entities, total, bytes, .. } = self.client.progress();
        vec![entities.into(), total.into(), bytes as f64]
    }

    /// Returns who the user is, what they can undo, and who else is here, as JSON.
    pub fn session(&self) -> String {
        let (guest, history) = (&self.guest, self.guest.history());
        let colleagues = guest.colleagues().iter().map(|it| {
            let selected = it.selection.iter().filter_map(|&id| self.edited.entity_with_id(id));
            let selection = Json::from_iter(selected.map(node));
            json!({ "key": it.key.to_string(), "name": it.user, "selection": selection })
        });
        let names = self.announced.iter().map(Announcement::name);
        let left_out = names.filter(|name| self.edited.descriptor(name).is_none());
        let session = json!({
            "leftOut": Json::from_iter(left_out),
            "user": guest.user(),
            "rights": guest.rights(),
            "undo": history.undo_names().next(),
            "redo": history.redo_names().next(),
            "unanswered": guest.unanswered(),
            "colleagues": Json::from_iter(colleagues),
        });
        session.to_string()
    }

    /// Returns what the server says of the scene under `key`.
    pub fn about(&self, key: &str) -> Option<String> {
        self.guest.about(key).map(str::to_owned)
    }

    /// Shows the animation at a time code, or with none the stored scene.
    pub fn seek(&mut self, time: Option<f64>) {
        self.guest.seek(time);
    }

    /// Returns the hash of the scene as it is shown, as `SceneReplicator::digest` gives it.
    pub fn digest(&self) -> String {
        format!("{:016x}", self.client.replicator().digest(self.world()))
    }
}

impl Core {
    pub(crate) fn world(&self) -> &World {
        if self.is_mirror { self.guest.replica() } else { &self.edited }
    }

    /// For what is only this page's: the origin, and globals.
    pub(crate) fn world_mut(&mut self) -> &mut World {
        if self.is_mirror { self.guest.replica_mut() } else { &mut self.edited }
    }
}
