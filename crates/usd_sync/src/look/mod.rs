//! What prims look like: the components of `renew_visual`, read from a stage and written to one.

mod abstracts;
mod assets;
mod binding;
mod collection;
mod entity_look;
mod expression;
mod images;
mod instances;
mod merge;
mod nesting;
mod part;
mod reader;
mod shading;
mod skel;
mod writer;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::mem::take;
use std::path::{Path, PathBuf};

use renew_ecs::{Entity, World};
use renew_visual::ImageFolder;
use usd_stage::{Prim, Stage, UsdError};

use self::abstracts::{Abstracts, Search};
pub(crate) use self::assets::NewAssets;
pub(crate) use self::binding::{BINDING, COLLECTED, Collected, strength};
pub(crate) use self::entity_look::Look;
pub(crate) use self::images::Images;
pub(crate) use self::instances::{instances_vary, read_instances};
pub(crate) use self::nesting::{is_group, lift_nested_shaders};
pub(crate) use self::part::Part;
pub(crate) use self::reader::Reader;
pub(crate) use self::skel::hands_down_skin;
use crate::import::subtree;
use crate::mapping::numbered;
use crate::node::NodeReader;
use crate::{ImportOptions, Units, built_in};

const LEFT_OUT: &str = "names a prim in a class or an over, which is left out";

#[derive(Debug, Default)]
pub(crate) struct Looks {
    /// By prim index. Until they are [resolved](Self::resolve), a handle is a [`placeholder`].
    parts: BTreeMap<usize, Vec<Part>>,
    abstracts: Abstracts,
    /// The prims whose parts may vary.
    pub(crate) animated: Vec<usize>,
    assets: NewAssets,
    units: Units,
    /// The stage's, and once resolved the world's [`ImageFolder`].
    folder: Option<PathBuf>,
    /// Whether a binding is more than direct, for all purposes and of the usual strength.
    has_intricate_bindings: bool,
    /// The prims on which a new binding would lose to one of the stage's.
    outranked: BTreeSet<usize>,
    /// By prim index.
    pub(crate) collected: BTreeMap<usize, Collected>,
}

impl Looks {
    pub(crate) fn read(
        stage: &Stage,
        options: &ImportOptions,
        nodes: &mut NodeReader,
    ) -> Result<Self, UsdError> {
        let mut looks = Self::default();
        let mut reader = Reader::new(stage, nodes.time, &mut nodes.report);
        reader.loads_images = options.images;
        let mut bindings = binding::Bindings::new(stage);
        let (mut skins, mut search) = (skel::Skins::default(), Search::default());
        let (mut listed, mut unlisted) = (stage.prims(), 0..);
        while let Some(prim) = listed.next().or_else(|| search.at(unlisted.next()?)) {
            if !bindings.is_intricate && is_bare_group(prim) {
                bindings.pass(prim);
                skins.pass(prim);
                continue;
            }
            let mut parts = reader.own_parts(prim)?;
            looks.animated.extend((reader.varies && prim.is_listed()).then_some(prim.index()));
            parts.extend(bindings.read(prim, reader.report));
            parts.extend(skins.read(prim, &mut reader)?);
            for part in &mut parts {
                // Instances that are entities copy their prototypes from wherever those lie.
                let is_needed = !(options.point_instances && matches!(part, Part::Instancer(_)));
                part.map_entities(&mut |placeholder| {
                    let index = placeholder.index() as usize;
                    match stage.prim_at(index).filter(|_| index > stage.prim_count()) {
                        Some(target) if options.abstract_prims => search.pending.push(target),
                        Some(_) if is_needed => reader.note(prim, LEFT_OUT),
                        _ => {}
                    }
                    placeholder
                });
            }
            if !parts.is_empty() {
                parts.shrink_to_fit();
                looks.parts.insert(prim.index(), parts);
            }
        }
        reader.add_uv_sets(stage.prims().chain(search.found.iter().copied()), &mut looks.parts)?;
        looks.has_intricate_bindings = bindings.is_intricate;
        (looks.outranked, looks.collected) = (bindings.outranked, bindings.collected);
        looks.assets = reader.assets;
        let unlisted = looks.parts.split_off(&(stage.prim_count() + 1));
        looks.abstracts = Abstracts::read(&search.found, unlisted, nodes)?;
        looks.units = nodes.units;
        looks.folder = stage.files().first().and_then(|it| it.parent()).map(Path::to_owned);
        Ok(looks)
    }

    pub(crate) fn of(&self, prim: usize) -> &[Part] {
        self.parts.get(&prim).or(self.abstracts.parts.get(&prim)).map_or(&[], |parts| parts)
    }

