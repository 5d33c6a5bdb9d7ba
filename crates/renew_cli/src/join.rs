//! `renew join`.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail};
use hierarchy::World;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use replicate::{Client, ClientEvent, Progress, SceneReplicator};
use replicate_quic::{DisconnectError, QuicClient};

use crate::interrupt::Interrupt;
use crate::listing::Listing;
use crate::origin::Origin;
use crate::{export, messages, url};

const FRAME: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The URL that `renew serve` printed; or `renew:file:PATH` or `renew:env:NAME`, to read it there.
    // Not parsed by clap, whose errors would repeat the secret in it.
    url: String,
    /// Stop as soon as the scene is complete [default: follow it until either side stops].
    #[arg(long)]
    once: bool,
    /// Write the scene to this file. It is then listed only if `--json` asks for that.
    #[arg(short, long, value_name = "OUT.usda")]
    output: Option<PathBuf>,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    origin: Origin,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let url = url::read(&args.url)?;
    let address = url.address();
    let protocol = Client::new(SceneReplicator::new(), Default::default());
    let mut client = QuicClient::connect(protocol, &url, Default::default())?;
    let mut world = World::new();
    let lost = follow(&mut client, &mut world, address, args.once)?;
    let (complete, progress) = (client.protocol().is_synced(), client.protocol().progress());
    let is_final = client.has_final_scene();
    drop(client);

    if !complete {
        let Progress { entities, total, .. } = progress;
        let Some(reason) = lost else { bail!("stopped with {entities} of {total} nodes") };
        return Err(reason).context(if total == 0 {
            format!("cannot join {address}")
        } else {
            format!("the server at {address} went away after {entities} of {total} nodes")
        });
    }

    args.origin.place(&mut world);
    if let Some(output) = &args.output {
        export::write(&world, output, &Default::default())?;
    }
    if args.output.is_none() || args.listing.json {
        args.listing.print(&world)?;
    }
    match lost {
        Some(DisconnectError::Closed) if is_final => messages::say(format_args!(
            "the server at {address} has stopped; it sent {}",
            HumanBytes(progress.bytes)
        )),
        Some(DisconnectError::Closed | DisconnectError::MissedChanges) => {
            bail!("the server at {address} has stopped, and this client missed its last changes")
        }
        Some(reason) => {
            let lost = format!(
                "the server at {address} went away, and this client may have missed changes"
            );
            return Err(reason).context(lost);
        }
        None => {}
    }
    Ok(())
}

/// Mirrors the scene until it is time to stop. Returns why the connection ended, if it did.
fn follow(
    client: &mut QuicClient,
    world: &mut World,
    address: &str,
    once: bool,
) -> anyhow::Result<Option<DisconnectError>> {
    let interrupt = Interrupt::catch()?;
    let [waiting, syncing, following] = [
        "{spinner} joining {prefix} {elapsed}",
        "{bar:30} {human_pos} of {human_len} nodes, {msg}",
        "{spinner} following {human_len} nodes, {msg} so far; Ctrl-C stops",
    ]
    .map(ProgressStyle::with_template);
    let (syncing, following) = (syncing?, following?);
    // It is drawn only on a terminal, and cleared when dropped.
    let bar = ProgressBar::no_length().with_style(waiting?).with_prefix(address.to_owned());

    while !interrupt.has_come() {
        let events = match client.update(world) {
            Ok(events) => events,
            Err(reason) => return Ok(Some(reason)),
        };
        let Progress { entities, total, bytes, .. } = client.protocol().progress();
        let say = |line: &str| bar.suspend(|| messages::say(line));
        for event in events {
            match event {
                ClientEvent::Connected => bar.set_style(syncing.clone()),
                ClientEvent::Synced if once => return Ok(None),
                ClientEvent::Synced => {
                    bar.set_style(following.clone());
                    say(&format!("mirroring {entities} nodes from {address}"));
                }
                ClientEvent::Diverged => {
                    bar.set_style(syncing.clone());
                    say("warning: the mirror differs from the scene, and is being repaired");
                }
                ClientEvent::Refused(error) => say(&format!("warning: {error}")),
                _ => {}
            }
        }
        bar.set_length(total.into());
        bar.set_position(entities.into());
        bar.set_message(HumanBytes(bytes).to_string());
        thread::sleep(FRAME);
    }
    Ok(None)
}
