use bytemuck::{Pod, Zeroable};

use crate::affine::canonical;

super::open_enum! {
    /// How a [`Camera`] flattens the scene.
    Projection {
        /// Rays meet at the camera's origin.
        PERSPECTIVE = 0,
        /// Rays are parallel.
        ORTHOGRAPHIC = 1,
    }
}

/// A camera that looks along its node's -Z axis, with +Y up. The default is USD's.
///
/// As in USD, the focal length and the apertures are in tenths of a unit of the node's space, and
/// the other distances in whole units.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct Camera {
    /// Perspective or orthographic.
    pub projection: Projection,
    /// The distance from the lens to the film.
    pub focal_length: f32,
    /// The width of the film, or of an orthographic view.
    pub horizontal_aperture: f32,
    /// The height of the film, or of an orthographic view.
    pub vertical_aperture: f32,
    /// How far the film is shifted to the right.
    pub horizontal_aperture_offset: f32,
    /// How far the film is shifted upwards.
    pub vertical_aperture_offset: f32,
    /// The distance to the near clipping plane.
    pub near: f32,
    /// The distance to the far clipping plane.
    pub far: f32,
    /// The lens's f-number. Zero turns depth of field off.
    pub f_stop: f32,
    /// The distance to the plane in focus.
    pub focus_distance: f32,
    /// Exposure compensation, in stops.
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
