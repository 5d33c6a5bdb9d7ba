//! A viewpoint: how world space maps to the samples of a picture or a shadow map.

use hierarchy::glam::{DAffine3, DMat3, DVec2, DVec3};
use hierarchy::{Camera, Projection};

use super::size::Size;

/// Where an automatic view looks from: in front, to the right and above.
const OUTLOOK: DVec3 = DVec3::new(0.48, 0.44, 0.76);
/// The tangent of half the vertical field of an automatic view.
const SPREAD: f64 = 0.24;
/// How much of an automatic view the scene fills.
const FILL: f64 = 0.84;

/// It looks along its own -Z, with +Y up. Samples are counted from the top left corner.
#[derive(Debug, Clone)]
pub(super) struct View {
    pub(super) size: Size,
    pub(super) to_view: DAffine3,
    pub(super) to_world: DAffine3,
    pub(super) near: f64,
    pub(super) far: f64,
    perspective: bool,
    /// Samples to a unit of view space; in perspective, at a distance of one.
    zoom: f64,
    /// The sample on the line of sight.
    centre: DVec2,
}

impl View {
    /// Frames `points` as tightly as [`FILL`] allows. They lie within `radius` of `centre`.
    pub(super) fn framing(
        points: impl Iterator<Item = DVec3>,
        (centre, radius): (DVec3, f64),
        size: Size,
    ) -> Self {
        let axes = axes(OUTLOOK.normalize());
        let zoom = f64::from(size.height) / (2.0 * SPREAD);
        let slope = size.as_dvec2() / (2.0 * zoom) * FILL;
        // Slide each side of the frustum inwards until it touches a point.
        let (mut high, mut low, mut front) = (DVec2::MIN, DVec2::MIN, f64::MIN);
        for point in points.chain([centre]) {
            let point = axes.transpose() * (point - centre);
            high = high.max(slope * point.z + point.truncate());
            low = low.max(slope * point.z - point.truncate());
            front = front.max(point.z);
        }
        let distance = ((high + low) / (2.0 * slope)).max_element().max(front + radius / 2.0);
        let eye = centre + axes * ((high - low) / 2.0).extend(distance);
        let to_world = DAffine3::from_mat3_translation(axes, eye);
        Self { perspective: true, near: radius / 4.0, ..Self::new(to_world, size, zoom) }
    }

    /// Shows all that `camera` sees, and more where `size` has another shape than its film.
    /// Returns `None` if its matrix or its lens gives no picture.
    pub(super) fn through(camera: &Camera, to_world: DAffine3, size: Size) -> Option<Self> {
        let perspective = camera.projection != Projection::ORTHOGRAPHIC;
        // Apertures are in tenths of a unit.
        let unit = if perspective { f64::from(camera.focal_length) } else { 10.0 };
        let on_film = |x: f32, y: f32| DVec2::new(x.into(), y.into()) / unit;
        let film = on_film(camera.horizontal_aperture, camera.vertical_aperture);
        let shift = on_film(-camera.horizontal_aperture_offset, camera.vertical_aperture_offset);
        let mut view = Self::new(to_world, size, (size.as_dvec2() / film).min_element());
        view.centre += shift * view.zoom;
        view.perspective = perspective;
        view.near = if perspective { camera.near.max(1e-6) } else { camera.near }.into();
        view.far = camera.far.into();
        let usable = view.to_view.is_finite() && view.centre.is_finite() && view.zoom > 0.0;
        (usable && view.near < view.far).then_some(view)
    }

    /// Looks at a ball with parallel rays, from the unit vector `direction`.
    pub(super) fn of_light(direction: DVec3, (centre, radius): (DVec3, f64), side: u32) -> Self {
        let eye = centre + 2.0 * radius * direction;
        let to_world = DAffine3::from_mat3_translation(axes(direction), eye);
        Self::new(to_world, Size::square(side), f64::from(side) / (2.1 * radius))
    }

    fn new(to_world: DAffine3, size: Size, zoom: f64) -> Self {
        let (to_view, centre) = (to_world.inverse(), size.as_dvec2() / 2.0);
        let (near, far) = (0.0, f64::INFINITY);
        Self { size, to_view, to_world, near, far, perspective: false, zoom, centre }
    }

    /// Returns the same view with `factor` times the samples each way.
    pub(super) fn refined(&self, factor: u32) -> Self {
        let (zoom, centre) = (self.zoom * f64::from(factor), self.centre * f64::from(factor));
        let size = Size { width: self.size.width * factor, height: self.size.height * factor };
        Self { size, zoom, centre, ..*self }
    }

    /// Returns the width of a sample, in a parallel view.
    pub(super) fn sample_width(&self) -> f64 {
        1.0 / self.zoom
    }

    /// Takes a point of view space to its sample position and its nearness.
    pub(super) fn project(&self, point: DVec3) -> DVec3 {
        let nearness = self.nearness(-point.z);
        let zoom = if self.perspective { self.zoom * nearness } else { self.zoom };
        DVec3::new(self.centre.x + zoom * point.x, self.centre.y - zoom * point.y, nearness)
    }

    /// Returns a measure that falls with `distance`, and is linear across a projected triangle.
    pub(super) fn nearness(&self, distance: f64) -> f64 {
        if self.perspective { 1.0 / distance } else { -distance }
    }

    /// Returns the origin and the direction, in world space, of the ray through a sample position.
    pub(super) fn ray(&self, sample: DVec2) -> (DVec3, DVec3) {
        let offset =
            DVec3::new(sample.x - self.centre.x, self.centre.y - sample.y, 0.0) / self.zoom;
        let (origin, direction) = if self.perspective {
            (DVec3::ZERO, offset - DVec3::Z)
        } else {
            (offset, DVec3::NEG_Z)
        };
        (self.to_world.transform_point3(origin), self.to_world.transform_vector3(direction))
    }

    /// Returns where the line from `a` to `b`, in view space, meets the near plane.
    pub(super) fn cut(&self, a: DVec3, b: DVec3) -> DVec3 {
        a.lerp(b, (-self.near - a.z) / (b.z - a.z)).with_z(-self.near)
    }

    /// Returns whether a point of view space lies beyond the near plane.
    pub(super) fn is_ahead(&self, point: DVec3) -> bool {
        -point.z >= self.near
    }
}

/// Returns upright axes whose +Z is the unit vector `back`.
fn axes(back: DVec3) -> DMat3 {
    let right = DVec3::Y.cross(back).try_normalize().unwrap_or(DVec3::X);
    DMat3::from_cols(right, back.cross(right), back)
}
