//! Quantisation: numbers that are whole multiples of a step.

use renew_ecs::integers::widen;

use super::PropertyType;

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Storage {
    F32,
    F64,
    Signed(usize),
    Unsigned(usize),
}

/// The step to which each number of a property is rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    storage: Storage,
    /// In the units that the number is stored in: for a `Fixed` or an `Angle`, its raw bits.
    pub(crate) length: f64,
}

impl Step {
    /// As [`stored`](Self::stored), but an `Angle`'s length is in degrees, and a `Fixed`'s a number.
    pub(crate) fn new(ty: PropertyType, length: f64) -> Option<Self> {
        const ONE: f64 = (1_u64 << 32) as f64;
        let step = Self::stored(ty, length)?;
        let length = match (ty, step.storage) {
            (_, Storage::F32 | Storage::F64) => return Some(step),
            (PropertyType::Fixed | PropertyType::FixedVec2, _) => length * ONE,
            (PropertyType::Angle, _) => length * ONE / 360.0,
            _ => length,
        };
        Self::stored(ty, length.round().max(1.0))
    }

    /// Returns `None` unless the type holds numbers, and the length is finite and above zero.
    pub(crate) fn stored(ty: PropertyType, length: f64) -> Option<Self> {
        use PropertyType::*;
        let storage = match ty {
            F32 | Vec2 | Vec3 | Vec4 => Storage::F32,
            F64 => Storage::F64,
            U8 => Storage::Unsigned(1),
            U16 => Storage::Unsigned(2),
            U32 | Angle => Storage::Unsigned(4),
            U64 => Storage::Unsigned(8),
            I8 => Storage::Signed(1),
            I16 => Storage::Signed(2),
            I32 => Storage::Signed(4),
            I64 | Fixed | FixedVec2 => Storage::Signed(8),
            Bool | Enum { .. } | Entity | Text | Bytes | String => return None,
        };
        (length.is_finite() && length > 0.0).then_some(Self { storage, length })
    }

    /// The bytes of one number.
    pub(crate) fn size(self) -> usize {
        match self.storage {
            Storage::F32 => 4,
            Storage::F64 => 8,
            Storage::Signed(size) | Storage::Unsigned(size) => size,
        }
    }

    /// Rounds a number. One that is not finite, or is too large for steps to be told apart, stays.
    pub(crate) fn round(self, number: &mut [u8]) {
        if let Some(count) = self.nearest(number) {
            self.write(count, number);
        }
    }

    /// How many steps the number is, if [`write`](Self::write) gives its very bits back.
    pub(crate) fn count(self, number: &[u8]) -> Option<i64> {
        self.nearest(number).filter(|&count| self.bytes(count)[..number.len()] == *number)
    }

    /// Sets a number to `count` steps, or as near as its type comes.
    pub(crate) fn write(self, count: i64, number: &mut [u8]) {
        number.copy_from_slice(&self.bytes(count)[..number.len()]);
    }

    fn nearest(self, number: &[u8]) -> Option<i64> {
        let bits = widen(number, matches!(self.storage, Storage::Signed(_))) as u64;
        // Below these counts a step is at least two of the type's own, so rounding twice is rounding once.
        let (value, most_steps, largest) = match self.storage {
            Storage::F32 => (f32::from_bits(bits as u32).into(), 1_u64 << 22, f32::MAX.into()),
            Storage::F64 => (f64::from_bits(bits), 1 << 51, f64::MAX),
            Storage::Signed(_) => (bits as i64 as f64, 1 << 51, (1_u64 << 52) as f64),
            Storage::Unsigned(_) => (bits as f64, 1 << 51, (1_u64 << 52) as f64),
        };
        let count: f64 = (value / self.length).round();
        let fits = count.abs() < most_steps as f64 && (count * self.length).abs() <= largest;
        (fits && value.abs() <= largest).then_some(count as i64)
    }

    fn bytes(self, count: i64) -> [u8; 8] {
        let value = count as f64 * self.length;
        let unused = 64 - 8 * self.size();
        match self.storage {
            Storage::F32 => u64::from((value as f32).to_bits()),
            Storage::F64 => value.to_bits(),
            Storage::Signed(_) => {
                (value as i64).clamp(i64::MIN >> unused, i64::MAX >> unused) as u64
            }
            Storage::Unsigned(_) => (value as u64).min(u64::MAX >> unused),
        }
        .to_le_bytes()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 4096,
            ..ProptestConfig::default()
        })]

        #[test]
        fn rounding_twice_is_rounding_once(tag in 1..17u8, bits: u64, scale in -30..60, length in 1.0..2.0f64) {
            let step = Step::new(PropertyType::from_tag(tag).unwrap(), length * f64::from_bits(((1023 + scale) as u64) << 52));
            let step = step.unwrap();
            let mut once = bits.to_le_bytes()[..step.size()].to_vec();
            step.round(&mut once);
            let mut twice = once.clone();
            step.round(&mut twice);
            prop_assert_eq!(once, twice);
        }

        #[test]
        fn float_moves_by_half_a_step_at_most(value in -4e4..4e4f32) {
            let (step, mut bytes) = (Step::new(PropertyType::F32, 0.01).unwrap(), value.to_le_bytes());
            step.round(&mut bytes);
            prop_assert!((f32::from_le_bytes(bytes) - value).abs() <= 0.005 + value.abs() * f32::EPSILON);
            prop_assert_eq!(step.count(&bytes), Some((f64::from(value) / 0.01).round() as i64));
        }
    }
}
