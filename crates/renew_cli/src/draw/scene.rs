//! What there is to draw of a world.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use hierarchy::glam::{DAffine3, DVec3};
use hierarchy::{Entity, GlobalTransform, World, inherited_visibility, iter_ancestors};
use renew_visual::{Draw, DrawList, PreviewSurface, surface_of};

use super::model::Model;
use super::paint::Paints;
use super::size::Size;

/// One placed copy of a model.
pub(super) struct Instance<'a> {
    pub(super) draw: &'a Draw,
    model: usize,
    pub(super) matrix: DAffine3,
    /// Of each part of the model.
    surfaces: Vec<Option<&'a PreviewSurface>>,
}

/// One triangle of one instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Face {
    pub(super) instance: u32,
    pub(super) triangle: u32,
}

/// Where a node is, and where the nearest ancestor with a transform is.
pub(super) struct Node {
    pub(super) position: DVec3,
    pub(super) parent: Option<DVec3>,
}

pub(super) struct Scene<'a> {
    models: Vec<Model<'a>>,
    pub(super) instances: Vec<Instance<'a>>,
    pub(super) paints: Paints<'a>,
    /// Empty unless the hierarchy is to be shown.
    pub(super) nodes: Vec<Node>,
    /// The least and the greatest corner of everything.
    bounds: [DVec3; 2],
}

impl<'a> Scene<'a> {
    /// Gathers what `list`, which is up to date with `world`, has for a picture of `size`. Fails
    /// with the entity whose mesh is too large for the memory.
    pub(super) fn of(
        world: &'a World,
        list: &'a DrawList,
        with_nodes: bool,
        size: Size,
    ) -> Result<Self, Entity> {
        let surface = |material: &Option<Entity>| surface_of(world, (*material)?);
        let surfaces = list.batches().flat_map(|(batch, _)| &batch.materials).filter_map(surface);
        let paints = Paints::new(world, surfaces, size.longest().clamp(256, 4096));
        let (models, instances, nodes, bounds) = Default::default();
        let mut scene = Self { models, instances, paints, nodes, bounds };
        let mut known = HashMap::new();
        for (id, draw) in list.iter() {
            let model = match known.entry((draw.model.id(), draw.posed.as_ref().map(|_| id))) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    scene.models.push(Model::new(draw).ok_or(draw.entity)?);
                    *new.insert(scene.models.len() - 1)
                }
            };
            if scene.models[model].triangle_count() > 0 {
                let matrix = DAffine3::from_mat4(draw.matrix.as_dmat4());
                let surfaces = draw.materials.iter().map(surface).collect();
                scene.instances.push(Instance { draw, model, matrix, surfaces });
            }
        }
        for (entity, visible) in inherited_visibility(world).take_while(|_| with_nodes) {
            if let Some(matrix) = global(world, entity).filter(|it| visible && it.is_finite()) {
                let parent = placed_ancestor(world, entity).map(|matrix| matrix.translation);
                scene.nodes.push(Node { position: matrix.translation, parent });
            }
        }
        let boxes = scene.points().map(|point| [point; 2]);
        scene.bounds = boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        Ok(scene)
    }

    pub(super) fn model(&self, instance: &Instance<'_>) -> &Model<'a> {
        &self.models[instance.model]
    }

    /// Returns the surface of the material of `face`, if it has one.
    pub(super) fn surface(&self, face: Face) -> Option<&'a PreviewSurface> {
        let instance = &self.instances[face.instance as usize];
        instance.surfaces[self.model(instance).triangles[face.triangle as usize].part as usize]
    }

    /// Returns every finite point that the picture should hold, in world space.
    pub(super) fn points(&self) -> impl Iterator<Item = DVec3> {
        let placed = self.instances.iter().flat_map(|instance| {
            let points = self.model(instance).points().iter();
            points.map(|point| instance.matrix.transform_point3(point.as_dvec3()))
        });
        placed.chain(self.nodes.iter().map(|node| node.position)).filter(|point| point.is_finite())
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.instances.iter().map(|instance| self.model(instance).triangle_count()).sum()
    }

    /// Returns the centre and the radius, never zero, of a ball around everything.
    pub(super) fn ball(&self) -> (DVec3, f64) {
        let [low, high] = self.bounds;
        let radius = low.distance(high) / 2.0;
        (low.midpoint(high), if radius > 0.0 { radius } else { 1.0 })
    }

    /// Returns the height of the lowest point.
    pub(super) fn floor(&self) -> f64 {
        self.bounds[0].y
    }
}

/// Returns the world matrix of `entity`, which without a transform is its parent's, if it is finite.
pub(super) fn placement(world: &World, entity: Entity) -> Option<DAffine3> {
    let matrix = global(world, entity).or_else(|| placed_ancestor(world, entity));
    Some(matrix.unwrap_or(DAffine3::IDENTITY)).filter(DAffine3::is_finite)
}

fn placed_ancestor(world: &World, entity: Entity) -> Option<DAffine3> {
    iter_ancestors(world, entity).find_map(|ancestor| global(world, ancestor))
}

fn global(world: &World, entity: Entity) -> Option<DAffine3> {
    Some(DAffine3::from_mat4(world.get::<GlobalTransform>(entity)?.matrix().as_dmat4()))
}
