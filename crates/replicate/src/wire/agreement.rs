//! What a greeting cannot list: described components, tables of assets, and steps.
//!
//! The client sends `Describe` straight after its `Hello`, and the server answers with `Agree`.

use super::hello::{Match, read_name};
use super::{ProtocolError, Put, Reader};
use crate::collections::BitSet;
use crate::schema::{MAX_COMPONENTS, MAX_PROPERTIES, MAX_TABLES, Step};
use crate::{ComponentHash, ComponentSchema, SchemaRegistry};

const TWICE: ProtocolError = ProtocolError::Malformed("a component or property is listed twice");
const UNKNOWN: ProtocolError = ProtocolError::Malformed("an agreement on what was not offered");

/// What the server has of all that a client described.
#[derive(Debug, Default)]
pub(crate) struct Description {
    /// By the client's places.
    pub(crate) matches: Vec<Option<Match>>,
    /// By the server's tables: the client's number for it.
    pub(crate) tables: Vec<Option<u32>>,
}

impl Description {
    pub(crate) fn write(body: &mut Vec<u8>, registry: &SchemaRegistry) {
        body.put_number(registry.described().len() as u64);
        for kind in registry.described() {
            body.put_text(kind.schema.name().as_bytes());
            body.put_number(kind.schema.version().into());
            body.put_number(kind.schema.properties().len() as u64);
            for property in kind.schema.properties() {
                body.put_text(property.name().as_bytes());
                body.put_text(&property.description);
            }
        }
        body.put_number(registry.tables().len() as u64);
        registry.tables().iter().for_each(|table| body.put_text(table.name().as_bytes()));
    }

    pub(crate) fn read(
        mut body: Reader<'_>,
        registry: &SchemaRegistry,
    ) -> Result<Self, ProtocolError> {
        let (mut matches, mut taken) = (Vec::new(), BitSet::default());
        for _ in 0..body.count("schemas", MAX_COMPONENTS)? {
            let name = read_name(&mut body)?;
            let position = find(registry, name);
            let kind = position.map(|position| &registry.kinds()[position]);
            if kind.is_some_and(|kind| kind.descriptor.is_none()) {
                return Err(ProtocolError::registered_otherwise(name, "a schema", "described"));
            }
            let properties = read_properties(&mut body, kind.map(|kind| &*kind.schema))?;
            if position.is_some_and(|position| !taken.add(position as u32)) {
                return Err(TWICE);
            }
            matches.push(position.map(|position| Match { position, properties }));
        }
        let mut tables = vec![None; registry.tables().len()];
        for number in 0..body.count("tables of assets", MAX_TABLES)? as u32 {
            let name = read_name(&mut body)?;
            let ours = registry.tables().iter().position(|table| table.name() == name);
            ours.into_iter().for_each(|place| tables[place] = Some(number));
        }
        body.finish().map(|()| Self { matches, tables })
    }
}

/// The position of the component of this very name.
pub(super) fn find(registry: &SchemaRegistry, name: &str) -> Option<usize> {
    let position = registry.position(ComponentHash::of(name));
    position.filter(|&position| registry.kinds()[position].schema.name() == name)
}

fn read_properties(
    body: &mut Reader<'_>,
    schema: Option<&ComponentSchema>,
) -> Result<Vec<Option<usize>>, ProtocolError> {
    let version = body.number32()?;
    let mut matches = Vec::new();
    for _ in 0..body.count("properties in a schema", MAX_PROPERTIES)? {
        let (name, description) = (read_name(body)?, body.blob()?);
        let index = schema.and_then(|s| s.properties().iter().position(|p| p.name() == name));
        if let Some((schema, index)) = schema.zip(index)
            && *schema.properties()[index].description != *description
        {
            return Err(ProtocolError::SchemaMismatch {
                component: schema.name().into(),
                property: name.into(),
                ours: format!("of one type (version {})", schema.version()),
                theirs: format!("of another (version {version})"),
            });
        }
        if index.is_some() && matches.contains(&index) {
            return Err(TWICE);
        }
        matches.push(index);
    }
    Ok(matches)
}

/// Writes `Agree`. `shared` gives the mask of the properties that both sides have, by position.
pub(crate) fn write(
    body: &mut Vec<u8>,
    registry: &SchemaRegistry,
    description: &Description,
    shared: impl Fn(usize) -> u64,
) {
    body.put_number(description.matches.iter().flatten().count() as u64);
    for (place, matched) in description.matches.iter().enumerate() {
        let Some(Match { position, properties }) = matched else { continue };
        let count = registry.kinds()[*position].schema.properties().len();
        [*position, place, count].into_iter().for_each(|number| body.put_number(number as u64));
        for ours in 0..count {
            let theirs = properties.iter().position(|&index| index == Some(ours));
            body.put_optional(theirs.map(|index| index as u32));
        }
    }
    for (position, kind) in registry.kinds().iter().enumerate() {
        for (index, property) in kind.schema.properties().iter().enumerate() {
            if let Some(step) = property.step.filter(|_| shared(position) >> index & 1 != 0) {
                [position, index].into_iter().for_each(|number| body.put_number(number as u64));
                body.put(&step.length.to_le_bytes());
            }
        }
    }
}

/// A step, after the server's ids of its component and property.
pub(crate) type Quantised = (usize, usize, Step);

/// Reads `Agree`: adds the described components to `matches`, which are by the server's ids.
pub(crate) fn read(
    mut body: Reader<'_>,
    registry: &SchemaRegistry,
    matches: &mut Vec<Option<Match>>,
) -> Result<Vec<Quantised>, ProtocolError> {
    let (schemas, mut taken) = (matches.len(), BitSet::default());
    for _ in 0..body.count("schemas", MAX_COMPONENTS)? {
        let (id, place) = (body.count("schemas", 2 * MAX_COMPONENTS)?, body.number32()?);
        let schema = &registry.described().get(place as usize).ok_or(UNKNOWN)?.schema;
        let mut properties = Vec::new();
        for _ in 0..body.count("properties in a schema", MAX_PROPERTIES)? {
            let index = body.optional()?.map(|index| index as usize);
            if index.is_some_and(|index| index >= schema.properties().len()) {
                return Err(UNKNOWN);
            } else if index.is_some() && properties.contains(&index) {
                return Err(TWICE);
            }
            properties.push(index);
        }
        matches.resize_with(matches.len().max(id + 1), || None);
        let position = registry.iter().count() + place as usize;
        let old = matches[id].replace(Match { position, properties });
        if id < schemas || old.is_some() || !taken.add(place) {
            return Err(TWICE);
        }
    }

    let mut steps = Vec::new();
    while !body.is_empty() {
        let (id, index) = (body.number32()? as usize, body.number32()? as usize);
        let length = f64::from_le_bytes(body.array()?);
        let step = || {
            let Match { position, properties } = matches.get(id)?.as_ref()?;
            let schema = &registry.kinds()[*position].schema;
            Step::stored(schema.properties()[(*properties.get(index)?)?].ty(), length)
        };
        if steps.last().is_some_and(|&(before, at, _)| (before, at) >= (id, index)) {
            return Err(TWICE);
        }
        steps.push((id, index, step().ok_or(ProtocolError::Malformed("a step is not valid"))?));
    }
    Ok(steps)
}
