//! What the source said when each entity was last brought up to date with it.
//!
//! An entity's `SourcePrim` names that reading. A restore or an undo can bring back an old one, whose
//! values would look like edits; so each reading that is replaced is kept.

use std::collections::HashMap;
use std::path::Path;

use hierarchy::SourcePrim;
use renew_ecs::{Entity, World};
use usd_stage::{OpenOptions, Prim, Stage, Token};

use super::composition::{AssetReference, choose, register};
use crate::ImportedStage;
use crate::file::is_stream;
use crate::import::parent_index;
use crate::look::Part;
use crate::node::Node;

/// The key of the pseudo-root.
pub(super) const ROOT_KEY: u64 = 0xcbf2_9ce4_8422_2325;

/// FNV-1a, carried on from the parent's key. Worlds store these, so it must never change.
pub(super) fn child_key(parent: u64, name: &str) -> u64 {
    let bytes = "/".bytes().chain(name.bytes());
    bytes.fold(parent, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Returns the hash of each prim's path, by prim index, carried on from `root`.
pub(super) fn path_keys(stage: &Stage, root: u64) -> Vec<u64> {
    let mut keys = vec![root];
    stage.prims().for_each(|it| keys.push(child_key(keys[parent_index(it)], it.name())));
    keys
}

/// A local resource: the time codes a second of the stage that the world is synced with.
struct Clock(f64);

/// All that the source says of one prim.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub(super) node: Node,
    pub(super) parts: Vec<Part>,
    /// By schema.
    pub(super) components: Vec<Option<Vec<u8>>>,
    pub(super) children: Vec<Token>,
    /// Set if anything in it is played.
    pub(super) time: Option<f64>,
}

impl Reading {
    pub(super) fn of(source: &ImportedStage, prim: usize, nursery: &str) -> Self {
        let schemas = 0..source.schemas.as_ref().map_or(0, |it| it.len());
        let children = source.prim(prim).children().map(Prim::name);
        Self {
            node: source.nodes[prim].clone(),
            parts: source.looks.of(prim).to_vec(),
            components: schemas.map(|it| source.component(prim, it).map(Vec::from)).collect(),
            children: children
                .filter(|name| prim != 0 || nursery.get(1..) != Some(name))
                .cloned()
                .collect(),
            time: source.is_played(prim).then(|| source.time_of(prim)),
        }
    }

    /// Returns that of an entity that has had no prim.
    pub(super) fn blank() -> Self {
        let (parts, components, children, time) = Default::default();
        Self { node: Node::blank(), parts, components, children, time }
    }
}

impl PartialEq for Reading {
    fn eq(&self, other: &Self) -> bool {
        (&self.node, &self.parts, &self.components, &self.children)
            == (&other.node, &other.parts, &other.components, &other.children)
    }
}

#[derive(Debug, Default)]
pub(super) struct Origins {
    /// By prim index.
    pub(super) keys: Vec<u64>,
    pub(super) versions: Vec<u32>,
    /// The last version that was given out.
    pub(super) latest: u32,
    /// For each entity, oldest first. The pseudo-root's are those of `Entity::NULL`.
    pub(super) past: HashMap<Entity, Vec<Past>>,
    /// The entities that lost their prims: the key of each, and the hash of its prim's real path.
    pub(super) former: HashMap<Entity, (u64, u64)>,
    /// The entities whose `SourcePrim` names no prim, with its key. They count as spawned.
    pub(super) strangers: HashMap<Entity, u64>,
}

#[derive(Debug)]
pub(super) struct Past {
    pub(super) version: u32,
    /// The value of [`Origins::latest`] before it was replaced.
    pub(super) until: u32,
    pub(super) reading: Reading,
}

impl Origins {
    /// Gives the entities of a new import their `SourcePrim`s, with keys that start from `root`.
    pub(super) fn start(world: &mut World, source: &ImportedStage, root: u64) -> Self {
        let keys = path_keys(&source.stage, root);
        let origins = Self { versions: vec![0; keys.len()], keys, ..Self::default() };
        register::<SourcePrim>(world);
        (1..origins.keys.len()).for_each(|prim| origins.stamp(world, source, prim));
        origins
    }

    /// Says in the world that the prim's entity is up to date. For the pseudo-root it is a resource.
    pub(super) fn stamp(&self, world: &mut World, source: &ImportedStage, prim: usize) {
        let mut stamp = SourcePrim::default();
        (stamp.prim, stamp.version) = (self.keys[prim], self.versions[prim]);
        stamp.parent = self.keys[parent_index(source.prim(prim))];
        stamp.time = if source.is_played(prim) { source.time_of(prim) } else { 0.0 };
        if prim == 0 {
            world.insert_resource(stamp);
            _ = world.register_local::<Clock>();
            world.insert_resource(Clock(source.stage.time_codes_per_second()));
        } else {
            _ = world.set_if_changed(source.entities[prim], stamp);
        }
    }

    pub(super) fn retire(&mut self, entity: Entity, version: u32, reading: Reading) {
        let past = self.past.entry(entity).or_default();
        past.retain(|it| it.version != version);
        past.push(Past { version, until: self.latest, reading });
    }

    pub(super) fn recall(&self, entity: Entity, version: u32) -> Option<&Reading> {
        Some(&self.past.get(&entity)?.iter().find(|it| it.version == version)?.reading)
    }
}

/// Returns the stamp of a prim's entity, or that of the world for the pseudo-root.
pub(super) fn stamp_of(world: &World, prim: usize, entity: Entity) -> Option<SourcePrim> {
    if prim == 0 { world.resource() } else { world.get(entity) }.copied()
}

/// In a world that is synced with another stage, makes the root prims of an import references to
/// the `file` that it read.
pub(crate) fn mark_as_referenced(
    world: &mut World,
    imported: &ImportedStage,
    file: &Path,
    options: &OpenOptions,
) {
    let is_wanted = world.resource::<SourcePrim>().is_some() && !is_stream(file);
    let file = is_wanted.then(|| std::path::absolute(file).ok()).flatten();
    let Some(asset) = file.as_deref().and_then(Path::to_str) else { return };
    Origins::start(world, imported, child_key(ROOT_KEY, asset));
    // A reference plays by the second, so its time codes are not those of its file.
    let rate = world.resource().map(|it: &Clock| it.0 / imported.stage.time_codes_per_second());
    for prim in imported.played() {
        if let Some((stamp, rate)) = world.get_mut::<SourcePrim>(imported.entities[prim]).zip(rate)
        {
            stamp.time = imported.time_of(prim) * rate;
        }
    }
    for root in imported.stage.root().children() {
        let reference = AssetReference { asset: asset.to_owned(), prim: root.path().to_string() };
        choose(world, imported.entities[root.index()], |it| it.references.push(reference));
    }
    for selection in &options.variants {
        let Some(entity) = imported.entity(selection.prim.as_str()) else { continue };
        let (set, variant) = (selection.set.clone(), selection.variant.clone());
        choose(world, entity, |it| _ = it.variants.insert(set, variant));
    }
}
