//! Parts as the properties that say them.

use std::borrow::Cow;
use std::iter::once;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use hierarchy::glam::{Mat4, Quat};
use hierarchy::{Transform, Transient, iter_ancestors, parent_of};
use renew_ecs::{Entity, World};
use renew_visual::{
    Abstract, Indices, Influences, Input, Instancer, Instances, Material, Offsets, PreviewSurface,
    PrimvarReader, Rig, Skeleton, SkeletonPose, Skin, Texture, UvSet, asset, material_of,
};
use usd_stage::layer::is_identifier;

use super::instances::refold;
use super::shading::{CHANNELS, READERS, RESULT, SURFACE, TEXTURE, TRANSFORM};
use super::skel::{
    ANIMATION, GEOM_BIND, JOINT_INDICES, JOINT_WEIGHTS, SHAPE_NAMES, SHAPE_TARGETS, SKELETON,
};
use super::{BINDING, Images, Part};
use crate::Units;
use crate::attribute::{Attribute, Datum};
use crate::content::push_primvar;
use crate::export::needed_class;
use crate::node::has_type;
use crate::schema::Class;

/// How the layer that is written names images, and its units.
pub(super) type Target<'a> = (&'a mut Images, Units);

/// `is_new` is whether the entity's prim is, as against one of the source's.
pub(super) fn attributes(
    world: &World,
    entity: Entity,
    parts: &[Part],
    is_new: bool,
    (images, units): Target<'_>,
    note: &mut dyn FnMut(&str),
) -> Vec<Attribute> {
    let mut writer = Writer { world, entity, is_new, all: Vec::new(), images, units, note };
    for part in parts {
        if writer.part(part).is_none() {
            (writer.note)("names an asset that the world lacks, which is not written");
        }
        if !part.mapping().bindings.is_empty() {
            writer.all.extend(part.mapping().attributes("", &part.to_bytes()));
        }
    }
    writer.all
}

struct Writer<'a> {
    world: &'a World,
    entity: Entity,
    /// Whether the prims are new, so that their entities' components decide their types.
    is_new: bool,
    all: Vec<Attribute>,
    images: &'a mut Images,
    units: Units,
    note: &'a mut dyn FnMut(&str),
}

