//! The native side of the tests in a browser. Both halves end with their input.
//!
//! - `web_peer serve STATE PAGE` serves a plant whose pumps are a component of its own, and prints a link.
//! - `web_peer join URL` prints how long the join took. Then it answers each line, such as `/World/Chair 1 2 3`
//!   to put a prim there or an empty one to do nothing, with the scene's digest once that edit is stored.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use anyhow::{Context, bail};
use hierarchy::glam::DVec3;
use hierarchy::renew_ecs::{self, DecodeError, Decoder, Descriptor, Encoder, Persist};
use hierarchy::{Entity, Parent, Transform, World, find_by_path, spawn_named};
use renew_collab::{Components, Guest, Invitations, QuicGuest, Service, ServiceOptions, User};

const FRAME: Duration = Duration::from_millis(2);

#[derive(Clone, Default, Persist)]
#[persist(name = "plant.Pump")]
struct Pump {
    running: bool,
    #[persist(range = 0.0..=3000.0)]
    rpm: f32,
    serial: u64,
    mode: Mode,
    feeds: Option<Entity>,
    notes: Vec<String>,
    #[persist(local)]
    last_poll: String,
}

#[derive(Clone, Default, Persist)]
enum Mode {
    #[default]
    Manual,
    Timed {
        minutes: u32,
    },
}

/// It does not describe itself, so no page can read it.
#[derive(Clone)]
struct Seal(u8);

impl Persist for Seal {
    fn encode(&self, output: &mut Encoder) {
        self.0.encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        u8::decode(input).map(Self)
    }
}

fn main() -> anyhow::Result<()> {
    let components = Components::new().with(Descriptor::of::<Pump>())?;
    let components = components.with(Descriptor::named::<Seal>("plant.Seal"))?;
    let (sender, lines) = channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    let args = Vec::from_iter(env::args().skip(1));
    match &Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["serve", state, page] => serve(components, state, page, &lines),
        ["join", url] => join(&components, url, &lines),
        _ => bail!("expected `serve STATE PAGE` or `join URL`"),
    }
}

fn serve(
    components: Components,
    state: &str,
    page: &str,
    lines: &Receiver<String>,
) -> anyhow::Result<()> {
    let mut world = World::new();
    let [plant, pump, tank] = ["Plant", "Pump", "Tank"].map(|name| spawn_named(&mut world, name));
    for part in [pump, tank] {
        world.insert(part, Parent(plant))?;
        world.insert(part, Transform::IDENTITY)?;
    }
    world.insert(
        pump,
        Pump { rpm: 900.0, serial: u64::MAX, feeds: Some(tank), ..Pump::default() },
    )?;

    let mut options = ServiceOptions::default();
    (options.components, options.http) = (components, Some(([127, 0, 0, 1], 0).into()));
    options.site.add_folder(page)?;
    let mut service = Service::open(state, &mut world, options)?;
    let url = Invitations::of(state).invite(&User::new("operator", ["/"]))?.to_string();
    let (address, token) = service.http_address().zip(url.rsplit('/').next()).context("no link")?;
    println!("http://{address}/#{token}");
    while lines.try_recv() != Err(TryRecvError::Disconnected) {
        service.update(FRAME)?;
    }
    Ok(())
}

fn join(components: &Components, url: &str, lines: &Receiver<String>) -> anyhow::Result<()> {
    let (start, mut world) = (Instant::now(), World::new());
    let mut guest = QuicGuest::connect(Guest::new(&mut world, components)?, &url.parse()?)?;
    let (mut has_joined, mut owed) = (false, 0);
    loop {
        guest.update(&mut world);
        if guest.is_synced() && !std::mem::replace(&mut has_joined, true) {
            println!("{}", start.elapsed().as_secs_f64() * 1e3);
        }
        if guest.is_synced() && guest.unanswered() == 0 && owed > 0 {
            println!("{:016x}", guest.replicator().digest(&world));
            owed -= 1;
        }
        match lines.try_recv() {
            Err(TryRecvError::Disconnected) => return Ok(()),
            Err(TryRecvError::Empty) => thread::sleep(FRAME),
            Ok(line) => {
                if let [path, x, y, z] = Vec::from_iter(line.split(' '))[..] {
                    let entity = find_by_path(&world, None, path).context("no such prim")?;
                    let point = DVec3::new(x.parse()?, y.parse()?, z.parse()?);
                    hierarchy::set_world_position_f64(&mut world, entity, point)?;
                    guest.commit(&mut world, "Move")?;
                }
                owed += 1;
            }
        }
    }
}
