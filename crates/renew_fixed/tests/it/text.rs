use num_bigint::BigInt;
use proptest::prelude::*;
use renew_fixed::{Fixed, ParseFixedError};

use crate::exact::{big, config, fit, fixed, nearest};

/// Parses `digits / 10^decimals`, and checks it against the exact quotient.
fn check(digits: BigInt, decimals: usize) {
    let mut text = format!("{digits:+0width$}", width = decimals + 2);
    text.insert(text.len() - decimals, '.');
    let exact = nearest(digits << 32, BigInt::from(10).pow(decimals as u32));
    assert_eq!(text.parse(), fit(&exact).ok_or(ParseFixedError::OutOfRange), "{text}");
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn text_round_trips(a in fixed()) {
        prop_assert_eq!(a.to_string().parse(), Ok(a));
    }

    #[test]
    fn one_decimal_fewer_would_not_round_trip(a in fixed(), short in -100_000..100_000, by in 0..10_u32) {
        for a in [a, Fixed::from_ratio(short, 10_i32.pow(by))] {
            if let Some((_, decimals)) = a.to_string().split_once('.') {
                prop_assert_ne!(format!("{a:.0$}", decimals.len() - 1).parse(), Ok(a));
            }
        }
    }

    /// An odd number of steps has 32 decimals, so it is a tie only at 31.
    #[test]
    fn formats_work_as_for_floats(bits: i64, drop in 11..64_u32, width in 0..60_usize, places in 0..45_usize) {
        prop_assume!(places != 31);
        macro_rules! formats {
            ($a:expr) => {
                format!("{0:1$.2$} {0:<+1$.2$} {0:é^1$.2$} {0:>1$.2$} {0:<01$.2$}", $a, width, places)
            };
        }
        let a = Fixed::from_bits((bits >> drop) | 1);
        prop_assert_eq!(formats!(a), formats!(a.to_f64()));
    }

    #[test]
    fn parsing_rounds_to_nearest(digits: i128, drop in 0..128u32, decimals in 0usize..45) {
        check((digits >> drop).into(), decimals);
    }

    #[test]
    fn the_fiftieth_decimal_decides_a_tie(a in fixed(), nudge in -1..=1) {
        let tie = ((big(a) * 2 + 1) * BigInt::from(10).pow(50)) >> 33;
        check(tie + nudge, 50);
    }
}

#[test]
fn short_forms_parse_and_print() {
    for (text, printed) in
        [("3.", "3"), (".5", "0.5"), ("+0.1", "0.1"), ("-0", "0"), ("-2147483648", "-2147483648")]
    {
        assert_eq!(text.parse::<Fixed>().unwrap().to_string(), printed);
    }
    assert_eq!(format!("{:>+7.2}", Fixed::from_ratio(2, 3)), "  +0.67");
    assert_eq!(
        format!("{:.0} {:.2}", Fixed::from_ratio(5, 2), Fixed::from_ratio(-1, 8)),
        "3 -0.13"
    );
    assert_eq!(format!("{:.1} {}", Fixed::MAX, Fixed::MAX), "2147483648.0 2147483647.9999999998");
}

#[test]
fn malformed_and_huge_numbers_are_refused() {
    for text in ["", "-", ".", "1.2.3", "--1", "1e3", " 1", "NaN", "٣", "1.-2"] {
        assert_eq!(text.parse::<Fixed>(), Err(ParseFixedError::Invalid), "{text:?}");
    }
    for text in ["2147483648", "-2147483648.001", "2147483647.9999999999", &"9".repeat(100)] {
        assert_eq!(text.parse::<Fixed>(), Err(ParseFixedError::OutOfRange), "{text:?}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn serde_carries_raw_bits() {
    use renew_fixed::{Angle, Vec2};

    let value = (Vec2::new(Fixed::ONE, -Fixed::EPSILON), Angle::HALF);
    let json = r#"[{"x":4294967296,"y":-1},2147483648]"#;
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!(serde_json::from_str::<(Vec2, Angle)>(json).unwrap(), value);
}
