//! Scene replication: a scene edited on a server becomes the same scene, bit for bit, on its
//! clients.
//!
//! The crate has two layers, and neither knows of sockets, clocks or threads.
//!
//! - **The replicator.** A [`ComponentSchema`], most easily written by [`component_schema!`], says
//!   where each field of a component lies. A [`SceneReplicator`] holds the schemas in its
//!   [`SchemaRegistry`], copies values to those offsets after the checks of the component's
//!   [`ComponentTrustLevel`], and runs the application's hooks.
//! - **The protocol.** A [`Server`] and its [`Client`]s are state machines: `handle_` calls take
//!   bytes in, and `poll_` calls give bytes and events out. Structure travels on a reliable stream
//!   and is applied a whole tick at a time. Values travel in datagrams, and only the fields that
//!   changed. Beside the scene they carry [messages](Server::send), [inputs](Client::send_input) and
//!   a [`Clock`], on which an [`InterpolationBuffer`] and a [`Prediction`] build.
//!
//! The built-in components of [`hierarchy`], [`renew_scene`] and [`renew_visual`] are registered
//! from the start. Parents and sibling order are part of the structure, globals are derived on each side, and
//! `Transient` entities stay at home with their subtrees.
//!
//! `replicate_quic` carries the protocol over a real network. The README's example carries it by
//! hand, which is all that another transport has to do.
#![warn(clippy::disallowed_methods, clippy::disallowed_types, clippy::iter_over_hash_type)]

#[cfg(target_endian = "big")]
compile_error!("components travel as they lie in memory, and the wire is little-endian");

mod audience;
mod client;
mod collections;
mod message;
mod mirror;
mod replicator;
mod schema;
mod server;
mod wire;

pub use renew_ecs::{Cursor, Entity, World};
pub use {bytemuck, hierarchy, renew_ecs, renew_fixed, renew_scene, renew_visual};

pub use audience::{Audience, Owner};
pub use client::{
    Client, ClientEvent, ClientOptions, Clock, Interpolate, InterpolationBuffer, Prediction,
    Progress,
};
pub use message::{Credential, Delivery, FromClient, FromServer, Recipients, SendError};
pub use replicator::{ApplyError, SceneReplicator};
pub use schema::{
    ComponentHash, ComponentSchema, ComponentTrustLevel, ExternalComponents, Field, Property,
    PropertyHash, PropertyType, PropertyValue, SchemaError, SchemaRegistry, Text,
};
pub use server::{ClientId, Interest, Server, ServerEvent, ServerOptions};
pub use wire::{MIN_DATAGRAM, PROTOCOL_VERSION, ProtocolError};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
