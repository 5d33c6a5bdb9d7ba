//! Edits on random chains, held against a double-precision reference.

use hierarchy::glam::{DMat4, DQuat, DVec3, Quat, Vec3};
use hierarchy::{EditError, Entity, Keep, SceneGraph, Shear, Transform, decompose};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{all_or_nothing, axes, local, node, reference, reference_local};

fn vector(part: impl Strategy<Value = f32> + Clone) -> impl Strategy<Value = Vec3> + Clone {
    [part.clone(), part.clone(), part].prop_map(Vec3::from_array)
}

fn point() -> impl Strategy<Value = Vec3> + Clone {
    vector(-10.0..10.0_f32)
}

fn angles() -> impl Strategy<Value = Vec3> + Clone {
    let special = select(&[0.0, 0.0, 90.0, -90.0, 180.0, 89.999, 90.000_01, 450.0, 1e9][..]);
    vector(prop_oneof![special, -400.0..400.0_f32])
}

fn quat() -> impl Strategy<Value = Quat> {
    angles().prop_map(|angles| Transform::IDENTITY.with_rotation(angles).quat())
}

fn transform(scale: impl Strategy<Value = Vec3>) -> impl Strategy<Value = Transform> {
    (point(), angles(), scale).prop_map(|(translation, rotation, scale)| Transform {
        translation,
        rotation,
        scale,
    })
}

/// Mirrored and stretched, but never so far that an edit has an excuse to fail.
fn tame() -> impl Strategy<Value = Transform> {
    transform(vector(prop_oneof![0.5..2.0_f32, -2.0..-0.5_f32]))
}

/// Tiny, huge and mirrored, but the same along each axis.
fn uniform() -> impl Strategy<Value = Transform> {
    let size = select(&[1e-6, 1e-3, 0.7, 1.0, 1e3, 1e6][..]);
    transform((size, vector(select(&[1.0, -1.0][..]))).prop_map(|(size, signs)| signs * size))
}

fn wild() -> impl Strategy<Value = Transform> {
    let extreme = select(&[0.0, 1e-20, -1e-6, 1e-3, -1e3, 1e6, 1e20][..]);
    let part = prop_oneof![2 => select(&[1.0, -1.0][..]), 2 => -3.0..3.0_f32, 1 => extreme];
    transform(prop_oneof![2 => part.clone().prop_map(Vec3::splat), 1 => vector(part)])
}

/// A node at the foot of one chain, and the foot of another.
#[derive(Clone, Debug)]
struct Chains(Vec<Transform>, Vec<Transform>);

impl Chains {
    fn of<S: Strategy<Value = Transform>>(link: fn() -> S) -> impl Strategy<Value = Self> {
        let chain = |lengths| prop::collection::vec(link(), lengths);
        (chain(1..4), chain(0..3)).prop_map(|(own, other)| Self(own, other))
    }

    fn build(&self) -> (SceneGraph, Entity, Option<Entity>) {
        let mut scene = SceneGraph::new();
        let [own, other] = [&self.0, &self.1].map(|chain| {
            chain.iter().fold(None, |parent, &local| Some(node(&mut scene, parent, local)))
        });
        (scene, own.unwrap(), other)
    }
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Reparent(Keep),
    Position(Vec3),
    Matrix(Transform),
    Around(Vec3, Quat),
    Pose(Vec3, Quat),
    LookAt(Vec3, Vec3),
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        4 => select(&[Keep::World, Keep::WorldWithShear][..]).prop_map(Edit::Reparent),
        1 => point().prop_map(Edit::Position),
        1 => tame().prop_map(Edit::Matrix),
        1 => (point(), quat()).prop_map(|(pivot, turn)| Edit::Around(pivot, turn)),
        1 => (point(), quat()).prop_map(|(position, turn)| Edit::Pose(position, turn)),
        1 => (point(), point()).prop_map(|(target, up)| Edit::LookAt(target, up)),
    ]
}

