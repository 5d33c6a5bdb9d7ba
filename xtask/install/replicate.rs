//! A user's program that depends on `replicate` alone.

use std::time::Duration;

use replicate::hierarchy::{World, spawn_named};
use replicate::{Client, SceneReplicator, Server};

fn main() {
    let (mut scene, mut mirror) = (World::new(), World::new());
    spawn_named(&mut scene, "crate");
    let mut server = Server::new(&SceneReplicator::new(), Default::default());
    let mut client = Client::new(SceneReplicator::new(), Default::default());
    let (id, mut bytes) = (server.connect(Duration::ZERO).unwrap(), [0; 4096]);
    for now in (0..10).map(Duration::from_secs) {
        let length = client.poll_stream(&mut bytes);
        server.handle_stream(id, now, &bytes[..length]).unwrap();
        server.tick(&scene, now);
        let length = server.poll_stream(id, now, &mut bytes);
        client.handle_stream(&mut mirror, &bytes[..length]).unwrap();
    }
    assert_eq!(mirror.entities().len(), 1);
}
