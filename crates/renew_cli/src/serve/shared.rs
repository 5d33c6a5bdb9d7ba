//! `renew serve --state`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use renew_collab::{
    Components, Service, ServiceError, ServiceEvent, ServiceOptions, UsdFollower, hash_stage,
};
use replicate_quic::DisconnectError;

use super::{Args, FRAME, PARTING, Playback, announce, warn_of_size};
use crate::interrupt::Interrupt;
use crate::journal::JournalArgs;
use crate::messages::{STDOUT_FAILS, say};

/// How long clients may go unheard.
const PATIENCE: Duration = Duration::from_millis(4);

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Sharing {
    /// Let invited users edit the scene, and keep it in this folder, where it outlives the process.
    #[arg(long, value_name = "DIR", conflicts_with = "watch")]
    pub(super) state: Option<PathBuf>,
    /// Keep this override layer up to date with the edits.
    #[arg(long, value_name = "OUT.usda", requires = "state")]
    save: Option<PathBuf>,
    /// Serve the journal's scene even if FILE has changed since that began.
    #[arg(long, requires = "state", conflicts_with_all = ["save", "play"])]
    ignore_source: bool,
    /// How much of the latest edits to keep for `renew history` [default: 16].
    #[arg(long, value_name = "MIB", requires = "state", value_parser = clap::value_parser!(u32).range(1..))]
    keep_history: Option<u32>,
    #[command(flatten)]
    journal: JournalArgs,
}

pub(super) fn run(args: &Args, state: &Path) -> anyhow::Result<()> {
    let (mut service, playback) = open(args, state)?;
    announce(service.scene().world(), service.local_address(), service.http_address());
    let interrupt = Interrupt::catch()?;
    writeln!(io::stdout(), "{}", service.url()).context(STDOUT_FAILS)?;
    let mut played = Instant::now();
    while !interrupt.has_come() {
        if let Some(playback) = playback.as_ref().filter(|_| played.elapsed() >= FRAME) {
            played = Instant::now();
            service.set_time(playback.time());
        }
        service.update(PATIENCE)?.into_iter().for_each(tell);
    }
    if !service.close(PARTING)? {
        say("warning: some clients did not get the last changes");
    }
    Ok(())
}

fn open(args: &Args, state: &Path) -> anyhow::Result<(Service, Option<Playback>)> {
    let Sharing { save, ignore_source, keep_history, journal, .. } = &args.sharing;
    let mut options = ServiceOptions::default();
    (options.journal, options.site) = (journal.journal()?, args.site.site()?);
    // Clients cannot read the textures' files.
    let (mut world, sync) = args.source.load_synced(|options| options.images = true)?;
    warn_of_size(&world, sync.source());
    let playback = args.playback(sync.source());
    let follower = || -> anyhow::Result<_> {
        let (world, sync) = args.source.load_synced_quietly(|options| options.images = true)?;
        Ok(UsdFollower::new(world, sync, &Components::new()))
    };
    options.source = (!ignore_source).then(|| hash_stage(&world, sync.source()));
    options.source_file = sync.source().stage().files().first().map(Into::into);
    let units = sync.source().units();
    options.about.extend([
        ("metersPerUnit".into(), units.metres_per_unit().to_string()),
        ("upAxis".into(), if units.is_z_up() { "Z" } else { "Y" }.into()),
    ]);
    options.history_bytes = keep_history.map_or(options.history_bytes, |it| u64::from(it) << 20);
    (options.address, options.http) = (args.listen, args.http);
    options.max_clients = args.max_clients.map_or(options.max_clients, usize::from);
    options.save = save.clone().map(|path| follower().map(|it| (it, path))).transpose()?;
    options.play = playback.as_ref().map(|_| follower()).transpose()?;
    let has_timeline = args.http.is_some() && sync.source().is_animated();
    options.timeline = (has_timeline && !args.play && !ignore_source).then(follower).transpose()?;
    drop(sync);
    match Service::open(state, &mut world, options) {
        Err(ServiceError::SourceChanged) => bail!(
            "{} has changed, or is read with other options, since its journal began. Nothing is lost: \
             put it back, serve the journal's scene with --ignore-source, or begin another with a new \
             --state",
            args.source.file.display()
        ),
        opened => Ok((opened?, playback)),
    }
}

fn tell(event: ServiceEvent) {
    match event {
        ServiceEvent::Joined(client, user, from) if user.name.is_empty() => {
            say(format_args!("client {client} joined from {from}"));
        }
        ServiceEvent::Joined(client, user, from) => {
            say(format_args!("client {client} joined from {from} as {}", user.name));
        }
        ServiceEvent::Left(client, DisconnectError::Closed) => {
            say(format_args!("client {client} left"));
        }
        ServiceEvent::Left(client, reason) => {
            say(format_args!("client {client} is lost: {reason}"));
        }
        ServiceEvent::Warning(warning) => say(format_args!("warning: {warning}")),
        ServiceEvent::Recovered(news) => say(news),
        _ => {}
    }
}
