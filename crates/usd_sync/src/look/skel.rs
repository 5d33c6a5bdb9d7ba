//! UsdSkel: skeletons, their animation, and what is bound to them.

use std::collections::HashMap;
use std::iter::successors;
use std::sync::Arc;

use hierarchy::glam::{DMat4, Mat4};
use renew_ecs::Entity;
use renew_visual::{BlendShape, Influences, Offsets, Rig, Skeleton, SkeletonPose, Skin};
use usd_stage::{Prim, UsdError};

use super::reader::{is_constant, quat};
use super::{Part, Reader, entry, placeholder};
use crate::import::parent_index;
use crate::schema::{has_schema, is_geometry, schema_of};

pub(super) const SKELETON: &str = "skel:skeleton";
pub(super) const ANIMATION: &str = "skel:animationSource";
pub(super) const JOINT_INDICES: &str = "primvars:skel:jointIndices";
pub(super) const JOINT_WEIGHTS: &str = "primvars:skel:jointWeights";
pub(super) const GEOM_BIND: &str = "primvars:skel:geomBindTransform";
pub(super) const JOINT_ORDER: &str = "skel:joints";
pub(super) const SHAPE_NAMES: &str = "skel:blendShapes";
pub(super) const SHAPE_TARGETS: &str = "skel:blendShapeTargets";

#[derive(Default)]
pub(super) struct Skins {
    /// By prim index, whether it is on or below a `SkelRoot`.
    is_rooted: Vec<bool>,
}

impl Skins {
    /// Hands down to `prim` whether it is below a `SkelRoot`, and returns that.
    pub(super) fn pass(&mut self, prim: Prim<'_>) -> bool {
        let is_rooted = self.is_rooted.get(parent_index(prim)) == Some(&true);
        if is_rooted {
            *entry(&mut self.is_rooted, prim) = true;
        }
        is_rooted
    }

