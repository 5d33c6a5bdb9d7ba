//! The shaders that feed a surface: textures, and what gives them their coordinates.

use std::iter::successors;
use std::sync::Arc;

use glam::{DAffine2, DMat2, DVec2, Vec2, Vec4};
use renew_ecs::{Asset, AssetId, DecodeError, Entity, Persist, World};

/// The longest chain of [`UvTransform`]s that is followed, which also ends a loop.
const MOST_TRANSFORMS: usize = 16;

/// USD's `UsdUVTexture`. A texel is decoded by its colour space, times `scale`, plus `bias`.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "renew.Texture")]
#[non_exhaustive]
pub struct Texture {
    /// Where the image was found, or expected. One in a package is `a.usdz[b.png]`.
    pub file: Arc<str>,
    /// The [`Image`], if it was loaded.
    pub image: Option<AssetId>,
    /// An entity with a [`UvTransform`] or a [`PrimvarReader`]. See [`uv_mapping`].
    pub coordinates: Entity,
    /// What lies left and right of the image.
    pub wrap_s: Wrap,
    /// What lies below and above it.
    pub wrap_t: Wrap,
    /// How its numbers stand for light.
    pub color_space: ColorSpace,
    /// The factor of each channel.
    pub scale: Vec4,
    /// What is then added to each.
    pub bias: Vec4,
    /// The result where there is no image.
    pub fallback: Vec4,
}

impl Default for Texture {
    fn default() -> Self {
        Self {
            file: Arc::default(),
            image: None,
            coordinates: Entity::NULL,
            wrap_s: Wrap::default(),
            wrap_t: Wrap::default(),
            color_space: ColorSpace::default(),
            scale: Vec4::ONE,
            bias: Vec4::ZERO,
            fallback: Vec4::W,
        }
    }
}

/// What a [`Texture`] gives outside the range from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
pub enum Wrap {
    /// What the image's file says.
    #[default]
    UseMetadata,
    /// Clear black.
    Black,
    /// The nearest edge.
    Clamp,
    /// The image again.
    Repeat,
    /// The image again, flipped each time.
    Mirror,
}

/// How the numbers of a [`Texture`] stand for light.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
pub enum ColorSpace {
    /// sRGB if it has three or four channels of 8 bits, and otherwise raw.
    #[default]
    Auto,
    /// They are linear.
    Raw,
    /// They follow the sRGB curve.
    Srgb,
}

/// An asset: the bytes of an image's file, not decoded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image(pub Vec<u8>);

impl Asset for Image {
    const TABLE: &'static str = "renew.Images";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        output(&self.0);
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        Ok(Self(bytes.to_vec()))
    }
}

/// USD's `UsdTransform2d`: it scales, turns and then moves texture coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(name = "renew.UvTransform")]
#[non_exhaustive]
pub struct UvTransform {
    /// An entity with another of these, or with a [`PrimvarReader`].
    pub coordinates: Entity,
    /// The factor along each axis.
    pub scale: Vec2,
    /// Counter-clockwise about the origin, in degrees.
    pub rotation: f32,
    /// What is added last.
    pub translation: Vec2,
}

impl Default for UvTransform {
    fn default() -> Self {
        Self { coordinates: Entity::NULL, scale: Vec2::ONE, rotation: 0.0, translation: Vec2::ZERO }
    }
}

impl UvTransform {
    fn matrix(&self) -> DAffine2 {
        let (sin, cos) = libm::sincos(f64::from(self.rotation).to_radians());
        let (x, scale) = (DVec2::new(cos, sin), self.scale.as_dvec2());
        let linear = DMat2::from_cols(x * scale.x, x.perp() * scale.y);
        DAffine2::from_mat2_translation(linear, self.translation.as_dvec2())
    }
}

/// USD's `UsdPrimvarReader`: it reads values that vary over the geometry.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "renew.PrimvarReader")]
#[non_exhaustive]
pub struct PrimvarReader {
    /// Such as `st`, `displayColor`, or one of the [`UvSets`](crate::UvSets).
    pub name: Arc<str>,
    /// How many numbers a value has.
    #[persist(range = 1..=4)]
    pub width: u32,
    /// The result where the geometry has no such values.
    pub fallback: Vec4,
}

impl Default for PrimvarReader {
    fn default() -> Self {
        Self { name: "st".into(), width: 2, fallback: Vec4::ZERO }
    }
}

/// Returns the name of the UV set that `texture` is laid out by, and the matrix from that set to
/// the image, whose lower left corner is the origin. Without a reader the set is `st`.
pub fn uv_mapping<'w>(world: &'w World, texture: &Texture) -> (&'w str, DAffine2) {
    let (mut name, mut matrix) = ("st", DAffine2::IDENTITY);
    for shader in coordinate_shaders(world, texture) {
        if let Some(transform) = world.get::<UvTransform>(shader) {
            matrix *= transform.matrix();
        } else if let Some(reader) = world.get::<PrimvarReader>(shader) {
            name = &reader.name;
        }
    }
    (name, matrix)
}

pub(crate) fn coordinate_shaders<'w>(
    world: &'w World,
    texture: &Texture,
) -> impl Iterator<Item = Entity> + use<'w> {
    let next = |&shader: &Entity| Some(world.get::<UvTransform>(shader)?.coordinates);
    successors(Some(texture.coordinates), next).take(MOST_TRANSFORMS + 1)
}
