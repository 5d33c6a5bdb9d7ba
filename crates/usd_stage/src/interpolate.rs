//! Values between time samples.

use crate::layer::{LayerOffset, TimeSamples};
use crate::{Array, Elements, NumberType, Numbers, Scalar, Shape, UsdError, Value};

/// Returns the value at `time`, or `None` where it is blocked. The first and last samples are held.
pub(crate) fn sample(samples: &TimeSamples, time: f64) -> Result<Option<Value>, UsdError> {
    let TimeSamples { times, values } = samples;
    let at = times.partition_point(|&sample| sample <= time).saturating_sub(1);
    match (&values[at], values.get(at + 1)) {
        (Value::Block | Value::ArrayEdit, _) => Ok(None),
        (from, Some(to)) if times[at] < time => {
            blend(from, to, (time - times[at]) / (times[at + 1] - times[at])).map(Some)
        }
        (held, _) => Ok(Some(held.clone())),
    }
}

/// Returns the value `part` of the way from `from` to `to`. Only real numbers of one type, and
/// arrays of those of one length, are blended; anything else is held.
pub(crate) fn blend(from: &Value, to: &Value, part: f64) -> Result<Value, UsdError> {
    let blends = |a: NumberType, b| a == b && a.scalar.is_real();
    Ok(match (from, to) {
        (Value::Numbers(a), Value::Numbers(b)) if blends(a.ty(), b.ty()) => {
            Value::Numbers(Numbers::new(a.ty(), &mix(a.ty(), a.as_slice(), b.as_slice(), part)))
        }
        (Value::Array(a), Value::Array(b)) if blends(a.ty(), b.ty()) && a.len() == b.len() => {
            Value::Array(real_array(a.ty(), mix(a.ty(), &a.to_f64()?, &b.to_f64()?, part)))
        }
        _ => from.clone(),
    })
}

/// Moves a `timecode` or a `duration` to the outer clock of `offset`. Other values stay as they are.
pub(crate) fn retime(value: Value, offset: LayerOffset) -> Result<Value, UsdError> {
    let Some(scalar) = time_type(&value).filter(|_| offset != LayerOffset::IDENTITY) else {
        return Ok(value);
    };
    let shift = |times: &[f64]| {
        Vec::from_iter(times.iter().map(|&time| retime_number(scalar, time, offset)))
    };
    Ok(match &value {
        Value::Numbers(time) => Value::Numbers(Numbers::new(time.ty(), &shift(time.as_slice()))),
        Value::Array(times) => Value::Array(real_array(times.ty(), shift(&times.to_f64()?))),
        _ => value,
    })
}

/// Returns the type of a value that is measured on a clock.
pub(crate) fn time_type(value: &Value) -> Option<Scalar> {
    let ty = match value {
        Value::Numbers(numbers) => numbers.ty(),
        Value::Array(array) => array.ty(),
        _ => return None,
    };
    matches!(ty.scalar, Scalar::TimeCode | Scalar::Duration).then_some(ty.scalar)
}

pub(crate) fn retime_number(scalar: Scalar, number: f64, offset: LayerOffset) -> f64 {
    match scalar {
        Scalar::TimeCode => offset.apply(number),
        Scalar::Duration => number * offset.scale,
        _ => number,
    }
}

fn real_array(ty: NumberType, components: Vec<f64>) -> Array {
    let elements = match ty.scalar {
        Scalar::Double | Scalar::TimeCode => Elements::F64(components),
        narrow => Elements::F32(components.iter().map(|&x| narrow.round(x) as f32).collect()),
    };
    Array::new(ty, elements)
}

fn mix(ty: NumberType, from: &[f64], to: &[f64], part: f64) -> Vec<f64> {
    if ty.shape == Shape::Quaternion {
        let pairs = from.as_chunks().0.iter().zip(to.as_chunks().0);
        return pairs.flat_map(|(a, b)| slerp(a, b, part)).collect();
    }
    from.iter().zip(to).map(|(a, b)| (1.0 - part) * a + part * b).collect()
}

/// Turns the short way round. As in Pixar, neither the ends nor the result are normalised.
fn slerp(from: &[f64; 4], to: &[f64; 4], part: f64) -> [f64; 4] {
    let dot: f64 = from.iter().zip(to).map(|(a, b)| a * b).sum();
    let mut weights = [1.0 - part, part];
    if 1.0 - dot.abs() > 1e-5 {
        let angle = libm::acos(dot.abs());
        weights = weights.map(|weight| libm::sin(weight * angle) / libm::sin(angle));
    }
    let [a, b] = [weights[0], if dot < 0.0 { -weights[1] } else { weights[1] }];
    std::array::from_fn(|at| a * from[at] + b * to[at])
}
