//! The draws that one entity gives rise to.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DMat4, DVec3, Vec3};
use hierarchy::{Aabb, Mesh, Shape, ShapeKind, ordered_children};
use renew_ecs::{Asset, AssetId, Entity, World};

use super::inherited::{Inheritance, bound, is_shown};
use super::models::{Models, Recipe};
use crate::draw::transform;
use crate::skeleton::local_matrix;
use crate::skin::deform;
use crate::texture::coordinate_shaders;
use crate::{
    BlendShape, Draw, Holes, Image, Influences, Instance, Instancer, Instances, Joints, Material,
    Offsets, Purpose, Rig, Skeleton, Skin, Subset, asset, surface_of,
};

/// The deepest that instancers nest in one another's prototypes, which bounds the recursion here.
const MOST_NESTING: usize = 16;
/// The most draws that one instancer gives, with the entities that are visited to find them.
const MOST_WORK: usize = 10_000_000;

/// A draw whose place in the world is yet to be found.
#[derive(Clone)]
struct Piece {
    /// Its bounds are those of its points.
    draw: Draw,
    matrix: DMat4,
}

pub(super) struct Gatherer<'a> {
    world: &'a World,
    inheritance: &'a Inheritance,
    purposes: &'a [Purpose],
    models: &'a mut Models,
    /// The other entities that the result rests on.
    pub(super) reads: Vec<u32>,
    /// Whether an asset was missing, which may yet arrive.
    pub(super) is_waiting: bool,
    /// The images that a material names, and the world lacks.
    pub(super) missing_images: Vec<AssetId>,
    /// The instancers that are being expanded, outermost first.
    open: Vec<Entity>,
    work: usize,
}

impl<'a> Gatherer<'a> {
    pub(super) fn new(
        world: &'a World,
        inheritance: &'a Inheritance,
        purposes: &'a [Purpose],
        models: &'a mut Models,
    ) -> Self {
        let (reads, is_waiting, missing_images, open, work) = Default::default();
        Self { world, inheritance, purposes, models, reads, is_waiting, missing_images, open, work }
    }

    pub(super) fn draws(&mut self, entity: Entity) -> Vec<Draw> {
        self.read_shaders(entity);
        let inheritance = self.inheritance;
        let inherited = inheritance.of(entity);
        if !inherited.visible || inherited.in_prototype {
            return Vec::new();
        }
        let mut pieces = Vec::new();
        self.add(entity, &|space| inheritance.of(space).global.matrix().as_dmat4(), &mut pieces);
        pieces.into_iter().filter_map(Piece::place).collect()
    }

    /// `matrix_of` places the entity, or the skeleton in whose space it is posed.
    fn add(&mut self, entity: Entity, matrix_of: &dyn Fn(Entity) -> DMat4, all: &mut Vec<Piece>) {
        let (world, inherited) = (self.world, self.inheritance.of(entity));
        if !self.purposes.contains(&inherited.purpose) {
            return;
        }
        if let Some(&mesh) = world.get::<Mesh>(entity) {
            let (mut subsets, mut materials) = (Vec::new(), vec![inherited.material]);
            for child in ordered_children(world, entity) {
                let subset = world.get::<Subset>(child).filter(|it| it.is_of_faces());
                if let Some((subset, binding)) = subset.zip(world.get(child)) {
                    self.read(child);
                    subsets.push(subset.indices);
                    materials.push(bound(binding));
                }
            }
            let holes = world.get(entity).map(|holes: &Holes| holes.faces);
            let recipe = Recipe::Mesh { mesh, holes, subsets };
            all.extend(self.piece(entity, recipe, materials, matrix_of));
        }
        if let Some(shape) = world.get::<Shape>(entity) {
            let (plain, size) = plain(*shape, world.get::<Skin>(entity).is_some());
            let recipe = Recipe::Shape(bytemuck::cast(plain));
            if let Some(mut piece) = self.piece(entity, recipe, vec![inherited.material], matrix_of)
            {
                let own = Some(shape.color).filter(|it| shape.has_color.get() && it.is_finite());
                piece.draw.color = own.or(piece.draw.color);
                piece.matrix *= DMat4::from_diagonal(DVec3::splat(size.into()).extend(1.0));
                all.push(piece);
            }
        }
        if let Some(instancer) = world.get::<Instancer>(entity)
            && self.open.len() < MOST_NESTING
            && !self.open.contains(&entity)
        {
            self.open.push(entity);
            self.expand(entity, instancer, matrix_of(entity), all);
            self.open.pop();
        }
    }

    fn piece(
        &mut self,
        entity: Entity,
        recipe: Recipe,
        materials: Vec<Option<Entity>>,
        matrix_of: &dyn Fn(Entity) -> DMat4,
    ) -> Option<Piece> {
        let model = self.models.get(self.world, recipe);
        self.is_waiting |= model.is_none();
        let model = model?;
        self.read_skin(entity);
        let (posed, bounds, space) = match deform(self.world, entity, &model.geometry.points) {
            (Cow::Borrowed(_), space) => (None, model.bounds?, space),
            (Cow::Owned(points), space) => {
                let bounds = Aabb::from_points(points.iter().copied())?;
                (Some(points.into()), bounds, space)
            }
        };
        let inherited = self.inheritance.of(entity);
        let (color, opacity, matrix) = (inherited.color, inherited.opacity, Default::default());
        let draw = Draw {
            entity,
            instance: None,
            model,
            posed,
            matrix,
            bounds,
            materials,
            color,
            opacity,
        };
        Some(Piece { draw, matrix: matrix_of(space) })
    }

