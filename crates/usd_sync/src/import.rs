//! From a stage to entities.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use hierarchy::glam::DAffine3;
use hierarchy::{GeometryTable, LocalPose, SiblingOrder, roots};
use renew_ecs::{Descriptor, Entity, World};
use replicate::SchemaRegistry;
use usd_stage::{OpenOptions, Prim, Stage};

use crate::content::Content;
use crate::custom::{Authored, Schemas};
use crate::instancer::{Instancer, InstancerReader, is_instancer};
use crate::look::Looks;
use crate::node::{Node, NodeReader, default_prim, read_visibility, show};
use crate::outline::order_key;
use crate::play::Edited;
use crate::pose::{refined, set_pose};
use crate::sync::mark_as_referenced;
use crate::units::Units;
use crate::xform::{Stack, read_pose};
use crate::{ImportError, Precision, Report};

/// How to import a stage.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// How to compose the stage: variant selections, payloads and limits.
    pub stage: OpenOptions,
    /// The time code at which to read it. Default: the stage's start time.
    pub time: Option<f64>,
    /// The precision of poses. Default: single.
    pub precision: Precision,
    /// Whether each instance of a `PointInstancer` becomes a `Transient` child of it, with a copy of
    /// its prototype below. Default: `false`.
    pub point_instances: bool,
    /// Whether each texture's file is read into an `Image` asset, as drawing it or writing a `.usdz`
    /// needs. Default: `false`.
    pub images: bool,
    /// Whether each skeleton's joints become `Transient` entities below it. Default: `false`.
    pub joints: bool,
    /// Whether the prototypes and materials that lie in a `class` or an `over` become `Transient`
    /// entities, below one that is `Abstract`. An export keeps them. Default: `false`.
    pub abstract_prims: bool,
    /// The application's own components to read, such as `World::descriptors` lists them. Each field is
    /// the attribute that its `#[hint(usd = "..")]` names, or else custom ones. Default: none.
    pub components: Vec<Descriptor>,
    /// More of them, such as `SceneReplicator::registry` has them.
    ///
    /// Those of `External` trust are sanitised. Validators and observers belong to the replicator,
    /// and are not run. Default: none.
    pub schemas: Option<SchemaRegistry>,
}

/// Composes the stage at `path` and spawns one entity for each prim, in authored order.
///
/// The entities are in metres with Y up. Call `hierarchy::update_globals` to place them. Costs time
/// linear in the prims, and in the distinct geometry. If the world is [synced](crate::UsdSyncService)
/// with another stage, they are saved as references to the file.
///
/// # Errors
/// The file is missing, damaged or over a limit, or one of the options' `components` cannot be
/// attributes. The world is left as it was.
pub fn import_usd_into_world(
    world: &mut World,
    path: impl AsRef<Path>,
    options: &ImportOptions,
) -> Result<ImportedStage, ImportError> {
    let stage = Stage::open_with(&path, &options.stage)?;
    let imported = import_stage_into_world(world, stage, options)?;
    mark_as_referenced(world, &imported, path.as_ref(), &options.stage);
    Ok(imported)
}

/// As [`import_usd_into_world`], for a stage that is already open, such as one read from bytes.
///
/// # Errors
/// A value in the stage is damaged, or one of the options' `components` cannot be attributes. The
/// world is left as it was.
pub fn import_stage_into_world(
    world: &mut World,
    stage: Stage,
    options: &ImportOptions,
) -> Result<ImportedStage, ImportError> {
    let time = options.time.unwrap_or(stage.start_time());
    let (mut imported, geometry) = ImportedStage::read(stage, options, time)?;
    imported.spawn(world, geometry);
    Ok(imported)
}

