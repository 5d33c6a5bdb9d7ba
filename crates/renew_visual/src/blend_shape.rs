//! Shapes that a mesh's points move towards.

use glam::Vec3;
use renew_ecs::{Asset, AssetId, DecodeError, Persist};

use crate::words::{Reader, write};

/// A shape that a [`Skin`](crate::Skin) can name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.BlendShape")]
pub struct BlendShape {
    /// Its [`Offsets`].
    pub offsets: AssetId,
}

/// An asset: how far a [`BlendShape`] moves each point.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Offsets {
    /// The points that move. If it is empty, all do, in order.
    pub points: Vec<u32>,
    /// A weight, and the offset of each point at that weight, by ascending weight. The shape itself
    /// is at 1, and any others are in-betweens. Nothing moves at 0, which is not listed.
    pub shapes: Vec<(f32, Vec<Vec3>)>,
}

impl Offsets {
    /// Returns a shape with no in-betweens.
    pub fn new(points: Vec<u32>, offsets: Vec<Vec3>) -> Self {
        Self { points, shapes: vec![(1.0, offsets)] }
    }

    /// Moves `points` by the blend of the two shapes on either side of `weight`, or beyond the
    /// last, by the line through the nearest two.
    pub fn apply(&self, weight: f32, points: &mut [Vec3]) {
        let mut shapes: Vec<_> = self.shapes.iter().map(|(at, it)| (*at, &it[..])).collect();
        shapes.insert(shapes.partition_point(|shape| shape.0 < 0.0), (0.0, &[]));
        if weight == 0.0 || shapes.len() < 2 {
            return;
        }
        let upper = shapes.partition_point(|shape| shape.0 <= weight).clamp(1, shapes.len() - 1);
        let [(from, low), (to, high)] = [shapes[upper - 1], shapes[upper]];
        let share = if to > from { (weight - from) / (to - from) } else { 0.0 };
        for (offsets, share) in [(low, 1.0 - share), (high, share)] {
            for (place, offset) in offsets.iter().enumerate() {
                let point = match self.points.is_empty() {
                    true => Some(place),
                    false => self.points.get(place).map(|&point| point as usize),
                };
                if let Some(point) = point.and_then(|point| points.get_mut(point)) {
                    *point += *offset * share;
                }
            }
        }
    }
}

impl Asset for Offsets {
    const TABLE: &'static str = "renew.Offsets";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        write(output, &self.points);
        write(output, &Vec::from_iter(self.shapes.iter().map(|shape| shape.0)));
        self.shapes.iter().for_each(|shape| write(output, &shape.1));
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        Reader::whole(bytes, |input| {
            let (points, weights) = (input.array()?, input.array::<f32>()?);
            let shapes = weights.into_iter().map(|weight| Some((weight, input.array()?)));
            Some(Self { points, shapes: shapes.collect::<Option<_>>()? })
        })
    }
}