    /// Returns the material that the entity of `prim` has from an ancestor's binding, if it does.
    pub(crate) fn inherited_material(&self, prim: Prim<'_>) -> Option<Entity> {
        let own = |prim: Prim<'_>| {
            self.of(prim.index()).iter().find_map(|part| match part {
                Part::MaterialBinding(it) => Some(it.material),
                _ => None,
            })
        };
        successors(prim.parent(), |it| it.parent()).find_map(own).filter(|_| own(prim).is_none())
    }

    pub(crate) fn binds_collections(&self, prim: Prim<'_>) -> bool {
        let is_by_collection = |name: &str| name.starts_with("material:binding:collection:");
        self.has_intricate_bindings && !prim.properties_where(is_by_collection).is_empty()
    }

    /// Returns whether `prim` is a skin or a skeleton.
    pub(crate) fn is_rigged(&self, prim: Prim<'_>) -> bool {
        self.of(prim.index()).iter().any(|it| matches!(it, Part::Skin(_) | Part::Skeleton(_)))
    }

    /// Returns the entity of any prim, or `Entity::NULL`, given those of the listed ones.
    pub(crate) fn entity(&self, entities: &[Entity], prim: usize) -> Entity {
        self.abstracts.entity(entities, prim)
    }

    /// Gives `world` the assets and the abstract prims, and the parts the handles of `entities`,
    /// which go by prim index. `old` is the reading that this replaces.
    pub(crate) fn resolve(&mut self, world: &mut World, entities: &[Entity], old: &Self) {
        if !self.parts.is_empty() {
            built_in::register(world);
        }
        self.assets.move_to(world);
        let all = self.parts.values().chain(self.abstracts.parts.values());
        self.folder = match (world.resource::<ImageFolder>(), self.folder.take()) {
            (Some(folder), _) => Some(folder.0.clone()),
            (None, own) => own.filter(|_| all.flatten().any(|it| matches!(it, Part::Texture(_)))),
        };
        if let Some(folder) = &self.folder {
            world.insert_resource(ImageFolder(folder.clone()));
        }

        let old_prims = self.abstracts.adopt(&old.abstracts, world, entities);
        self.abstracts.spawn(world, entities);
        self.resolve_parts(entities);
        for &prim in BTreeSet::from_iter(self.abstracts.parts.keys().chain(old_prims.keys())) {
            let was = old_prims.get(&prim).map_or(&[][..], |&it| old.of(it));
            Part::merge(world, self.entity(entities, prim), was, self.of(prim));
        }
    }

    /// As [`resolve`](Self::resolve), for a world that has the assets and the abstract prims already.
    pub(crate) fn recognise(&mut self, world: &World, entities: &[Entity]) {
        self.assets = NewAssets::default();
        self.folder = world.resource::<ImageFolder>().map(|folder| folder.0.clone());
        self.abstracts.recognise(world, entities);
        self.resolve_parts(entities);
    }

    fn resolve_parts(&mut self, entities: &[Entity]) {
        let mut all = [take(&mut self.parts), take(&mut self.abstracts.parts)];
        let parts = all.iter_mut().flat_map(BTreeMap::values_mut).flatten();
        parts.for_each(|part| self.resolve_part(part, entities));
        [self.parts, self.abstracts.parts] = all;
    }

    /// Makes a part that was just read mean the same in the world.
    pub(crate) fn resolve_part(&self, part: &mut Part, entities: &[Entity]) {
        // The pseudo-root, whose index is that of `Entity::NULL`, has that for its entity.
        part.map_entities(&mut |placeholder| self.entity(entities, placeholder.index() as usize));
        if let (Part::Texture(texture), Some(folder)) = (part, &self.folder)
            && let Some(file) = images::path_from(folder, Path::new(&*texture.file))
        {
            texture.file = file.into();
        }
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
            || hands_down_skin(prim, name) && subtree(prim).skip(1).any(|it| self.is_rigged(it))
            || self.of(prim.index()).iter().any(|part| part.holds(name))
    }
}

/// Most prims of a large stage only hand down what they inherit, and one look tells so.
fn is_bare_group(prim: Prim<'_>) -> bool {
    let is_of_look = |name: &str| {
        name == "purpose" || name.starts_with("primvars:") || name.starts_with(BINDING)
    };
    prim.type_name() == "Xform" && prim.properties_where(is_of_look).is_empty()
}

/// Stands for the entity that `prim` may come to have.
fn placeholder(prim: Option<Prim<'_>>) -> Entity {
    prim.filter(|prim| prim.is_active()).map_or(Entity::NULL, |prim| numbered(prim.index()))
}

/// Returns the place of `prim` in a table by prim index, which grows to hold it.
fn entry<'a, T: Clone + Default>(table: &'a mut Vec<T>, prim: Prim<'_>) -> &'a mut T {
    if table.len() <= prim.index() {
        table.resize(prim.index() + 1, T::default());
    }
    &mut table[prim.index()]
}