/// A stage, and the entities that were made from its prims.
#[derive(Debug)]
pub struct ImportedStage {
    pub(crate) stage: Stage,
    pub(crate) units: Units,
    /// What the stage says at `time`, by prim index. The first is the pseudo-root.
    pub(crate) nodes: Vec<Node>,
    /// By prim index.
    pub(crate) entities: Vec<Entity>,
    /// The sibling order key that each prim was given, by prim index.
    pub(crate) orders: Vec<SiblingOrder>,
    /// Prim indices, by entity index.
    prims: Vec<u32>,
    /// The prims whose pose or visibility may vary.
    pub(crate) animated: Vec<usize>,
    /// The prims whose mesh, shape, light or camera may vary.
    pub(crate) animated_contents: Vec<usize>,
    pub(crate) looks: Looks,
    pub(crate) loads_images: bool,
    pub(crate) spawns_joints: bool,
    pub(crate) instancers: Vec<Instancer>,
    pub(crate) schemas: Option<Arc<Schemas>>,
    /// The application's components, by prim and schema.
    pub(crate) components: BTreeMap<(usize, usize), Authored>,
    time: f64,
    /// The animated prims that were last read at another time, as the world had them so.
    pub(crate) lagging: BTreeMap<usize, f64>,
    pub(crate) report: Report,
}

impl ImportedStage {
    /// Returns the stage, for its time range, its warnings and whatever was not imported.
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// Returns the entity that was made from the prim at `path`. It may since have been despawned.
    pub fn entity(&self, path: &str) -> Option<Entity> {
        self.entity_of(self.stage.prim(path)?)
    }

    /// Returns the path of the prim from which `entity` was made. Costs the prim's depth.
    pub fn path(&self, entity: Entity) -> Option<String> {
        self.prim_of(entity).map(|prim| prim.path().to_string())
    }

    /// Returns the values that were unusable. [`Stage::warnings`] has the faults of composition, and
    /// [`left_out`](Self::left_out) the data that no component holds.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Returns whether `path` is a file that the stage names, loaded or not: see
    /// [`Stage::names_file`].
    pub fn is_source(&self, path: impl AsRef<Path>) -> bool {
        self.stage.names_file(path)
    }

    /// Returns the stage's units and up axis, for [`ExportOptions::units`](crate::ExportOptions).
    pub fn units(&self) -> Units {
        self.units
    }

    /// Returns the time code at which the stage was last read.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Returns whether [`set_time`](Self::set_time) has anything to change.
    pub fn is_animated(&self) -> bool {
        self.played().next().is_some() || self.instancers.iter().any(|instancer| instancer.varies)
    }

    /// Gives all that is animated its value at the time code `time`: transforms, visibility, points,
    /// shapes, lenses, lights, shaders, instances and poses.
    ///
    /// It writes only components whose values differ, and costs time in proportion to the animated
    /// prims. It overwrites your edits to those; a
    /// [`UsdSyncService`](crate::UsdSyncService) keeps them.
    ///
    /// # Errors
    /// `time` is NaN, or a time sample is damaged. The world is left as it was.
    pub fn set_time(&mut self, world: &mut World, time: f64) -> Result<(), ImportError> {
        let frame = self.read_frame(time)?;
        self.sample(time)?;
        self.play(world, frame, Edited::Overwritten);
        for &prim in &self.animated {
            let (node, entity) = (&self.nodes[prim], self.entities[prim]);
            if node.pose_varies {
                set_pose(world, entity, node.pose);
            }
            if node.visibility_varies {
                show(world, entity, node.visible);
            }
        }
        self.place_instances(world);
        Ok(())
    }

    pub(crate) fn place_instances(&mut self, world: &mut World) {
        for instancer in self.instancers.iter_mut().filter(|it| it.varies) {
            instancer.place(world, &self.looks, &self.entities);
        }
    }

    /// Moves the nodes, all or none, to `time`.
    pub(crate) fn sample(&mut self, time: f64) -> Result<(), ImportError> {
        check_time(time)?;
        let samples = self.animated.iter().map(|&index| self.read_sample(index, time));
        let samples = samples.collect::<Result<Vec<_>, _>>()?;
        let varying = self.instancers.iter().filter(|instancer| instancer.varies);
        let placements = varying.map(|it| it.read_placements(&self.stage, time));
        let placements = placements.collect::<Result<Vec<_>, _>>()?;

        for (instancer, new) in self.instancers.iter_mut().filter(|it| it.varies).zip(placements) {
            instancer.placements = new;
        }
        for (&index, (pose, visible)) in self.animated.iter().zip(samples) {
            (self.nodes[index].pose, self.nodes[index].visible) = (pose, visible);
        }
        self.time = time;
        self.lagging.clear();
        Ok(())
    }

