//! The components that place a node under its parent, as one value.

use bytemuck::{Pod, bytes_of};
use glam::{DAffine3, DMat4};
use renew_ecs::{ChangedSlots, Changes, Component, Cursor, Entity, StaleEntityError, Store, World};

use crate::affine::Affine;
use crate::{IgnoreParentTransform, Shear, Transform, decompose};

/// All that says where a node sits: its [`Transform`], [`Shear`] and [`IgnoreParentTransform`].
///
/// It is no component, but a way to read and write those together. A [`PoseCursor`] watches them.
///
/// ```
/// # use hierarchy::{LocalPose, PoseCursor, Transform, World};
/// let (mut world, mut cursor) = (World::new(), PoseCursor::new());
/// let node = world.spawn();
/// let mut pose = LocalPose::new(Transform::from_xyz(1.0, 0.0, 0.0));
/// pose.ignores_parent = true;
///
/// pose.write(&mut world, node)?;
/// assert_eq!(LocalPose::of(&world, node), Some(pose));
/// assert!(cursor.read(&world).eq([node.index()]));
///
/// pose.write(&mut world, node)?;
/// assert_eq!(cursor.read(&world).count(), 0);
/// # Ok::<(), renew_ecs::StaleEntityError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LocalPose {
    /// The translation, rotation and scale.
    pub transform: Transform,
    /// The rest of the local matrix, if the node has a [`Shear`].
    pub shear: Option<Shear>,
    /// Whether the pose is relative to the world, whatever the parent does.
    pub ignores_parent: bool,
}

impl LocalPose {
    /// Returns a pose that is relative to the parent, and has no shear.
    pub const fn new(transform: Transform) -> Self {
        Self { transform, shear: None, ignores_parent: false }
    }

    /// Returns the pose of `entity`, or `None` if it is dead or has no [`Transform`].
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        PoseStores::of(world).get(entity).filter(|_| world.is_alive(entity))
    }

    /// Gives `entity` this pose. A component that is already right is not reported as changed.
    ///
    /// # Errors
    ///
    /// If `entity` is dead.
    pub fn write(&self, world: &mut World, entity: Entity) -> Result<(), StaleEntityError> {
        set(world, entity, Some(self.transform))?;
        set(world, entity, self.shear)?;
        set(world, entity, self.ignores_parent.then_some(IgnoreParentTransform))
    }

    /// Takes all the components of a pose from `entity`, which then hands its parent's pose on.
    pub fn remove(world: &mut World, entity: Entity) {
        world.remove::<Transform>(entity);
        world.remove::<Shear>(entity);
        world.remove::<IgnoreParentTransform>(entity);
    }

    /// Returns whether the poses have the same bits. Unlike `==`, it holds of a NaN and itself.
    pub fn is_identical(&self, other: &Self) -> bool {
        bytes_of(&self.transform) == bytes_of(&other.transform)
            && self.shear.as_ref().map(bytes_of) == other.shear.as_ref().map(bytes_of)
            && self.ignores_parent == other.ignores_parent
    }

    /// Returns the local matrix in double precision.
    pub fn to_dmat4(&self) -> DMat4 {
        self.precise().into()
    }

    /// Returns the pose nearest to this one whose local matrix is `matrix`, or `None` where
    /// [`decompose`] gives none.
    pub fn with_matrix(&self, matrix: DMat4) -> Option<Self> {
        let (transform, shear) = decompose(matrix, &self.transform)?;
        Some(Self { transform, shear, ..*self })
    }

    pub(crate) fn precise(&self) -> DAffine3 {
        self.transform.precise(self.shear.as_ref())
    }

    /// The local matrix, with the bits that propagation uses.
    #[inline]
    pub(crate) fn affine(&self) -> Affine {
        Affine::local(&self.transform, self.shear.as_ref())
    }
}

/// `==` alone would write a NaN again each time.
fn set<T: Component + Pod + PartialEq>(
    world: &mut World,
    entity: Entity,
    value: Option<T>,
) -> Result<(), StaleEntityError> {
    let old = world.get::<T>(entity).map(bytes_of);
    if old != value.as_ref().map(bytes_of) {
        world.set_or_remove(entity, value)?;
    }
    Ok(())
}

/// The stores of a [`LocalPose`], looked up once. They cannot tell who is alive.
#[derive(Clone, Copy)]
pub(crate) struct PoseStores<'w> {
    pub(crate) transforms: Option<&'w Store<Transform>>,
    pub(crate) shears: Option<&'w Store<Shear>>,
    pub(crate) ignoring: Option<&'w Store<IgnoreParentTransform>>,
}

impl<'w> PoseStores<'w> {
    #[inline]
    pub(crate) fn of(world: &'w World) -> Self {
        Self { transforms: world.store(), shears: world.store(), ignoring: world.store() }
    }

    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> Option<LocalPose> {
        Some(LocalPose {
            transform: *self.transforms?.get(entity)?,
            shear: self.shears.and_then(|shears| shears.get(entity).copied()),
            ignores_parent: self.ignores_parent(entity),
        })
    }

    #[inline]
    pub(crate) fn has_shear(&self) -> bool {
        self.shears.is_some_and(|shears| !shears.is_empty())
    }

    /// This holds of an entity without a transform too.
    #[inline]
    pub(crate) fn ignores_parent(&self, entity: Entity) -> bool {
        self.ignoring.is_some_and(|ignoring| ignoring.contains(entity))
    }

    #[inline]
    pub(crate) fn changes(&self, PoseCursor(cursors): &mut PoseCursor) -> [ChangedSlots<'w>; 3] {
        [
            Changes::of(self.transforms, &mut cursors[0]).into_slots(),
            Changes::of(self.shears, &mut cursors[1]).into_slots(),
            Changes::of(self.ignoring, &mut cursors[2]).into_slots(),
        ]
    }
}

/// One reader's place in the history of every [`LocalPose`] of a world, as a [`Cursor`] is in that of
/// one component.
#[derive(Clone, Copy, Debug, Default)]
pub struct PoseCursor([Cursor; 3]);

impl PoseCursor {
    /// Returns a cursor that has read nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the slots in which any part of a pose was written or removed since the last call.
    pub fn read<'w>(&mut self, world: &'w World) -> PoseChanges<'w> {
        PoseChanges(PoseStores::of(world).changes(self).map(|mut rest| (rest.next(), rest)))
    }
}

/// The indices that a [`PoseCursor`] found, each once, ascending.
#[derive(Clone, Debug)]
#[must_use = "the cursor has moved on, so these changes will not be reported again"]
pub struct PoseChanges<'w>([(Option<u32>, ChangedSlots<'w>); 3]);

impl PoseChanges<'_> {
    /// Returns whether the reader must forget what it knew: see [`Changes::is_reset`].
    pub fn is_reset(&self) -> bool {
        self.0.iter().any(|(_, rest)| rest.is_reset())
    }
}

impl Iterator for PoseChanges<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let lowest = self.0.iter().filter_map(|(next, _)| *next).min()?;
        for (next, rest) in self.0.iter_mut().filter(|(next, _)| *next == Some(lowest)) {
            *next = rest.next();
        }
        Some(lowest)
    }
}
