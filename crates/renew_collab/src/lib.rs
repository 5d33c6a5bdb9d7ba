#![doc = include_str!("../README.md")]

mod components;
mod drag;
mod guest;
#[cfg(feature = "json")]
pub mod json;
mod messages;
mod path;
mod refusal;
mod view;

#[cfg(feature = "native")]
mod bell;
#[cfg(feature = "native")]
mod error;
#[cfg(feature = "native")]
mod folder;
#[cfg(feature = "native")]
mod gate;
#[cfg(feature = "native")]
mod host;
#[cfg(feature = "native")]
mod http;
#[cfg(feature = "native")]
mod invitations;
#[cfg(feature = "native")]
mod journal;
#[cfg(feature = "native")]
mod quic_guest;
#[cfg(feature = "native")]
mod scene;
#[cfg(feature = "native")]
mod service;
#[cfg(feature = "native")]
mod usd_follower;
#[cfg(feature = "native")]
mod user;

pub use {hierarchy, renew_ecs, replicate};

pub use components::Components;
pub use guest::{Colleague, EditId, Guest, GuestEvent};
pub use path::{find_prim, prim_path};
pub use refusal::Refusal;

#[cfg(feature = "nats")]
pub use journal::{NatsOptions, ParseNatsError};
#[cfg(feature = "native")]
pub use {
    error::{JournalError, ServiceError},
    host::{AppendError, Host, Ticket},
    http::{Http, Site},
    invitations::Invitations,
    journal::{Journal, Past},
    quic_guest::QuicGuest,
    replicate_quic, replicate_web,
    scene::{Checkpoint, PastEdit, Scene},
    service::{Service, ServiceEvent, ServiceOptions},
    usd_follower::{UsdFollower, hash_stage},
    usd_sync,
    user::User,
};
