//! A rotation with its trigonometry already done.

use crate::{Angle, Fixed, Vec2, trig, wide};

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
    #[inline(always)]
    #[must_use]
    pub fn rotate(self, vector: Vec2) -> Vec2 {
        const SPARE: u32 = 64 - trig::PRECISION;
        const LIMIT: i64 = 1 << (63 - SPARE);

        let (x, y) = (vector.x.to_bits(), vector.y.to_bits());
        if (x.wrapping_add(LIMIT) | y.wrapping_add(LIMIT)) as u64 >= 2 * LIMIT as u64 {
            return self.rotate_any(x, y);
        }
        // Up to a quarter of the range nothing can saturate, and there is room to scale the vector
        // so that the result is the products' high word.
        let [x, y] = self.turn(x << SPARE, y << SPARE);
        let round = |value| Fixed::from_bits(wide::shift(value, 64) as i64);
        Vec2::new(round(x), round(y))
    }

    #[cold]
    fn rotate_any(self, x: i64, y: i64) -> Vec2 {
        let [x, y] = self.turn(x, y).map(|value| wide::narrow(wide::shift(value, trig::PRECISION)));
        Vec2::new(x, y)
    }

    #[inline(always)]
    fn turn(self, x: i64, y: i64) -> [i128; 2] {
        [
            wide::product(x, self.cos) - wide::product(y, self.sin),
            wide::product(x, self.sin) + wide::product(y, self.cos),
        ]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn short_vectors_take_a_path_with_the_same_bits(x: i64, y: i64, by in 0..64_u32, turn: u32) {
            let (rotor, x, y) = (Rotor::new(Angle::from_bits(turn)), x >> by, y >> by);
            let vector = Vec2::new(Fixed::from_bits(x), Fixed::from_bits(y));
            prop_assert_eq!(rotor.rotate(vector), rotor.rotate_any(x, y));
        }
    }
}
