//! Materials. As in USD, each shader of one is an entity of its own, which lies below it.

use std::slice;

use glam::Vec3;
use hierarchy::{Name, Parent};
use renew_ecs::{Entity, Persist, World};

/// What a [`MaterialBinding`](crate::MaterialBinding) names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.Material")]
#[non_exhaustive]
pub struct Material {
    /// The entity that has its [`PreviewSurface`].
    pub surface: Entity,
}

impl Material {
    /// Returns a material that the [`PreviewSurface`] of `surface` shades.
    pub const fn new(surface: Entity) -> Self {
        Self { surface }
    }
}

/// A number or a vector, as its floats.
trait Floats {
    fn floats(&self) -> &[f32];
    fn floats_mut(&mut self) -> &mut [f32];
}

impl<T: bytemuck::Pod> Floats for T {
    fn floats(&self) -> &[f32] {
        bytemuck::cast_slice(slice::from_ref(self))
    }

    fn floats_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(slice::from_mut(self))
    }
}

/// Lists each input once: its variant, its name in USD, its field and its fallback.
macro_rules! inputs {
    ($($(#[$doc:meta])* $variant:ident $name:literal $field:ident: $type:ty = $fallback:expr,)*) => {
        /// USD's `UsdPreviewSurface`. Colours are linear RGB.
        #[derive(Clone, Debug, PartialEq, Persist)]
        #[persist(name = "renew.PreviewSurface")]
        #[non_exhaustive]
        pub struct PreviewSurface {
            $($(#[$doc])* pub $field: $type,)*
            /// Whether `specular_color` counts, in place of `metallic`.
            pub use_specular_workflow: bool,
            /// The inputs that another shader feeds, in place of their own values.
            pub connections: Vec<Connection>,
        }

        impl Default for PreviewSurface {
            fn default() -> Self {
                Self { $($field: $fallback,)* use_specular_workflow: false, connections: Vec::new() }
            }
        }

        impl PreviewSurface {
            /// Returns an input's own value: one number or three.
            pub fn value(&self, input: Input) -> &[f32] {
                match input { $(Input::$variant => self.$field.floats(),)* }
            }

            /// As [`value`](Self::value), to change it.
            pub fn value_mut(&mut self, input: Input) -> &mut [f32] {
                match input { $(Input::$variant => self.$field.floats_mut(),)* }
            }
        }

        /// An input of a [`PreviewSurface`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Persist)]
        #[non_exhaustive]
        pub enum Input {
            $($(#[$doc])* $variant,)*
        }

        impl Input {
            /// Every input.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Returns its name in USD.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

inputs! {
    /// The albedo, or a metal's colour.
    DiffuseColor "diffuseColor" diffuse_color: Vec3 = Vec3::splat(0.18),
    /// The light that it gives off.
    EmissiveColor "emissiveColor" emissive_color: Vec3 = Vec3::ZERO,
    /// The reflectance head on, in the specular workflow.
    SpecularColor "specularColor" specular_color: Vec3 = Vec3::ZERO,
    /// 1 for a metal, and 0 for all else.
    Metallic "metallic" metallic: f32 = 0.0,
    /// From 0, which is a mirror, to 1.
    Roughness "roughness" roughness: f32 = 0.5,
    /// The strength of a second, clear layer.
    Clearcoat "clearcoat" clearcoat: f32 = 0.0,
    /// The roughness of that layer.
    ClearcoatRoughness "clearcoatRoughness" clearcoat_roughness: f32 = 0.01,
    /// From 0, which is clear, to 1.
    Opacity "opacity" opacity: f32 = 1.0,
    /// If above 0, what is less opaque is cut out, and the rest is solid.
    OpacityThreshold "opacityThreshold" opacity_threshold: f32 = 0.0,
    /// The index of refraction.
    Ior "ior" ior: f32 = 1.5,
    /// The shading normal, in tangent space.
    Normal "normal" normal: Vec3 = Vec3::Z,
    /// How far the surface lies along its normal.
    Displacement "displacement" displacement: f32 = 0.0,
    /// The share of ambient light that reaches it.
    Occlusion "occlusion" occlusion: f32 = 1.0,
}

impl PreviewSurface {
    /// Returns what feeds `input`, if anything does.
    pub fn connection(&self, input: Input) -> Option<&Connection> {
        self.connections.iter().find(|connection| connection.input == input)
    }
}

/// Feeds an input of a [`PreviewSurface`] from another shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub struct Connection {
    /// The input that is fed.
    pub input: Input,
    /// An entity with a [`Texture`](crate::Texture) or a [`PrimvarReader`](crate::PrimvarReader).
    pub shader: Entity,
    /// The part of a texture that is read.
    pub channel: Channel,
}

/// A part of a texture's colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub enum Channel {
    /// Red.
    R,
    /// Green.
    G,
    /// Blue.
    B,
    /// Alpha.
    A,
    /// Red, green and blue.
    Rgb,
}

/// Spawns a root with a [`Material`], and below it one with `surface`. Returns the first.
///
/// Neither has a transform, since a material in USD cannot.
pub fn spawn_material(world: &mut World, name: &str, surface: PreviewSurface) -> Entity {
    let material = world.spawn_with((Name::new(name),));
    let shader = world.spawn_with((Name::new("Surface"), Parent(material), surface));
    world.store_mut().overwrite(material, Material::new(shader));
    material
}

/// Returns the surface of the entity `material`, if it has one.
pub fn surface_of(world: &World, material: Entity) -> Option<&PreviewSurface> {
    world.get(world.get::<Material>(material)?.surface)
}
