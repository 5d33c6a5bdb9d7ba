//! The server's types of message, and its limit on them.

use super::{ProtocolError, Put, Reader};
use crate::message::{MAX_MESSAGE_TYPES, MessageTypes};

/// The server's types, matched with a client's.
#[derive(Debug, Default)]
pub(crate) struct Catalogue {
    /// The longest value that the server takes.
    pub(crate) max_bytes: usize,
    /// By the server's id: the type's place on the client.
    pub(crate) places: Vec<Option<usize>>,
}

impl Catalogue {
    pub(crate) fn write(body: &mut Vec<u8>, types: &MessageTypes, max_bytes: u32) {
        body.put_numbers([max_bytes.into(), types.all().len() as u64]);
        for it in types.all() {
            body.put_text(it.name.as_bytes());
            body.put(&[it.is_input.into()]);
            body.put_text(&it.ty.to_bytes());
        }
    }

    pub(crate) fn read(mut body: Reader<'_>, types: &MessageTypes) -> Result<Self, ProtocolError> {
        let (max_bytes, mut places) = (body.number32()? as usize, Vec::new());
        for _ in 0..body.count("types of message", MAX_MESSAGE_TYPES)? {
            let (name, is_input, description) = (body.text()?, body.byte()? != 0, body.blob()?);
            let place = types.all().iter().position(|it| it.name == name);
            if let Some(ours) = place.map(|place| &types.all()[place])
                && (ours.is_input != is_input || ours.ty.to_bytes() != description)
            {
                return Err(ProtocolError::MessageMismatch { name: name.into() });
            }
            places.push(place);
        }
        body.finish().map(|()| Self { max_bytes, places })
    }

    /// The server's id for the client's type at `place`.
    pub(crate) fn id_of(&self, place: usize) -> Option<usize> {
        self.places.iter().position(|it| *it == Some(place))
    }
}
