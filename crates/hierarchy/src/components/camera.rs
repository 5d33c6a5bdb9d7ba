use bytemuck::{Pod, Zeroable};
use renew_ecs::Persist;

use crate::affine::canonical;

super::open_enum! {
    /// How a [`Camera`] flattens the scene.
    Projection {
        /// Rays meet at the camera's origin.
        PERSPECTIVE = 0 => "perspective",
        /// Rays are parallel.
        ORTHOGRAPHIC = 1 => "orthographic",
    }
}

/// A camera that looks along its node's -Z axis, with +Y up. The default is USD's.
///
/// As in USD, the focal length and the apertures are in tenths of a unit of the node's space, and
/// the other distances in whole units.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Persist)]
#[persist(name = "renew.Camera")]
#[repr(C)]
#[non_exhaustive]
pub struct Camera {
    /// Perspective or orthographic.
    #[hint(usd = "token projection")]
    pub projection: Projection,
    /// The distance from the lens to the film.
    #[hint(usd = "float focalLength")]
    pub focal_length: f32,
    /// The width of the film, or of an orthographic view.
    #[hint(usd = "float horizontalAperture")]
    pub horizontal_aperture: f32,
    /// The height of the film, or of an orthographic view.
    #[hint(usd = "float verticalAperture")]
    pub vertical_aperture: f32,
    /// How far the film is shifted to the right.
    #[hint(usd = "float horizontalApertureOffset")]
    pub horizontal_aperture_offset: f32,
    /// How far the film is shifted upwards.
    #[hint(usd = "float verticalApertureOffset")]
    pub vertical_aperture_offset: f32,
    /// The distance to the near clipping plane.
    #[hint(usd = "float2 clippingRange")]
    pub near: f32,
    /// The distance to the far clipping plane.
    #[hint(usd = "float2 clippingRange")]
    pub far: f32,
    /// The lens's f-number. Zero turns depth of field off.
    #[hint(usd = "float fStop")]
    pub f_stop: f32,
    /// The distance to the plane in focus.
    #[hint(usd = "float focusDistance")]
    pub focus_distance: f32,
    /// Exposure compensation, in stops.
    #[hint(usd = "float exposure")]
    pub exposure: f32,
}

impl Camera {
    /// Returns the view's width divided by its height.
    pub fn aspect_ratio(&self) -> f32 {
        canonical(self.horizontal_aperture / self.vertical_aperture)
    }

    /// Returns the vertical field of view of a perspective camera, in degrees.
    pub fn vertical_fov(&self) -> f32 {
        let half = libm::atan2(f64::from(self.vertical_aperture) / 2.0, self.focal_length.into());
        canonical((2.0 * half).to_degrees() as f32)
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            projection: Projection::PERSPECTIVE,
            focal_length: 50.0,
            horizontal_aperture: 20.955,
            vertical_aperture: 15.2908,
            near: 1.0,
            far: 1_000_000.0,
            ..Self::zeroed()
        }
    }
}
