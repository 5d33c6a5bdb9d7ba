//! Splines: a block of bytes with a version of its own, and then the custom data of its knots.

use super::array::{real, width};
use super::cursor::Cursor;
use super::rep::kind;
use super::{Reader, Rep, Result, damaged};
use crate::spline::{
    ALGORITHMS, Algorithm, Extrapolation, INTERPOLATIONS, InnerLoop, Knot, LOOP_MODES, Spline,
};
use crate::{Scalar, UsdErrorKind};

impl Reader<'_> {
    pub(super) fn spline(&mut self, rep: Rep) -> Result<Spline> {
        let empty = Spline::new(Scalar::Double);
        if rep.kind() == kind::SPLINE && rep.is_inline() {
            return Ok(empty);
        }
        let cursor = &mut self.expect(rep, kind::SPLINE)?;
        let mut spline = match cursor.block()? {
            [] => empty,
            block => self.curve(&mut Cursor::at(block, 0)?)?,
        };
        let custom_data = self.vector(cursor, 16, |reader, cursor| {
            Ok((cursor.f64()?, reader.dictionary(cursor, 1)?))
        })?;
        for (time, data) in custom_data {
            if let Some(at) = spline.find(time) {
                spline.knots[at].custom_data = data;
            }
        }
        Ok(spline)
    }

    fn curve(&mut self, cursor: &mut Cursor) -> Result<Spline> {
        let [format, modes] = cursor.array()?;
        let (version, ty) = (format & 15, (format >> 4) & 7);
        let scalar = match (version, ty) {
            (0 | 5.., _) => {
                return Err(UsdErrorKind::Unsupported(format!("spline version {version}")));
            }
            (_, 0 | 1) => Scalar::Double,
            (_, 2) => Scalar::Float,
            (_, 3) => Scalar::Half,
            // At first, a flag beside a type of two bits marked a time code.
            (1 | 2, _) | (_, 4) => Scalar::TimeCode,
            (_, 5) => Scalar::Duration,
            _ => return Err(damaged("a spline is of no known type")),
        };
        let mut spline = Spline { hermite: format & 128 != 0, ..Spline::new(scalar) };
        let bounded = if version >= 3 { cursor.u8()? } else { 0 };
        let mut boundary = |bit: u8| (bounded & bit != 0).then(|| cursor.f64()).transpose();
        let boundaries = [boundary(1)?, boundary(2)?];
        spline.pre = extrapolation(modes & 7, boundaries[0], cursor)?;
        spline.post = extrapolation((modes >> 3) & 7, boundaries[1], cursor)?;
        if modes & 64 != 0 {
            let range = [cursor.f64()?, cursor.f64()?];
            let counts = [cursor.u32()?, cursor.u32()?].map(u32::cast_signed);
            spline.inner_loop = InnerLoop::new(range, counts, cursor.f64()?);
        }
        // A spline with no type has no knots, and no count of them.
        let count = if ty == 0 { 0 } else { cursor.u32()?.into() };
        cursor.clone().take(count)?;
        spline.knots.reserve_exact(self.budget.spend(count, size_of::<Knot>())?);
        for _ in 0..count {
            spline.knots.push(knot(&spline, version, cursor)?);
        }
        if !spline.knots.is_sorted_by(|a, b| a.time < b.time) {
            return Err(damaged("a spline's knots are out of order"));
        }
        Ok(spline)
    }
}

fn extrapolation(mode: u8, boundary: Option<f64>, cursor: &mut Cursor) -> Result<Extrapolation> {
    Ok(match mode {
        0 => Extrapolation::Block,
        1 => Extrapolation::Held,
        2 => Extrapolation::Linear,
        3 => Extrapolation::Sloped(cursor.f64()?),
        4..=6 => Extrapolation::Loop(LOOP_MODES[usize::from(mode - 4)].0, boundary),
        _ => return Err(damaged("a spline is extrapolated in no known way")),
    })
}

fn knot(spline: &Spline, version: u8, cursor: &mut Cursor) -> Result<Knot> {
    let number = |cursor: &mut Cursor| {
        cursor.take(width(spline.scalar) as u64).map(|bytes| real(spline.scalar, bytes))
    };
    let flags = cursor.u8()?;
    let mut knot = Knot {
        interpolation: INTERPOLATIONS[usize::from((flags >> 1) & 3)].0,
        time: cursor.f64()?,
        value: number(cursor)?,
        pre_value: (flags & 1 != 0).then(|| number(cursor)).transpose()?,
        ..Knot::default()
    };
    if !spline.hermite {
        [knot.pre.width, knot.post.width] = [cursor.f64()?, cursor.f64()?];
    }
    [knot.pre.slope, knot.post.slope] = [number(cursor)?, number(cursor)?];
    if version >= 2 {
        let both = cursor.u8()?;
        [knot.pre.algorithm, knot.post.algorithm] = [algorithm(both & 15)?, algorithm(both >> 4)?];
    }
    knot.check().map(|()| knot).map_err(damaged)
}

fn algorithm(number: u8) -> Result<Option<Algorithm>> {
    match number {
        0 => Ok(None),
        1 | 2 => Ok(Some(ALGORITHMS[usize::from(number - 1)].0)),
        _ => Err(damaged("a tangent has no known algorithm")),
    }
}
