//! What a client should hold, worked out the slow and obvious way.

use std::collections::BTreeMap;

use hierarchy::Transient;
use renew_ecs::{Assets, Entity, World};
use renew_scene::{Parent, SiblingOrder};
use renew_visual::{Holes, Indices};
use replicate::{Audience, Client, ClientId, ComponentSchema, Interest, Owner, PropertyType};

use crate::session::Party;

/// An [`Interest`] that can be read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    pub(crate) only: Option<Vec<Entity>>,
    pub(crate) except: Vec<Entity>,
    pub(crate) client: ClientId,
    /// The name of the one component that is private.
    pub(crate) private: &'static str,
    /// The name of the one property of floats that has a step, which is 1.
    pub(crate) rounded: &'static str,
}

impl Choice {
    pub(crate) fn of(client: ClientId, [private, rounded]: [&'static str; 2]) -> Self {
        Self { client, private, rounded, ..Self::default() }
    }

    fn admits(&self, scene: &World, entity: Entity, schema: &ComponentSchema) -> bool {
        schema.name() != self.private
            || scene.get(entity) == Some(&Owner(self.client))
            || scene
                .get::<Audience>(entity)
                .is_some_and(|it| it.includes(schema.hash(), self.client))
    }

    pub(crate) fn interest(&self) -> Interest {
        self.only.clone().map_or(Interest::all(), Interest::only).except(self.except.clone())
    }
}

pub(crate) fn link(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<Parent>(entity).map(|parent| parent.0).filter(|&parent| world.is_alive(parent))
}

/// The entity and its ancestors by `parent`, each once.
fn climb(entity: Entity, parent: impl Fn(Entity) -> Option<Entity>) -> Vec<Entity> {
    let mut chain = vec![entity];
    while let Some(next) = parent(chain[chain.len() - 1]).filter(|next| !chain.contains(next)) {
        chain.push(next);
    }
    chain
}

pub(crate) fn is_in_a_loop(world: &World, entity: Entity) -> bool {
    let chain = climb(entity, |entity| link(world, entity));
    link(world, chain[chain.len() - 1]) == Some(entity)
}

/// The parent that a client is told of: a loop is opened at its lowest member.
pub(crate) fn parent(world: &World, entity: Entity) -> Option<Entity> {
    let is_lowest = || climb(entity, |entity| link(world, entity)).iter().all(|&e| e >= entity);
    link(world, entity).filter(|_| !(is_in_a_loop(world, entity) && is_lowest()))
}

/// For each entity, all that its `Parent` leads to, or led to when that died.
#[derive(Debug, Default)]
pub(crate) struct Ancestors {
    /// Each with whether it was `Transient`.
    of: BTreeMap<Entity, Vec<(Entity, bool)>>,
}

impl Ancestors {
    /// Call it for each tick of the server.
    pub(crate) fn update(&mut self, world: &World) {
        let mut of = BTreeMap::new();
        for entity in world.entities().iter() {
            let chain = climb(entity, |entity| link(world, entity));
            let mark = |&e: &Entity| (e, world.get::<Transient>(e).is_some());
            let mut all: Vec<_> = chain.iter().map(mark).collect();
            let top = world.get::<Parent>(chain[chain.len() - 1]);
            if let Some(&Parent(dead)) = top.filter(|parent| !world.is_alive(parent.0)) {
                let before = self.of.get(&dead).cloned().unwrap_or(vec![(dead, false)]);
                all.extend(&before);
                of.insert(dead, before);
            }
            of.insert(entity, all);
        }
        self.of = of;
    }
}

fn expected(world: &World, ancestors: &Ancestors, choice: &Choice) -> Vec<Entity> {
    let mut members = Vec::new();
    for entity in world.entities().iter() {
        let chain = climb(entity, |entity| parent(world, entity));
        let barred = |(e, transient): &(Entity, bool)| choice.except.contains(e) || *transient;
        let chosen = |e: &Entity| choice.only.as_ref().is_none_or(|only| only.contains(e));
        if !ancestors.of[&entity].iter().any(barred) && chain.iter().any(chosen) {
            members.extend(chain);
        }
    }
    members.sort();
    members.dedup();
    members
}

/// Panics unless `mirror` holds exactly the chosen part of a `scene` that has no past.
pub(crate) fn assert_mirrors(scene: &World, choice: &Choice, client: &Client, mirror: &World) {
    let mut ancestors = Ancestors::default();
    ancestors.update(scene);
    assert_mirrors_after(scene, &ancestors, choice, client, mirror);
}

/// Panics unless `mirror` holds exactly the chosen part of `scene`, beside transient entities.
pub(crate) fn assert_mirrors_after(
    scene: &World,
    ancestors: &Ancestors,
    choice: &Choice,
    client: &Client,
    mirror: &World,
) {
    let members = expected(scene, ancestors, choice);
    let replicated = mirror.entities().iter().filter(|&e| mirror.get::<Transient>(e).is_none());
    assert_eq!(replicated.count(), members.len());
    let local = |entity| client.local_entity(entity).expect("a chosen entity is on the client");
    let registry = client.replicator().registry();

    let mut families = BTreeMap::<_, Vec<Entity>>::new();
    for &entity in &members {
        let (twin, parent) = (local(entity), parent(scene, entity));
        assert_eq!(mirror.get(twin), parent.map(|parent| Parent(local(parent))).as_ref());
        assert_eq!(hierarchy::geometry_of(mirror, twin), hierarchy::geometry_of(scene, entity));
        families.entry(parent).or_default().push(entity);

        let mapped = |target| if members.contains(&target) { local(target) } else { Entity::NULL };
        let party = scene.get::<Party>(entity).cloned();
        let party = party
            .map(|it| Party { members: it.members.iter().copied().map(mapped).collect(), ..it });
        assert_eq!(mirror.get(twin), party.as_ref());
        let holes = |world: &World, entity| {
            world.resource::<Assets<Indices>>()?.get(world.get::<Holes>(entity)?.faces).cloned()
        };
        assert_eq!(holes(mirror, twin), holes(scene, entity));

        for schema in registry.iter() {
            let bytes = registry.component_bytes(scene, entity, schema.hash());
            let mut bytes = bytes.filter(|_| choice.admits(scene, entity, schema)).map(Vec::from);
            for property in schema.properties().iter().filter(|p| p.ty() == PropertyType::Entity) {
                let Some(bytes) = &mut bytes else { break };
                let field = &mut bytes[property.offset()..][..property.size()];
                let target = bytemuck::pod_read_unaligned(field);
                field.copy_from_slice(bytemuck::bytes_of(&mapped(target)));
            }
            if let Some((bytes, property)) = bytes.as_mut().zip(schema.property(choice.rounded)) {
                for number in bytes[property.offset()..][..property.size()].as_chunks_mut().0 {
                    let rounded = f32::from_le_bytes(*number).round() + 0.0;
                    *number =
                        if rounded.abs() < 4_194_304.0 { rounded.to_le_bytes() } else { *number };
                }
            }
            let found = registry.component_bytes(mirror, twin, schema.hash());
            assert_eq!(found, bytes.as_deref(), "{} of {entity}", schema.name());
        }
    }

    let rank = |world: &World, e| (world.get::<SiblingOrder>(e).map_or(0, |order| order.0), e);
    for mut siblings in families.into_values() {
        siblings.sort_by_key(|&entity| rank(scene, entity));
        assert!(siblings.is_sorted_by_key(|&entity| rank(mirror, local(entity))), "{siblings:?}");
    }
}
