//! What a type must be able to do to be registered.

use crate::description::{Describer, Type};
use crate::{Component, DecodeError, Decoder, Encoder, Entity};

/// A value that can be cloned, digested and saved, with the same bytes on every machine.
///
/// Derive it. That also [describes](Type) the type, which is all that saving, digests, replication
/// and export need to know of it.
///
/// ```
/// use renew_ecs::{Descriptor, Entity, Persist, World};
///
/// #[derive(Clone, Default, Persist)]
/// #[persist(name = "game.Health")]
/// struct Health {
///     #[persist(was = "points", range = 0.0..=100.0)]
///     current: f32,
///     healers: Vec<Entity>,
/// }
///
/// World::new().register_descriptor(Descriptor::of::<Health>())?;
/// # Ok::<(), renew_ecs::RegisterError>(())
/// ```
///
/// Fields can be numbers, `bool`, `char`, [`Entity`], [`AssetId`](crate::AssetId), `String`,
/// `Arc<str>`, other `Persist` types, and `Option`s, `Box`es, tuples, arrays, `Vec`s, `VecDeque`s
/// and B-trees of them. The `fixed` and `glam` features, which `renew_scene` and `hierarchy` turn
/// on, add those crates' numbers and vectors. Hash maps are left out, since their order differs from
/// run to run.
///
/// | In `#[persist(..)]` | On | Says |
/// | --- | --- | --- |
/// | `name = "game.Health"` | A type | Its stable name, which makes it [`Described`](crate::Described) |
/// | `version = 2` | A type | Its version, which is otherwise 1 |
/// | `from = Earlier` | A type | That values saved with `Earlier`'s version, or before, load as that and go through `From` |
/// | `crate = path` | A type | Where this crate is, if `renew_ecs` is not in scope |
/// | `name = "hp"` | A field or variant | Its name in data, if that is not its name in Rust |
/// | `was = "points"` | A field or variant | A former name. It may be repeated |
/// | `default`, `default = 100.0` | A field | Its value in data that lacks it. Otherwise that is taken from the type's `Default`, if it has one |
/// | `range = 0.0..=100.0` | A field | The values that a peer may send |
/// | `local` | A field | That it is saved, but neither replicated nor exported |
///
/// `#[hint(key = "text")]` on a field is [kept](crate::description::Field::hints) for other crates to read.
///
/// For a field of any other type, write the methods yourself:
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

    /// Says what the bytes mean, such as `describer.of::<u64>()` for a type that is encoded as one.
    ///
    /// By default they are [opaque](Type::Opaque): they are saved and compared whole, and
    /// [`decode`](Self::decode) must read all that the type ever wrote.
    fn describe(describer: &mut Describer) -> Type {
        let _ = describer;
        Type::opaque::<Self>()
    }
}

/// Implements [`Persist`] for a struct or enum, given a pattern that names all its fields.
///
/// It does what [the derive](Persist) does with no attributes. Prefer that, which can also name the
/// type, and keep saved values loading as its fields change.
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
        $crate::description::derive::implement! {
            #[persist(crate = $crate)]
            enum $type { $($variant $({ $($field: _),* })? $(( $($item),* ))?),+ }
        }
    };
    ($type:ident $({ $($field:ident),* $(,)? })?) => {
        $crate::description::derive::implement! {
            #[persist(crate = $crate)]
            struct $type { $($($field: _),*)? }
        }
    };
    ($type:ident($($item:ident),* $(,)?)) => {
        $crate::description::derive::implement! {
            #[persist(crate = $crate)]
            struct $type($($item),*);
        }
    };
}
