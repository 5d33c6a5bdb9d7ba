use std::collections::VecDeque;
use std::mem;

use renew_ecs::{AssetId, DecodeError, Entity, World};

use super::ClientEvent;
use super::assets::Assets;
use super::binding::{Binding, Bindings};
use super::texts::Texts;
use super::tree::Tree;
use crate::collections::{BitSet, Links, Paged};
use crate::{ApplyError, SceneReplicator};

/// Unread events beyond this many are dropped. Refusals may use only half, to leave room for the
/// rest.
const MAX_EVENTS: usize = 1024;

/// One component of one entity: its id, and the component's position.
pub(super) type Holder = (u32, usize);

/// A component as the server last described it: in the client's layout, but with the server's handles.
#[derive(Debug, Default)]
pub(super) struct Kept {
    pub(super) bytes: Vec<u8>,
    /// Whether a check has kept it out of the world. Later changes apply to it all the same, so that
    /// the component catches up once it is valid again.
    pub(super) is_refused: bool,
}

/// What a client has received, which outlives a connection.
#[derive(Debug)]
pub(super) struct Replica {
    pub(super) replicator: SceneReplicator,
    pub(super) tree: Tree,
    pub(super) assets: Assets,
    pub(super) texts: Texts,
    /// By position and id: the tick that the value is from, or zero if there is no such component.
    pub(super) ticks: Vec<Paged<u64>>,
    /// By position and id, for the components of which the world does not tell what was sent.
    pub(super) kept: Vec<Paged<Option<Kept>>>,
    /// The ids that each component refers to, since a target may come and go.
    references: Links<Holder, u32>,
    /// The ids for which the world was found not to hold what was put there.
    pub(super) damaged: BitSet,
    /// The scene that the ids belong to, if the server named it.
    scene: Option<u64>,
    pub(super) events: VecDeque<ClientEvent>,
    /// Room to work in.
    candidates: [Vec<u8>; 2],
}

impl Replica {
    pub(super) fn new(replicator: SceneReplicator) -> Self {
        let kinds = replicator.registry().kinds();
        Self {
            ticks: kinds.iter().map(|_| Paged::default()).collect(),
            kept: kinds.iter().map(|_| Paged::default()).collect(),
            texts: Texts::default(),
            assets: Assets::new(replicator.registry().tables()),
            replicator,
            tree: Tree::default(),
            references: Links::default(),
            damaged: BitSet::default(),
            scene: None,
            events: VecDeque::new(),
            candidates: Default::default(),
        }
    }

    /// Notes that the server starts over, with the ids of `scene`.
    pub(super) fn restart(&mut self, scene: Option<u64>) {
        if mem::replace(&mut self.scene, scene) != scene {
            self.forget_scene();
        }
        self.tree.restart();
        self.assets.restart();
    }

    pub(super) fn is_scene_named(&self) -> bool {
        self.scene.is_some()
    }

    /// Notes that the server's handles no longer mean what they did.
    pub(super) fn forget_scene(&mut self) {
        self.tree.disown();
        self.references = Links::default();
    }

    pub(super) fn emit(&mut self, event: ClientEvent) {
        let is_refusal = matches!(event, ClientEvent::Refused(_));
        if self.events.len() < MAX_EVENTS >> usize::from(is_refusal) {
            self.events.push_back(event);
        }
    }

    /// Has `change` bring a copy of the component up to `tick`, which is then mapped and checked.
    pub(super) fn write(
        &mut self,
        world: &mut World,
        binding: &Binding,
        id: u32,
        tick: u64,
        change: impl FnOnce(&mut Vec<u8>),
    ) {
        let position = binding.position;
        let is_new = mem::replace(&mut self.ticks[position][id], tick) == 0;
        let kind = self.replicator.kind(position);
        let mut sent = match self.kept[position].take(id) {
            Some(kept) => kept.bytes,
            None => {
                let held = kind.column.get(world, self.tree.local(id)).filter(|_| !binding.is_kept);
                if held.is_none() && !is_new {
                    change(&mut kind.schema.default_bytes().to_vec());
                    return self.note_loss(id);
                }
                let mut sent = mem::take(&mut self.candidates[0]);
                held.as_deref().unwrap_or(kind.schema.default_bytes()).clone_into(&mut sent);
                sent
            }
        };
        change(&mut sent);
        if binding.varying != 0 {
            let lengths = binding.properties(binding.varying).map(|it| it.slice(&sent).len());
            self.texts.set(id, position, lengths.sum());
        }
        self.commit(world, binding, id, sent);
    }

    /// Points the references to `target` at whatever that id now stands for.
    pub(super) fn retarget(&mut self, world: &mut World, bindings: &Bindings, target: u32) {
        for (id, position) in self.references.holders(target).collect::<Vec<_>>() {
            let Some((binding, kept)) = bindings.at(position).zip(self.kept[position][id].as_ref())
            else {
                continue;
            };
            if !self.is_in_world(world, binding, id, &kept.bytes, binding.shared)
                && let Some(kept) = self.kept[position].take(id)
            {
                self.commit(world, binding, id, kept.bytes);
            }
        }
    }

