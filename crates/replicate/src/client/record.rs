//! A structural record, which is checked whole and only then applied.

use renew_ecs::World;
use renew_tree::find_loops;

use super::ClientOptions;
use super::binding::Bindings;
use super::replica::Replica;
use crate::collections::Paged;
use crate::wire::record::{Action, Edit, Header};
use crate::wire::{ProtocolError, Reader};

#[derive(Debug)]
struct Entry<'a> {
    id: u32,
    action: Action,
    /// From the entry's first edit on.
    edits: Reader<'a>,
}

/// A record that is known to leave a sound forest.
#[derive(Debug)]
pub(super) struct Record<'a> {
    pub(super) header: Header<'a>,
    entries: Vec<Entry<'a>>,
}

impl<'a> Record<'a> {
    pub(super) fn check(
        mut body: Reader<'a>,
        replica: &Replica,
        bindings: &mut Bindings,
        options: &ClientOptions,
    ) -> Result<Self, ProtocolError> {
        let mut record = Self { header: Header::read(&mut body)?, entries: Vec::new() };
        // By id: the entry's position plus one.
        let mut listed = Paged::<u32>::default();
        let mut text_bytes = replica.texts.bytes;
        while !body.is_empty() {
            let (id, action) = Action::read(&mut body)?;
            if id >= options.max_entities {
                let (what, limit) = ("entities", options.max_entities.into());
                return Err(ProtocolError::LimitExceeded { what, limit });
            }
            let is_known = replica.tree.get(id).is_some();
            if listed[id] != 0 {
                return Err(ProtocolError::Malformed("an entity is listed twice"));
            } else if !is_known && !matches!(action, Action::Spawn { .. }) {
                return Err(ProtocolError::Malformed("an entity that was never spawned"));
            }
            record.entries.push(Entry { id, action, edits: body });
            listed[id] = record.entries.len() as u32;
            // The components that an entity had go, unless this is an update.
            let updated = matches!(action, Action::Update { .. }).then_some(id);
            if is_known && updated.is_none() {
                text_bytes -= replica.texts.of_entity(id);
            }
            if action != Action::Despawn {
                check_edits(&mut body, replica, bindings, updated, &mut text_bytes)?;
            }
        }
        if text_bytes > options.max_text_bytes {
            let (what, limit) = ("bytes of text", options.max_text_bytes);
            return Err(ProtocolError::LimitExceeded { what, limit });
        }
        record.check_links(replica, &listed)?;
        Ok(record)
    }

    fn check_links(&self, replica: &Replica, listed: &Paged<u32>) -> Result<(), ProtocolError> {
        let before = |id| replica.tree.get(id).map(|remote| remote.place);
        let after = |id| match listed[id] {
            0 => before(id),
            number => self.entries[number as usize - 1].action.place(),
        };
        let parent = |id| after(id)?.parent;
        let ids = || self.entries.iter().map(|entry| entry.id);
        if ids().filter_map(parent).any(|parent| after(parent).is_none()) {
            return Err(ProtocolError::Malformed("a parent that does not exist"));
        }
        // A loop has a moved entity in it, or else only new ones. So a new entity need not climb
        // past an old one, and a deep scene can arrive in many pieces.
        let moved = ids().filter(|&id| before(id).is_some_and(|old| old.parent != parent(id)));
        let is_new = |&id: &u32| before(id).is_none();
        if find_loops(moved, parent).is_empty()
            && find_loops(ids().filter(is_new), |id| parent(id).filter(is_new)).is_empty()
        {
            return Ok(());
        }
        Err(ProtocolError::Malformed("an entity would be its own ancestor"))
    }

    /// The ids that it sends whole or despawns.
    pub(super) fn renewed(&self) -> impl Iterator<Item = u32> {
        let renews = |entry: &&Entry<'_>| !matches!(entry.action, Action::Update { .. });
        self.entries.iter().filter(renews).map(|entry| entry.id)
    }

