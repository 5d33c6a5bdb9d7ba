//! The xformOps of an edited prim. Those of the source stay wherever they can, with all their
//! precision, their pivots and their animation.

use hierarchy::LocalPose;
use hierarchy::glam::{DAffine3, DMat3, DMat4, DVec3};
use usd_stage::write::{Literal, UsdaWriter};
use usd_stage::{Prim, Token};

use super::refusal;
use crate::names::numbered;
use crate::node::Node;
use crate::pose::{affine, is_same_stretch, refined};
use crate::sync::edit::{Edit, Key, ParentSpace};
use crate::sync::own_pose::{ExactPose, has_same_axes};
use crate::xform::{
    RESET, ROTATE, SCALE, SHEAR, Stack, TRANSLATE, active_ops, declaration_of, shear_matrix,
    with_literal, write_order,
};
use crate::{ImportedStage, SyncError};

/// Goes before the source's ops.
const OFFSET: &str = "xformOp:transform:offset";
/// Goes after them, where it cannot move their origin.
const REORIENT: &str = "xformOp:transform:axes";
/// What converting units and back can change, as a share of a value.
const NOISE: f64 = 1e-15;

/// `prim` is the source prim of the edited entity, if it has one. With `is_exact`, not even an edited
/// rotation or scale is rounded. A `correction` goes before the edited pose.
pub(super) fn write_ops(
    writer: &mut UsdaWriter,
    source: &ImportedStage,
    prim: Option<Prim<'_>>,
    edit: &Edit,
    space: &ParentSpace,
    is_exact: bool,
    correction: Option<&DAffine3>,
) -> Result<(), SyncError> {
    let own = edit.own_pose.as_ref().map(|own| own.now);
    let own = own.map(|own| correction.map_or(own, |&by| own.corrected(by)));
    let now = own.unwrap_or_else(|| ExactPose::new(LocalPose::default()));
    // Double precision is exact as it is.
    let is_exact = is_exact && !now.pose.is_double();
    let order = Vec::from_iter(space.reset.then(|| RESET.to_owned()));
    let mut ops = OpWriter { writer, prim, order, is_exact };
    let units = source.units.when(space.is_folded);
    let outer = units.to_stage() * space.matrix.as_deref().copied().unwrap_or_default();
    let inherited =
        space.matrix.as_ref().and_then(|it| now.pose.with_matrix((**it * now.matrix).into()));
    let (pose, matrix) = (units.unfold(inherited.unwrap_or(now.pose)), outer * now.matrix);
    let pose = if pose.is_double() { refined(pose, Some(matrix)) } else { pose };

    let node = prim.map(|prim| &source.nodes[prim.index()]);
    if let (Some(prim), Some(node @ Node { pose: Some(base), .. })) = (prim, node) {
        let old_units = source.units.when(node.is_folded());
        if let Some(offset) = own.map_or(Some(DAffine3::IDENTITY), |own| own.offset) {
            ops.prefix(outer * offset * old_units.to_world(), prim);
        } else {
            let is_moved = edit.place.as_ref().is_some_and(|it| it.parent != Key::parent_of(prim));
            let is_in_place = !is_moved && space.matrix.is_none() && units == old_units;
            let is_turned = base.double().rotation != now.pose.double().rotation;
            let edited = [is_turned, !is_same_stretch(base, &now.pose)];
            let edited = (is_in_place && !is_exact && correction.is_none()).then_some(edited);
            let goal = Goal { pose, matrix, edited, is_over_animation: node.pose_varies };
            goal.write(&mut ops, prim, &Stack::read(prim, source.time_of(prim.index()))?)?;
        }
    } else {
        ops.replace_all(DAffine3 { translation: matrix.translation.map(tidy), ..matrix }, &pose);
    }
    ops.finish();
    Ok(())
}

/// A constant transform that a source prim is to have, in the stage's units.
struct Goal {
    pose: LocalPose,
    matrix: DAffine3,
    /// Whether the rotation, and the scale or shear, differ from the source's. They can be compared
    /// only if the prim is in the space that it was in.
    edited: Option<[bool; 2]>,
    is_over_animation: bool,
}

impl Goal {
    fn write(
        &self,
        ops: &mut OpWriter<'_>,
        prim: Prim<'_>,
        stack: &Stack<'_>,
    ) -> Result<(), SyncError> {
        let (old, new) = (stack.matrix, self.matrix);
        let is_kept =
            (new.translation - old.translation).abs().cmple(old.translation.abs() * NOISE);
        let translation = DVec3::from_array([0, 1, 2].map(|axis| match is_kept.test(axis) {
            true => old.translation[axis],
            false => tidy(new.translation[axis]),
        }));
        let has_axes = has_same_axes(new.matrix3, old.matrix3, NOISE);
        let inverse = old.matrix3.inverse();
        // Either leads from the old axes to the new, on its side of the source's ops.
        let [before, after] = match has_axes {
            true => [DMat3::IDENTITY; 2],
            false => [new.matrix3 * inverse, inverse * new.matrix3],
        };
        let can_keep = !self.is_over_animation && after.is_finite() && translation.is_finite();
        let edited = self.edited.or(has_axes.then_some([false; 2]));

        if let Some(reason) = stack.obstacle(prim) {
            if !can_keep {
                return Err(refusal(prim, reason));
            }
            let translation = translation - before * old.translation;
            ops.prefix(DAffine3 { matrix3: before, translation }, prim);
        } else if let (Some([shifts, turns, scales]), Some([is_turned, is_stretched]), false) =
            (stack.runs(), edited, self.is_over_animation)
        {
            let kept = [(shifts, is_kept.all()), (turns, !is_turned), (scales, !is_stretched)];
            ops.replace(translation, &self.pose, kept.map(|(run, is_kept)| is_kept.then_some(run)));
        } else if can_keep && edited != Some([true; 2]) {
            ops.surround(translation - old.translation, prim, after);
        } else {
            ops.replace_all(DAffine3 { translation, ..new }, &self.pose);
        }
        Ok(())
    }
}

