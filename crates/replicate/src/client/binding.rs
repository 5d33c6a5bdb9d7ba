use crate::collections::ones;
use crate::wire::agreement::Quantised;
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
    /// The client's properties, in the server's order and with its steps.
    pub(super) properties: Vec<Option<Property>>,
    /// The shared properties of no fixed size.
    pub(super) varying: u64,
    pub(super) is_packed: bool,
    /// Whether the world's value does not tell what the server sent, which must therefore be kept:
    /// its handles are others, or later rows give only parts of its numbers.
    pub(super) is_kept: bool,
    /// Whether a message's bytes need nothing of the client: they are not kept, name no asset, and
    /// cannot be refused.
    pub(super) is_direct: bool,
}

impl Binding {
    fn new(replicator: &mut SceneReplicator, matched: &Match, steps: &[Quantised]) -> Self {
        let refuses_nothing = replicator.writer(matched.position).refuses_nothing();
        let (position, kind) = (matched.position, replicator.kind(matched.position));
        let local = |(place, index): (usize, &Option<usize>)| {
            let mut property = kind.schema.properties()[(*index)?].clone();
            property.step = steps.iter().find(|step| step.1 == place).map(|step| step.2);
            Some(property)
        };
        let properties: Vec<_> = matched.properties.iter().enumerate().map(local).collect();
        let mask_of = |wanted: fn(&Property) -> bool| {
            let bits =
                properties.iter().rev().map(|property| property.as_ref().is_some_and(wanted));
            bits.fold(0, |mask, bit| mask << 1 | u64::from(bit))
        };
        let is_kept = kind.has_references() || !steps.is_empty();
        Self {
            position,
            shared: mask_of(|_| true),
            varying: mask_of(Property::is_varying),
            is_packed: !steps.is_empty(),
            is_kept,
            is_direct: refuses_nothing && !is_kept && !kind.names_assets,
            properties,
        }
    }

    pub(super) fn properties(&self, mask: u64) -> impl Iterator<Item = &Property> {
        ones(mask).filter_map(|index| self.properties[index].as_ref())
    }

    /// Reads the values that follow a mask in a record, and gives each to `take` with its property.
    #[inline(always)]
    pub(super) fn read_values<'a>(
        &self,
        mask: u64,
        body: &mut Reader<'a>,
        mut take: impl FnMut(&Property, &'a [u8]),
    ) -> Result<(), ProtocolError> {
        if mask & !self.shared != 0 {
            return Err(UNKNOWN_PROPERTY);
        }
        for property in self.properties(mask) {
            let value = match property.is_varying() {
                true if property.ty() == PropertyType::String => body.text()?.as_bytes(),
                true => body.blob()?,
                false => body.bytes(property.size())?,
            };
            take(property, value);
        }
        Ok(())
    }
}

/// The bindings, by the server's ids.
#[derive(Debug, Default)]
pub(super) struct Bindings {
    all: Vec<Option<(Binding, Runs)>>,
    /// By the client's positions: the server's id.
    ids: Vec<Option<usize>>,
}

impl Bindings {
    /// The `steps` are in the order of their components.
    pub(super) fn new(
        replicator: &mut SceneReplicator,
        matches: &[Option<Match>],
        steps: &[Quantised],
    ) -> Self {
        let mut ids = vec![None; replicator.registry().kinds().len()];
        let mut bind = |id, matched: &Match| {
            let [from, to] = [id, id + 1].map(|id| steps.partition_point(|step| step.0 < id));
            let binding = Binding::new(replicator, matched, &steps[from..to]);
            let spans = binding.properties.iter().map(|p| p.as_ref().map_or(0..0, Property::span));
            let runs = Runs::new(spans);
            ids[matched.position] = Some(id);
            (binding, runs)
        };
        let all = matches.iter().enumerate().map(|(id, it)| Some(bind(id, it.as_ref()?))).collect();
        Self { all, ids }
    }

    #[inline]
    pub(super) fn get(&mut self, component: u32) -> Result<(&Binding, &mut Runs), ProtocolError> {
        match self.all.get_mut(component as usize) {
            Some(Some((binding, runs))) => Ok((binding, runs)),
            _ => Err(ProtocolError::Malformed("a component that was not agreed on")),
        }
    }

    /// The binding of the component at a position of the client's.
    pub(super) fn at(&self, position: usize) -> Option<&Binding> {
        Some(&self.all[(*self.ids.get(position)?)?].as_ref()?.0)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u64, &Binding)> {
        (0..)
            .zip(&self.all)
            .filter_map(|(component, binding)| Some((component, &binding.as_ref()?.0)))
    }
}