    /// The prim's ancestors must have been read or passed.
    pub(super) fn read<'a>(
        &mut self,
        prim: Prim<'a>,
        reader: &mut Reader<'a>,
    ) -> Result<Option<Part>, UsdError> {
        let schema = schema_of(prim, prim.type_name());
        let is_rooted = self.pass(prim);
        if schema == "SkelRoot" {
            *entry(&mut self.is_rooted, prim) = true;
        }
        match schema {
            "Skeleton" => reader.skeleton(prim),
            _ if is_rooted && is_geometry(schema) => reader.skin(prim),
            _ => Ok(None),
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn pose(&mut self, prim: Prim<'a>) -> Result<Part, UsdError> {
        let mut pose = SkeletonPose::default();
        pose.joints = self.texts(prim, "joints")?;
        let count = pose.joints.len();
        pose.translations = self.one_each(prim, "translations", count)?;
        pose.rotations = self.one_each(prim, "rotations", count)?.into_iter().map(quat).collect();
        pose.scales = self.one_each(prim, "scales", count)?;
        pose.blend_shapes = self.texts(prim, "blendShapes")?;
        pose.weights = self.vectors(prim, "blendShapeWeights")?;
        Ok(Part::SkeletonPose(pose))
    }

    pub(super) fn blend_shape(&mut self, prim: Prim<'a>) -> Result<Option<Part>, UsdError> {
        let offsets = self.asset(prim, |reader| {
            let points = reader.integers(prim, "pointIndices")?;
            let mut offsets = Offsets::new(points, reader.vectors(prim, "offsets")?);
            for name in prim.properties_where(|name| name.starts_with("inbetweens:")) {
                let weight = prim.property_metadata(name, "weight").and_then(|it| it.as_f64());
                if let Some(weight) = weight.filter(|&it| it.is_finite() && it != 0.0 && it != 1.0)
                {
                    offsets.shapes.push((weight as f32, reader.vectors(prim, name)?));
                }
            }
            offsets.shapes.sort_by(|a, b| a.0.total_cmp(&b.0));
            Ok(Some(offsets))
        })?;
        Ok(offsets.map(|offsets| Part::BlendShape(BlendShape { offsets })))
    }

    fn skeleton(&mut self, prim: Prim<'a>) -> Result<Option<Part>, UsdError> {
        let rig = self.asset(prim, |reader| {
            let joints = reader.texts(prim, "joints")?;
            let mut matrices = |name| -> Result<Vec<Mat4>, UsdError> {
                Ok(reader.vectors(prim, name)?.iter().map(Mat4::from_cols_array).collect())
            };
            let (rest, bind) = (matrices("restTransforms")?, matrices("bindTransforms")?);
            // An animation of every joint needs no rest pose, so files leave it out.
            let rig = match rest.is_empty() {
                true => Rig::at_bind_pose(joints, bind),
                false => Rig::new(joints, rest, bind),
            };
            if rig.is_none() {
                let cause = "its joints are out of order or lack transforms, so it moves nothing";
                reader.note(prim, cause);
            }
            Ok(rig)
        })?;
        let animation = self.inherited_target(prim, ANIMATION, "SkelAnimation");
        let rig = rig.unwrap_or_else(|| self.assets.add(Rig::default()));
        Ok(Some(Part::Skeleton(Skeleton::new(rig, placeholder(animation)))))
    }

    fn skin(&mut self, prim: Prim<'a>) -> Result<Option<Part>, UsdError> {
        let Some(skeleton) = self.inherited_target(prim, SKELETON, "Skeleton") else {
            return Ok(None);
        };
        let mut skin = Skin::default();
        skin.skeleton = placeholder(Some(skeleton));
        let influences = self.influences(prim, skeleton)?;
        skin.influences = influences.map(|it| self.assets.add(it));
        if let Some(value) = self.value(holder(prim, GEOM_BIND), GEOM_BIND)?
            && let Some(matrix) = self.usable(prim, GEOM_BIND, value.as_f64s())
        {
            skin.bind = DMat4::from_cols_array(&matrix).as_mat4();
        }
        let targets = prim.targets(SHAPE_TARGETS);
        let shapes = Vec::from_iter(targets.iter().map(|path| self.stage.prim(path.as_str())));
        for &shape in shapes.iter().flatten() {
            self.check_fit(shape, prim)?;
        }
        let shapes = shapes.into_iter().map(placeholder);
        skin.blend_shapes = self.texts(prim, SHAPE_NAMES)?.into_iter().zip(shapes).collect();
        skin.blend_shapes.retain(|shape| shape.1 != Entity::NULL);

        let method = "primvars:skel:skinningMethod";
        if self.text(holder(prim, method), method)?.as_deref() == Some("dualQuaternion") {
            self.note(prim, "is skinned linearly, and not by dual quaternions");
        }
        Ok((skin.influences.is_some() || !skin.blend_shapes.is_empty()).then_some(Part::Skin(skin)))
    }

    fn check_fit(&mut self, shape: Prim<'a>, mesh: Prim<'a>) -> Result<(), UsdError> {
        let (points, offsets) = (self.length(mesh, "points")?, self.length(shape, "offsets")?);
        let indices = self.integers(shape, "pointIndices")?;
        let wanted = if indices.is_empty() { points } else { indices.len() };
        if offsets != 0 && offsets != wanted || indices.iter().any(|&it| it as usize >= points) {
            self.note(
                shape,
                "does not fit the points of its mesh, so it moves only those that it can",
            );
        }
        Ok(())
    }

    fn length(&mut self, prim: Prim<'a>, name: &str) -> Result<usize, UsdError> {
        Ok(self.value(prim, name)?.as_ref().and_then(|it| it.as_array()).map_or(0, |it| it.len()))
    }

    /// Returns them in the skeleton's order of joints.
    fn influences(
        &mut self,
        prim: Prim<'a>,
        skeleton: Prim<'a>,
    ) -> Result<Option<Influences>, UsdError> {
        let (per_point, mut joints) = self.flattened(prim, JOINT_INDICES, Self::integers)?;
        let (_, weights) = self.flattened(prim, JOINT_WEIGHTS, Self::vectors)?;
        if joints.is_empty() || weights.is_empty() {
            return Ok(None);
        }
        let all = self.texts(skeleton, "joints")?;
        let own = self.texts(holder(prim, JOINT_ORDER), JOINT_ORDER)?;
        if !own.is_empty() {
            let places: HashMap<&Arc<str>, u32> = all.iter().zip(0..).collect();
            let own: Vec<_> = own.iter().map(|name| places.get(name).copied()).collect();
            for (joint, &weight) in joints.iter_mut().zip(&weights) {
                let missing = if weight == 0.0 { 0 } else { u32::MAX };
                *joint = own.get(*joint as usize).copied().flatten().unwrap_or(missing);
            }
        }
        let points = self.length(prim, "points")?;
        let influences = Influences::new(per_point, joints, weights);
        if !influences.fits(points, all.len()) {
            let cause = "a joint index is out of range, or a point lacks one, so no joint moves it";
            self.note(prim, cause);
            return Ok(None);
        }
        Ok(Some(influences))
    }

    /// Returns the element size of a primvar that may be inherited, and its values in full.
    fn flattened<T: Copy>(
        &mut self,
        prim: Prim<'a>,
        name: &str,
        read: fn(&mut Self, Prim<'a>, &str) -> Result<Vec<T>, UsdError>,
    ) -> Result<(u32, Vec<T>), UsdError> {
        let owner = holder(prim, name);
        if owner.index() != prim.index() && !owner.attribute(name).is_some_and(is_constant) {
            return Ok((1, Vec::new()));
        }
        let size = owner.property_metadata(name, "elementSize").and_then(|it| it.as_i64());
        let size = size.and_then(|it| u32::try_from(it).ok()).filter(|&it| it > 0).unwrap_or(1);
        let values = read(self, owner, name)?;
        let indices = self.integers(owner, &format!("{name}:indices"))?;
        if indices.is_empty() {
            return Ok((size, values));
        }
        // Wider elements would let a small file ask for any amount of memory.
        let elements: Vec<_> = values.chunks_exact(size as usize).filter(|_| size <= 256).collect();
        let picked: Option<Vec<_>> =
            indices.iter().map(|&it| elements.get(it as usize).copied()).collect();
        Ok((size, self.usable(prim, name, picked).unwrap_or_default().concat()))
    }

    /// Returns the target of the nearest relationship called `name`, if it is of the right type.
    fn inherited_target(&self, prim: Prim<'a>, name: &str, type_name: &str) -> Option<Prim<'a>> {
        let binds = |it: &Prim<'_>| it.is_relationship(name) && has_schema(*it, "SkelBindingAPI");
        let owner = successors(Some(prim), |prim| prim.parent()).find(binds)?;
        let target = self.stage.prim(owner.targets(name).first()?.as_str())?;
        (target.type_name() == type_name && target.is_active()).then_some(target)
    }
}

/// Returns the nearest prim that gives the attribute `name` a value, or else `prim`.
fn holder<'a>(prim: Prim<'a>, name: &str) -> Prim<'a> {
    let has = |it: &Prim<'_>| it.attribute(name).is_some_and(|it| !matches!(it.get(0.0), Ok(None)));
    successors(Some(prim), |prim| prim.parent()).find(has).unwrap_or(prim)
}

/// Returns whether the property called `name` binds the geometry below `prim` too.
pub(crate) fn hands_down_skin(prim: Prim<'_>, name: &str) -> bool {
    match name {
        SKELETON | ANIMATION => has_schema(prim, "SkelBindingAPI"),
        JOINT_ORDER => true,
        _ => name.starts_with("primvars:skel:") && prim.attribute(name).is_some_and(is_constant),
    }
}
