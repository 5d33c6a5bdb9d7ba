//! The server: it lets the invited in, and plays the game with their inputs.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use renew_ecs::{Entity, World};
use replicate::Delivery::Reliable;
use replicate::{ClientId, Credential, Owner, Recipients, Server, ServerOptions};
use replicate_quic::{ConnectionEvent, JoinUrl, ListenOptions, QuicServer};

use crate::game;
use crate::protocol::{Stopped, Whistle, replicator};

#[derive(Clone, Copy)]
enum Stage {
    Gathering,
    Playing { ticks_left: u32 },
    Stopping { players_left: usize },
    Over,
}

pub(crate) struct Host {
    pub(crate) server: QuicServer,
    pub(crate) world: World,
    /// The tokens that have yet to be used, each with its player's name.
    invited: Vec<(Credential, String)>,
    ships: BTreeMap<ClientId, Entity>,
    ticks: u32,
    stage: Stage,
}

impl Host {
    /// Opens a match of so many ticks, which starts when all the invited have come.
    pub(crate) fn listen(ticks: u32) -> Result<Self> {
        let (mut options, mut listen) = (ServerOptions::default(), ListenOptions::default());
        (options.judges_credentials, listen.any_token) = (true, true);
        let server = QuicServer::listen(Server::new(&replicator()?, options), listen)?;
        let (invited, ships) = Default::default();
        Ok(Self { server, world: World::new(), invited, ships, ticks, stage: Stage::Gathering })
    }

    pub(crate) fn invite(&mut self, name: String) -> Result<JoinUrl> {
        let url = self.server.url().with_new_token()?;
        self.invited.push((url.token(), name));
        Ok(url)
    }

    pub(crate) fn tick(&mut self) -> Result<()> {
        self.server.poll().into_iter().try_for_each(|event| self.handle(event))?;
        let server = self.server.protocol_mut();
        let inputs = server.next_inputs().into_iter();
        let controls: Vec<_> =
            inputs.map(|input| (self.ships[&input.client], input.message)).collect();
        for kill in game::advance(&mut self.world, &controls) {
            server.send(Recipients::All, &kill, Reliable)?;
        }
        self.referee(!controls.is_empty())?;
        self.server.update(&self.world).into_iter().try_for_each(|event| self.handle(event))
    }

    fn handle(&mut self, event: ConnectionEvent) -> Result<()> {
        let server = self.server.protocol_mut();
        match event {
            ConnectionEvent::Asked { client, credential, .. } => {
                let Some(place) = self.invited.iter().position(|it| it.0 == credential) else {
                    server.kick(client, "this match is by invitation");
                    return Ok(());
                };
                server.admit(client)?;
                let ship = game::spawn_ship(&mut self.world, &self.invited.remove(place).1);
                self.world.insert(ship, Owner(client))?;
                self.ships.insert(client, ship);
            }
            ConnectionEvent::Left(client, reason)
                if self.ships.contains_key(&client) && !matches!(self.stage, Stage::Over) =>
            {
                bail!("a player left the match: {reason}");
            }
            _ => {}
        }
        Ok(())
    }

    /// Only the ticks in which somebody has played count towards the match.
    fn referee(&mut self, has_played: bool) -> Result<()> {
        let server = self.server.protocol_mut();
        let (stage, whistle) = match self.stage {
            Stage::Gathering if self.invited.is_empty() => {
                (Stage::Playing { ticks_left: self.ticks }, Some(Whistle::Start))
            }
            Stage::Playing { ticks_left: 0 } => {
                (Stage::Stopping { players_left: self.ships.len() }, Some(Whistle::Stop))
            }
            Stage::Playing { ticks_left } => {
                (Stage::Playing { ticks_left: ticks_left - u32::from(has_played) }, None)
            }
            Stage::Stopping { players_left: 0 } if game::is_calm(&self.world) => {
                (Stage::Over, Some(Whistle::Result(replicator()?.digest(&self.world))))
            }
            Stage::Stopping { players_left } => {
                let players_left = players_left.saturating_sub(server.receive::<Stopped>().len());
                (Stage::Stopping { players_left }, None)
            }
            stage => (stage, None),
        };
        self.stage = stage;
        whistle.map(|whistle| server.send(Recipients::All, &whistle, Reliable)).transpose()?;
        Ok(())
    }
}
