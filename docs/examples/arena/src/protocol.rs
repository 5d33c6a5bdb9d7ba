//! What the host and the bots say to each other.

use anyhow::Result;
use renew_ecs::{Descriptor, Persist};
use replicate::{ComponentHash, ComponentTrustLevel, SceneReplicator};

use crate::game::{Controls, Engine, Gun, Kill, Score, Shot};

/// From the host.
#[derive(Clone, PartialEq, Persist)]
#[persist(name = "arena.Whistle")]
pub(crate) enum Whistle {
    Start,
    Stop,
    /// Nothing will change any more, and this is the digest of the host's world.
    Result(u64),
}

/// From a bot: the host has applied its last input.
#[derive(Clone, Persist)]
#[persist(name = "arena.Stopped")]
pub(crate) struct Stopped;

pub(crate) fn replicator() -> Result<SceneReplicator> {
    let (mut replicator, trust) = (SceneReplicator::new(), ComponentTrustLevel::External);
    let pose = ComponentHash::of("renew.Transform");
    replicator.quantise(pose, "translation", 0.01)?;
    replicator.quantise(pose, "rotation", 0.5)?;
    replicator.register_described(Descriptor::of::<Score>(), trust)?;
    replicator.register_described(Descriptor::of::<Shot>(), trust)?;
    for private in [Descriptor::of::<Engine>(), Descriptor::of::<Gun>()] {
        let private = replicator.register_described(private, trust)?;
        replicator.make_private(private)?;
    }
    replicator.register_input::<Controls>()?;
    replicator.register_message::<Kill>()?;
    replicator.register_message::<Whistle>()?;
    replicator.register_message::<Stopped>()?;
    Ok(replicator)
}
