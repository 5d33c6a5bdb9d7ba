//! The components that place a node under its parent, as one value.

use bytemuck::{Pod, bytes_of};
use glam::{DAffine3, DMat4, DVec3};
use renew_ecs::{Component, Entity, StaleEntityError, World};

use crate::affine::Affine;
use crate::decompose::split_f64;
use crate::pose_stores::PoseStores;
use crate::precise::narrow;
use crate::{
    DoublePrecision, DoubleTransform, IgnoreParentTransform, Shear, Transform, decompose, rotation,
};

/// All that says where a node sits: its [`Transform`], [`Shear`], [`IgnoreParentTransform`] and
/// [`DoublePrecision`].
///
/// It is no component, but a way to read and write those together. A
/// [`PoseCursor`](crate::PoseCursor) watches them.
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
    /// The numbers that the transform and the shear were rounded from, if the node holds them.
    pub precision: Option<DoublePrecision>,
}

impl LocalPose {
    /// Returns a pose that is relative to the parent, and has no shear.
    pub const fn new(transform: Transform) -> Self {
        Self { transform, shear: None, ignores_parent: false, precision: None }
    }

    /// Returns whether the pose is held in double precision.
    pub const fn is_double(&self) -> bool {
        self.precision.is_some()
    }

    /// Returns the transform and the shear, with all the precision that they are held in.
    #[inline]
    pub fn double(&self) -> DoubleTransform {
        let (transform, shear) = (&self.transform, self.shear.as_ref());
        match &self.precision {
            Some(precision) => precision.refine(transform, shear),
            None => DoubleTransform::widened(transform, shear),
        }
    }

    /// Returns this pose in double precision, with another transform and shear.
    #[must_use]
    pub fn with_double(&self, double: DoubleTransform) -> Self {
        let (transform, shear) = double.rounded();
        Self { transform, shear, precision: Some(double.into()), ..*self }
    }

    /// Returns the same pose, held in double precision.
    #[must_use]
    pub fn to_double(&self) -> Self {
        Self { precision: Some(self.double().into()), ..*self }
    }

    /// Returns the pose of `entity`, or `None` if it is dead or has no [`Transform`].
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        PoseStores::of(world).get(entity).filter(|_| world.is_alive(entity))
    }

    /// Gives `entity` this pose. A component that already has its bits, or is `==` to it, is left
    /// alone and not reported as changed. So a write that changes only the sign of a zero is lost.
    ///
    /// # Errors
    ///
    /// If `entity` is dead.
    pub fn write(&self, world: &mut World, entity: Entity) -> Result<(), StaleEntityError> {
        set(world, entity, Some(self.transform))?;
        set(world, entity, self.shear)?;
        set(world, entity, self.current_precision())?;
        set(world, entity, self.ignores_parent.then_some(IgnoreParentTransform))
    }

    /// Takes all the components of a pose from `entity`, which then hands its parent's pose on.
    pub fn remove(world: &mut World, entity: Entity) {
        world.remove::<Transform>(entity);
        world.remove::<Shear>(entity);
        world.remove::<DoublePrecision>(entity);
        world.remove::<IgnoreParentTransform>(entity);
    }

    /// Returns whether the poses have the same bits. Unlike `==`, it holds of a NaN and itself.
    pub fn is_identical(&self, other: &Self) -> bool {
        bytes_of(&self.transform) == bytes_of(&other.transform)
            && self.shear.as_ref().map(bytes_of) == other.shear.as_ref().map(bytes_of)
            && self.ignores_parent == other.ignores_parent
            && self.current_precision().as_ref().map(bytes_of)
                == other.current_precision().as_ref().map(bytes_of)
    }

    /// Returns the local matrix in double precision.
    pub fn to_dmat4(&self) -> DMat4 {
        self.precise().into()
    }

    /// Returns the pose nearest to this one whose local matrix is `matrix`, or `None` where
    /// [`decompose`] gives none. It has this one's precision.
    pub fn with_matrix(&self, matrix: DMat4) -> Option<Self> {
        if self.is_double() {
            let (matrix, turn) = (DAffine3::from_mat4(matrix), self.transform.rotation);
            let parts = split_f64(&matrix, &self.double(), &rotation::from_euler(turn));
            return Some(self.with_double(parts?));
        }
        let (transform, shear) = decompose(matrix, &self.transform)?;
        Some(Self { transform, shear, ..*self })
    }

    pub(crate) fn precise(&self) -> DAffine3 {
        match self.is_double() {
            true => self.double().affine(),
            false => self.transform.precise(self.shear.as_ref()),
        }
    }

    pub(crate) fn set_translation(&mut self, translation: DVec3) {
        self.precision =
            self.precision.map(|_| DoubleTransform { translation, ..self.double() }.into());
        self.transform.translation = narrow(translation);
    }

    #[inline]
    pub(crate) fn single(&self) -> SinglePose {
        SinglePose { transform: self.transform, shear: self.shear }
    }

    /// The local matrix in single precision, with the bits that propagation uses.
    #[inline]
    pub(crate) fn affine(&self) -> Affine {
        self.single().affine()
    }

    /// Without the numbers that no longer count.
    fn current_precision(&self) -> Option<DoublePrecision> {
        self.precision.map(|_| self.double().into())
    }
}

impl From<DoubleTransform> for LocalPose {
    fn from(double: DoubleTransform) -> Self {
        Self::default().with_double(double)
    }
}

/// The parts of a [`LocalPose`] that every node's matrix is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SinglePose {
    pub(crate) transform: Transform,
    pub(crate) shear: Option<Shear>,
}

impl SinglePose {
    #[inline]
    pub(crate) fn with(self, precision: Option<&DoublePrecision>) -> LocalPose {
        let Self { transform, shear } = self;
        LocalPose { transform, shear, ignores_parent: false, precision: precision.copied() }
    }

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
