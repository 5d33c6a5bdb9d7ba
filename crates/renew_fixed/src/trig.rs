//! Sine, cosine and arctangent on integers. Angles are in turns, scaled by 2^32.

use core::hint::select_unpredictable;

use crate::wide;

/// Bits after the binary point in what [`sin_cos`] returns.
pub(crate) const PRECISION: u32 = 62;

/// The radians in a turn, scaled by 2^125.
const TAU: u128 = 0xC90F_DAA2_2168_C234_C4C6_628B_80DC_1CD1;
/// The turns in a radian, scaled by 2^64.
const TURNS_PER_RADIAN: u128 = 0x28BE_60DB_9391_054A;

/// The table has 2^12 steps to the turn, and holds the first eighth of them.
const STEP_BITS: u32 = 12;
const STEPS: usize = 1 << (STEP_BITS - 3);
/// Angle bits below a step.
const REST_BITS: u32 = 32 - STEP_BITS;

static TABLE: [[i64; 2]; STEPS + 1] = table();

/// The sine and cosine, scaled by 2^62 and within 2^-58 of the truth.
///
/// Every angle is folded into the first eighth of a turn, so that each symmetry of the circle is
/// exact. There are no branches: the angles of a scene are as good as random.
#[inline]
pub(crate) fn sin_cos(angle: u32) -> (i64, i64) {
    let quarters = angle.wrapping_add(1 << 29) >> 30;
    let offset = (angle << 2) as i32 >> 2;
    let (sin, cos) = first_eighth(offset.unsigned_abs());
    let sin = negate_if(offset < 0, sin);

    let odd = quarters & 1 != 0;
    let (sin, cos) = (select_unpredictable(odd, cos, sin), select_unpredictable(odd, -sin, cos));
    (negate_if(quarters >= 2, sin), negate_if(quarters >= 2, cos))
}

/// Turns the nearest table entry by what is left of `angle`, whose own sine and cosine come from
/// two terms of their series.
#[inline]
fn first_eighth(angle: u32) -> (i64, i64) {
    const STEP: u128 = radians(1);
    const TERMS: [i64; 4] =
        [term(STEP, 1) as i64, term(STEP, 2) as i64, term(STEP, 3) as i64, term(STEP, 4) as i64];

    let [sin, cos] = TABLE[((angle + (1 << (REST_BITS - 1))) >> REST_BITS) as usize];
    // From -1/2 to 1/2 of a step, scaled by 2^64.
    let rest = i64::from(angle) << (64 - REST_BITS);
    let square = high(rest, rest);
    let sine = high(rest, TERMS[0] - high(square, TERMS[2]));
    let versine = high(square, TERMS[1] - high(square, TERMS[3]));
    (sin + high(cos, sine) - high(sin, versine), cos - high(sin, sine) - high(cos, versine))
}

#[inline]
fn high(a: i64, b: i64) -> i64 {
    (wide::product(a, b) >> 64) as i64
}

#[inline]
fn negate_if(condition: bool, value: i64) -> i64 {
    select_unpredictable(condition, -value, value)
}

/// The angle of a table entry in radians, scaled by 2^64.
const fn radians(steps: usize) -> u128 {
    ((TAU >> STEP_BITS) * steps as u128) >> (125 - 64)
}

/// `x^n / n!` for `x` below 1, both scaled by 2^64.
const fn term(x: u128, n: u32) -> u128 {
    let (mut value, mut k) = (1 << 64, 1);
    while k <= n as u128 {
        value = (((value * x) >> 64) + k / 2) / k;
        k += 1;
    }
    value
}

const fn table() -> [[i64; 2]; STEPS + 1] {
    let mut table = [[0; 2]; STEPS + 1];
    let mut step = 0;
    while step <= STEPS {
        // The terms of exp(ix), summed by their power of i. The twentieth is below 2^-64.
        let (mut sums, mut n) = ([0; 4], 0);
        while n < 20 {
            sums[n as usize % 4] += term(radians(step), n) as i128;
            n += 1;
        }
        let sin = wide::shift(sums[1] - sums[3], 64 - PRECISION);
        let cos = wide::shift(sums[0] - sums[2], 64 - PRECISION);
        table[step] = [sin as i64, cos as i64];
        step += 1;
    }
    // The eighth of a turn is its own mirror image.
    table[STEPS][0] = table[STEPS][1];
    table
}

/// The angle of the direction `(x, y)`, folded like [`sin_cos`] so that its symmetries are exact.
pub(crate) fn atan2(y: i64, x: i64) -> u32 {
    let (rise, run) = (u128::from(y.unsigned_abs()), u128::from(x.unsigned_abs()));
    let (low, high) = (rise.min(run), rise.max(run));
    let eighth = if low == 0 {
        0
    } else if low * 12 <= high * 5 {
        small_atan(low, high)
    } else {
        // Measured back from the diagonal, the slope is small again.
        (1 << 29) - small_atan(high - low, high + low)
    };
    let quarter = if rise > run { (1 << 30) - eighth } else { eighth };
    let half = if x < 0 { (1 << 31) - quarter } else { quarter };
    if y < 0 { half.wrapping_neg() } else { half }
}

/// The arctangent of a slope of at most 5/12, by its series; the first term left out is below 2^-44.
fn small_atan(rise: u128, run: u128) -> u32 {
    let slope = (rise << 64) / run;
    let square = (slope * slope) >> 64;
    let series = (0..15)
        .rev()
        .fold(0, |rest, k| u64::MAX / (2 * k + 1) - ((square * u128::from(rest)) >> 64) as u64);
    let radians = (slope * u128::from(series)) >> 64;
    let turns = (radians * TURNS_PER_RADIAN) >> 64;
    wide::shift(turns as i128, 32) as u32
}