/// Applies `edit`. If it is accepted, checks its promise to within `tolerance`.
fn check(chains: &Chains, edit: Edit, tolerance: f64) -> Result<(), EditError> {
    let (mut scene, entity, other) = chains.build();
    let (before, old) = (reference(&scene, entity), local(&scene, entity));
    all_or_nothing(&mut scene, |scene| match edit {
        Edit::Reparent(keep) => scene.reparent(entity, other, keep),
        Edit::Position(position) => scene.try_set_world_position(entity, position),
        Edit::Matrix(pose) => scene.set_world_matrix(entity, pose.matrix()),
        Edit::Around(pivot, turn) => scene.rotate_around(entity, pivot, turn),
        Edit::Pose(position, turn) => scene.set_world_pose(entity, position, turn),
        Edit::LookAt(target, up) => scene.look_at(entity, target, up),
    })?;
    let (after, new) = (reference(&scene, entity), local(&scene, entity));
    let at = |matrix, position: Vec3| DMat4 { w_axis: position.as_dvec3().extend(1.0), ..matrix };

    let wanted = match edit {
        Edit::Reparent(keep) => {
            assert_eq!(scene.parent_of(entity), other);
            assert!(keep != Keep::World || scene.get::<Shear>(entity).is_none());
            before
        }
        Edit::Position(position) => at(before, position),
        Edit::Matrix(pose) => reference_local(&pose, None),
        Edit::Around(pivot, turn) => {
            let pivot = DMat4::from_translation(pivot.as_dvec3());
            pivot * DMat4::from_quat(turn.as_dquat().normalize()) * pivot.inverse() * before
        }
        Edit::Pose(position, turn) => {
            let miss = scene.world_rotation(entity).as_dquat() * turn.as_dquat().conjugate();
            assert!(DQuat::xyz(miss).length() <= tolerance && new.scale == old.scale);
            at(after, position)
        }
        Edit::LookAt(target, up) => {
            let [_, y, z] = axes(&after).map(DVec3::normalize_or_zero);
            let sight = (target.as_dvec3() - after.w_axis.truncate()).normalize();
            assert!(z == DVec3::ZERO || sight.distance(-z) <= tolerance, "looks along {}", -z);
            let (up, side) = (up.as_dvec3(), sight.cross(up.as_dvec3()));
            let is_upright =
                y.dot(side).abs() <= 1e-3 * up.length() && sight.cross(y).dot(side) > 0.0;
            assert!(is_upright || tolerance > 1e-4, "+Y is {y}");
            assert_eq!(new.with_rotation(old.rotation), old);
            after
        }
    };

    assert!(new.is_finite());
    for (got, wanted) in axes(&after).into_iter().zip(axes(&wanted)) {
        assert!(got.distance(wanted) <= tolerance * wanted.length(), "{got} is not {wanted}");
    }
    let parent =
        scene.parent_of(entity).map_or(DMat4::IDENTITY, |parent| reference(&scene, parent));
    let reach = wanted.w_axis.truncate().length() + parent.w_axis.truncate().length();
    assert!(after.w_axis.distance(wanted.w_axis) <= tolerance * reach, "{after} is not {wanted}");
    Ok(())
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn edit_of_any_chain_keeps_its_promise_or_changes_nothing(
        chains in Chains::of(wild),
        edit in edit(),
    ) {
        let _refused_or_checked = check(&chains, edit, 5.1e-4);
    }

    #[test]
    fn edit_of_a_tame_chain_is_accepted_and_precise(chains in Chains::of(tame), edit in edit()) {
        match edit {
            Edit::Reparent(Keep::World) => {
                let result = check(&chains, edit, 5.1e-4);
                prop_assert!(matches!(result, Ok(()) | Err(EditError::Shear(_))), "{result:?}");
            }
            _ => prop_assert_eq!(check(&chains, edit, 5e-5), Ok(())),
        }
    }

    #[test]
    fn uniform_scales_of_any_size_can_always_be_reparented(chains in Chains::of(uniform)) {
        prop_assert_eq!(check(&chains, Edit::Reparent(Keep::World), 5e-5), Ok(()));
    }

    #[test]
    fn global_matrix_agrees_with_the_reference(chains in Chains::of(tame), lean in point()) {
        let (mut scene, entity, _) = chains.build();
        scene.insert(entity, Shear { xy: lean.x, xz: lean.y, yz: lean.z }).unwrap();
        let got = scene.global_matrix(entity).as_dmat4();
        prop_assert!(got.abs_diff_eq(reference(&scene, entity), 1e-4));
    }

    #[test]
    fn every_matrix_decomposes_even_a_singular_one(
        numbers in prop::array::uniform9(select(&[0.0, 0.0, 1.0, -1.0, 2.0, 0.3][..])),
        hint in wild(),
    ) {
        let matrix = DMat4::from_mat3(hierarchy::glam::DMat3::from_cols_array(&numbers));
        let (transform, shear) = decompose(matrix, &hint).unwrap();
        prop_assert!(reference_local(&transform, shear.as_ref()).abs_diff_eq(matrix, 2e-5));
    }

    #[test]
    fn decomposing_a_transform_with_itself_as_hint_gives_it_back(transform in wild()) {
        let (back, shear) = decompose(transform.to_dmat4(None), &transform).unwrap();
        prop_assert_eq!((back.with_rotation(transform.rotation), shear), (transform, None));
        prop_assert!(back.rotation.abs_diff_eq(transform.rotation, 1e-4), "{}", back.rotation);
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn a_thousand_round_trips_drift_by_less_than_a_thousandth(chains in Chains::of(tame)) {
        let (mut scene, entity, other) = chains.build();
        let (home, before) = (scene.parent_of(entity), reference(&scene, entity));
        for parent in [other, home].repeat(1000) {
            scene.reparent(entity, parent, Keep::WorldWithShear).unwrap();
        }
        let size = axes(&before).map(DVec3::length).into_iter().fold(0.0, f64::max);
        prop_assert!(reference(&scene, entity).abs_diff_eq(before, 1e-3 * size));
    }
}