    /// With `sweep`, also destroys whatever is still stale.
    pub(super) fn apply(
        self,
        world: &mut World,
        replica: &mut Replica,
        bindings: &mut Bindings,
        sweep: bool,
    ) -> Result<(), ProtocolError> {
        // The ids that now stand for another entity, or for none.
        let mut replaced = Vec::new();
        for &Entry { id, action, .. } in &self.entries {
            match action {
                Action::Update { .. } => continue,
                Action::Spawn { generation, .. } if replica.tree.is(id, generation) => {
                    if world.is_alive(replica.tree.local(id)) {
                        continue;
                    }
                    replica.tree.revive(world, id);
                }
                _ if replica.tree.get(id).is_some() => replica.despawn(world, id),
                _ => {}
            }
            replaced.push(id);
        }

        let served = replica.assets.publish_arrived(world);
        // The components that an entity had before its spawn entry, which may not list them again.
        let mut doubtful = Vec::new();
        for &Entry { id, action, .. } in &self.entries {
            match action {
                Action::Spawn { generation, place } => {
                    if replica.tree.get(id).is_some() {
                        let known = (0..replica.ticks.len()).filter(|&at| replica.forget(id, at));
                        let shared = bindings.iter().map(|(_, binding)| binding.position);
                        doubtful.extend(known.chain(shared).map(|position| (id, position)));
                    }
                    replica.tree.adopt(world, id, generation);
                    replica.tree.loosen(id, place);
                }
                Action::Update { place }
                    if replica.tree.get(id).is_some_and(|r| r.place != place) =>
                {
                    replica.tree.loosen(id, place);
                }
                Action::Update { .. } | Action::Despawn => {}
            }
        }

        for entry in self.entries.iter().filter(|entry| entry.action != Action::Despawn) {
            let mut edits = entry.edits;
            while let Some(edit) = Edit::read(&mut edits)? {
                let (binding, _) = bindings.get(edit.component())?;
                if let Edit::Write { mask, .. } = edit {
                    let mut read = Ok(());
                    replica.write(world, binding, entry.id, self.header.tick, |sent| {
                        read = binding
                            .read_values(mask, &mut edits, |it, value| it.replace(sent, value));
                    });
                    read?;
                } else {
                    replica.remove(world, entry.id, binding.position);
                }
            }
        }
        for (id, position) in doubtful {
            if replica.ticks[position][id] == 0 {
                replica.remove(world, id, position);
            }
        }
        replica.tree.hang_loose(world);

        if sweep {
            let stale = replica.tree.stale();
            stale.iter().for_each(|&id| replica.despawn(world, id));
            replica.tree.hang_loose(world);
            replaced.extend(stale);
        }
        replaced.into_iter().for_each(|id| replica.retarget(world, bindings, id));
        let kinds = replica.replicator.registry().kinds();
        replica.assets.release(world, kinds, self.header.forgotten, sweep);
        // To hooks and cursors, an asset that comes after a component that names it is a write to that.
        served.into_iter().for_each(|asset| replica.rewrite_holders(world, asset));
        Ok(())
    }
}

/// Checks the edits of a spawn or of the `updated` id, and brings `text_bytes` up to date.
fn check_edits(
    body: &mut Reader<'_>,
    replica: &Replica,
    bindings: &mut Bindings,
    updated: Option<u32>,
    text_bytes: &mut u64,
) -> Result<(), ProtocolError> {
    let mut last = None;
    while let Some(edit) = Edit::read(body)? {
        let (binding, _) = bindings.get(edit.component())?;
        if last.replace(edit.component()) >= Some(edit.component()) {
            return Err(ProtocolError::Malformed("components are out of order"));
        }
        let old_text = || updated.map_or(0, |id| replica.texts.of_component(id, binding.position));
        let Edit::Write { mask, .. } = edit else {
            *text_bytes -= old_text();
            continue;
        };
        binding.read_values(mask, body, |property, value| {
            *text_bytes += if property.is_varying() { value.len() as u64 } else { 0 };
        })?;
        let is_new = || updated.is_none_or(|id| replica.ticks[binding.position][id] == 0);
        if mask != binding.shared && is_new() {
            return Err(ProtocolError::Malformed("a new component lacks a property"));
        }
        // What some of several fields replace is not known, so it counts until the record is applied.
        if binding.varying != 0 && mask & binding.varying == binding.varying {
            *text_bytes -= old_text();
        }
    }
    Ok(())
}
