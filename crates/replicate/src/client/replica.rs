use std::collections::{BTreeMap, VecDeque};

use hierarchy::Mesh;
use renew_ecs::{Entity, World};

use super::ClientEvent;
use super::binding::Binding;
use super::geometries::Geometries;
use super::references::References;
use super::texts::Texts;
use super::tree::Tree;
use crate::SceneReplicator;
use crate::collections::{BitSet, Paged};
use crate::schema::Kind;
use crate::wire::datagram::Runs;

/// Unread events beyond this many are dropped. Refusals may use only half, to leave room for the
/// rest.
const MAX_EVENTS: usize = 1024;

/// What a client has received, which outlives a connection.
#[derive(Debug)]
pub(super) struct Replica {
    pub(super) replicator: SceneReplicator,
    pub(super) tree: Tree,
    pub(super) geometries: Geometries,
    pub(super) texts: Texts,
    /// By position and id: the tick that the value is from, or zero if there is no such component.
    pub(super) ticks: Vec<Paged<u64>>,
    pub(super) references: References,
    /// By id and position: values that a check kept out of the world. Later changes apply to these,
    /// so that the component catches up once it is valid again.
    pub(super) refused: BTreeMap<(u32, usize), Vec<u8>>,
    /// The ids for which the world was found not to hold what was put there.
    pub(super) damaged: BitSet,
    /// The scene that the ids belong to, if the server named it.
    scene: Option<u64>,
    pub(super) events: VecDeque<ClientEvent>,
    candidate: Vec<u8>,
}

impl Replica {
    pub(super) fn new(replicator: SceneReplicator) -> Self {
        Self {
            ticks: replicator.registry().iter().map(|_| Paged::default()).collect(),
            texts: Texts::new(replicator.registry().kinds().len()),
            replicator,
            tree: Tree::default(),
            geometries: Geometries::default(),
            references: References::default(),
            refused: BTreeMap::new(),
            damaged: BitSet::default(),
            scene: None,
            events: VecDeque::new(),
            candidate: Vec::new(),
        }
    }

    /// Notes that the server starts over, with the ids of `scene`.
    pub(super) fn restart(&mut self, scene: Option<u64>) {
        if std::mem::replace(&mut self.scene, scene) != scene {
            self.forget_scene();
        }
        self.tree.restart();
        self.geometries.restart();
    }

    pub(super) fn is_scene_named(&self) -> bool {
        self.scene.is_some()
    }

    /// Notes that the server's handles no longer mean what they did.
    pub(super) fn forget_scene(&mut self) {
        self.tree.disown();
        self.references = References::default();
    }

    pub(super) fn emit(&mut self, event: ClientEvent) {
        let is_refusal = matches!(event, ClientEvent::Refused(_));
        if self.events.len() < MAX_EVENTS >> usize::from(is_refusal) {
            self.events.push_back(event);
        }
    }

    /// The component as the server last described it, in the client's layout and handles.
    pub(super) fn current<'a>(
        &'a self,
        world: &'a World,
        id: u32,
        position: usize,
    ) -> Option<&'a [u8]> {
        let refused = self.refused.get(&(id, position)).map(Vec::as_slice);
        refused.or_else(|| self.replicator.kind(position).column.get(world, self.tree.local(id)))
    }

    /// Applies the properties that `runs` has chosen by way of a copy, which may be mapped, checked
    /// or new.
    pub(super) fn write(
        &mut self,
        world: &mut World,
        binding: &Binding,
        id: u32,
        tick: u64,
        runs: &Runs,
        payload: &[u8],
    ) {
        let (position, mask) = (binding.position, runs.mask());
        let is_new = std::mem::replace(&mut self.ticks[position][id], tick) == 0;
        let mut candidate = std::mem::take(&mut self.candidate);
        let Kind { schema, .. } = self.replicator.kind(position);
        let current = self.current(world, id, position);
        let lost = current.is_none() && !is_new;
        current.unwrap_or(schema.default_bytes()).clone_into(&mut candidate);

        if binding.is_string && mask != 0 {
            payload.clone_into(&mut candidate);
            self.texts.set(id, position, payload);
        } else {
            runs.scatter(payload, &mut candidate);
        }
        for property in binding.references(mask) {
            let target = bytemuck::pod_read_unaligned(&candidate[property.span()]);
            self.references.set((id, position, property.offset()), target);
            self.map_reference(target, &mut candidate[property.span()]);
        }
        if lost {
            self.note_loss(id);
        } else {
            self.commit(world, id, position, &candidate);
        }
        self.candidate = candidate;
    }

    /// Points the references to `target` at whatever that id now stands for.
    pub(super) fn retarget(&mut self, world: &mut World, target: u32) {
        for holder @ (id, position, offset) in self.references.holders_of(target) {
            let Some(current) = self.current(world, id, position) else { continue };
            let mut candidate = current.to_vec();
            let field = &mut candidate[offset..][..size_of::<Entity>()];
            self.map_reference(self.references.get(holder), field);
            if candidate != current {
                self.commit(world, id, position, &candidate);
            }
        }
    }

    fn map_reference(&self, target: Entity, field: &mut [u8]) {
        field.copy_from_slice(bytemuck::bytes_of(
            &self.tree.resolve(target).unwrap_or(Entity::NULL),
        ));
    }

    fn commit(&mut self, world: &mut World, id: u32, position: usize, bytes: &[u8]) {
        let entity = self.tree.local(id);
        if !world.is_alive(entity) {
            return self.note_loss(id);
        }
        if let Err(error) = self.replicator.writer(position).replace(world, entity, bytes) {
            bytes.clone_into(self.refused.entry((id, position)).or_default());
            return self.emit(ClientEvent::Refused(error));
        }
        self.refused.remove(&(id, position));
        if self.replicator.kind(position).is::<Mesh>() {
            self.geometries.publish(world, bytemuck::pod_read_unaligned(bytes));
        }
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
            self.references.remove(id, position);
            self.texts.remove(id, position);
            self.refused.remove(&(id, position));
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

    /// Writes the meshes that these entities still have once more, since their geometry has come.
    pub(super) fn rewrite_meshes(&mut self, world: &mut World, served: Vec<(Entity, Mesh)>) {
        let kinds = self.replicator.registry().kinds();
        let Some(position) = kinds.iter().position(Kind::is::<Mesh>) else { return };
        for (entity, mesh) in served {
            if world.get(entity) == Some(&mesh) {
                let written = self.replicator.writer(position).replace(world, entity, &mesh.hash);
                debug_assert!(written.is_ok(), "a built-in is never refused");
            }
        }
    }
}
