//! What goes before the value of an application's message.

use super::{ProtocolError, Put, Reader};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Envelope {
    /// The type's place in the server's catalogue.
    pub(crate) ty: usize,
    pub(crate) tick: u64,
    /// Zero if it is reliable. The others count up from 1.
    pub(crate) serial: u64,
}

impl Envelope {
    pub(crate) const MAX_BYTES: usize = 22;

    pub(crate) fn write(self, body: &mut Vec<u8>) {
        body.put_numbers([self.ty as u64, self.tick, self.serial]);
    }

    pub(crate) fn read(body: &mut Reader<'_>) -> Result<Self, ProtocolError> {
        Ok(Self { ty: body.number32()? as usize, tick: body.number()?, serial: body.number()? })
    }
}

/// What a client needs before it has one entity as that was at some tick.
#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub(crate) id: u32,
    /// How many records it must have applied.
    pub(crate) records: u64,
    /// Components, each with the tick that its value must be from, at least.
    pub(crate) values: Vec<(u32, u64)>,
}

impl Need {
    /// Writes needs for the state of `tick`.
    pub(crate) fn write_all(needs: &[Self], tick: u64, body: &mut Vec<u8>) {
        body.put_number(needs.len() as u64);
        for Self { id, records, values } in needs {
            body.put_numbers([(*id).into(), *records, values.len() as u64]);
            for &(component, from) in values {
                body.put_number(component.into());
                body.put_number(tick.saturating_sub(from));
            }
        }
    }

    pub(crate) fn read_all(tick: u64, body: &mut Reader<'_>) -> Result<Vec<Self>, ProtocolError> {
        let value =
            |body: &mut Reader<'_>| Ok((body.number32()?, tick.saturating_sub(body.number()?)));
        let need = |body: &mut Reader<'_>| {
            let (id, records) = (body.number32()?, body.number()?);
            let values = (0..body.number()?).map(|_| value(body)).collect::<Result<_, _>>()?;
            Ok(Self { id, records, values })
        };
        (0..body.number()?).map(|_| need(body)).collect()
    }
}
