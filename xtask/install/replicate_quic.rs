//! A user's program that depends on `replicate_quic` alone.

use std::time::Duration;

use replicate_quic::replicate::hierarchy::{World, spawn_named};
use replicate_quic::replicate::{Client, SceneReplicator, Server};
use replicate_quic::{QuicClient, QuicServer};

fn main() {
    let (mut scene, mut mirror) = (World::new(), World::new());
    spawn_named(&mut scene, "crate");
    let server = Server::new(&SceneReplicator::new(), Default::default());
    let mut server = QuicServer::listen(server, Default::default()).unwrap();
    let client = Client::new(SceneReplicator::new(), Default::default());
    let mut client = QuicClient::connect(client, server.url(), Default::default()).unwrap();
    for _ in 0..3000 {
        server.update(&scene);
        client.update(&mut mirror).unwrap();
        if mirror.entities().len() == 1 {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("the scene did not arrive");
}
