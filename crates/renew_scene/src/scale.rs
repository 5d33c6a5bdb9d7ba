use renew_ecs::Persist;
use renew_fixed::{Angle, Fixed};

/// Mirrors and resizes a node, with everything below it. A node needs none.
///
/// It applies first, along the node's own axes, and then its [`Local`](crate::Local) turns and moves
/// it. Both axes get one factor, so nothing shears, and rotations stay exact. A pass sums
/// them up in each node's [`GlobalScale`](crate::GlobalScale).
///
/// ```
/// # use renew_scene::*;
/// let mut world = World::new();
/// let hero = world.spawn_with((Local::IDENTITY, Scale::FLIP_X));
/// let held = Local::new(Vec2::from_ints(2, 0), Angle::from_degrees(30));
/// let sword = world.spawn_with((held, Parent(hero)));
///
/// propagate_world(&mut world);
/// let sword = world.get::<Global>(sword).unwrap();
/// assert_eq!(sword.translation(), Vec2::from_ints(-2, 0));
/// assert_eq!(sword.rotation(), Angle::from_degrees(150));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Persist)]
#[persist(name = "renew.Scale")]
pub struct Scale {
    /// What lengths are multiplied by. Zero gives a point, and a negative one adds a half turn.
    pub factor: Fixed,
    /// Whether the node's X axis is reversed: what faced right faces left.
    pub flip_x: bool,
    /// Whether the node's Y axis is reversed.
    pub flip_y: bool,
}

impl Scale {
    /// The same as having none.
    pub const IDENTITY: Self = Self::uniform(Fixed::ONE);
    /// Left for right.
    pub const FLIP_X: Self = Self { flip_x: true, ..Self::IDENTITY };
    /// Upside down.
    pub const FLIP_Y: Self = Self { flip_y: true, ..Self::IDENTITY };

    /// Resizes by `factor`, and flips nothing.
    pub const fn uniform(factor: Fixed) -> Self {
        Self { factor, flip_x: false, flip_y: false }
    }

    /// Returns whether it gives a mirror image, as one flip does. Two are a half turn.
    pub const fn is_mirrored(self) -> bool {
        self.flip_x != self.flip_y
    }

    /// Returns the factor at `alpha` of the way to that of `to`, with the flips of `to`.
    #[must_use]
    pub fn lerp(self, to: Self, alpha: Fixed) -> Self {
        Self { factor: self.factor.lerp(to.factor, alpha), ..to }
    }

    /// Where it points the X axis.
    #[inline]
    pub(crate) fn heading(&self) -> Angle {
        if self.flip_x == (self.factor < Fixed::ZERO) { Angle::ZERO } else { Angle::HALF }
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self::IDENTITY
    }
}
