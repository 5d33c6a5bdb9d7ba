//! A host's talk with its clients.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use renew_ecs::{Entity, Patch, StableId};
use replicate::{ClientId, Delivery, FromClient, ProtocolError, Server, ServerOptions};

use super::author::Author;
use super::{Host, propose};
use crate::drag::is_drag;
use crate::messages::{
    Hello, MAX_DRAG_BYTES, MAX_EDIT_BYTES, MAX_NAME_BYTES, MAX_SELECTED, Proposal, Showing,
    Verdicts, Welcome,
};
use crate::scene::SeatId;
use crate::{Scene, User};

/// The most that one who only reads may send at once. It is enough for all that it shows.
const MAX_READER_BYTES: u32 = 1 << 20;

/// A client that has been let in.
pub(super) struct Caller {
    user: User,
    /// The scene's position then. What it is sent is no older.
    position: u64,
    /// Once it has said hello. A plain replica never does.
    pub(super) author: Option<Author>,
}

impl Host {
    /// Returns the options that its [`Server`] needs. You may change the limits.
    pub fn server_options(&self) -> ServerOptions {
        let mut options = ServerOptions::default();
        options.judges_credentials = true;
        options.scene_id = Some(self.scene.id());
        options.max_message_bytes = (MAX_EDIT_BYTES + 2 * MAX_NAME_BYTES) as u32;
        options.max_messages_per_second = 20_000;
        options.max_incoming_bytes_per_second = 32 << 20;
        options
    }

    /// Sets what guests are told [about](crate::Guest::about) the scene when they connect.
    pub fn set_about(&mut self, about: BTreeMap<String, String>) {
        self.about = about;
    }

    /// Lets in a client that [asked](replicate::ServerEvent::Asked), as `user`.
    ///
    /// # Errors
    /// As [`Server::admit`].
    pub fn admit(
        &mut self,
        server: &mut Server,
        client: ClientId,
        user: User,
    ) -> Result<(), ProtocolError> {
        if user.rights.is_empty() {
            server.limit_messages(client, MAX_READER_BYTES);
        }
        server.admit(client)?;
        self.callers.insert(client, Caller { user, position: self.scene.position(), author: None });
        Ok(())
    }

    /// Forgets a client that has left, or was thrown out. Its edits go on to the journal.
    pub fn dismiss(&mut self, client: ClientId) {
        if let Some(author) = self.callers.remove(&client).and_then(|caller| caller.author) {
            self.company.set(author.seat.key(), None);
        }
    }

    /// Takes in what the clients have sent, and answers. Call it just before each of the server's ticks,
    /// which are of the [scene](Self::scene)'s world.
    pub fn update(&mut self, server: &mut Server, now: Duration) {
        self.receive(server);
        self.answer(server, now, Scene::handle);
    }

    pub(crate) fn receive(&mut self, server: &mut Server) {
        for FromClient { client, message, .. } in server.receive() {
            self.welcome(server, client, &message);
        }
        for FromClient { client, message, .. } in server.receive::<Proposal>() {
            let Some(Caller { user, author, .. }) = self.callers.get_mut(&client) else { continue };
            let is_sound = |author: &&mut Author| {
                message.number > author.last && message.name.len() <= MAX_NAME_BYTES
            };
            match author.as_mut().filter(is_sound) {
                None => self.kick(server, client, "an edit is malformed, or out of turn"),
                // It cannot be refused, and there is no room to keep it.
                Some(_) if message.resent_since.is_some() && self.queue.is_full() => {
                    self.kick(server, client, "too many edits are waiting");
                }
                Some(author) => propose(&self.scene, &mut self.queue, author, user, message),
            }
        }
        for FromClient { client, message, .. } in server.receive() {
            self.show(client, message);
        }
    }

    /// `handle` finds an entity, living or dead, in the world that the server is to send.
    pub(crate) fn answer(
        &mut self,
        server: &mut Server,
        now: Duration,
        handle: impl Fn(&Scene, StableId) -> Option<Entity>,
    ) {
        let (position, mut guests) = (self.scene.position(), Vec::new());
        let handle = |id| handle(&self.scene, id);
        for (&client, caller) in &mut self.callers {
            let Some(author) = &mut caller.author else { continue };
            guests.push(client);
            if !author.verdicts.is_empty() {
                let entities = mem::take(&mut author.entities).into_iter().filter_map(handle);
                let (verdicts, entities) = (mem::take(&mut author.verdicts), entities.collect());
                _ = server.send(
                    client,
                    &Verdicts { position, verdicts, entities },
                    Delivery::Reliable,
                );
            }
        }
        self.company.update(position, now);
        if let Some(roster) = self.company.poll_roster(now) {
            _ = server.send(&guests[..], &roster, Delivery::Unreliable);
        }
        if let Some(drags) = self.company.poll_drags(now, handle) {
            _ = server.send(&guests[..], &drags, Delivery::Unreliable);
        }
    }

    pub(crate) fn kick(&mut self, server: &mut Server, client: ClientId, reason: &str) {
        server.kick(client, reason);
        self.dismiss(client);
    }

    fn welcome(&mut self, server: &mut Server, client: ClientId, hello: &Hello) {
        let Some(Caller { user, position, author }) = self.callers.get(&client) else { return };
        let (scene, position, User { name, rights }) = (self.scene.id(), *position, user.clone());
        if author.is_some() {
            return self.kick(server, client, "it has said hello twice");
        } else if hello.scene == scene && hello.position > position {
            return self.kick(server, client, "this server has yet to catch up with your edits");
        }
        let seat = SeatId::new(&name, hello.seat);
        let has_seat = |caller: &Caller| caller.author.as_ref().is_some_and(|it| it.seat == seat);
        if let Some((&earlier, _)) = self.callers.iter().find(|(_, caller)| has_seat(caller)) {
            self.kick(server, earlier, "it has connected again");
        }
        self.callers.entry(client).and_modify(|caller| caller.author = Some(Author::new(seat)));
        self.show(client, Showing::default());
        let (key, about) = (seat.key(), self.about.clone());
        let welcome = Welcome { scene, position, key, user: name, rights, about };
        _ = server.send(client, &welcome, Delivery::Reliable);
    }

    /// Those who were not invited by name are shown to nobody, so that they can be many.
    fn show(&mut self, client: ClientId, mut showing: Showing) {
        let caller = self.callers.get(&client).filter(|caller| !caller.user.name.is_empty());
        let Some(Caller { user, author: Some(author), .. }) = caller else { return };
        let is_allowed = |patch: Patch| {
            is_drag(&patch)
                && patch.assets().next().is_none()
                && patch.check(self.scene.world()).is_ok()
                && self.scene.check_rights(&user.rights, patch.entities()).is_ok()
        };
        let drag = &mut showing.drag.0;
        if drag.len() > MAX_DRAG_BYTES || !Patch::from_bytes(drag).is_ok_and(is_allowed) {
            *drag = Vec::new();
        }
        showing.selection.truncate(MAX_SELECTED);
        self.company.set(author.seat.key(), Some((user.name.clone(), showing)));
    }
}
