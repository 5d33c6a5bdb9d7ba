//! A shared scene as real processes on loopback: what it costs, and with `soak` what it survives.

#[path = "../../tests/it/brokers.rs"]
mod brokers;
mod costs;
#[path = "../../tests/it/process.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod process;
mod soak;

use std::fmt::Write;
use std::time::Duration;
use std::{env, thread};

use hierarchy::{Entity, Shape, World};
use renew_collab::{Components, Guest, GuestEvent, QuicGuest};

use self::process::{Folder, Process};

fn main() {
    let arguments: Vec<_> = env::args().skip(1).filter(|it| it != "--bench").collect();
    match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] => costs::run(),
        ["soak"] => soak::run(),
        ["client", name, urls @ ..] => soak::client(name, urls),
        _ => panic!("give no argument, or `soak`"),
    }
}

/// A scene of so many nodes, in groups of a hundred.
fn stage(nodes: usize) -> String {
    let mut text = String::from("#usda 1.0\n(\nmetersPerUnit = 1\n)\n");
    for group in 0..nodes / 100 {
        _ = writeln!(text, "def Xform 'Group{group}' {{");
        for part in 1..100 {
            let pose = "uniform token[] xformOpOrder = ['xformOp:translate']";
            _ = writeln!(
                text,
                "def Cube 'Part{part}' {{\nfloat3 xformOp:translate = ({group}, 0, {part})\n{pose}\n}}"
            );
        }
        text += "}\n";
    }
    text
}

fn serve(folder: &Folder, state: &str, journal: Option<&str>) -> Process {
    let mut arguments = vec!["serve", "scene.usda", "--state", state];
    arguments.extend(journal.into_iter().flat_map(|url| ["--journal", url]));
    folder.start(&arguments)
}

fn invite(folder: &Folder, state: &str, name: &str) -> String {
    folder.run(&["invite", "--state", state, name, "--edit", "/"])
}

struct Visitor {
    guest: QuicGuest,
    world: World,
    /// The scene's first leaves.
    parts: Vec<Entity>,
}

impl Visitor {
    fn join(urls: &[&str]) -> Self {
        let mut world = World::new();
        let guest = Guest::new(&mut world, &Components::new()).unwrap();
        let mut guest = QuicGuest::connect(guest, &urls[0].parse().unwrap()).unwrap();
        urls[1..].iter().for_each(|url| guest.add_server(&url.parse().unwrap()));
        while !guest.update(&mut world).contains(&GuestEvent::Synced) {
            thread::sleep(Duration::from_millis(1));
        }
        let parts = world.query::<&Shape>().map(|(entity, _)| entity).collect();
        Self { guest, world, parts }
    }
}
