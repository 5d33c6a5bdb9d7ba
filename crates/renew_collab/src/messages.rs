//! What guests and hosts say to each other, beside the replicated scene. Peers must describe a message
//! alike, so none of these ever changes: `docs/protocol.md` has them.

use std::collections::BTreeMap;

use renew_ecs::description::{Describer, Type};
use renew_ecs::{DecodeError, Decoder, Encoder, Entity, Persist, StableId};
use replicate::{SceneReplicator, SchemaError};

use crate::Refusal;

/// The most bytes in the patch of one edit.
pub(crate) const MAX_EDIT_BYTES: usize = 64 << 20;
/// The most bytes in the name of an edit.
pub(crate) const MAX_NAME_BYTES: usize = 256;
/// How far an edit's number may be ahead of the first that is not answered.
pub(crate) const WINDOW: u64 = 4096;
/// The most bytes in the patch of a drag, and entities in a selection, that others are shown.
pub(crate) const MAX_DRAG_BYTES: usize = 64 << 10;
pub(crate) const MAX_SELECTED: usize = 1024;

pub(crate) fn register(replicator: &mut SceneReplicator) -> Result<(), SchemaError> {
    replicator.register_message::<Hello>()?;
    replicator.register_message::<Welcome>()?;
    replicator.register_message::<Proposal>()?;
    replicator.register_message::<Verdicts>()?;
    replicator.register_message::<Showing>()?;
    replicator.register_message::<Roster>()?;
    replicator.register_message::<Drags>()?;
    replicator.register_message::<Seek>()?;
    replicator.register_message::<Frame>()
}

/// A guest's first word on each connection.
#[derive(Clone, Persist)]
#[persist(name = "renew.collab.Hello")]
pub(crate) struct Hello {
    /// Tells this guest from its user's others, on any server.
    pub(crate) seat: u64,
    /// The scene that it was last welcomed to, and the last place in its journal that it heard of.
    pub(crate) scene: u64,
    pub(crate) position: u64,
}

#[derive(Clone, Debug, Persist)]
#[persist(name = "renew.collab.Welcome")]
pub(crate) struct Welcome {
    pub(crate) scene: u64,
    pub(crate) position: u64,
    /// What stands for this guest in a [`Roster`].
    pub(crate) key: u64,
    pub(crate) user: String,
    pub(crate) rights: Vec<String>,
    pub(crate) about: BTreeMap<String, String>,
}

#[derive(Clone, Persist)]
#[persist(name = "renew.collab.Proposal")]
pub(crate) struct Proposal {
    /// A seat counts its edits from one.
    pub(crate) number: u64,
    /// The guest has the verdicts up to this number.
    pub(crate) heard: u64,
    /// If it was sent before, and so may be in the journal: a position that it is not at or before.
    pub(crate) resent_since: Option<u64>,
    pub(crate) name: String,
    pub(crate) patch: Bytes,
}

#[derive(Clone, Persist)]
#[persist(name = "renew.collab.Verdicts")]
pub(crate) struct Verdicts {
    pub(crate) position: u64,
    pub(crate) verdicts: Vec<(u64, Option<Refusal>)>,
    /// Those that the edits concern. Naming them holds this back until their state has come.
    pub(crate) entities: Vec<Entity>,
}

/// What a guest wants others to see. Like the next two it replaces the last, so it may be lost.
#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "renew.collab.Showing")]
pub(crate) struct Showing {
    pub(crate) selection: Vec<StableId>,
    /// A patch, or nothing.
    pub(crate) drag: Bytes,
}

#[derive(Clone, Persist)]
#[persist(name = "renew.collab.Roster")]
pub(crate) struct Roster {
    /// Each guest's key, user and selection.
    pub(crate) guests: Vec<(u64, String, Vec<StableId>)>,
}

#[derive(Clone, Persist)]
#[persist(name = "renew.collab.Drags")]
pub(crate) struct Drags {
    pub(crate) drags: Vec<(u64, Bytes)>,
    /// Those of the drags that have ended, so that what was committed shows first.
    pub(crate) entities: Vec<Entity>,
}

/// Asks for the source's animation at a time code. A guest counts these from one.
#[derive(Clone, Persist)]
#[persist(name = "renew.collab.Seek")]
pub(crate) struct Seek {
    pub(crate) number: u64,
    pub(crate) time: f64,
}

/// Answers that [`Seek`] and all before it.
#[derive(Clone, Persist)]
#[persist(name = "renew.collab.Frame")]
pub(crate) struct Frame {
    pub(crate) number: u64,
    /// From the scene to that time; or nothing, if the source cannot be read there.
    pub(crate) patch: Bytes,
}

/// A `Vec<u8>` that is copied in one piece.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bytes(pub(crate) Vec<u8>);

impl Persist for Bytes {
    fn encode(&self, output: &mut Encoder) {
        output.bytes(&self.0);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.bytes().map(|bytes| Self(bytes.to_vec()))
    }

    fn describe(describer: &mut Describer) -> Type {
        describer.of::<Vec<u8>>()
    }
}
