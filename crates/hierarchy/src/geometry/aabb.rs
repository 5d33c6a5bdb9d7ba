use glam::Vec3;

use crate::affine::canonical;

/// A box whose sides are parallel to the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The corner with the least coordinates.
    pub min: Vec3,
    /// The corner with the greatest coordinates.
    pub max: Vec3,
}

impl Aabb {
    /// Returns the smallest box around the finite ones among `points`, or `None` if there is none.
    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let finite = points.into_iter().filter(|point| point.is_finite());
        finite
            .map(|point| point.map(canonical))
            .map(|p| Self { min: p, max: p })
            .reduce(Self::union)
    }

    /// Returns the smallest box around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns the point in the middle.
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// Returns the extent along each axis.
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// Returns the eight corners. Bits 0, 1 and 2 of the index choose the greater x, y and z.
    pub fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|index| {
            let pick = |axis: usize| if index >> axis & 1 == 0 { self.min } else { self.max }[axis];
            Vec3::new(pick(0), pick(1), pick(2))
        })
    }
}
