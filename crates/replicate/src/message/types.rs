//! The registered types of message.

use std::any::TypeId;
use std::sync::Arc;

use renew_ecs::description::{Field, Type};
use renew_ecs::{DecodeError, Decoder, Described, Entity};

use super::{AnyValue, SendError};
use crate::schema::MAX_NAME_BYTES;
use crate::{ProtocolError, SceneReplicator, SchemaError};

pub(crate) const MAX_MESSAGE_TYPES: usize = 1024;

type Map<'a> = &'a mut dyn FnMut(Entity) -> Entity;

#[derive(Debug)]
pub(crate) struct MessageType {
    pub(crate) name: &'static str,
    pub(crate) is_input: bool,
    pub(crate) ty: Type,
    pub(crate) id: TypeId,
    decode: fn(&[u8], Map<'_>) -> Result<AnyValue, DecodeError>,
}

impl MessageType {
    /// Returns the value, with its handles passed through `map`.
    pub(crate) fn decode(&self, bytes: &[u8], map: Map<'_>) -> Result<AnyValue, ProtocolError> {
        (self.decode)(bytes, map).map_err(|error| self.fault(&error))
    }

    /// As [`decode`](Self::decode), for bytes from a client.
    pub(crate) fn decode_checked(
        &self,
        bytes: &[u8],
        map: Map<'_>,
    ) -> Result<AnyValue, ProtocolError> {
        self.ty.check(bytes).map_err(|error| self.fault(&error))?;
        self.decode(bytes, map)
    }

    fn fault(&self, error: &DecodeError) -> ProtocolError {
        ProtocolError::InvalidMessage { name: self.name.into(), reason: error.to_string() }
    }
}

/// In the order of their registration. On a server, a type's place is its id on the wire.
#[derive(Clone, Debug, Default)]
pub(crate) struct MessageTypes(Vec<Arc<MessageType>>);

impl MessageTypes {
    pub(crate) fn all(&self) -> &[Arc<MessageType>] {
        &self.0
    }

    /// The place of `T`, if it is registered for this use.
    pub(crate) fn place_of<T: Described>(&self, is_input: bool) -> Result<usize, SendError> {
        let is_it = |it: &Arc<MessageType>| (it.id, it.is_input) == (TypeId::of::<T>(), is_input);
        self.0.iter().position(is_it).ok_or(SendError::Unregistered { name: T::NAME })
    }

    pub(crate) fn input(&self) -> Option<&MessageType> {
        self.0.iter().find(|it| it.is_input).map(|it| &**it)
    }

    fn add<T: Described>(&mut self, is_input: bool) -> Result<(), SchemaError> {
        let (name, id, ty) = (T::NAME, TypeId::of::<T>(), Type::of::<T>());
        let reason = if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            "needs a name of 1 to 255 bytes"
        } else if self.0.iter().any(|it| it.name == name) {
            "is already registered"
        } else if self.0.len() == MAX_MESSAGE_TYPES {
            "is one more than the 1,024 that there may be"
        } else if is_input && self.input().is_some() {
            "would be a second type of input"
        } else if has_local_field(&ty) {
            "has a local field, but a message is sent whole"
        } else {
            let decode = |bytes: &[u8], map: Map<'_>| {
                let mut value = Decoder::value_of::<T>(bytes)?;
                value.map_entities(map);
                Ok(Box::new(value) as AnyValue)
            };
            self.0.push(Arc::new(MessageType { name, is_input, ty, id, decode }));
            return Ok(());
        };
        Err(SchemaError::Message { name: name.into(), reason })
    }
}

fn has_local_field(ty: &Type) -> bool {
    let any = |fields: &[Field]| fields.iter().any(|it| it.is_local() || has_local_field(it.ty()));
    match ty {
        Type::Option(item) | Type::List(item) | Type::Array(item, _) => has_local_field(item),
        Type::Enum(it) => it.variants().iter().any(|variant| any(variant.fields())),
        _ => any(ty.fields()),
    }
}

impl SceneReplicator {
    /// Makes `T` a message that either side may send. Peers match types by name, and a type that
    /// both have must have the same description.
    ///
    /// # Errors
    /// If the name is taken or is too long, or a field is local.
    pub fn register_message<T: Described>(&mut self) -> Result<(), SchemaError> {
        self.messages.add::<T>(false)
    }

    /// Makes `T` what clients [send for each tick](crate::Client::send_input).
    ///
    /// # Errors
    /// As [`register_message`](Self::register_message), or if there is a type of input already.
    pub fn register_input<T: Described>(&mut self) -> Result<(), SchemaError> {
        self.messages.add::<T>(true)
    }
}
