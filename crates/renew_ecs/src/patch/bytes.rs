//! A patch as bytes. `docs/history.md` gives the layout.

use std::collections::BTreeMap;
use std::sync::Arc;

use twox_hash::XxHash64;

use super::{CarriedAsset, Edit, Edits, Parts, Patch, PatchError};
use crate::asset::Encoded;
use crate::description::Type;
use crate::{AssetId, DecodeError, Decoder, Encoder, Persist, StableId};

const MAGIC: [u8; 4] = *b"RNWP";
const VERSION: u64 = 1;

impl Patch {
    /// The patch as bytes that are the same on every machine, and that every later release reads.
    ///
    /// They describe the types that they hold, so they still apply after a type's fields have
    /// changed, as a saved world still loads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut output = Encoder::new();
        output.raw(&MAGIC);
        output.varint(VERSION);
        write_map(&self.lives, &mut output, |id, is_made, output| (*id, *is_made).encode(output));
        write_map(&self.types, &mut output, |name, Edits { ty, by_owner }, output| {
            output.short_text(name);
            output.short_bytes(&ty.to_bytes());
            write_map(by_owner, output, |owner, Edit { before, after }, output| {
                owner.encode(output);
                for side in [before, after] {
                    output.short_bytes(side.as_ref().map_or(&[], Parts::as_bytes));
                }
            });
        });
        write_map(&self.assets, &mut output, |_, CarriedAsset { table, data }, output| {
            output.short_text(table);
            output.short_bytes(&data.to_bytes());
        });
        XxHash64::oneshot(0, &output.bytes).encode(&mut output);
        output.into_bytes()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Time and memory follow the length.
    ///
    /// # Errors
    /// If the bytes are anything but one whole patch, of a version that this release knows.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, PatchError> {
        let (content, checksum) = bytes.split_last_chunk().unwrap_or((&[], &[0; 8]));
        let input = &mut Decoder::new(content);
        if input.raw() != Ok(MAGIC) {
            return Err(DecodeError::new("it does not start as a patch does").into());
        }
        let version = input.varint()?;
        if version > VERSION {
            return Err(PatchError::Newer(version));
        }
        if version < VERSION || XxHash64::oneshot(0, content) != u64::from_le_bytes(*checksum) {
            return Err(DecodeError::new("its content does not match its checksum").into());
        }
        let patch = Self {
            lives: read_map(input, <(StableId, bool)>::decode)?,
            types: read_map(input, |input| Ok((input.short_text()?.into(), read_edits(input)?)))?,
            assets: read_map(input, |input| {
                let (table, bytes) = (input.short_text()?.into(), input.short_bytes()?);
                let data = Arc::new(Encoded(bytes.into()));
                Ok((AssetId(blake3::hash(bytes).into()), CarriedAsset { table, data }))
            })?,
        };
        input.finish()?;
        patch.check_lives()?;
        Ok(patch)
    }

    /// Nothing may be there before an entity is made, or after it is removed.
    fn check_lives(&self) -> Result<(), DecodeError> {
        let mut edits = self.types.values().flat_map(|edits| &edits.by_owner);
        let is_sound = edits.all(|(owner, edit)| match self.lives.get(owner) {
            Some(true) => edit.before.is_none(),
            Some(false) => edit.after.is_none(),
            None => true,
        });
        if is_sound && !self.lives.contains_key(&StableId::NULL) {
            return Ok(());
        }
        Err(DecodeError::new("it changes an entity that is not there to change"))
    }
}

fn read_edits(input: &mut Decoder<'_>) -> Result<Edits, DecodeError> {
    let ty = Arc::new(Type::from_bytes(input.short_bytes()?)?);
    let by_owner = read_map(input, |input| {
        let owner = StableId::decode(input)?;
        let mut side = || {
            let bytes = Some(input.short_bytes()?).filter(|bytes| !bytes.is_empty());
            bytes.map(|bytes| Parts::from_bytes(&ty, bytes)).transpose()
        };
        let (before, after) = (side()?, side()?);
        let is_sound = match (&before, &after) {
            (Some(before), Some(after)) => before.places().eq(after.places()),
            (Some(whole), None) | (None, Some(whole)) => {
                whole.places().count() == Parts::count_for(&ty)
            }
            (None, None) => false,
        };
        let edit = is_sound.then_some(Edit { before, after });
        Ok((owner, edit.ok_or(DecodeError::new("a change lacks some of its fields"))?))
    })?;
    if by_owner.is_empty() {
        return Err(DecodeError::new("a type has no changes"));
    }
    Ok(Edits { ty, by_owner })
}

fn write_map<K, V>(
    map: &BTreeMap<K, V>,
    output: &mut Encoder,
    mut write: impl FnMut(&K, &V, &mut Encoder),
) {
    output.varint(map.len() as u64);
    map.iter().for_each(|(key, value)| write(key, value, output));
}

fn read_map<K: Ord, V>(
    input: &mut Decoder<'_>,
    read: impl FnMut(&mut Decoder<'_>) -> Result<(K, V), DecodeError>,
) -> Result<BTreeMap<K, V>, DecodeError> {
    let entries = input.short_list(read)?;
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        return Err(DecodeError::new("its entries are repeated or out of order"));
    }
    Ok(entries.into_iter().collect())
}
