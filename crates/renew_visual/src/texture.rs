//! The shaders that feed a surface: textures, and what gives them their coordinates.

use std::collections::BTreeMap;
use std::iter::successors;
use std::path::{Component, PathBuf};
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
    /// Where the image was found, or expected, from the world's [`ImageFolder`]: see
    /// [`path`](Self::path). One in a package is `a.usdz[b.png]`.
    pub file: Arc<str>,
    /// The [`Image`], if it was loaded.
    pub image: Option<AssetId>,
    /// In its place, the tiles that were loaded if `file` has `<UDIM>` in it. The tile at the
    /// coordinates (u, v) is number 1001 + u + 10 v.
    pub tiles: BTreeMap<u32, AssetId>,
    /// An entity with a [`UvTransform`] or a [`PrimvarReader`]. See [`uv_mapping`].
    pub coordinates: Entity,
    /// What lies left and right of the image.
    #[hint(usd = "token inputs:wrapS")]
    pub wrap_s: Wrap,
    /// What lies below and above it.
    #[hint(usd = "token inputs:wrapT")]
    pub wrap_t: Wrap,
    /// How its numbers stand for light.
    #[hint(usd = "token inputs:sourceColorSpace")]
    pub color_space: ColorSpace,
    /// The factor of each channel.
    #[hint(usd = "float4 inputs:scale")]
    pub scale: Vec4,
    /// What is then added to each.
    #[hint(usd = "float4 inputs:bias")]
    pub bias: Vec4,
    /// The result where there is no image.
    #[hint(usd = "float4 inputs:fallback")]
    pub fallback: Vec4,
}

impl Default for Texture {
    fn default() -> Self {
        Self {
            file: Arc::default(),
            image: None,
            tiles: BTreeMap::new(),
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

impl Texture {
    /// Returns where its file is on this machine. That is `file` itself in a world with no
    /// [`ImageFolder`].
    pub fn path(&self, world: &World) -> PathBuf {
        let folder = world.resource::<ImageFolder>().filter(|_| !self.file.is_empty());
        let (mut folder, mut file) = (folder.cloned().unwrap_or_default().0, &*self.file);
        // As in USD, `..` goes by the spelling, even past a symbolic link.
        while let Some(rest) = file.strip_prefix("../")
            && let Some(Component::Normal(_)) = folder.components().next_back()
        {
            folder.pop();
            file = rest;
        }
        folder.join(file)
    }
}

/// A resource: the folder from which a world's textures name their files. It is local, so a saved
/// or shared scene says nothing of this machine's folders.
///
/// The first import with a texture makes it that of its stage, unless the world has one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImageFolder(pub PathBuf);

/// What a [`Texture`] gives outside the range from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
pub enum Wrap {
    /// What the image's file says.
    #[default]
    #[persist(name = "useMetadata")]
    UseMetadata,
    /// Clear black.
    #[persist(name = "black")]
    Black,
    /// The nearest edge.
    #[persist(name = "clamp")]
    Clamp,
    /// The image again.
    #[persist(name = "repeat")]
    Repeat,
    /// The image again, flipped each time.
    #[persist(name = "mirror")]
    Mirror,
}

/// How the numbers of a [`Texture`] stand for light.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
pub enum ColorSpace {
    /// sRGB if it has three or four channels of 8 bits, and otherwise raw.
    #[default]
    #[persist(name = "auto")]
    Auto,
    /// They are linear.
    #[persist(name = "raw")]
    Raw,
    /// They follow the sRGB curve.
    #[persist(name = "sRGB")]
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
    #[hint(usd = "float2 inputs:scale")]
    pub scale: Vec2,
    /// Counter-clockwise about the origin, in degrees.
    #[hint(usd = "float inputs:rotation")]
    pub rotation: f32,
    /// What is added last.
    #[hint(usd = "float2 inputs:translation")]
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
    #[hint(usd = "string inputs:varname")]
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
