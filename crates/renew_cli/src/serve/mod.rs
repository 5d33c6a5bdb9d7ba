//! `renew serve`.

mod shared;
mod site;

use std::collections::HashSet;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use hierarchy::renew_ecs::{Asset, AssetTable};
use hierarchy::{GeometryTable, Mesh, World};
use indicatif::HumanBytes;
use renew_collab::replicate_web::{WebError, WebEvent};
use renew_collab::{Components, Http};
use replicate::{ClientOptions, SceneReplicator, Server, ServerOptions};
use replicate_quic::{ConnectionEvent, DisconnectError, ListenOptions, QuicServer};
use usd_sync::{ImportedStage, UsdSyncService};

use self::shared::Sharing;
use self::site::SiteArgs;
use crate::interrupt::Interrupt;
use crate::load::{Source, print_warnings};
use crate::messages::{STDOUT_FAILS, list, say};

const FRAME: Duration = Duration::from_micros(33_333);
/// How often the scene's files are looked at.
const WATCH: Duration = Duration::from_millis(250);
/// How long a server that is asked to stop waits for its clients to catch up.
const PARTING: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    /// The UDP address to listen on [default: a free port on loopback].
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// Play the scene's animation, in a loop.
    #[arg(long)]
    play: bool,
    /// Send the changes whenever one of the scene's files is saved.
    #[arg(long)]
    watch: bool,
    /// Also serve HTTP and WebSocket, on this TCP address.
    #[arg(long, value_name = "IP:PORT")]
    http: Option<SocketAddr>,
    /// How many clients may be connected at once [default: 256, or 1024 with --state].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_clients: Option<u16>,
    #[command(flatten)]
    site: SiteArgs,
    #[command(flatten)]
    sharing: Sharing,
}

impl Args {
    fn playback(&self, source: &ImportedStage) -> Option<Playback> {
        if self.play && !source.is_animated() {
            say(format_args!("warning: {} has no animation to play", self.source.file.display()));
        }
        self.play.then(|| Playback::of(source, Instant::now(), source.time()))
    }
}

/// A stage's time codes, as they pass.
struct Playback {
    start: Instant,
    first: f64,
    rate: f64,
    range: [f64; 2],
}

impl Playback {
    fn of(source: &ImportedStage, start: Instant, first: f64) -> Self {
        let stage = source.stage();
        let (rate, range) = (stage.time_codes_per_second(), [stage.start_time(), stage.end_time()]);
        Self { start, first, rate, range }
    }