/// Returns whether an op has a name that only an edit gives.
pub(super) fn is_ours(op: &str) -> bool {
    let stem = op.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
    op.starts_with("xformOp:") && (stem.ends_with(":renew") || [OFFSET, REORIENT].contains(&stem))
}

/// Returns the numbers of `op`, if it is a constant of this `kind` that an edit wrote.
fn earlier<const N: usize>(prim: Prim<'_>, op: Option<&Token>, kind: &str) -> Option<[f64; N]> {
    let attribute = prim.attribute(op.filter(|op| op.starts_with(kind) && is_ours(op))?)?;
    attribute.sample_times().filter(Vec::is_empty).and(attribute.default_value())?.as_f64s()
}

fn affine_of(matrix: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&matrix))
}

/// Drops the last digits, where converting units turns 10 into 10.000000000000002.
fn tidy(value: f64) -> f64 {
    if value == 0.0 { value } else { format!("{value:.14e}").parse().unwrap_or(value) }
}

/// Writes new ops, unless they are the identity, and then their order among the source's.
struct OpWriter<'a> {
    writer: &'a mut UsdaWriter,
    prim: Option<Prim<'a>>,
    order: Vec<String>,
    is_exact: bool,
}

impl OpWriter<'_> {
    /// Writes a pose, but for each of its three parts that the source's ops are `kept` for.
    fn replace(&mut self, translation: DVec3, pose: &LocalPose, kept: [Option<&[Token]>; 3]) {
        match kept[0] {
            Some(ops) => self.keep(ops),
            None => self.translate(translation),
        }
        let numbers = pose.double();
        let parts = [(ROTATE, numbers.rotation, DVec3::ZERO), (SCALE, numbers.scale, DVec3::ONE)];
        for ((name, value, identity), kept) in parts.into_iter().zip(&kept[1..]) {
            match kept {
                Some(ops) => self.keep(ops),
                None if value == identity => {}
                None => with_literal(pose, value, |it| self.add(declaration_of(pose), name, it)),
            }
        }
        if kept[2].is_none() {
            self.matrix(SHEAR, shear_matrix(pose));
        }
    }

    /// Writes `pose`, which is the rounding of `matrix`.
    fn replace_all(&mut self, matrix: DAffine3, pose: &LocalPose) {
        self.replace(matrix.translation, pose, [None; 3]);
        let rounded = affine(pose).matrix3;
        let rest = rounded.inverse() * matrix.matrix3;
        if self.is_exact && rest.is_finite() && !has_same_axes(rounded, matrix.matrix3, NOISE) {
            self.matrix(REORIENT, DAffine3::from_mat3(rest));
        }
    }

    /// Here and in `surround`, the ops of an earlier edit are replaced, so that they do not pile up.
    fn prefix(&mut self, mut offset: DAffine3, prim: Prim<'_>) {
        let mut ops = active_ops(prim);
        if let Some(earlier) =
            earlier(prim, ops.first(), OFFSET).filter(|_| offset != DAffine3::IDENTITY)
        {
            (offset, ops) = (offset * affine_of(earlier), &ops[1..]);
        }
        self.matrix(OFFSET, offset);
        self.keep(ops);
    }

    fn surround(&mut self, mut shift: DVec3, prim: Prim<'_>, mut after: DMat3) {
        let mut ops = active_ops(prim);
        if let Some(earlier) =
            earlier(prim, ops.first(), TRANSLATE).filter(|_| shift != DVec3::ZERO)
        {
            (shift, ops) = (shift + DVec3::from_array(earlier), &ops[1..]);
        }
        if let Some(earlier) =
            earlier(prim, ops.last(), REORIENT).filter(|_| after != DMat3::IDENTITY)
        {
            (after, ops) = (affine_of(earlier).matrix3 * after, &ops[..ops.len() - 1]);
        }
        self.translate(shift);
        self.keep(ops);
        self.matrix(REORIENT, DAffine3::from_mat3(after));
    }

    fn keep(&mut self, ops: &[Token]) {
        self.order.extend(ops.iter().map(ToString::to_string));
    }

    fn translate(&mut self, by: DVec3) {
        if by != DVec3::ZERO {
            self.add("double3", TRANSLATE, Literal::Doubles(&(by + 0.0).to_array()));
        }
    }

    fn matrix(&mut self, name: &str, matrix: DAffine3) {
        if matrix != DAffine3::IDENTITY {
            self.add("matrix4d", name, Literal::Matrix(&DMat4::from(matrix).to_cols_array()));
        }
    }

    /// Over a source prim an op takes a name of its own, so that it overrides none of that prim's.
    fn add(&mut self, declaration: &str, name: &str, value: Literal<'_>) {
        let is_free = |name: &str| self.prim.is_none_or(|prim| prim.attribute(name).is_none());
        let is_bare = self.prim.is_some() && name.matches(':').count() == 1;
        let stem = if is_bare { format!("{name}:renew") } else { name.to_owned() };
        let name = if is_free(&stem) { stem } else { numbered(&stem, &mut 0, is_free) };
        self.writer.property(declaration, &name, value);
        self.order.push(name);
    }

    fn finish(self) {
        if self.prim.is_some() || !self.order.is_empty() {
            write_order(self.writer, &Vec::from_iter(self.order.iter().map(String::as_str)));
        }
    }
}
