use bytemuck::{Pod, Zeroable};
use renew_ecs::Persist;
use renew_fixed::{Angle, Fixed, Rotor, Vec2};

/// Where a node sits relative to its parent, or relative to the world when it has none.
///
/// An entity with a `Local` is a scene node. It is 20 bytes, with no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Persist)]
#[persist(name = "renew.Local")]
#[repr(C)]
pub struct Local {
    /// The offset from the parent, along the parent's axes.
    pub translation: Vec2,
    /// The turn from the parent's axes, counter-clockwise.
    pub rotation: Angle,
}

impl Local {
    /// Exactly where the parent is.
    pub const IDENTITY: Self = Self::new(Vec2::ZERO, Angle::ZERO);

    /// A placement from its parts.
    pub const fn new(translation: Vec2, rotation: Angle) -> Self {
        Self { translation, rotation }
    }

    /// Returns the placement at `alpha` of the way to `to`. The rotation takes the short way.
    #[must_use]
    pub fn lerp(self, to: Self, alpha: Fixed) -> Self {
        let translation = self.translation.lerp(to.translation, alpha);
        Self::new(translation, self.rotation.lerp(to.rotation, alpha))
    }
}

impl Default for Local {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Where a node sits in the world. One that is mirrored or resized has a
/// [`GlobalScale`](crate::GlobalScale) too.
///
/// It is derived, never authored: the only values are [`Global::IDENTITY`] and those that
/// [`propagate`](crate::propagate) made. It can be read:
///
/// ```
/// # use renew_scene::{Angle, Global, Vec2};
/// let origin: Global = Global::IDENTITY;
/// assert_eq!((origin.translation(), origin.rotation()), (Vec2::ZERO, Angle::ZERO));
/// ```
///
/// But it has no public field, no constructor, and no trait that would be one:
///
/// ```compile_fail,E0451
/// # use renew_scene::{Angle, Global, Vec2};
/// let _ = Global { translation: Vec2::ZERO, rotation: Angle::ZERO };
/// ```
/// ```compile_fail,E0599
/// # use renew_scene::{Angle, Global, Vec2};
/// let _ = Global::new(Vec2::ZERO, Angle::ZERO);
/// ```
/// ```compile_fail,E0277
/// let _: renew_scene::Global = renew_scene::Local::IDENTITY.into();
/// ```
/// ```compile_fail,E0277
/// let _: renew_scene::Global = Default::default();
/// ```
/// ```compile_fail,E0277
/// let _: renew_scene::Global = bytemuck::Zeroable::zeroed();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    translation: Vec2,
    rotation: Angle,
}

impl Global {
    /// The world's origin.
    pub const IDENTITY: Self = Self { translation: Vec2::ZERO, rotation: Angle::ZERO };

    /// The position in the world.
    #[inline]
    pub const fn translation(&self) -> Vec2 {
        self.translation
    }

    /// Where the node's +X axis points, counter-clockwise from the world's.
    #[inline]
    pub const fn rotation(&self) -> Angle {
        self.rotation
    }

    /// Returns where a point of the node's space lies in the world: where a child there would sit.
    ///
    /// If the node has a [`GlobalScale`](crate::GlobalScale), [`apply`](crate::GlobalScale::apply)
    /// that first. [`convert_point`](crate::convert_point) does both.
    pub fn transform_point(&self, point: Vec2) -> Vec2 {
        self.translation + point.rotate(self.rotation)
    }

    /// Returns where a point of the world lies in the node's space, but for
    /// [undoing](crate::GlobalScale::undo) any scale.
    ///
    /// It undoes [`transform_point`](Self::transform_point) to rounding: within two steps of
    /// `Fixed` on each axis, for a point less than 2^24 from the node.
    pub fn inverse_transform_point(&self, point: Vec2) -> Vec2 {
        (point - self.translation).rotate(-self.rotation)
    }

    /// Where a node with no parent sits.
    #[inline]
    pub(crate) fn of_root(local: &Local) -> Self {
        Self { translation: local.translation, rotation: local.rotation }
    }

    /// Returns whether `new` differs. Field by field: one wide load of `new` would stall.
    #[inline(always)]
    pub(crate) fn replace(&mut self, new: Self) -> bool {
        let (Vec2 { x, y }, old) = (new.translation, self.translation);
        let moved = (x.to_bits() ^ old.x.to_bits()) | (y.to_bits() ^ old.y.to_bits());
        let turned = new.rotation.to_bits() ^ self.rotation.to_bits();
        *self = new;
        moved | i64::from(turned) != 0
    }

    /// Where a child of this sits.
    pub(crate) fn of_child(&self, local: &Local) -> Self {
        self.of_child_turned_by(Rotor::new(self.rotation), local)
    }

    /// As [`of_child`](Self::of_child), given the rotor of this rotation.
    #[inline(always)]
    pub(crate) fn of_child_turned_by(&self, rotor: Rotor, local: &Local) -> Self {
        Self {
            translation: self.translation + rotor.rotate(local.translation),
            rotation: self.rotation + local.rotation,
        }
    }
}
