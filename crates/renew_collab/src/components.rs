//! Which components are shared.

use hierarchy::Transient;
use renew_ecs::{Descriptor, RegisterError, StableId, World};
use replicate::{ComponentTrustLevel, SceneReplicator, SchemaError};

use crate::messages;

/// The types that a shared scene holds: the built-in ones, and those that you add.
///
/// Give the same to every server and guest. Other components, resources, and `Transient` entities
/// stay in the world that has them.
#[derive(Clone, Debug, Default)]
pub struct Components {
    added: Vec<Descriptor>,
}

impl Components {
    /// The built-in components and assets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component, or a [table of assets](Descriptor::of_assets).
    ///
    /// # Errors
    /// If it cannot be [replicated](SceneReplicator::register_described), or its name is taken.
    pub fn with(mut self, descriptor: Descriptor) -> Result<Self, SchemaError> {
        // The replicator knows the tree as structure, and not by these names.
        let mut is_taken = false;
        renew_visual::built_ins(&mut |it: Descriptor| is_taken |= it.name() == descriptor.name());
        if is_taken {
            return Err(SchemaError::Duplicate { component: descriptor.name().into() });
        }
        self.added.push(descriptor);
        self.try_replicator()?;
        Ok(self)
    }

    /// Returns a replicator for a [`Guest`](crate::Guest)'s client, or a host's server.
    pub fn replicator(&self) -> SceneReplicator {
        self.try_replicator().expect("each type was tried when it was added")
    }

    fn try_replicator(&self) -> Result<SceneReplicator, SchemaError> {
        let mut replicator = SceneReplicator::new();
        for &descriptor in [Descriptor::of::<StableId>()].iter().chain(&self.added) {
            replicator.register_described(descriptor, ComponentTrustLevel::External)?;
        }
        messages::register(&mut replicator).map(|()| replicator)
    }

    #[cfg(feature = "native")]
    pub(crate) fn added(&self) -> &[Descriptor] {
        &self.added
    }

    /// The components and the tables of assets, without `StableId`.
    pub(crate) fn descriptors(&self) -> Vec<Descriptor> {
        let mut all = self.added.clone();
        renew_visual::built_ins(&mut |descriptor| all.push(descriptor));
        all.retain(|descriptor| !descriptor.is::<Transient>());
        all.sort_by_key(Descriptor::name);
        all
    }

    /// An empty world that knows the shared types, and no others.
    pub(crate) fn blank(&self) -> World {
        let mut world = World::new();
        for descriptor in self.descriptors().into_iter().chain([Descriptor::of::<StableId>()]) {
            world.register_descriptor(descriptor).expect("shared types have names of their own");
        }
        world
    }

    /// Readies a world that the application uses too.
    pub(crate) fn register(&self, world: &mut World) -> Result<(), RegisterError> {
        renew_visual::register_components(world)?;
        self.added.iter().try_for_each(|&descriptor| world.register_descriptor(descriptor))
    }
}
