//! What there is to draw of a world.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use hierarchy::glam::{DAffine3, DVec3, Vec3};
use hierarchy::{
    Entity, Geometry, GlobalTransform, Mesh, Shape, ShapeKind, Subdivision, World, geometry_of,
    inherited_visibility, iter_ancestors,
};

use super::model::Model;

/// One placed copy of a model.
pub(super) struct Instance {
    model: usize,
    pub(super) matrix: DAffine3,
    /// The colour where the model has none.
    pub(super) color: Option<Vec3>,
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

#[derive(PartialEq, Eq, Hash)]
enum Source {
    Mesh(Mesh),
    /// The bytes of a shape.
    Shape(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Scene {
    models: Vec<Model>,
    pub(super) instances: Vec<Instance>,
    /// Empty unless the hierarchy is to be shown.
    pub(super) nodes: Vec<Node>,
    /// The least and the greatest corner of everything.
    bounds: [DVec3; 2],
}

impl Scene {
    /// Gathers what is visible in a world whose globals are up to date. A node whose matrix is not
    /// finite is left out. Fails with the entity whose mesh is too large for the memory.
    pub(super) fn of(world: &World, with_nodes: bool) -> Result<Self, Entity> {
        let mut scene = Self::default();
        let mut known = HashMap::new();
        let visible = inherited_visibility(world).filter(|&(_, visible)| visible);
        for (entity, _) in visible {
            let Some(matrix) = placement(world, entity) else { continue };
            let mut add = |source, geometry: &dyn Fn() -> _, matrix, color| {
                let model = match known.entry(source) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => {
                        scene.models.push(Model::new(geometry()).ok_or(entity)?);
                        *new.insert(scene.models.len() - 1)
                    }
                };
                if scene.models[model].triangle_count() > 0 {
                    scene.instances.push(Instance { model, matrix, color });
                }
                Ok(())
            };
            if let Some((&mesh, geometry)) = world.get(entity).zip(geometry_of(world, entity)) {
                add(Source::Mesh(mesh), &|| geometry.clone(), matrix, None)?;
            }
            if let Some(shape) = world.get::<Shape>(entity) {
                let (plain, size) = plain(*shape);
                let source = Source::Shape(bytemuck::bytes_of(&plain).to_vec());
                let matrix = matrix * DAffine3::from_scale(DVec3::splat(size.into()));
                let color = shape.has_color.get().then_some(shape.color);
                add(source, &|| curved(&plain), matrix, color)?;
            }
            if with_nodes && world.get::<GlobalTransform>(entity).is_some() {
                let parent = placed_ancestor(world, entity).map(|matrix| matrix.translation);
                scene.nodes.push(Node { position: matrix.translation, parent });
            }
        }
        let boxes = scene.points().map(|point| [point; 2]);
        scene.bounds = boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        Ok(scene)
    }

    pub(super) fn model(&self, instance: &Instance) -> &Model {
        &self.models[instance.model]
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

/// Takes the colour and, from a sphere, the size out of a shape, so that more share one model.
fn plain(mut shape: Shape) -> (Shape, f32) {
    if shape.kind == ShapeKind::SPHERE {
        return (Shape::new(ShapeKind::SPHERE), shape.radius);
    }
    (shape.has_color, shape.color) = Default::default();
    (shape, 1.0)
}

/// Returns a shape's polygons, marked so that they are shaded as the curves that they stand for.
fn curved(shape: &Shape) -> Arc<Geometry> {
    let mut geometry = shape.to_geometry();
    geometry.subdivision = Subdivision::CatmullClark;
    Arc::new(geometry)
}
