use hierarchy::Mesh;

use crate::collections::ones;
use crate::wire::datagram::{Runs, UNKNOWN_PROPERTY};
use crate::wire::hello::Match;
use crate::wire::{ProtocolError, Reader};
use crate::{Property, PropertyType, SceneReplicator};

/// How one of the server's components maps to one of the client's.
#[derive(Debug)]
pub(super) struct Binding {
    /// In the client's registry.
    pub(super) position: usize,
    /// The server's properties that the client has too.
    pub(super) shared: u64,
    /// The client's properties, in the server's order.
    properties: Vec<Option<Property>>,
    /// The shared properties that are references.
    references: u64,
    pub(super) is_string: bool,
    /// Whether a message's bytes need nothing of the client: they hold no handle, name no geometry,
    /// and cannot be refused.
    pub(super) is_direct: bool,
}

impl Binding {
    fn new(replicator: &mut SceneReplicator, matched: Match) -> Self {
        let refuses_nothing = replicator.writer(matched.position).refuses_nothing();
        let (position, kind) = (matched.position, replicator.kind(matched.position));
        let local =
            |index: &Option<usize>| index.map(|index| kind.schema.properties()[index].clone());
        let properties: Vec<_> = matched.properties.iter().map(local).collect();
        let mask_of = |wanted: fn(&Property) -> bool| {
            let bits =
                properties.iter().rev().map(|property| property.as_ref().is_some_and(wanted));
            bits.fold(0, |mask, bit| mask << 1 | u64::from(bit))
        };
        let references = mask_of(|property| property.ty() == PropertyType::Entity);
        Self {
            position,
            shared: mask_of(|_| true),
            references,
            is_string: kind.schema.is_string(),
            is_direct: refuses_nothing && references == 0 && !kind.is::<Mesh>(),
            properties,
        }
    }

    pub(super) fn properties(&self, mask: u64) -> impl Iterator<Item = &Property> {
        ones(mask).filter_map(|index| self.properties[index].as_ref())
    }

    pub(super) fn references(&self, mask: u64) -> impl Iterator<Item = &Property> {
        self.properties(mask & self.references)
    }

    /// Reads the bytes that follow a mask in a record, and has `runs` choose its properties.
    pub(super) fn read_payload<'a>(
        &self,
        mask: u64,
        runs: &mut Runs,
        body: &mut Reader<'a>,
    ) -> Result<&'a [u8], ProtocolError> {
        if mask & !self.shared != 0 {
            return Err(UNKNOWN_PROPERTY);
        }
        let length = runs.select(mask);
        if self.is_string && mask != 0 {
            body.text().map(str::as_bytes)
        } else {
            body.bytes(length)
        }
    }
}

/// The bindings, by the server's ids.
#[derive(Debug, Default)]
pub(super) struct Bindings(Vec<Option<(Binding, Runs)>>);

impl Bindings {
    pub(super) fn new(replicator: &mut SceneReplicator, matches: Vec<Option<Match>>) -> Self {
        let mut bind = |matched| {
            let binding = Binding::new(replicator, matched);
            let spans = binding.properties.iter().map(|p| p.as_ref().map_or(0..0, Property::span));
            let runs = Runs::new(spans);
            (binding, runs)
        };
        Self(matches.into_iter().map(|matched| matched.map(&mut bind)).collect())
    }

    #[inline]
    pub(super) fn get(&mut self, component: u32) -> Result<(&Binding, &mut Runs), ProtocolError> {
        match self.0.get_mut(component as usize) {
            Some(Some((binding, runs))) => Ok((binding, runs)),
            _ => Err(ProtocolError::Malformed("a component that was not agreed on")),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u64, &Binding)> {
        (0..)
            .zip(&self.0)
            .filter_map(|(component, binding)| Some((component, &binding.as_ref()?.0)))
    }
}
