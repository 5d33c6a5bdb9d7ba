//! One of `renew_visual`'s components, whichever it is.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::sync::LazyLock;

use renew_ecs::{Decoder, Described, Descriptor, Encoder, Entity, Persist, World};
use renew_visual::{
    BlendShape, DisplayColor, DisplayOpacity, Holes, Input, Instancer, Material, MaterialBinding,
    PreviewSurface, PrimvarReader, Purpose, Skeleton, SkeletonPose, Skin, Subset, Texture, UvSets,
    UvTransform,
};

use super::instances::HELD;
use super::skel::{ANIMATION, GEOM_BIND, JOINT_INDICES, JOINT_WEIGHTS};
use crate::mapping::Mapping;

macro_rules! parts {
    ($($name:ident)*) => {
        #[derive(Clone, Debug)]
        pub(crate) enum Part {
            $($name($name),)*
        }

        impl Part {
            pub(crate) const NAMES: &[&str] = &[$($name::NAME),*];

            pub(crate) fn all_of(world: &World, entity: Entity) -> Vec<Self> {
                let mut all = Vec::new();
                $(if let Some(it) = world.get::<$name>(entity) {
                    all.push(Self::$name(it.clone()));
                })*
                all
            }

            /// Returns the entities that have any. That is cheaper than to ask each for every type.
            pub(crate) fn owners(world: &World) -> BTreeSet<Entity> {
                let mut all = Vec::new();
                $(all.extend(world.query::<&$name>().map(|(entity, _)| entity));)*
                all.into_iter().collect()
            }

            /// Returns the entity's component of the same type as this.
            pub(crate) fn counterpart(&self, world: &World, entity: Entity) -> Option<Self> {
                match self {
                    $(Self::$name(_) => world.get(entity).cloned().map(Self::$name),)*
                }
            }

            pub(crate) fn put(&self, world: &mut World, entity: Entity) {
                match self {
                    $(Self::$name(it) => _ = world.set_if_changed(entity, it.clone()),)*
                }
            }

            pub(crate) fn remove(&self, world: &mut World, entity: Entity) {
                match self {
                    $(Self::$name(_) => _ = world.remove::<$name>(entity),)*
                }
            }

            pub(crate) fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                match self {
                    $(Self::$name(it) => it.map_entities(map),)*
                }
            }

            pub(super) fn to_bytes(&self) -> Vec<u8> {
                match self {
                    $(Self::$name(it) => Encoder::bytes_of(it),)*
                }
            }

            /// Returns the part of the same type that has these bytes.
            pub(super) fn with_bytes(&self, bytes: &[u8]) -> Option<Self> {
                match self {
                    $(Self::$name(_) => Decoder::value_of(bytes).ok().map(Self::$name),)*
                }
            }

            /// Returns the attributes that the hints of its fields name.
            pub(super) fn mapping(&self) -> &'static Mapping {
                match self {
                    $(Self::$name(_) => {
                        static OWN: LazyLock<Mapping> =
                            LazyLock::new(|| Mapping::of_hints(Descriptor::of::<$name>()));
                        &OWN
                    })*
                }
            }

            fn has_equal_fields(&self, other: &Self) -> bool {
                match (self, other) {
                    $((Self::$name(a), Self::$name(b)) => a == b,)*
                    _ => false,
                }
            }
        }
    };
}

parts! {
    Purpose DisplayColor DisplayOpacity MaterialBinding
    Material PreviewSurface Texture UvTransform PrimvarReader
    Subset Holes UvSets Instancer Skeleton SkeletonPose Skin BlendShape
}

impl Part {
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other)
    }

    /// Returns the type of prim that this takes, unless any will do.
    pub(crate) fn type_name(&self) -> Option<&'static str> {
        Some(match self {
            Self::Material(_) => "Material",
            Self::PreviewSurface(_)
            | Self::Texture(_)
            | Self::UvTransform(_)
            | Self::PrimvarReader(_) => "Shader",
            Self::Subset(_) => "GeomSubset",
            Self::Instancer(_) => "PointInstancer",
            Self::Skeleton(_) => "Skeleton",
            Self::SkeletonPose(_) => "SkelAnimation",
            Self::BlendShape(_) => "BlendShape",
            _ => return None,
        })
    }

    /// Returns whether the property called `name` goes into this.
    pub(super) fn holds(&self, name: &str) -> bool {
        let among = |names: &str| names.split(' ').any(|it| it == name);
        let is_input = |names: &str| {
            among("info:id info:implementationSource")
                || name.starts_with("outputs:")
                || name
                    .strip_prefix("inputs:")
                    .is_some_and(|own| names.split(' ').any(|it| it == own))
        };
        let primvar = name.strip_suffix(":indices").unwrap_or(name);
        self.mapping().bindings.iter().any(|it| it.name == primvar)
            || match self {
                Self::Purpose(_) => name == "purpose",
                Self::DisplayColor(_) | Self::DisplayOpacity(_) | Self::MaterialBinding(_) => false,
                Self::Material(_) => name == "outputs:surface",
                Self::PreviewSurface(_) => {
                    is_input("useSpecularWorkflow")
                        || Input::ALL.iter().any(|it| is_input(it.name()))
                }
                Self::Texture(_) => is_input("file st"),
                Self::UvTransform(_) => is_input("in"),
                Self::PrimvarReader(_) => is_input("fallback"),
                Self::Subset(_) => name == "indices",
                Self::Holes(_) => name == "holeIndices",
                Self::UvSets(it) => {
                    primvar.strip_prefix("primvars:").is_some_and(|own| it.sets.contains_key(own))
                }
                Self::Instancer(_) => name == "prototypes" || HELD.contains(&name),
                Self::Skeleton(_) => {
                    name == ANIMATION || among("joints restTransforms bindTransforms")
                }
                Self::SkeletonPose(_) => {
                    among("joints translations rotations scales blendShapes blendShapeWeights")
                }
                Self::Skin(_) => {
                    name.starts_with("skel:")
                        || [JOINT_INDICES, JOINT_WEIGHTS, GEOM_BIND].contains(&primvar)
                }
                Self::BlendShape(_) => {
                    among("offsets pointIndices")
                        || name.starts_with("inbetweens:") && !name.ends_with(":normalOffsets")
                }
            }
    }
}

/// A part with a NaN in it goes by how it prints, so that it does not look changed for ever.
impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        self.has_equal_fields(other)
            || !self.has_equal_fields(self) && format!("{self:?}") == format!("{other:?}")
    }
}
