//! Connections that have yet to show a token.

use std::collections::VecDeque;
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;
use std::{io, iter};

use replicate::Credential;
use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response, ServerHandshake};
use tungstenite::handshake::{HandshakeError, MidHandshake};
use tungstenite::http::StatusCode;

use crate::frame::Tag;
use crate::link::{Link, Rationed};
use crate::{Door, Origin};

/// Beyond this many, each newcomer takes the place of the oldest.
const PLACES: usize = 256;
const PATIENCE: Duration = Duration::from_secs(5);
/// What is read of a stranger in one turn.
const RATION: usize = 16 << 10;

type Handshake = ServerHandshake<Rationed, Doorkeeper>;

pub(crate) struct Lobby {
    pub(crate) door: Door,
    pub(crate) listener: Option<TcpListener>,
    entering: Receiver<TcpStream>,
    /// With the time at which each came.
    strangers: VecDeque<(Stranger, Duration)>,
}

enum Stranger {
    Requesting(Box<MidHandshake<Handshake>>),
    Silent(Box<Link>),
}

impl Lobby {
    pub(crate) fn new(origins: &[Origin]) -> Self {
        let (sockets, entering) = sync_channel(PLACES);
        let door = Door { origins: origins.into(), sockets };
        Self { door, listener: None, entering, strangers: VecDeque::new() }
    }

    /// Returns those that have shown a token, up to `most`.
    pub(crate) fn poll(&mut self, now: Duration, most: usize) -> Vec<(Link, Credential)> {
        let entered = self.entering.try_iter().take(PLACES / 4).filter_map(|stream| {
            Rationed::new(stream).and_then(|socket| Stranger::silent(socket, now)).ok()
        });
        let accept = || self.listener.as_ref()?.accept().ok();
        let accepted = iter::from_fn(accept).take(PLACES / 4).filter_map(|(stream, _)| {
            let keeper = Doorkeeper(self.door.clone());
            Stranger::Requesting(Handshake::start(Rationed::new(stream).ok()?, keeper, None).into())
                .into()
        });
        self.strangers.extend(entered.chain(accepted).map(|stranger| (stranger, now)));
        self.strangers.drain(..self.strangers.len().saturating_sub(PLACES));
        self.strangers.retain(|&(_, came)| now.saturating_sub(came) < PATIENCE);

        let mut greeted = Vec::new();
        for _ in 0..self.strangers.len() {
            let Some((stranger, came)) = self.strangers.pop_front() else { break };
            let has_turn = greeted.len() < most;
            let left = if has_turn { stranger.advance(now, &mut greeted) } else { Some(stranger) };
            self.strangers.extend(left.map(|stranger| (stranger, came)));
        }
        greeted
    }
}

impl Stranger {
    fn silent(socket: Rationed, now: Duration) -> io::Result<Self> {
        Link::new(socket, now).map(|link| Self::Silent(link.into()))
    }

    /// Returns it again if it is still to be waited for.
    fn advance(self, now: Duration, greeted: &mut Vec<(Link, Credential)>) -> Option<Self> {
        match self {
            Self::Requesting(handshake) => match handshake.handshake() {
                Ok(socket) => Self::silent(socket.into_inner(), now).ok(),
                Err(HandshakeError::Interrupted(rest)) => Some(Self::Requesting(rest.into())),
                Err(HandshakeError::Failure(_)) => None,
            },
            Self::Silent(mut link) => {
                link.begin_turn(RATION);
                match link.read(now).ok()? {
                    None => return Some(Self::Silent(link)),
                    Some((Tag::Greeting, token)) => greeted.push((*link, Credential::new(token))),
                    Some(_) => link.refuse("the first message must be a greeting", true),
                }
                None
            }
        }
    }
}

struct Doorkeeper(Door);

impl Callback for Doorkeeper {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let judged = self.0.upgrade(|name| Some(request.headers().get(name)?.as_bytes()));
        judged.map(|_| response).map_err(|rejection| {
            let mut answer = ErrorResponse::new(Some(rejection.to_string()));
            *answer.status_mut() =
                StatusCode::from_u16(rejection.status()).unwrap_or(StatusCode::BAD_REQUEST);
            answer
        })
    }
}
