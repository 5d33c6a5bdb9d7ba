//! A user's program that depends on `replicate_web` alone.

use std::net::TcpStream;
use std::time::Duration;

use replicate_web::WebServer;
use replicate_web::replicate::{SceneReplicator, Server};

fn main() {
    let mut server = Server::new(&SceneReplicator::new(), Default::default());
    let mut web = WebServer::new(Default::default());
    let address = web.listen(([127, 0, 0, 1], 0).into()).unwrap();
    let _stranger = TcpStream::connect(address).unwrap();
    assert_eq!(web.poll(&mut server, Duration::ZERO), []);
}
