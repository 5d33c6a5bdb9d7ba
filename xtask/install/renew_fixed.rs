//! A user's program that depends on `renew_fixed` alone.

use renew_fixed::{Angle, Vec2};

fn main() {
    assert_eq!(Vec2::from_ints(3, 4).rotate(Angle::QUARTER), Vec2::from_ints(-4, 3));
}