    fn expand(&mut self, entity: Entity, own: &Instancer, matrix: DMat4, all: &mut Vec<Piece>) {
        let world = self.world;
        let is_instance = |&child: &Entity| world.get::<Instance>(child).is_some();
        if self.open.len() == 1
            && let Some(instance) = ordered_children(world, entity).find(is_instance)
        {
            return self.read(instance);
        }
        let Some(instances) = self.asset::<Instances>(own.instances) else { return };
        let prototypes: Vec<_> = own.prototypes.iter().map(|&it| self.prototype(it)).collect();
        for (index, &prototype) in (0..).zip(&instances.prototypes) {
            let pieces = prototypes.get(prototype as usize).map_or(&[][..], |pieces| pieces);
            if instances.hidden.binary_search(&index).is_ok() {
                continue;
            }
            if !self.afford(pieces.len().max(1)) {
                return;
            }
            let placed = matrix * instances.matrix(index as usize);
            all.extend(pieces.iter().map(|piece| Piece {
                draw: Draw { instance: Some((entity, index)), ..piece.draw.clone() },
                matrix: placed * piece.matrix,
            }));
        }
    }

    /// Returns what is on and below `top`, in the space of its parent.
    fn prototype(&mut self, top: Entity) -> Vec<Piece> {
        let world = self.world;
        let (mut matrices, mut shown) = (BTreeMap::new(), Vec::new());
        let mut pending = vec![(top, DMat4::IDENTITY, true)];
        while let Some((entity, above, visible)) = pending.pop().filter(|_| self.afford(1)) {
            self.read(entity);
            let matrix = local_matrix(world, entity).map_or(above, |local| above * local);
            let visible = visible && world.is_alive(entity) && is_shown(world, entity);
            shown.extend(visible.then_some(entity));
            matrices.insert(entity, matrix);
            if world.get::<Instancer>(entity).is_none() {
                let children = ordered_children(world, entity).filter(|&child| child != top);
                pending.extend(children.map(|child| (child, matrix, visible)));
            }
        }
        let mut pieces = Vec::new();
        for entity in shown {
            self.add(entity, &|it| *matrices.get(&it).unwrap_or(&matrices[&entity]), &mut pieces);
        }
        pieces
    }

    fn afford(&mut self, work: usize) -> bool {
        self.work = self.work.saturating_add(work);
        self.work <= MOST_WORK
    }

    fn read(&mut self, entity: Entity) {
        self.reads.extend((entity != Entity::NULL).then_some(entity.index()));
    }

    fn asset<A: Asset>(&mut self, id: AssetId) -> Option<&'a Arc<A>> {
        let found = asset(self.world, id);
        self.is_waiting |= found.is_none();
        found
    }

    fn read_skin(&mut self, entity: Entity) {
        let world = self.world;
        let Some(skin) = world.get::<Skin>(entity) else { return };
        skin.influences.inspect(|&id| _ = self.asset::<Influences>(id));
        for &(_, shape) in &skin.blend_shapes {
            self.read(shape);
            world.get::<BlendShape>(shape).inspect(|it| _ = self.asset::<Offsets>(it.offsets));
        }
        self.read(skin.skeleton);
        if let Some(skeleton) = world.get::<Skeleton>(skin.skeleton) {
            self.asset::<Rig>(skeleton.rig);
            self.read(skeleton.pose);
        }
        let joints = world.get::<Joints>(skin.skeleton).into_iter().flat_map(|it| &it.entities);
        joints.for_each(|&joint| self.read(joint));
    }

    fn read_shaders(&mut self, entity: Entity) {
        let world = self.world;
        let Some(material) = world.get::<Material>(entity) else { return };
        self.read(material.surface);
        for connection in surface_of(world, entity).into_iter().flat_map(|it| &it.connections) {
            self.read(connection.shader);
            if let Some(texture) = world.get(connection.shader) {
                coordinate_shaders(world, texture).for_each(|shader| self.read(shader));
                let missing = texture.image.filter(|&id| asset::<Image>(world, id).is_none());
                self.missing_images.extend(missing);
            }
        }
    }
}

impl Piece {
    /// Returns `None` if it has no finite place.
    fn place(self) -> Option<Draw> {
        let matrix = self.matrix.as_mat4();
        let precise = matrix.as_dmat4();
        let corners = self.draw.bounds.corners().map(|it| transform(&precise, it).as_vec3());
        let Aabb { min, max } = Aabb::from_points(corners)?;
        // Rounded outwards, so that no point lies outside.
        let bounds = Aabb { min: min.map(f32::next_down), max: max.map(f32::next_up) };
        let is_finite = corners.into_iter().chain([bounds.min, bounds.max]).all(Vec3::is_finite);
        is_finite.then_some(Draw { matrix, bounds, ..self.draw })
    }
}

/// Takes the colour and, from a sphere, the size out of a shape, so that more share one model.
fn plain(mut shape: Shape, is_skinned: bool) -> (Shape, f32) {
    let mut size = 1.0;
    if shape.kind == ShapeKind::SPHERE && !is_skinned {
        (size, shape.radius, shape.radius_top) = (shape.radius.abs(), 1.0, 1.0);
    }
    (shape.has_color, shape.color) = Default::default();
    (shape, size)
}