    /// Returns a prim's pose and visibility at `time`.
    pub(crate) fn read_sample(
        &self,
        index: usize,
        time: f64,
    ) -> Result<(Option<LocalPose>, bool), ImportError> {
        let (prim, node) = (self.prim(index), &self.nodes[index]);
        let (mut pose, mut visible) = (node.pose, node.visible);
        if node.pose_varies {
            // The import has reported these ops already.
            let (single, _) =
                read_pose(prim, time, self.units, node.topmost, &mut Report::default())?;
            pose = Some(match pose.is_some_and(|pose| pose.is_double()) {
                true => refined(single, self.exact_matrix_at(index, time)),
                false => single,
            });
        }
        if node.visibility_varies {
            visible = read_visibility(prim, time)?.0;
        }
        Ok((pose, visible))
    }

    /// Returns the time at which a prim was last read.
    pub(crate) fn time_of(&self, prim: usize) -> f64 {
        self.lagging.get(&prim).copied().unwrap_or(self.time)
    }

    /// Returns the prims of which anything is played. Some may come twice.
    pub(crate) fn played(&self) -> impl Iterator<Item = usize> {
        self.played_lists().into_iter().flatten().copied()
    }

    pub(crate) fn is_played(&self, prim: usize) -> bool {
        self.played_lists().iter().any(|list| list.binary_search(&prim).is_ok())
    }

    fn played_lists(&self) -> [&[usize]; 3] {
        [&self.animated, &self.animated_contents, &self.looks.animated]
    }

    /// Does everything that can fail. The result has no entities yet.
    pub(crate) fn read(
        stage: Stage,
        options: &ImportOptions,
        time: f64,
    ) -> Result<(Self, GeometryTable), ImportError> {
        check_time(time)?;
        let mut report = Report::default();
        let units = Units::of(&stage, &mut report);
        let mut reader = NodeReader::new(units, time, report);
        let mut nodes = Vec::with_capacity(stage.prim_count() + 1);
        nodes.push(Node::blank());
        let (mut animated, mut animated_contents) = (Vec::new(), Vec::new());
        let mut firsts = HashMap::new();
        for prim in stage.prims() {
            let topmost = nodes[parent_index(prim)].has_topmost_children();
            // Instances share their descendants' values, so those are read once.
            let first = match prim.is_instance_proxy() {
                true => *firsts.entry((prim.source(), topmost)).or_insert(prim.index()),
                false => prim.index(),
            };
            let node = nodes.get(first).cloned().map_or_else(|| reader.read(prim, topmost), Ok)?;
            if node.pose_varies || node.visibility_varies {
                animated.push(prim.index());
            }
            if node.content.is_some() && Content::varies(prim) {
                animated_contents.push(prim.index());
            }
            nodes.push(node);
        }
        if let Some(prim) = default_prim(&stage) {
            nodes[prim.index()].is_default = true;
        }
        let looks = Looks::read(&stage, options, &mut reader)?;
        let mut instancers = Vec::new();
        if options.point_instances {
            let mut reader = InstancerReader::new(&stage, &mut reader, options.stage.limits.prims);
            for prim in stage.prims().filter(|&prim| is_instancer(prim)) {
                instancers.push(reader.read(prim, 0)?);
            }
        }
        let mut imported = Self {
            animated_contents,
            looks,
            loads_images: options.images,
            spawns_joints: options.joints,
            instancers,
            schemas: Schemas::new(&options.components, options.schemas.as_ref())?,
            components: BTreeMap::new(),
            entities: vec![Entity::NULL; nodes.len()],
            orders: vec![SiblingOrder(0); nodes.len()],
            prims: Vec::new(),
            stage,
            units,
            nodes,
            animated,
            time,
            lagging: BTreeMap::new(),
            report: reader.report,
        };
        imported.choose(options.precision);
        imported.read_components()?;
        Ok((imported, reader.meshes.table))
    }

