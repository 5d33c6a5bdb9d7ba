//! A rotation with its trigonometry already done.

use crate::{Angle, Vec2, trig, wide};

/// The sine and cosine of an [`Angle`], for turning many vectors at the price of one lookup.
///
/// They are held to 62 binary places, so a long vector loses no more to them than a short one.
///
/// ```
/// use renew_fixed::{Angle, Rotor, Vec2};
///
/// let angle = Angle::from_degrees(30);
/// let rotor = Rotor::new(angle);
/// for corner in [Vec2::from_ints(2, 1), Vec2::from_ints(-2, 1)] {
///     assert_eq!(rotor.rotate(corner), corner.rotate(angle));
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rotor {
    sin: i64,
    cos: i64,
}

impl Rotor {
    /// The rotation that leaves every vector as it is.
    pub const IDENTITY: Self = Self { sin: 0, cos: 1 << trig::PRECISION };

    /// The counter-clockwise rotation by `angle`.
    #[inline]
    #[must_use]
    pub fn new(angle: Angle) -> Self {
        let (sin, cos) = trig::sin_cos(angle.to_bits());
        Self { sin, cos }
    }

    /// The same bits as [`Vec2::rotate`], for four multiplications.
    #[inline]
    #[must_use]
    pub fn rotate(self, vector: Vec2) -> Vec2 {
        let (x, y) = (vector.x.to_bits(), vector.y.to_bits());
        let round = |value| wide::narrow(wide::shift(value, trig::PRECISION));
        Vec2::new(
            round(wide::product(x, self.cos) - wide::product(y, self.sin)),
            round(wide::product(x, self.sin) + wide::product(y, self.cos)),
        )
    }
}
