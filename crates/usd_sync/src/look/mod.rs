//! What prims look like: the components of `renew_visual`, read from a stage and written to one.

mod binding;
mod collection;
mod images;
mod merge;
mod part;
mod reader;
mod shading;
mod skel;
mod write;

use std::collections::BTreeMap;

use renew_ecs::{Asset, Assets, Descriptor, Entity, World};
use renew_visual::{Image, Indices, Influences, Instances, Offsets, Rig, UvSet};
use usd_stage::{Prim, Stage, UsdError};

pub(crate) use self::images::Images;
pub(crate) use self::part::Part;
pub(crate) use self::reader::{Reader, read_instances};
pub(crate) use self::write::{BINDING, Look};
use crate::{ImportOptions, Report};

#[derive(Debug, Default)]
pub(crate) struct Looks {
    /// By prim index. Until they are [resolved](Self::resolve), a handle is a [`placeholder`].
    parts: BTreeMap<usize, Vec<Part>>,
    /// The prims whose parts may vary.
    pub(crate) animated: Vec<usize>,
    /// Holds the assets until they go to the real world.
    assets: World,
    /// Whether a binding is more than direct, for all purposes and of the usual strength.
    pub(crate) has_intricate_bindings: bool,
}

impl Looks {
    pub(crate) fn read(
        stage: &Stage,
        options: &ImportOptions,
        time: f64,
        report: &mut Report,
    ) -> Result<Self, UsdError> {
        let (mut looks, mut watch) = (Self::default(), Default::default());
        let mut reader = Reader::new(stage, time, report, &mut watch);
        reader.loads_images = options.images;
        let mut bindings = binding::Bindings::new(stage);
        let mut skins = skel::Skins::default();
        for prim in stage.prims() {
            let mut parts = reader.own_parts(prim)?;
            looks.animated.extend(reader.varies.then_some(prim.index()));
            parts.extend(bindings.read(prim, reader.report));
            parts.extend(skins.read(prim, &mut reader)?);
            if !parts.is_empty() {
                parts.shrink_to_fit();
                looks.parts.insert(prim.index(), parts);
            }
        }
        reader.add_uv_sets(&mut looks.parts)?;
        looks.has_intricate_bindings = bindings.is_intricate;
        looks.assets = reader.assets;
        Ok(looks)
    }

    pub(crate) fn of(&self, prim: usize) -> &[Part] {
        self.parts.get(&prim).map_or(&[], |parts| parts)
    }

    /// Gives `world` the assets, and the parts the handles of `entities`, which go by prim index.
    pub(crate) fn resolve(&mut self, world: &mut World, entities: &[Entity]) {
        if !self.parts.is_empty() {
            register(world);
        }
        move_assets(&mut self.assets, world);
        self.parts.values_mut().flatten().for_each(|part| resolve(part, entities));
    }

    pub(crate) fn spawn(&self, world: &mut World, entities: &[Entity]) {
        for (&prim, parts) in &self.parts {
            parts.iter().for_each(|part| part.put(world, entities[prim]));
        }
    }

    /// Gives each skeleton its joints, unless it has them.
    pub(crate) fn spawn_joints(&self, world: &mut World, entities: &[Entity]) {
        self.skeletons()
            .for_each(|(prim, _)| _ = renew_visual::spawn_joints(world, entities[prim]));
    }

    /// Returns each skeleton's prim, and the entity of its pose.
    pub(crate) fn skeletons(&self) -> impl Iterator<Item = (usize, Entity)> {
        let parts =
            self.parts.iter().flat_map(|(&prim, parts)| parts.iter().map(move |it| (prim, it)));
        parts.filter_map(|(prim, part)| match part {
            Part::Skeleton(skeleton) => Some((prim, skeleton.pose)),
            _ => None,
        })
    }

    /// Returns what the source says of the same type as `part`, to change it.
    pub(crate) fn like_mut(&mut self, prim: usize, part: &Part) -> Option<&mut Part> {
        self.parts.get_mut(&prim)?.iter_mut().find(|it| it.is_like(part))
    }

    /// Returns whether the property called `name` goes into the parts of `prim`, or of those that
    /// it feeds.
    pub(crate) fn holds(&self, prim: Prim<'_>, name: &str) -> bool {
        let is_interface = ["Material", "NodeGraph"].contains(&prim.type_name())
            && (name.starts_with("inputs:") || prim.type_name() == "NodeGraph");
        is_interface
            || binding::holds(prim, name)
            || self.of(prim.index()).iter().any(|part| part.holds(name))
    }
}

/// A program that registers only `hierarchy`'s types must still be able to save what it imports.
fn register(world: &mut World) {
    let mut below = Vec::new();
    hierarchy::built_ins(&mut |it: Descriptor| below.push(it.name()));
    renew_visual::built_ins(&mut |it: Descriptor| {
        // A conflict means that the program has registered the type in a way of its own.
        if !below.contains(&it.name()) {
            _ = world.register_descriptor(it);
        }
    });
}

/// Stands for the entity that `prim` will have, if it will have one.
fn placeholder(prim: Option<Prim<'_>>) -> Entity {
    let listed = prim.filter(|prim| prim.is_listed());
    listed.map_or(Entity::NULL, |prim| Entity::from_bits(1 << 32 | prim.index() as u64))
}

/// The pseudo-root, whose index is that of `Entity::NULL`, has that for its entity.
pub(crate) fn resolve(part: &mut Part, entities: &[Entity]) {
    part.map_entities(&mut |placeholder| entities[placeholder.index() as usize]);
}

pub(crate) fn move_assets(from: &mut World, to: &mut World) {
    fn one_kind<A: Asset>(from: &mut World, to: &mut World) {
        if let Some(table) = from.remove_resource::<Assets<A>>() {
            to.resource_or_default::<Assets<A>>().merge(&table);
        }
    }
    let kinds = [
        one_kind::<Image>,
        one_kind::<Indices>,
        one_kind::<UvSet>,
        one_kind::<Instances>,
        one_kind::<Rig>,
        one_kind::<Influences>,
        one_kind::<Offsets>,
    ];
    kinds.iter().for_each(|kind| kind(from, to));
}
