//! Where ggrs meets the world: its requests to save, load and advance.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ggrs::{
    DesyncDetection, Frame, GgrsError, GgrsEvent, GgrsRequest, P2PSession, PlayerType,
    PredictRepeatLast, SessionBuilder,
};
use renew_ecs::{World, WorldSnapshot};
use renew_scene::Global;

use crate::game::{self, Input};
use crate::socket::Loopback;
use crate::sparks::{Spark, Sparks};

/// How many frames a peer may play on guessed input.
const PREDICTION: usize = 8;
/// A frame is beyond all rollback once a session is this far past it.
const SETTLED: Frame = PREDICTION as Frame + 2;

struct Tanks;

impl ggrs::Config for Tanks {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    /// ggrs keeps only the checksums. Our own ring of snapshots reuses its buffers.
    type State = ();
    type Address = SocketAddr;
}

type Rules = fn(&mut World, [Input; 2]) -> Result<()>;

/// The world at the last frame of a match.
pub(crate) struct Ending {
    pub world: World,
    pub sparks: Vec<(Global, Spark)>,
    pub rollbacks: u32,
}

struct Simulation {
    world: World,
    rules: Rules,
    /// `None` for a player who has turned them off.
    sparks: Option<Sparks>,
    snapshots: [WorldSnapshot; SETTLED as usize],
    last_frame: Frame,
    ending: Option<Ending>,
    rollbacks: u32,
}

impl Simulation {
    fn new(last_frame: Frame, rules: Rules, sparks: Option<Sparks>) -> Result<Self> {
        Ok(Self {
            world: game::new()?,
            rules,
            sparks,
            snapshots: Default::default(),
            last_frame,
            ending: None,
            rollbacks: 0,
        })
    }

    /// One frame as the player sees it: any rollback and replay, a new tick, and then the effects.
    fn frame(&mut self, requests: Vec<GgrsRequest<Tanks>>) -> Result<()> {
        requests.into_iter().try_for_each(|request| self.handle(request))?;
        self.sparks.as_mut().map_or(Ok(()), |sparks| sparks.advance(&mut self.world))
    }

    fn handle(&mut self, request: GgrsRequest<Tanks>) -> Result<()> {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                self.world.save(&mut self.snapshots[(frame % SETTLED) as usize])?;
                cell.save(frame, None, Some(self.world.digest()?.into()));
                if frame == self.last_frame {
                    let sparks = self.sparks.as_mut().map(|sparks| sparks.placed(&mut self.world));
                    let (world, sparks) = (self.world.try_clone()?, sparks.unwrap_or_default());
                    self.ending = Some(Ending { world, sparks, rollbacks: self.rollbacks });
                }
            }
            GgrsRequest::LoadGameState { frame, .. } => {
                self.world.restore(&self.snapshots[(frame % SETTLED) as usize])?;
                self.rollbacks += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                (self.rules)(&mut self.world, [inputs[0].0, inputs[1].0])?;
            }
        }
        Ok(())
    }

    fn end(self) -> Result<Ending> {
        self.ending.context("the last frame was not reached")
    }
}

fn builder() -> SessionBuilder<Tanks> {
    SessionBuilder::new().with_max_prediction_window(PREDICTION)
}

/// Plays both sides, replaying the last few frames on every frame. ggrs compares their digests.
pub(crate) fn sync_test(frames: Frame, rules: Rules) -> Result<Ending> {
    let mut session = builder().with_check_distance(PREDICTION - 1).start_synctest_session()?;
    let mut simulation = Simulation::new(frames, rules, Some(Sparks::new()))?;
    for frame in 0..frames + SETTLED {
        for player in 0..2 {
            session.add_local_input(player, game::bot(player, frame))?;
        }
        simulation.frame(session.advance_frame()?)?;
    }
    simulation.end()
}

/// Plays one side in each of two sessions, which know of each other only through UDP. Only the
/// first shows sparks.
pub(crate) fn two_peers(frames: Frame) -> Result<[Ending; 2]> {
    let sockets = [Loopback::bind()?, Loopback::bind()?];
    let addresses = [sockets[0].address()?, sockets[1].address()?];
    let [first, second] = sockets;
    let mut peers =
        [Peer::new(0, first, addresses[1], frames)?, Peer::new(1, second, addresses[0], frames)?];

    let (mut slowest, mut since) = (0, Instant::now());
    while slowest < frames + SETTLED {
        // Long turns make each overtake the other and run on guesses, as latency would.
        for peer in &mut peers {
            (0..PREDICTION + 4).try_for_each(|_| peer.tick())?;
        }
        let reached = peers[0].session.current_frame().min(peers[1].session.current_frame());
        if reached > slowest {
            (slowest, since) = (reached, Instant::now());
        }
        ensure!(
            since.elapsed() < Duration::from_secs(30),
            "the peers are stuck at frame {slowest}"
        );
    }
    let [first, second] = peers;
    Ok([first.simulation.end()?, second.simulation.end()?])
}

struct Peer {
    player: usize,
    session: P2PSession<Tanks>,
    simulation: Simulation,
}

impl Peer {
    fn new(player: usize, socket: Loopback, other: SocketAddr, frames: Frame) -> Result<Self> {
        let session = builder()
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(Duration::from_secs(30))
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), 1 - player)?
            .start_p2p_session(socket)?;
        let simulation = Simulation::new(frames, game::advance, (player == 0).then(Sparks::new))?;
        Ok(Self { player, session, simulation })
    }

    fn tick(&mut self) -> Result<()> {
        let Self { player, session, simulation } = self;
        session.poll_remote_clients();
        for event in session.events() {
            match event {
                GgrsEvent::DesyncDetected { frame, .. } => {
                    bail!("the peers differ at frame {frame}")
                }
                GgrsEvent::Disconnected { addr } => bail!("the peer at {addr} went away"),
                _ => {}
            }
        }
        session.add_local_input(*player, game::bot(*player, session.current_frame()))?;
        match session.advance_frame() {
            Err(GgrsError::NotSynchronized | GgrsError::PredictionThreshold) => Ok(()),
            requests => simulation.frame(requests?),
        }
    }
}
