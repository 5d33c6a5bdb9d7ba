//! Components that the server announces, and that this module was built without.
//!
//! A world keeps a store for each Rust type. So there is a row of blank types, each of which is given
//! an announced description, and holds the bytes of such a value.

use std::iter;
use std::sync::OnceLock;

use renew_ecs::description::{Describer, Type, Value};
use renew_ecs::{DecodeError, Decoder, Descriptor, Encoder, Entity, Persist};
use replicate_web::Announcement;

macro_rules! blanks {
    ($($place:literal)*) => { [$(Descriptor::named::<Foreign<$place>>),*] };
}

const BLANKS: [fn(&'static str) -> Descriptor; 32] =
    blanks!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

/// What each blank stands for, for as long as the page lives.
static MEANINGS: [OnceLock<(String, Type)>; BLANKS.len()] = [const { OnceLock::new() }; _];

/// Returns `None` once the blanks are used up, and for a type with opaque bytes, which cannot be read.
pub(crate) fn descriptor(announcement: &Announcement) -> Option<Descriptor> {
    let wanted = (announcement.name().to_owned(), announcement.ty().ok().filter(is_clear)?);
    MEANINGS.iter().zip(BLANKS).find_map(|(meaning, blank)| {
        let meaning = meaning.get_or_init(|| wanted.clone());
        (*meaning == wanted).then(|| blank(&meaning.0))
    })
}

fn is_clear(ty: &Type) -> bool {
    match ty {
        Type::Opaque(_) => false,
        Type::Option(item) | Type::List(item) | Type::Array(item, _) => is_clear(item),
        Type::Enum(it) => {
            it.variants().iter().flat_map(|it| it.fields()).all(|it| is_clear(it.ty()))
        }
        _ => ty.fields().iter().all(|field| is_clear(field.ty())),
    }
}

#[derive(Clone)]
struct Foreign<const PLACE: usize>(Vec<u8>);

fn type_at(place: usize) -> &'static Type {
    &MEANINGS[place].get().expect("a blank has its meaning before it has a descriptor").1
}

impl<const PLACE: usize> Persist for Foreign<PLACE> {
    fn encode(&self, output: &mut Encoder) {
        self.0.iter().for_each(|byte| byte.encode(output));
    }

    /// It takes all the input: a component is decoded on its own, but in a saved world.
    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let bytes = Vec::from_iter(iter::from_fn(|| u8::decode(input).ok()));
        type_at(PLACE).read(&bytes).map(|_| Self(bytes))
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        map_bytes(type_at(PLACE), &mut self.0, map);
    }

    fn describe(_: &mut Describer) -> Type {
        type_at(PLACE).clone()
    }
}

fn map_bytes(ty: &Type, bytes: &mut Vec<u8>, map: &mut dyn FnMut(Entity) -> Entity) {
    let Some(mut value) = ty.can_name_entities().then(|| ty.read(bytes).ok()).flatten() else {
        return;
    };
    map_value(&mut value, map);
    if let Ok(mapped) = ty.write(&value) {
        *bytes = mapped;
    }
}

/// A value that was read nests only so deep.
fn map_value(value: &mut Value, map: &mut dyn FnMut(Entity) -> Entity) {
    match value {
        Value::Entity(entity) => *entity = map(*entity),
        Value::Option(Some(value)) => map_value(value, map),
        Value::List(items) => items.iter_mut().for_each(|value| map_value(value, map)),
        Value::Struct(fields) | Value::Variant(_, fields) => {
            fields.iter_mut().for_each(|(_, value)| map_value(value, map));
        }
        _ => {}
    }
}
