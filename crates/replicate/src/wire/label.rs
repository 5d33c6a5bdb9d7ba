//! Labels, which announce an asset so that a client that must refuse it can say which it is.

use renew_ecs::AssetId;

use super::{ProtocolError, Put, Reader};

/// A smaller asset goes without, since its label would weigh too much beside it.
pub(crate) const MIN_LABELLED_BYTES: usize = 1024;
pub(crate) const MAX_PATH_BYTES: usize = 512;

#[derive(Debug)]
pub(crate) struct Label<'a> {
    pub(crate) table: u32,
    pub(crate) asset: AssetId,
    pub(crate) bytes: u64,
    /// Of an entity that names it.
    pub(crate) path: &'a str,
}

impl<'a> Label<'a> {
    pub(crate) fn write(&self, body: &mut Vec<u8>) {
        body.put_number(self.table.into());
        body.put(&self.asset.0);
        body.put_number(self.bytes);
        body.put_text(self.path.as_bytes());
    }

    pub(crate) fn read(mut body: Reader<'a>) -> Result<Self, ProtocolError> {
        let (table, asset, bytes) = (body.number32()?, AssetId(body.array()?), body.number()?);
        body.clone().count("bytes in a label's path", MAX_PATH_BYTES)?;
        let path = body.text()?;
        body.finish().map(|()| Self { table, asset, bytes, path })
    }
}
