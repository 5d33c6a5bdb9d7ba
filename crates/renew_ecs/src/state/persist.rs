//! What a type must be able to do to be registered.

use crate::{Component, DecodeError, Decoder, Encoder, Entity};

/// A value that can be cloned, digested and saved, with the same bytes on every machine.
///
/// The [`persist!`](crate::persist) macro implements it for a struct or enum from a list of its
/// fields. Those can be numbers, `bool`, `char`, [`Entity`], `String`, `Arc<str>`, and `Option`s,
/// `Box`es, tuples, arrays, `Vec`s, `VecDeque`s and B-trees of them. The `fixed` and `glam`
/// features, which `renew_scene` and `hierarchy` turn on, add those crates' numbers and vectors.
/// Hash maps are left out, since their order differs from run to run.
///
/// For a field of any other type, write the three methods yourself:
///
/// ```
/// use std::time::Duration;
/// use renew_ecs::{DecodeError, Decoder, Encoder, Persist};
///
/// #[derive(Clone)]
/// struct Fuse(Duration);
///
/// impl Persist for Fuse {
///     fn encode(&self, output: &mut Encoder) {
///         (self.0.as_nanos() as u64).encode(output);
///     }
///
///     fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
///         Ok(Self(Duration::from_nanos(u64::decode(input)?)))
///     }
/// }
/// ```
pub trait Persist: Component + Clone {
    /// Writes the whole value. Two values count as equal when they write the same bytes.
    fn encode(&self, output: &mut Encoder);

    /// Reads what [`encode`](Self::encode) wrote.
    ///
    /// # Errors
    /// If the bytes are not a value of this type. It must not panic on them.
    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError>;

    /// Replaces each handle in the value by what `map` returns for it. By default there are none.
    #[inline]
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        let _ = map;
    }
}

/// Implements [`Persist`] for a struct or enum, given a pattern that names all its fields.
///
/// ```
/// use renew_ecs::{Entity, World, persist};
///
/// #[derive(Clone)]
/// struct Health { current: u32, max: u32 }
/// persist!(Health { current, max });
///
/// #[derive(Clone)]
/// struct Target(Entity);
/// persist!(Target(entity));
///
/// #[derive(Clone)]
/// struct Player;
/// persist!(Player);
///
/// #[derive(Clone)]
/// enum Order { Wait, Chase(Entity), Patrol { from: i32, to: i32 } }
/// persist!(enum Order { Wait, Chase(quarry), Patrol { from, to } });
///
/// World::new().register::<Health>("game.Health")?;
/// # Ok::<(), renew_ecs::RegisterError>(())
/// ```
///
/// Fields are saved, and variants numbered, in the order given here. One that is forgotten does
/// not compile:
///
/// ```compile_fail
/// #[derive(Clone)]
/// struct Health { current: u32, max: u32 }
/// renew_ecs::persist!(Health { current });
/// ```
#[macro_export]
macro_rules! persist {
    (enum $type:ident {
        $($variant:ident $({ $($field:ident),* $(,)? })? $(( $($item:ident),* $(,)? ))?),+ $(,)?
    }) => {
        const _: () = {
            enum __Tag { $($variant),+ }

            impl $crate::Persist for $type {
                #[inline]
                fn encode(&self, output: &mut $crate::Encoder) {
                    match self {$(
                        Self::$variant $({ $($field),* })? $(( $($item),* ))? => {
                            $crate::Persist::encode(&(__Tag::$variant as u32), output);
                            $($($crate::Persist::encode($field, output);)*)?
                            $($($crate::Persist::encode($item, output);)*)?
                        }
                    )+}
                }

                fn decode(input: &mut $crate::Decoder<'_>) -> ::core::result::Result<Self, $crate::DecodeError> {
                    let tag = <u32 as $crate::Persist>::decode(input)?;
                    $(if tag == __Tag::$variant as u32 {
                        $($(let $field = $crate::Persist::decode(input)?;)*)?
                        $($(let $item = $crate::Persist::decode(input)?;)*)?
                        return ::core::result::Result::Ok(Self::$variant $({ $($field),* })? $(( $($item),* ))?);
                    })+
                    let reason = ::std::format!("{} has no variant {tag}", ::core::stringify!($type));
                    ::core::result::Result::Err($crate::DecodeError::new(reason))
                }

                #[inline]
                fn map_entities(&mut self, _map: &mut dyn FnMut($crate::Entity) -> $crate::Entity) {
                    match self {$(
                        Self::$variant $({ $($field),* })? $(( $($item),* ))? => {
                            $($($crate::Persist::map_entities($field, _map);)*)?
                            $($($crate::Persist::map_entities($item, _map);)*)?
                        }
                    )+}
                }
            }
        };
    };
    ($type:ident $({ $($field:ident),* $(,)? })? $(( $($item:ident),* $(,)? ))?) => {
        impl $crate::Persist for $type {
            #[inline]
            fn encode(&self, _output: &mut $crate::Encoder) {
                let Self $({ $($field),* })? $(( $($item),* ))? = self;
                $($($crate::Persist::encode($field, _output);)*)?
                $($($crate::Persist::encode($item, _output);)*)?
            }

            fn decode(_input: &mut $crate::Decoder<'_>) -> ::core::result::Result<Self, $crate::DecodeError> {
                $($(let $field = $crate::Persist::decode(_input)?;)*)?
                $($(let $item = $crate::Persist::decode(_input)?;)*)?
                ::core::result::Result::Ok(Self $({ $($field),* })? $(( $($item),* ))?)
            }

            #[inline]
            fn map_entities(&mut self, _map: &mut dyn FnMut($crate::Entity) -> $crate::Entity) {
                let Self $({ $($field),* })? $(( $($item),* ))? = self;
                $($($crate::Persist::map_entities($field, _map);)*)?
                $($($crate::Persist::map_entities($item, _map);)*)?
            }
        }
    };
}
