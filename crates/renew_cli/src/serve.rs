//! `renew serve`.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use hierarchy::World;
use replicate::{SceneReplicator, Server};
use replicate_quic::{ConnectionEvent, DisconnectError, ListenOptions, QuicServer};
use usd_sync::UsdSyncService;

use crate::interrupt::Interrupt;
use crate::load::{Source, print_warnings};
use crate::messages::say;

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
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let (mut world, mut service) = args.source.load_synced()?;
    let mut server = listen(args.listen, &world)?;
    let file = args.source.file.display();
    if args.play && !service.source().is_animated() {
        say(format_args!("warning: {file} has no animation to play"));
    }

    let interrupt = Interrupt::catch()?;
    // The URL is printed last, so that whoever reads it finds the server ready.
    writeln!(io::stdout(), "{}", server.url())?;
    let (start, first) = (Instant::now(), service.source().time());
    let mut watched = start;
    let mut fault = None;
    while !interrupt.has_come() {
        let now = Instant::now();
        if args.watch && now - watched >= WATCH {
            watched = now;
            if service.source_changed() {
                reload(&mut service, &mut world, &args.source);
            }
        }
        if args.play {
            let stage = service.source().stage();
            let played = (now - start).as_secs_f64() * stage.time_codes_per_second();
            let time = looped(first, played, stage.start_time(), stage.end_time());
            // A damaged sample is met again on every loop, and is worth one warning.
            if let Err(error) = service.set_time(&mut world, time)
                && fault.replace(error.to_string()) != Some(error.to_string())
            {
                say(format_args!("warning: {:#}", anyhow::Error::from(error)));
            }
        }
        update(&mut server, &world);
        thread::sleep(FRAME.saturating_sub(now.elapsed()));
    }
    if !server.close(&world, PARTING) {
        say("warning: some clients did not get the last changes");
    }
    Ok(())
}

fn listen(address: Option<SocketAddr>, world: &World) -> anyhow::Result<QuicServer> {
    let mut options = ListenOptions::default();
    options.address = address.unwrap_or(options.address);
    let protocol = Server::new(&SceneReplicator::new(), Default::default());
    let server = QuicServer::listen(protocol, options)?;
    let address = server.local_address();
    say(format_args!("serving {} nodes on {address}; Ctrl-C stops", world.entities().len()));
    if !address.ip().is_loopback() {
        say("whoever has the URL can read the scene");
    }
    if address.ip().is_unspecified() {
        say("to join from another machine, put this one's name or address in the URL");
    }
    Ok(server)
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

/// A file that cannot be read is most likely still being written, so the old scene stays.
fn reload(service: &mut UsdSyncService, world: &mut World, source: &Source) {
    match service.sync_stage_to_world(world).context("the last scene stays") {
        Ok(_) => {
            print_warnings(service.source());
            say(format_args!("reloaded {}", source.file.display()));
        }
        Err(error) => say(format_args!("warning: {error:#}")),
    }
}

/// Returns the time code `played` after `first`, in a loop from `start` to `end`. A stage that
/// gives no range plays on.
fn looped(first: f64, played: f64, start: f64, end: f64) -> f64 {
    let time = first + played;
    if end > start { start + (time - start).rem_euclid(end - start) } else { time }
}

#[cfg(test)]
mod tests {
    use super::looped;

    #[test]
    fn play_loops_over_the_range_if_there_is_one() {
        assert_eq!(looped(10.0, 5.0, 10.0, 20.0), 15.0);
        assert_eq!(looped(18.0, 25.0, 10.0, 20.0), 13.0);
        assert_eq!(looped(0.0, 25.0, 0.0, 0.0), 25.0);
    }
}
