use std::fmt;

use renew_fixed::{Angle, Fixed, Vec2};

use crate::Scale;

/// Every [`Scale`] on a node and above it, as one: a factor, and perhaps a flip of the node's Y axis.
///
/// It applies before the rotation of the node's [`Global`](crate::Global), which is always where its
/// +X axis points. So a root with [`Scale::FLIP_X`] is flipped in Y and turned half round, which is
/// the same thing.
///
/// It is derived. A pass gives one to exactly those nodes that are mirrored or resized in the world.
///
/// ```
/// # use renew_scene::*;
/// let mut world = World::new();
/// let hero = world.spawn_with((Local::IDENTITY, Scale::FLIP_X));
/// propagate_world(&mut world);
///
/// let (_, (global, scale)) = world.query::<(&Global, Option<&GlobalScale>)>().next().unwrap();
/// let hand = scale.copied().unwrap_or_default().apply(Vec2::from_ints(2, 1));
/// assert_eq!(global.transform_point(hand), Vec2::from_ints(-2, 1));
/// ```
// The factor's bits with that of one inverted, and the flip in the sign bit. So no scale is zero.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C, packed(4))]
pub struct GlobalScale(i64);

impl GlobalScale {
    /// The same as having none.
    pub const IDENTITY: Self = Self(0);

    /// What lengths are multiplied by. It is never negative.
    #[inline]
    pub const fn factor(self) -> Fixed {
        Fixed::from_bits((self.0 & i64::MAX) ^ Fixed::ONE.to_bits())
    }

    /// Whether the node is a mirror image, with its Y axis flipped.
    #[inline]
    pub const fn is_mirrored(self) -> bool {
        self.0 < 0
    }

    /// Resizes and flips a point of the node's space, for
    /// [`Global::transform_point`](crate::Global::transform_point) to take to the world.
    #[inline(always)]
    pub fn apply(self, point: Vec2) -> Vec2 {
        self.flip(if self.resizes() { point * self.factor() } else { point })
    }

    /// Undoes [`apply`](Self::apply), on what
    /// [`Global::inverse_transform_point`](crate::Global::inverse_transform_point) gave. A factor
    /// below one divides that function's bound, and one of zero is a division by zero.
    pub fn undo(self, point: Vec2) -> Vec2 {
        self.flip(if self.resizes() { point / self.factor() } else { point })
    }

    /// That of a node with no parent.
    #[inline]
    pub(crate) fn of_root(scale: &Scale) -> Self {
        Self::new(scale.factor.abs(), scale.is_mirrored())
    }

    /// That of a child, which would have `own` with no parent.
    #[inline(always)]
    pub(crate) fn of_child(self, own: Self) -> Self {
        if self.resizes() && own.resizes() {
            return Self::new(
                self.factor() * own.factor(),
                self.is_mirrored() != own.is_mirrored(),
            );
        }
        Self(self.0 ^ own.0)
    }

    /// A turn in the node's space as the world sees it, and the other way round.
    #[inline(always)]
    pub(crate) fn turn(self, angle: Angle) -> Angle {
        if self.is_mirrored() { -angle } else { angle }
    }

    /// The component that stands for it.
    #[inline]
    pub(crate) fn unless_identity(self) -> Option<Self> {
        (self != Self::IDENTITY).then_some(self)
    }

    #[inline(always)]
    const fn new(factor: Fixed, is_mirrored: bool) -> Self {
        Self((factor.to_bits() ^ Fixed::ONE.to_bits()) | (is_mirrored as i64) << 63)
    }

    /// Most scales only flip, which takes no products.
    #[inline(always)]
    const fn resizes(self) -> bool {
        self.0 & i64::MAX != 0
    }

    #[inline(always)]
    fn flip(self, point: Vec2) -> Vec2 {
        if self.is_mirrored() { Vec2::new(point.x, -point.y) } else { point }
    }
}

/// What a root needs to have this scale in the world.
impl From<GlobalScale> for Scale {
    fn from(scale: GlobalScale) -> Self {
        Self { flip_y: scale.is_mirrored(), ..Self::uniform(scale.factor()) }
    }
}

impl fmt::Debug for GlobalScale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GlobalScale")
            .field("factor", &self.factor())
            .field("is_mirrored", &self.is_mirrored())
            .finish()
    }
}