impl Writer<'_> {
    /// Writes what no hint says. Returns `None` if an asset is missing.
    fn part(&mut self, part: &Part) -> Option<()> {
        let world = self.world;
        let indices = |id| asset::<Indices>(world, id).map(|it| Datum::Indices(it.0.clone()));
        match part {
            Part::Purpose(purpose) => self.add("uniform token", "purpose", text(purpose.name())),
            Part::DisplayColor(_) | Part::DisplayOpacity(_) => {}
            Part::MaterialBinding(it) => self.binding(it.material),
            Part::Material(it) => {
                self.connect("token", "outputs:surface", it.surface, "outputs:surface");
            }
            Part::PreviewSurface(surface) => self.surface(surface),
            Part::Texture(texture) => self.texture(texture),
            Part::UvTransform(it) => {
                self.add("uniform token", "info:id", text(TRANSFORM));
                self.connect("float2", "inputs:in", it.coordinates, RESULT);
                self.add("float2", RESULT, Datum::Declared);
            }
            Part::PrimvarReader(reader) => self.reader(reader),
            Part::Subset(it) => self.add("int[]", "indices", indices(it.indices)?),
            Part::Holes(holes) => self.add("int[]", "holeIndices", indices(holes.faces)?),
            Part::UvSets(it) => {
                for (name, &id) in &it.sets {
                    if !name.split(':').all(is_identifier) {
                        (self.note)(
                            "has a UV set whose name USD cannot spell, which is not written",
                        );
                        continue;
                    }
                    let (name, set) = (format!("primvars:{name}"), asset::<UvSet>(world, id)?);
                    push_primvar(&mut self.all, "float2[]", &name, Some(&set.0));
                }
            }
            Part::Instancer(instancer) => self.instancer(instancer)?,
            Part::Skeleton(skeleton) => self.skeleton(skeleton)?,
            Part::SkeletonPose(pose) => self.pose(pose),
            Part::Skin(skin) => self.skin(skin)?,
            Part::BlendShape(it) => self.blend_shape(asset::<Offsets>(world, it.offsets)?),
        }
        Some(())
    }

    fn binding(&mut self, material: Entity) {
        let world = self.world;
        let is_material = |it| {
            (has_type(world, it, "Material") || world.get::<Material>(it).is_some())
                && self.is_inert_prim(it)
        };
        let inherited = || material_of(world, parent_of(world, self.entity)?);
        if is_material(material) {
            self.add("rel", BINDING, Datum::Entity(material));
        } else if !self.is_new || inherited().is_some_and(is_material) {
            // A target that is no material is how USD says that none is bound.
            self.add("rel", BINDING, Datum::Entity(self.entity));
        }
    }

    /// Returns whether a material or a shader is written as one.
    fn is_inert_prim(&self, entity: Entity) -> bool {
        let world = self.world;
        let mut lineage = once(entity).chain(iter_ancestors(world, entity));
        world.is_alive(entity)
            && (is_abstract(world, entity)
                || lineage.all(|it| world.get::<Transient>(it).is_none()))
            && (!self.is_new || needed_class(world, entity) == Class::Inert)
    }

    fn surface(&mut self, surface: &PreviewSurface) {
        self.add("uniform token", "info:id", text(SURFACE));
        for &input in Input::ALL {
            let (name, value) = (format!("inputs:{}", input.name()), surface.value(input));
            let declaration = match value.len() {
                1 => "float",
                _ if input == Input::Normal => "normal3f",
                _ => "color3f",
            };
            self.add(declaration, name.clone(), floats(value));
            if let Some(it) = surface.connection(input) {
                let is_texture = self.world.get::<Texture>(it.shader).is_some();
                let output = CHANNELS
                    .iter()
                    .find(|own| is_texture && own.0 == it.channel)
                    .map_or(RESULT, |own| own.1);
                self.connect(declaration, name, it.shader, output);
            }
        }
        let workflow = Datum::Int(surface.use_specular_workflow.into());
        self.add("int", "inputs:useSpecularWorkflow", workflow);
        self.add("token", "outputs:surface", Datum::Declared);
    }

    fn texture(&mut self, it: &Texture) {
        self.add("uniform token", "info:id", text(TEXTURE));
        match self.images.path(self.world, it) {
            Some(path) => self.add("asset", "inputs:file", Datum::Asset(path)),
            None if it.file.is_empty() && it.image.is_none() => {}
            None if matches!(self.images, Images::Packed(_)) => {
                (self.note)("its image is not loaded, so the package lacks it");
            }
            None => (self.note)("its image has no file, so only a .usdz can hold it"),
        }
        self.connect("float2", "inputs:st", it.coordinates, RESULT);
        for (declaration, (_, output)) in
            ["float3", "float", "float", "float", "float"].iter().zip(CHANNELS)
        {
            self.add(declaration, output, Datum::Declared);
        }
    }

    fn reader(&mut self, it: &PrimvarReader) {
        let width = it.width.clamp(1, 4) as usize;
        let (id, declaration) = READERS[width - 1];
        self.add("uniform token", "info:id", text(id));
        self.add(declaration, "inputs:fallback", floats(&it.fallback.to_array()[..width]));
        self.add(declaration, RESULT, Datum::Declared);
    }

    fn instancer(&mut self, instancer: &Instancer) -> Option<()> {
        if instancer.prototypes.iter().any(|&it| !self.world.is_alive(it)) {
            (self.note)("a prototype has no entity, so its instances are empty");
        }
        self.add("rel", "prototypes", Datum::Entities(instancer.prototypes.clone()));
        let (world, mut it) =
            (self.world, Instances::clone(asset(self.world, instancer.instances)?));
        let is_topmost = |&prototype: &Entity| {
            let mut above = iter_ancestors(world, prototype);
            world.is_alive(prototype)
                && !is_abstract(world, prototype)
                && above.all(|it| world.get::<Transform>(it).is_none())
        };
        let is_folded = Vec::from_iter(instancer.prototypes.iter().map(is_topmost));
        refold(&mut it, &is_folded, self.units, Units::WORLD);
        let count = it.prototypes.len();
        let positions =
            (0..count).map(|index| it.positions.get(index).copied().unwrap_or_default());
        self.add("int[]", "protoIndices", Datum::Indices(it.prototypes.clone()));
        self.add("point3f[]", "positions", vectors(&Vec::from_iter(positions)));
        if !it.orientations.is_empty() {
            self.add("quatf[]", "orientationsf", quats(&it.orientations));
        }
        for (declaration, name, array) in [
            ("float3[]", "scales", &it.scales),
            ("vector3f[]", "velocities", &it.velocities),
            ("vector3f[]", "accelerations", &it.accelerations),
            ("vector3f[]", "angularVelocities", &it.angular_velocities),
        ] {
            if !array.is_empty() {
                self.add(declaration, name, vectors(array));
            }
        }
        let hidden = it.hidden.iter().map(|&index| index.into()).collect();
        self.add("int64[]", "invisibleIds", Datum::Ints(hidden));
        Some(())
    }

    fn skeleton(&mut self, skeleton: &Skeleton) -> Option<()> {
        if self.world.is_alive(skeleton.pose) {
            self.add("rel", ANIMATION, Datum::Entity(skeleton.pose));
        }
        let rig = asset::<Rig>(self.world, skeleton.rig)?;
        let matrices = |all: &[Mat4]| Datum::Matrices(all.iter().map(widen).collect());
        self.add("uniform token[]", "joints", Datum::Texts(rig.joints().into()));
        self.add("uniform matrix4d[]", "restTransforms", matrices(rig.rest()));
        self.add("uniform matrix4d[]", "bindTransforms", matrices(rig.bind()));
        Some(())
    }

    fn pose(&mut self, pose: &SkeletonPose) {
        self.add("uniform token[]", "joints", Datum::Texts(pose.joints.clone()));
        self.add("float3[]", "translations", vectors(&pose.translations));
        self.add("quatf[]", "rotations", quats(&pose.rotations));
        self.add("half3[]", "scales", vectors(&pose.scales));
        self.add("uniform token[]", "blendShapes", Datum::Texts(pose.blend_shapes.clone()));
        self.add("float[]", "blendShapeWeights", vectors(&pose.weights));
    }

    fn skin(&mut self, skin: &Skin) -> Option<()> {
        if !iter_ancestors(self.world, self.entity).any(|it| has_type(self.world, it, "SkelRoot")) {
            (self.note)(
                "has no ancestor whose TypeName is SkelRoot, so USD will not pose its skin",
            );
        }
        self.add("rel", SKELETON, Datum::Entity(skin.skeleton));
        self.add("matrix4d", GEOM_BIND, Datum::Matrix(widen(&skin.bind).into()));
        if !skin.blend_shapes.is_empty() {
            let (names, shapes): (Vec<Arc<str>>, _) = skin.blend_shapes.iter().cloned().unzip();
            self.add("uniform token[]", SHAPE_NAMES, Datum::Texts(names));
            self.add("rel", SHAPE_TARGETS, Datum::Entities(shapes));
        }
        let Some(id) = skin.influences else { return Some(()) };
        let it = asset::<Influences>(self.world, id)?;
        let primvar = |declaration, name, datum| Attribute {
            interpolation: Some(if it.is_rigid() { "constant" } else { "vertex" }),
            number: Some(("elementSize", it.per_point.into())),
            ..Attribute::new(declaration, name, datum)
        };
        self.all.push(primvar("int[]", JOINT_INDICES, Datum::Indices(it.joints.clone())));
        self.all.push(primvar("float[]", JOINT_WEIGHTS, vectors(&it.weights)));
        Some(())
    }

    fn blend_shape(&mut self, it: &Offsets) {
        if !it.points.is_empty() {
            self.add("uniform int[]", "pointIndices", Datum::Indices(it.points.clone()));
        }
        let main = it.shapes.iter().position(|shape| shape.0 == 1.0);
        for (place, (weight, offsets)) in it.shapes.iter().enumerate() {
            let mut attribute = Attribute::new("uniform vector3f[]", "offsets", vectors(offsets));
            if Some(place) != main {
                attribute.name = format!("inbetweens:shape{place}").into();
                attribute.number = Some(("weight", (*weight).into()));
            }
            self.all.push(attribute);
        }
    }

    fn add(&mut self, declaration: &'static str, name: impl Into<Cow<'static, str>>, datum: Datum) {
        self.all.push(Attribute::new(declaration, name, datum));
    }

    fn connect(
        &mut self,
        declaration: &'static str,
        name: impl Into<Cow<'static, str>>,
        shader: Entity,
        output: &'static str,
    ) {
        if self.is_inert_prim(shader) {
            self.add(declaration, name, Datum::Connection(shader, output));
        }
    }
}

fn is_abstract(world: &World, entity: Entity) -> bool {
    once(entity).chain(iter_ancestors(world, entity)).any(|it| world.get::<Abstract>(it).is_some())
}

fn text(text: &str) -> Datum {
    Datum::Text(text.to_owned().into())
}

fn floats(values: &[f32]) -> Datum {
    if let [one] = values { Datum::Float(*one) } else { Datum::Floats(values.to_vec()) }
}

fn vectors<T: Pod>(all: &[T]) -> Datum {
    Datum::Vectors(cast_slice(all).to_vec(), size_of::<T>() / size_of::<f32>())
}

fn quats(all: &[Quat]) -> Datum {
    vectors(&Vec::from_iter(all.iter().map(|it| [it.w, it.x, it.y, it.z])))
}

fn widen(matrix: &Mat4) -> [f64; 16] {
    matrix.as_dmat4().to_cols_array()
}
