//! Who gets an entity's private components.

use std::collections::BTreeSet;

use renew_ecs::Persist;

use crate::{ClientId, ComponentHash};

/// The client whose entity this is, as a component in the server's world.
///
/// The owner gets the entity's [private](crate::SceneReplicator::make_private) components, and its
/// values before others' under a budget. It is itself private, so on a client it marks exactly that
/// client's own entities. An id means nothing to another server: in a world that is saved, declare
/// it [local](renew_ecs::World::register_local).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[persist(name = "renew.Owner")]
pub struct Owner(pub ClientId);

/// The clients, beside its [`Owner`], who get some of an entity's private components. It stays in the
/// server's world.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Audience(BTreeSet<(ComponentHash, ClientId)>);

impl Audience {
    /// Returns it with more clients for one component.
    #[must_use]
    pub fn with(
        mut self,
        component: ComponentHash,
        clients: impl IntoIterator<Item = ClientId>,
    ) -> Self {
        self.0.extend(clients.into_iter().map(|client| (component, client)));
        self
    }

    /// Returns whether it gives the component to the client.
    pub fn includes(&self, component: ComponentHash, client: ClientId) -> bool {
        self.0.contains(&(component, client))
    }
}