    fn time(&self) -> f64 {
        let played = self.start.elapsed().as_secs_f64() * self.rate;
        looped(self.first, played, self.range[0], self.range[1])
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    if let Some(state) = &args.sharing.state {
        return shared::run(args, state);
    }
    let site = args.site.site()?;
    // A browser cannot read the textures' files.
    let (mut world, mut service) =
        args.source.load_synced(|options| options.images = args.http.is_some())?;
    warn_of_size(&world, service.source());
    let mut server = listen(args)?;
    let listen_http =
        |address| Http::listen(address, server.url().token(), &Components::new(), site);
    let mut http = args.http.map(listen_http).transpose()?;
    usd_sync::register_components(&mut world);
    announce(&world, server.local_address(), http.as_ref().map(Http::local_address));
    let mut playback = args.playback(service.source());

    let interrupt = Interrupt::catch()?;
    // The URL is printed last, so that whoever reads it finds the server ready.
    writeln!(io::stdout(), "{}", server.url()).context(STDOUT_FAILS)?;
    let mut watched = Instant::now();
    let mut fault = None;
    while !interrupt.has_come() {
        let now = Instant::now();
        if args.watch && now - watched >= WATCH {
            watched = now;
            if service.source_changed() {
                reload(&mut service, &mut world, args);
                playback = playback.map(|old| Playback::of(service.source(), old.start, old.first));
            }
        }
        if let Some(playback) = &playback {
            // A damaged sample is met again on every loop, and is worth one warning.
            if let Err(error) = service.set_time(&mut world, playback.time())
                && fault.replace(error.to_string()) != Some(error.to_string())
            {
                say(format_args!("warning: {:#}", anyhow::Error::from(error)));
            }
        }
        update(&mut server, &world);
        http.iter_mut().for_each(|http| update_http(http, &mut server, &world));
        thread::sleep(FRAME.saturating_sub(now.elapsed()));
    }
    if !server.close(&world, PARTING) {
        say("warning: some clients did not get the last changes");
    }
    Ok(())
}

fn listen(args: &Args) -> anyhow::Result<QuicServer> {
    let (mut options, mut limits) = (ListenOptions::default(), ServerOptions::default());
    options.address = args.listen.unwrap_or(options.address);
    limits.max_clients = args.max_clients.map_or(limits.max_clients, usize::from);
    Ok(QuicServer::listen(Server::new(&SceneReplicator::new(), limits), options)?)
}

fn announce(world: &World, address: SocketAddr, http: Option<SocketAddr>) {
    say(format_args!("serving {} nodes on {address}; Ctrl-C stops", world.entities().len()));
    if !address.ip().is_loopback() {
        say("whoever has the URL can read the scene");
    }
    if address.ip().is_unspecified() {
        say("to join from another machine, put this one's name or address in the URL");
    }
    if let Some(http) = http {
        say(format_args!("serving HTTP on http://{http}"));
    }
    if http.is_some_and(|http| !http.ip().is_loopback()) {
        say("warning: HTTP carries tokens in the clear, so put a proxy with TLS in front of it");
    }
}

fn update(server: &mut QuicServer, world: &World) {
    for event in server.update(world) {
        match event {
            ConnectionEvent::Joined(client, from) => {
                say(format_args!("client {client} joined from {from}"));
            }
            ConnectionEvent::Synced(client) => {
                say(format_args!("client {client} was sent the scene"));
            }
            ConnectionEvent::Left(client, DisconnectError::Closed) => {
                say(format_args!("client {client} left"));
            }
            ConnectionEvent::Left(client, reason) => {
                say(format_args!("client {client} is lost: {reason}"));
            }
            _ => {}
        }
    }
}

fn update_http(http: &mut Http, server: &mut QuicServer, world: &World) {
    http.update(world);
    let (web, now, server) = (http.web_mut(), server.now(), server.protocol_mut());
    for event in [web.poll(server, now), web.send(server, now)].concat() {
        match event {
            WebEvent::Joined(client, from) => {
                say(format_args!("client {client} joined from {from}"));
            }
            WebEvent::Left(client, WebError::Closed) => say(format_args!("client {client} left")),
            WebEvent::Left(client, reason) => {
                say(format_args!("client {client} is lost: {reason}"));
            }
            _ => {}
        }
    }
}

/// A file that cannot be read is most likely still being written, so the old scene stays.
fn reload(service: &mut UsdSyncService, world: &mut World, args: &Args) {
    let reloaded = service.sync_stage_to_world(world).context("the last scene stays");
    let timed = reloaded.and_then(|_| {
        // The start time may be among what has changed.
        let start = service.source().stage().start_time();
        if !args.play && args.source.time.is_none() && start != service.source().time() {
            service.set_time(world, start)?;
        }
        Ok(())
    });
    match timed {
        Ok(()) => {
            print_warnings(service.source());
            warn_of_size(world, service.source());
            say(format_args!("reloaded {}", args.source.file.display()));
        }
        Err(error) => say(format_args!("warning: {error:#}")),
    }
}

fn warn_of_size(world: &World, source: &ImportedStage) {
    list("warning", &past_limits(world, source, &ClientOptions::default()));
}

/// Says what keeps a client with these `limits` from joining, before one tries.
fn past_limits(world: &World, source: &ImportedStage, limits: &ClientOptions) -> Vec<String> {
    let (mut faults, mut seen, mut total) = (Vec::new(), HashSet::new(), 0);
    let mut check = |what: &dyn Fn() -> String, size: u64, limit: u64| {
        if size > limit {
            let [size, limit] = [size, limit].map(HumanBytes);
            faults.push(format!("{} takes {size}, and `join` refuses more than {limit}", what()));
        }
    };
    for (entity, &mesh) in world.query::<&Mesh>() {
        let geometry =
            world.resource::<GeometryTable>().and_then(|it| it.assets().get(mesh.into()));
        if let Some(geometry) = geometry.filter(|_| seen.insert(mesh)) {
            let mut size = 0;
            geometry.write(&mut |bytes| size += bytes.len() as u64);
            let name = || format!("the mesh {}", source.path(entity).unwrap_or_default());
            check(&name, size, limits.max_message_bytes.into());
            total += size;
        }
    }
    check(&|| "all the geometry".to_owned(), total, limits.max_geometry_bytes);
    faults
}

/// Returns the time code `played` after `first`, in a loop from `start` to `end`. A stage that
/// gives no range plays on.
fn looped(first: f64, played: f64, start: f64, end: f64) -> f64 {
    let time = first + played;
    if end > start { start + (time - start).rem_euclid(end - start) } else { time }
}

#[cfg(test)]
mod tests {
    use usd_sync::import_stage_into_world;
    use usd_sync::usd_stage::Stage;

    use super::*;

    #[test]
    fn a_mesh_that_no_client_takes_is_named_once() {
        let mesh = |name, count| {
            let points = "(0, 0, 0),".repeat(count);
            format!("def Mesh '{name}' {{ point3f[] points = [{points}] }}\n")
        };
        let text = ["#usda 1.0\n".into(), mesh("Rock", 3), mesh("Hill", 100), mesh("Twin", 100)];
        let stage = Stage::from_bytes(text.concat(), "a.usda", &Default::default()).unwrap();
        let (mut world, mut limits) = (World::new(), ClientOptions::default());
        let source = import_stage_into_world(&mut world, stage, &Default::default()).unwrap();
        assert!(past_limits(&world, &source, &limits).is_empty());

        (limits.max_message_bytes, limits.max_geometry_bytes) = (1024, 1300);
        let want = [
            "the mesh /Hill takes 1.22 KiB, and `join` refuses more than 1.00 KiB",
            "all the geometry takes 1.31 KiB, and `join` refuses more than 1.27 KiB",
        ];
        assert_eq!(past_limits(&world, &source, &limits), want);
    }

    #[test]
    fn play_loops_over_the_range_if_there_is_one() {
        assert_eq!(looped(10.0, 5.0, 10.0, 20.0), 15.0);
        assert_eq!(looped(18.0, 25.0, 10.0, 20.0), 13.0);
        assert_eq!(looped(0.0, 25.0, 0.0, 0.0), 25.0);
    }
}