    /// Whether the world has the properties of `mask` as they were `sent`, but for their handles.
    pub(super) fn is_in_world(
        &self,
        world: &World,
        binding: &Binding,
        id: u32,
        sent: &[u8],
        mask: u64,
    ) -> bool {
        let held = self.replicator.kind(binding.position).column.get(world, self.tree.local(id));
        let mut mapped = sent.to_vec();
        let is_same = |held: &[u8], mapped: &[u8]| {
            binding.properties(mask).all(|it| it.slice(held) == it.slice(mapped))
        };
        self.map(binding, &mut mapped, |_| {}).is_ok()
            && held.is_some_and(|it| is_same(&it, &mapped))
    }

    /// Turns the server's handles into the client's, and tells `seen` of each.
    fn map(
        &self,
        binding: &Binding,
        bytes: &mut Vec<u8>,
        mut seen: impl FnMut(Entity),
    ) -> Result<(), DecodeError> {
        let kind = self.replicator.kind(binding.position);
        kind.column.map_entities(&kind.schema, bytes, &mut |target| {
            seen(target);
            self.tree.resolve(target).unwrap_or(Entity::NULL)
        })
    }

    /// Puts what the server has `sent` into the world, and keeps it if need be.
    fn commit(&mut self, world: &mut World, binding: &Binding, id: u32, sent: Vec<u8>) {
        let entity = self.tree.local(id);
        let outcome = if !world.is_alive(entity) {
            self.note_loss(id);
            Ok(())
        } else if binding.is_kept {
            self.put_shared(world, binding, id, &sent)
        } else {
            self.put(world, (id, binding.position), &sent)
        };
        if binding.is_kept || outcome.is_err() {
            self.kept[binding.position][id] =
                Some(Kept { bytes: sent, is_refused: outcome.is_err() });
        } else {
            self.candidates[0] = sent;
        }
        outcome.unwrap_or_else(|error| self.emit(ClientEvent::Refused(error)));
    }

    /// Writes the shared properties with the client's handles, and leaves the others as they are.
    fn put_shared(
        &mut self,
        world: &mut World,
        binding: &Binding,
        id: u32,
        sent: &[u8],
    ) -> Result<(), ApplyError> {
        let (holder, entity) = ((id, binding.position), self.tree.local(id));
        let ([mut mapped, mut value], mut targets) = (mem::take(&mut self.candidates), Vec::new());
        sent.clone_into(&mut mapped);
        let outcome = self.map(binding, &mut mapped, |target| {
            targets.extend((target != Entity::NULL).then_some(target.index()));
        });
        self.references.set(holder, targets);
        let kind = self.replicator.kind(binding.position);
        outcome.map_err(|error| ApplyError::Refused {
            entity,
            component: kind.schema.name().into(),
            reason: error.to_string(),
        })?;
        let held = kind.column.get(world, entity);
        held.as_deref().unwrap_or(kind.schema.default_bytes()).clone_into(&mut value);
        binding.properties(binding.shared).for_each(|it| it.replace(&mut value, it.slice(&mapped)));
        let outcome = self.put(world, holder, &value);
        self.candidates = [mapped, value];
        outcome
    }

    fn put(
        &mut self,
        world: &mut World,
        holder @ (id, position): Holder,
        bytes: &[u8],
    ) -> Result<(), ApplyError> {
        let entity = self.tree.local(id);
        self.replicator.writer(position).replace(world, entity, bytes)?;
        let kind = self.replicator.kind(position);
        if kind.names_assets {
            self.assets.supply(world, holder, &kind.assets(world, entity, bytes));
        }
        Ok(())
    }

    /// Notes that the application destroyed something of this entity's.
    fn note_loss(&mut self, id: u32) {
        // A stale entity is about to be sent afresh anyway.
        if self.tree.is_fresh(id) {
            self.damaged.insert(id);
        }
    }

    /// Drops what is known of a component, but leaves the world alone. Returns whether there was
    /// any.
    pub(super) fn forget(&mut self, id: u32, position: usize) -> bool {
        let known = self.ticks[position].take(id) != 0;
        if known {
            self.texts.remove(id, position);
            if self.kept[position].take(id).is_some() {
                self.references.set((id, position), []);
            }
            if self.replicator.kind(position).names_assets {
                self.assets.awaited.set((id, position), []);
            }
        }
        known
    }

    pub(super) fn remove(&mut self, world: &mut World, id: u32, position: usize) {
        self.forget(id, position);
        self.replicator.kind(position).column.remove(world, self.tree.local(id));
    }

    pub(super) fn despawn(&mut self, world: &mut World, id: u32) {
        for position in 0..self.ticks.len() {
            self.forget(id, position);
        }
        self.tree.despawn(world, id);
    }

    /// Writes the components that were waiting for an asset once more, since it has come.
    pub(super) fn rewrite_holders(&mut self, world: &mut World, asset: AssetId) {
        for holder @ (id, position) in self.assets.awaited.holders(asset).collect::<Vec<_>>() {
            let held = self.replicator.kind(position).column.get(world, self.tree.local(id));
            if let Some(bytes) = held.map(|bytes| bytes.into_owned()) {
                // Only a local edit can have made it invalid, which an audit will find.
                _ = self.put(world, holder, &bytes);
            }
        }
    }
}
