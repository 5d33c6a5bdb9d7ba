//! bevy_replicon, joined through its own in-memory test backend.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use bevy_replicon::test_app::ServerTestAppExt;
use serde::{Deserialize, Serialize};

use crate::contender::{Contender, Cost, Fields, timed};

#[derive(Component, Serialize, Deserialize)]
struct Pose(Fields);

pub struct Replicon {
    server: App,
    client: App,
    entities: Vec<Entity>,
}

impl Replicon {
    pub fn new() -> Self {
        let [mut server, mut client] = [(); 2].map(|()| {
            let mut app = App::new();
            let plugins = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
            app.add_plugins((MinimalPlugins, StatesPlugin, plugins)).replicate::<Pose>().finish();
            app
        });
        server.connect_client(&mut client);
        Self { server, client, entities: Vec::new() }
    }
}

impl Contender for Replicon {
    fn spawn(&mut self, scene: &[Fields]) {
        let bundles = scene.iter().map(|&fields| (Replicated, Pose(fields)));
        self.entities.extend(self.server.world_mut().spawn_batch(bundles));
    }

    fn write(&mut self, changes: &[(usize, Fields)]) {
        let world = self.server.world_mut();
        for &(index, fields) in changes {
            world.get_mut::<Pose>(self.entities[index]).expect("it was spawned").0 = fields;
        }
    }

    /// Its server reads the acknowledgements in the next tick. Moving the messages is not timed.
    fn tick(&mut self, cost: &mut Cost) {
        timed(&mut cost.server, || self.server.update());
        let mut sent = self.server.world_mut().resource_mut::<ServerMessages>();
        let mut received = self.client.world_mut().resource_mut::<ClientMessages>();
        for (_, channel, message) in sent.drain_sent() {
            cost.bytes += message.len();
            received.insert_received(channel, message);
        }
        timed(&mut cost.client, || self.client.update());
        self.server.exchange_with_client(&mut self.client);
    }

    fn mirrored(&self, index: usize) -> Option<Fields> {
        let world = self.client.world();
        let entity = world.resource::<ServerEntityMap>().to_client().get(&self.entities[index])?;
        Some(world.get::<Pose>(*entity)?.0)
    }
}
