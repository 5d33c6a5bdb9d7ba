//! Plays what is animated beside transforms and visibility: points, shapes, lenses, lights and looks.

use std::collections::BTreeSet;

use hierarchy::{GeometryTable, Mesh};
use renew_ecs::{AssetId, Assets, World};
use renew_visual::{Instancer, Instances, pose_joints};

use crate::attribute::difference;
use crate::content::{Content, MeshReader};
use crate::import::add_geometry;
use crate::look::{NewAssets, Part, Reader};
use crate::node::Node;
use crate::schema::schema_of;
use crate::{ImportError, ImportedStage, Report};

/// What the animated prims are at one time, by prim index.
pub(crate) struct Frame {
    contents: Vec<(usize, Content)>,
    geometry: GeometryTable,
    parts: Vec<(usize, Part)>,
    assets: NewAssets,
}

/// What becomes of a component that the world has changed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edited {
    Overwritten,
    Kept,
}

impl ImportedStage {
    pub(crate) fn read_frame(&self, time: f64) -> Result<Frame, ImportError> {
        self.read_frame_of(time, &self.animated_contents, &self.looks.animated)
    }

    fn read_frame_of(
        &self,
        time: f64,
        with_contents: &[usize],
        with_looks: &[usize],
    ) -> Result<Frame, ImportError> {
        crate::import::check_time(time)?;
        // The import has reported what is wrong with these.
        let (mut repeats, mut meshes) = (Report::default(), MeshReader::default());
        let mut contents = Vec::new();
        for &index in with_contents {
            let prim = self.prim(index);
            let schema = schema_of(prim, prim.type_name());
            let content = Content::read(prim, schema, time, &mut meshes, &mut repeats)?;
            contents.extend(content.map(|content| (index, content)));
        }
        let (mut parts, mut assets) = (Vec::new(), NewAssets::default());
        if !with_looks.is_empty() {
            let mut reader = Reader::new(&self.stage, time, &mut repeats);
            reader.loads_images = self.loads_images;
            for &index in with_looks {
                for mut part in reader.own_parts(self.prim(index))? {
                    self.looks.resolve_part(&mut part, &self.entities);
                    parts.push((index, part));
                }
            }
            assets = reader.assets;
        }
        Ok(Frame { contents, geometry: meshes.table, parts, assets })
    }

    fn read_prim_frame(&self, prim: usize, time: f64) -> Result<Frame, ImportError> {
        let among = |all: &[usize]| all.binary_search(&prim).ok().map(|_| prim);
        let [content, look] = [&self.animated_contents, &self.looks.animated].map(|it| among(it));
        self.read_frame_of(time, content.as_slice(), look.as_slice())
    }

    /// Gives one prim's entity the stage's own values of all this, whatever it has.
    pub(crate) fn replay(&mut self, world: &mut World, prim: usize) -> Result<(), ImportError> {
        let frame = self.read_prim_frame(prim, self.time_of(prim))?;
        self.play(world, frame, Edited::Overwritten);
        Ok(())
    }

    /// Reads one prim again at `time`, and leaves the world alone. It takes the stage's own values
    /// even where playing has held them still for an edit.
    pub(crate) fn rewind(&mut self, prim: usize, time: f64) -> Result<(), ImportError> {
        let frame = self.read_prim_frame(prim, time)?;
        (self.nodes[prim].pose, self.nodes[prim].visible) = self.read_sample(prim, time)?;
        self.lagging.remove(&prim);
        self.lagging.extend((time != self.time()).then_some((prim, time)));
        for (prim, content) in frame.contents {
            self.nodes[prim].content = Some(Box::new(content));
        }
        for (prim, part) in frame.parts {
            if let Some(held) = self.looks.like_mut(prim, &part) {
                *held = part;
            }
        }
        Ok(())
    }

    /// Frees the geometry and the instances that it replaces, unless something else has them. Else
    /// playing would keep every frame.
    pub(crate) fn play(&mut self, world: &mut World, mut frame: Frame, edited: Edited) {
        let (mut old_meshes, mut old_instances) = (BTreeSet::new(), BTreeSet::new());
        for (prim, new) in frame.contents {
            let entity = self.entities[prim];
            let Node { content: Some(old), type_name, .. } = &mut self.nodes[prim] else {
                continue;
            };
            let (old, type_name) = (&mut **old, type_name.as_str());
            let ours = Content::of(world, entity, Some(old), &mut |_| {});
            if edited == Edited::Overwritten || ours == Some(*old) {
                old_meshes.extend(mesh_of(*old).filter(|_| *old != new));
                *old = new;
                new.put(world, entity);
            } else if let Some((base, shown)) =
                ours.and_then(|it| play_around(*old, it, new, type_name))
            {
                *old = base;
                shown.put(world, entity);
            } else {
                old_meshes.extend(mesh_of(new));
            }
        }
        let mut posed = BTreeSet::new();
        for (prim, new) in frame.parts {
            let entity = self.entities[prim];
            let Some(old) = self.looks.like_mut(prim, &new) else { continue };
            let mut unused = new;
            if edited == Edited::Overwritten || old.counterpart(world, entity).as_ref() == Some(old)
            {
                unused.put(world, entity);
                std::mem::swap(old, &mut unused);
            } else {
                old.play_around(world, entity, &unused);
            }
            match unused {
                Part::Instancer(it) => _ = old_instances.insert(it.instances),
                Part::SkeletonPose(_) => _ = posed.insert(entity),
                _ => {}
            }
        }
        if self.spawns_joints && !posed.is_empty() {
            let skeletons = self.looks.skeletons().filter(|(_, pose)| posed.contains(pose));
            skeletons.for_each(|(prim, _)| pose_joints(world, self.entities[prim]));
        }

        if !frame.geometry.is_empty() {
            add_geometry(world, frame.geometry);
        }
        frame.assets.move_to(world);
        free_meshes(world, old_meshes);
        world.free_assets::<Assets<Instances>, Instancer>(old_instances, |it| it.instances);
    }
}

pub(crate) fn free_meshes(world: &mut World, meshes: BTreeSet<AssetId>) {
    world.free_assets::<GeometryTable, Mesh>(meshes, |&mesh| mesh.into());
}

/// Moves on a shape, light or camera but for the attributes in which `ours` differs from `old`.
/// Returns it as the source has it and as the world does. The first keeps the old values of those
/// attributes, so that an animation which passes through an edit does not undo it.
fn play_around(
    old: Content,
    ours: Content,
    new: Content,
    own_type: &str,
) -> Option<(Content, Content)> {
    let type_name = new.type_name(own_type).filter(|&it| it != "Mesh")?;
    let is_alike = [old, ours].iter().all(|it| it.type_name(own_type) == Some(type_name));
    let changes =
        |it: Content| difference(it.attributes(type_name, None), &old.attributes(type_name, None));
    let (edits, mut played) = (changes(ours), changes(new));
    played.retain(|it| edits.iter().all(|edit| edit.name != it.name));
    let moved_on = |mut content: Content| {
        content.overlay(type_name, &played);
        content
    };
    is_alike.then(|| (moved_on(old), moved_on(ours)))
}

pub(crate) fn mesh_of(content: Content) -> Option<AssetId> {
    if let Content::Mesh(mesh) = content { Some(mesh.into()) } else { None }
}