    fn spawn(&mut self, world: &mut World, geometry: GeometryTable) {
        add_geometry(world, geometry);
        let last_root = roots(world).into_iter().map(|root| order_key(world, root)).max();
        self.space_children(0, last_root.unwrap_or_default());
        for index in 1..self.nodes.len() {
            let parent = parent_index(self.prim(index));
            let parent = (parent != 0).then(|| self.entities[parent]);
            self.entities[index] = self.nodes[index].spawn(world, parent, self.orders[index]);
            self.space_children(index, SiblingOrder(0));
        }
        self.index_entities(world);
        self.spawn_components(world);
        self.looks.resolve(world, &self.entities, &Looks::default());
        self.looks.spawn(world, &self.entities);
        if self.spawns_joints {
            self.looks.spawn_joints(world, &self.entities);
        }
        for instancer in &mut self.instancers {
            instancer.place(world, &self.looks, &self.entities);
        }
    }

    /// Gives a prim's children keys that follow `last`, with room between them for later edits.
    pub(crate) fn space_children(&mut self, prim: usize, last: SiblingOrder) {
        let children = self.stage.prim_at(prim).into_iter().flat_map(Prim::children);
        for (child, key) in children.clone().zip(last.spaced(children.count())) {
            self.orders[child.index()] = key;
        }
    }

    pub(crate) fn index_entities(&mut self, world: &World) {
        self.prims = vec![0; world.entities().slot_count() as usize];
        for (prim, &entity) in self.entities.iter().enumerate() {
            // An undo can revive the dead, whose slots are kept for that.
            if entity != Entity::NULL
                && world.entities().at(entity.index()).is_none_or(|living| living == entity)
                && let Some(slot) = self.prims.get_mut(entity.index() as usize)
            {
                *slot = prim as u32;
            }
        }
    }

    pub(crate) fn prim(&self, index: usize) -> Prim<'_> {
        self.stage.prim_at(index).expect("indices come from this stage")
    }

    /// Returns the matrix that the prim's pose is the rounding of, if it has a finite one.
    pub(crate) fn exact_matrix(&self, prim: usize) -> Option<DAffine3> {
        self.exact_matrix_at(prim, self.time_of(prim))
    }

    fn exact_matrix_at(&self, prim: usize, time: f64) -> Option<DAffine3> {
        let node = &self.nodes[prim];
        let stack = node.pose.and_then(|_| Stack::read(self.prim(prim), time).ok())?;
        Some(self.units.when(node.is_folded()).to_world() * stack.matrix)
            .filter(DAffine3::is_finite)
    }

    /// Returns the prim whose entity has, or once had, the slot `index`.
    pub(crate) fn prim_in_slot(&self, index: u32) -> Option<usize> {
        self.prims.get(index as usize).filter(|&&prim| prim != 0).map(|&prim| prim as usize)
    }

    pub(crate) fn prim_of(&self, entity: Entity) -> Option<Prim<'_>> {
        let index = self.prim_in_slot(entity.index())?;
        (self.entities[index] == entity).then(|| self.prim(index))
    }

    pub(crate) fn entity_of(&self, prim: Prim<'_>) -> Option<Entity> {
        self.entities.get(prim.index()).copied().filter(|&entity| entity != Entity::NULL)
    }
}

pub(crate) fn parent_index(prim: Prim<'_>) -> usize {
    prim.parent().map_or(0, |parent| parent.index())
}

pub(crate) fn add_geometry(world: &mut World, geometry: GeometryTable) {
    match world.resource_mut::<GeometryTable>() {
        Some(table) => table.merge(geometry),
        None => _ = world.insert_resource(geometry),
    }
}

pub(crate) fn check_time(time: f64) -> Result<(), ImportError> {
    if time.is_nan() { Err(ImportError::NanTime) } else { Ok(()) }
}

/// Returns `top` and then the prims below it.
pub(crate) fn subtree(top: Prim<'_>) -> impl Iterator<Item = Prim<'_>> {
    let mut pending = vec![top];
    std::iter::from_fn(move || pending.pop().inspect(|prim| pending.extend(prim.children().rev())))
}
