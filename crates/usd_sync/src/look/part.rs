//! One of `renew_visual`'s components, whichever it is.

use std::mem::discriminant;

use renew_ecs::{Described, Entity, Persist, World};
use renew_visual::{
    BlendShape, DisplayColor, DisplayOpacity, Holes, Instancer, Material, MaterialBinding,
    PreviewSurface, PrimvarReader, Purpose, Skeleton, SkeletonPose, Skin, Subset, Texture, UvSets,
    UvTransform,
};

macro_rules! parts {
    ($($name:ident)*) => {
        #[derive(Clone, Debug)]
        pub(crate) enum Part {
            $($name($name),)*
        }

        impl Part {
            pub(crate) const NAMES: &[&str] = &[$($name::NAME),*];

            pub(crate) fn all_of(world: &World, entity: Entity) -> impl Iterator<Item = Self> {
                const READERS: &[fn(&World, Entity) -> Option<Part>] =
                    &[$(|world, entity| world.get(entity).cloned().map(Part::$name)),*];
                READERS.iter().filter_map(move |read| read(world, entity))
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
}

/// A part with a NaN in it goes by how it prints, so that it does not look changed for ever.
impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        self.has_equal_fields(other)
            || !self.has_equal_fields(self) && format!("{self:?}") == format!("{other:?}")
    }
}
