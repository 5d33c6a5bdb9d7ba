//! Structural records: a header, then an entry for each entity that came, went or changed shape.

use renew_ecs::AssetId;

use super::{ProtocolError, Put, Reader};

#[derive(Debug)]
pub(crate) struct Header<'a> {
    pub(crate) tick: u64,
    /// Whether the client has, with this record, every entity that it is meant to.
    pub(crate) complete: bool,
    /// How many that is.
    pub(crate) total: u32,
    /// Geometry that the server no longer has.
    pub(crate) forgotten: &'a [AssetId],
}

impl<'a> Header<'a> {
    pub(crate) fn write(&self, body: &mut Vec<u8>) {
        body.put_number(self.tick);
        body.put(&[self.complete.into()]);
        body.put_number(self.total.into());
        body.put_number(self.forgotten.len() as u64);
        body.put(bytemuck::cast_slice(self.forgotten));
    }

    pub(crate) fn read(body: &mut Reader<'a>) -> Result<Self, ProtocolError> {
        let (tick, flags, total) = (body.number()?, body.byte()?, body.number32()?);
        if tick == 0 || flags > 1 {
            return Err(ProtocolError::Malformed("a record's header is not valid"));
        }
        let length = (body.number32()? as usize).saturating_mul(size_of::<AssetId>());
        let forgotten = bytemuck::cast_slice(body.bytes(length)?);
        Ok(Self { tick, complete: flags == 1, total, forgotten })
    }
}

/// Where an entity hangs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) parent: Option<u32>,
    /// Its `SiblingOrder` on the server.
    pub(crate) order: Option<u32>,
}

/// The start of an entry. After any but `Despawn` comes a list of [`Edit`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Despawn,
    /// The id now stands for this generation, with the listed components and no others.
    Spawn {
        generation: u32,
        place: Place,
    },
    Update {
        place: Place,
    },
}

impl Action {
    pub(crate) fn place(self) -> Option<Place> {
        match self {
            Self::Despawn => None,
            Self::Spawn { place, .. } | Self::Update { place } => Some(place),
        }
    }

    pub(crate) fn write(self, body: &mut Vec<u8>, id: u32) {
        body.put_number(id.into());
        body.put_number(match self {
            Self::Despawn => 0,
            Self::Update { .. } => 1,
            Self::Spawn { generation, .. } => u64::from(generation) + 1,
        });
        if let Some(place) = self.place() {
            body.put_optional(place.parent);
            body.put_optional(place.order);
        }
    }

    #[inline]
    pub(crate) fn read(body: &mut Reader<'_>) -> Result<(u32, Self), ProtocolError> {
        let id = body.number32()?;
        let Some(generation) = body.optional()? else { return Ok((id, Self::Despawn)) };
        let place = Place { parent: body.optional()?, order: body.optional()? };
        Ok((
            id,
            if generation == 0 {
                Self::Update { place }
            } else {
                Self::Spawn { generation, place }
            },
        ))
    }
}

/// What an entry does to one component. After `Write` come the bytes of the mask's properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    Write { component: u32, mask: u64 },
    Remove { component: u32 },
}

impl Edit {
    pub(crate) fn component(self) -> u32 {
        let (Self::Write { component, .. } | Self::Remove { component }) = self;
        component
    }

    pub(crate) fn write(self, body: &mut Vec<u8>) {
        body.put_optional(Some(
            self.component() * 2 + u32::from(matches!(self, Self::Remove { .. })),
        ));
        if let Self::Write { mask, .. } = self {
            body.put_number(mask);
        }
    }

    pub(crate) fn write_end(body: &mut Vec<u8>) {
        body.put_optional(None);
    }

    /// Returns `None` at the end of the list.
    #[inline]
    pub(crate) fn read(body: &mut Reader<'_>) -> Result<Option<Self>, ProtocolError> {
        let Some(code) = body.optional()? else { return Ok(None) };
        let component = code / 2;
        Ok(Some(match code % 2 {
            0 => Self::Write { component, mask: body.number()? },
            _ => Self::Remove { component },
        }))
    }
}
