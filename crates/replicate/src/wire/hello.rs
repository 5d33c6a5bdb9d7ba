//! The greeting, in which each side lists its schemas.

use super::agreement::find;
use super::{Features, ProtocolError, Put, Reader};
use crate::collections::BitSet;
use crate::schema::{MAX_COMPONENTS, MAX_NAME_BYTES, MAX_PROPERTIES};
use crate::{ComponentSchema, PropertyType, SchemaRegistry};

/// The version of the wire protocol. Peers of different versions refuse each other.
pub const PROTOCOL_VERSION: u32 = 1;

const MAGIC: &[u8; 4] = b"RNEW";
/// The one encoding of this version: a property's bytes as they are in memory.
const RAW: u8 = 0;

pub(crate) fn write(body: &mut Vec<u8>, registry: &SchemaRegistry, offered: Features) {
    body.put(MAGIC);
    body.put_number(PROTOCOL_VERSION.into());
    offered.write(body);
    body.put_number(registry.iter().count() as u64);
    for schema in registry.iter() {
        body.put_text(schema.name().as_bytes());
        body.put_number(schema.version().into());
        body.put_number(schema.properties().len() as u64);
        for property in schema.properties() {
            body.put_text(property.name().as_bytes());
            body.put(&[property.ty().tag(), RAW]);
            body.put_number(property.size() as u64);
        }
    }
}

/// One of the peer's components that this side has too.
#[derive(Clone, Debug)]
pub(crate) struct Match {
    /// Its position in this side's registry.
    pub(crate) position: usize,
    /// For each of the peer's properties, its position in this side's schema.
    pub(crate) properties: Vec<Option<usize>>,
}

/// Returns the features that the peer offers, and its components, in its order, matched with those
/// of `registry`.
pub(crate) fn read(
    mut body: Reader<'_>,
    registry: &SchemaRegistry,
) -> Result<(Features, Vec<Option<Match>>), ProtocolError> {
    if body.array()? != *MAGIC {
        return Err(ProtocolError::Malformed("the peer does not speak this protocol"));
    }
    let version = body.number32()?;
    if version != PROTOCOL_VERSION {
        return Err(ProtocolError::VersionMismatch { ours: PROTOCOL_VERSION, theirs: version });
    }
    let offered = Features::read(&mut body)?;

    let (mut matches, mut taken) = (Vec::new(), BitSet::default());
    for _ in 0..body.count("schemas", MAX_COMPONENTS)? {
        let name = read_name(&mut body)?;
        let mut position = find(registry, name);
        let is_described = |position: &mut usize| registry.kinds()[*position].descriptor.is_some();
        if position.take_if(is_described).is_some() && offered.has(Features::STATE) {
            return Err(ProtocolError::registered_otherwise(name, "described", "a schema"));
        }
        let schema = position.map(|position| &*registry.kinds()[position].schema);
        let properties = read_properties(&mut body, schema)?;
        if position.is_some_and(|position| !taken.add(position as u32)) {
            return Err(ProtocolError::Malformed("a component is listed twice"));
        }
        matches.push(position.map(|position| Match { position, properties }));
    }
    body.finish()?;
    Ok((offered, matches))
}

fn read_properties(
    body: &mut Reader<'_>,
    schema: Option<&ComponentSchema>,
) -> Result<Vec<Option<usize>>, ProtocolError> {
    let version = body.number32()?;
    let mut matches = Vec::new();
    for _ in 0..body.count("properties in a schema", MAX_PROPERTIES)? {
        let (name, [tag, encoding], size) = (read_name(body)?, body.array()?, body.number()?);
        let index = schema.and_then(|s| s.properties().iter().position(|p| p.name() == name));
        if let Some((schema, index)) = schema.zip(index) {
            let ours = &schema.properties()[index];
            if (tag, encoding, size) != (ours.ty().tag(), RAW, ours.size() as u64) {
                let theirs = PropertyType::from_tag(tag).filter(|_| encoding == RAW);
                return Err(ProtocolError::SchemaMismatch {
                    component: schema.name().into(),
                    property: name.into(),
                    ours: describe(Some(ours.ty()), ours.size() as u64, schema.version()),
                    theirs: describe(theirs, size, version),
                });
            }
            if matches.contains(&Some(index)) {
                return Err(ProtocolError::Malformed("a property is listed twice"));
            }
        }
        matches.push(index);
    }
    Ok(matches)
}

pub(super) fn read_name<'a>(body: &mut Reader<'a>) -> Result<&'a str, ProtocolError> {
    body.clone().count("bytes in a name", MAX_NAME_BYTES)?;
    body.text()
}

fn describe(ty: Option<PropertyType>, size: u64, version: u32) -> String {
    let ty = ty.map_or("an unknown type".into(), |ty| ty.to_string());
    format!("{ty} ({size} bytes, version {version})")
}
