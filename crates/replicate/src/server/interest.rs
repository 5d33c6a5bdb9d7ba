use std::collections::BTreeSet;

use renew_ecs::Entity;

/// The part of the scene that one client receives.
///
/// It follows the tree: what moves into a chosen subtree arrives, and what moves out is despawned.
/// With an entity a client always gets its ancestors, which place it in the world.
///
/// ```
/// # use replicate::{Interest, World};
/// # let mut world = World::new();
/// # let [avatar, flag, vault] = [(); 3].map(|()| world.spawn());
/// let interest = Interest::all().near(avatar, 100.0).with([flag]).except([vault]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interest {
    pub(super) has_roots: bool,
    pub(super) subtrees: BTreeSet<Entity>,
    pub(super) entities: BTreeSet<Entity>,
    pub(super) except: BTreeSet<Entity>,
    pub(super) horizon: Option<Horizon>,
}

/// How far a viewer sees among the children of a group, or among the roots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Horizon {
    pub(super) group: Option<Entity>,
    pub(super) viewer: Entity,
    pub(super) radius: f64,
}

/// A radius is never NaN.
impl Eq for Horizon {}

impl Interest {
    /// Returns the whole scene, which is the default.
    pub fn all() -> Self {
        Self { has_roots: true, ..Self::entities([]) }
    }

    /// Returns the subtrees of `roots`.
    pub fn only(roots: impl IntoIterator<Item = Entity>) -> Self {
        Self::entities([]).with(roots)
    }

    /// Returns just these entities, without their descendants.
    pub fn entities(entities: impl IntoIterator<Item = Entity>) -> Self {
        let (entities, subtrees, except) = (entities.into_iter().collect(), [].into(), [].into());
        Self { has_roots: false, subtrees, entities, except, horizon: None }
    }

    /// Adds the subtrees of `roots`, however far away they are.
    #[must_use]
    pub fn with(mut self, roots: impl IntoIterator<Item = Entity>) -> Self {
        self.subtrees.extend(roots);
        self
    }

    /// Leaves out the subtrees of `roots`, whatever was chosen inside them.
    ///
    /// A death reveals nothing: an entity whose parent is despawned counts as inside the subtrees
    /// that it was in, until its `Parent` is changed or removed.
    #[must_use]
    pub fn except(mut self, roots: impl IntoIterator<Item = Entity>) -> Self {
        self.except.extend(roots);
        self
    }

    /// Leaves out each root, with its subtree, whose translation is more than `radius` from that of
    /// the root that `viewer` is or hangs under. A root with no `Transform` or `Local` is never far.
    ///
    /// What has come near stays until it is a tenth further, so that nothing flickers. If the viewer
    /// dies, its last place stands. Each tick costs in proportion to what is near.
    #[must_use]
    pub fn near(self, viewer: Entity, radius: f32) -> Self {
        self.with_horizon(None, viewer, radius)
    }

    /// As [`near`](Self::near), for the children of `group` in place of the roots.
    #[must_use]
    pub fn near_among(self, group: Entity, viewer: Entity, radius: f32) -> Self {
        self.with_horizon(Some(group), viewer, radius)
    }

    fn with_horizon(self, group: Option<Entity>, viewer: Entity, radius: f32) -> Self {
        let radius = if radius > 0.0 { radius.min(f32::MAX).into() } else { 0.0 };
        Self { horizon: Some(Horizon { group, viewer, radius }), ..self }
    }
}

impl Default for Interest {
    fn default() -> Self {
        Self::all()
    }
}
