//! The built-in components that say what a node is, as opposed to where it is.

mod camera;
mod flag;
mod label;
mod light;
mod markers;
mod mesh;
mod shape;

pub use camera::{Camera, Projection};
pub use flag::Flag;
pub use label::{Kind, Name, SourceName, TypeName};
pub use light::{Light, LightKind};
pub use markers::{DefaultPrim, SourcePrim, Transient, Visibility};
pub use mesh::Mesh;
pub use shape::{Axis, Shape, ShapeKind};

/// Declares an enumeration as an integer newtype, so that every byte pattern is a value. It
/// is described as a choice among its values' names, unless it is declared `as` another type.
macro_rules! open_enum {
    (
        $(#[$doc:meta])*
        $name:ident $(as $described:ident)? {
            $($(#[$value_doc:meta])* $value:ident = $number:literal => $text:literal,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            $($(#[$value_doc])* pub const $value: Self = Self($number);)*

            /// Every value that this version knows, numbered from zero.
            pub const ALL: &'static [Self] = &[$(Self::$value),*];
        }

        impl renew_ecs::Persist for $name {
            #[inline]
            fn encode(&self, output: &mut renew_ecs::Encoder) {
                self.0.encode(output);
            }

            fn decode(input: &mut renew_ecs::Decoder<'_>) -> Result<Self, renew_ecs::DecodeError> {
                u32::decode(input).map(Self)
            }

            fn describe(_: &mut renew_ecs::description::Describer) -> renew_ecs::description::Type {
                use renew_ecs::description::Type;
                None$(.or(Some(Type::$described)))?.unwrap_or(Type::Choice(vec![$($text.into()),*]))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match *self {
                    $(Self::$value => f.write_str(stringify!($value)),)*
                    Self(unknown) => write!(f, "{}({unknown})", stringify!($name)),
                }
            }
        }
    };
}
use open_enum;
