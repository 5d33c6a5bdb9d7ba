//! `SliceScene` against a world, and against double precision.

use hierarchy::glam::{DMat4, Mat4, Quat, Vec3};
use hierarchy::{
    Entity, GlobalTransform, Kernel, Parent, Poses, Propagated, QuatTransform, SliceError,
    SliceScene, Transform, World, update_globals,
};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{matrix_bits, number, quat};

const NONE: u32 = SliceScene::NO_PARENT;

fn in_a_world(parents: &[u32], locals: &[Transform]) -> (Propagated, Vec<[u32; 16]>) {
    let mut world = World::new();
    let nodes: Vec<Entity> = locals.iter().map(|_| world.spawn()).collect();
    for ((&node, &local), &parent) in nodes.iter().zip(locals).zip(parents) {
        world.insert(node, local).unwrap();
        if parent != NONE {
            world
                .insert(node, Parent(*nodes.get(parent as usize).unwrap_or(&Entity::NULL)))
                .unwrap();
        }
    }
    let counts = update_globals(&mut world);
    (counts, world.query::<&GlobalTransform>().map(|(_, it)| matrix_bits(it.matrix())).collect())
}

fn bits(scene: &SliceScene) -> Vec<[u32; 16]> {
    scene.matrices().iter().copied().map(matrix_bits).collect()
}

fn transform() -> impl Strategy<Value = Transform> {
    let finite = number().prop_map(|it| if it.is_finite() { it } else { f32::MAX });
    prop::array::uniform9(finite).prop_map(bytemuck::cast)
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    /// Parents are in any order, in loops and out of range, and nodes come and go.
    #[test]
    fn kept_scene_has_the_bits_of_a_fresh_world(
        start in vec((0..200_u32, transform()), 0..150),
        frames in vec((any::<bool>(), vec((0..8_u8, 0..1000_usize, 0..200_u32, transform()), 0..4)), 15),
    ) {
        let link = |parent: u32| if parent.is_multiple_of(3) { NONE } else { parent };
        let (mut parents, mut locals): (Vec<_>, Vec<_>) =
            start.into_iter().map(|(parent, local)| (link(parent), local)).unzip();
        let mut scenes = Vec::from_iter(Kernel::available().into_iter().map(SliceScene::with_kernel));
        for (is_listed, edits) in frames {
            let mut changed = Vec::new();
            for (kind, at, parent, local) in edits {
                let at = at % parents.len().max(1);
                match kind {
                    0 => _ = (parents.pop(), locals.pop()),
                    1.. if kind == 1 || parents.is_empty() => {
                        parents.push(link(parent));
                        locals.push(local);
                        // It may take the place of one that has just gone.
                        changed.push(parents.len() as u32 - 1);
                        continue;
                    }
                    2..5 => parents[at] = link(parent),
                    _ => locals[at] = local,
                }
                changed.push(at as u32);
            }
            changed.retain(|&node| (node as usize) < parents.len());
            let (counts, wanted) = in_a_world(&parents, &locals);
            for scene in &mut scenes {
                let mut copied = bits(scene);
                let listed = is_listed.then_some(&*changed);
                prop_assert_eq!(scene.update(&parents, Poses::Euler(&locals), listed), Ok(counts));
                prop_assert_eq!(&bits(scene), &wanted);

                copied.resize(wanted.len(), [1; 16]);
                scene.placed().for_each(|node| copied[node as usize] = wanted[node as usize]);
                prop_assert_eq!(&copied, &wanted);
            }
        }
    }

    #[test]
    fn quaternions_are_accurate_and_the_same_in_every_kernel(quats in vec(quat(), 1..150)) {
        let (translation, scale) = (Vec3::new(0.5, -1.0, 0.25), Vec3::new(1.0, -0.75, 1.25));
        let pose = |&rotation| QuatTransform { translation, rotation, scale };
        let poses: Vec<_> = quats.iter().map(pose).collect();
        // Pairs, with the child first.
        let parents = Vec::from_iter((0..).map(|at| if at % 2 == 0 { at + 1 } else { NONE }).take(poses.len()));
        let exact = |at: usize| {
            let turn = quats.get(at)?.as_dquat().normalize();
            Some(DMat4::from_scale_rotation_translation(scale.into(), turn, translation.into()))
        };
        let mut first = None;
        for kernel in Kernel::available() {
            let mut scene = SliceScene::with_kernel(kernel);
            scene.update(&parents, Poses::Quat(&poses), None).unwrap();
            for (at, matrix) in scene.matrices().iter().enumerate() {
                let above = exact(parents[at] as usize);
                let wanted = above.unwrap_or_default() * exact(at).unwrap();
                prop_assert!(matrix.as_dmat4().abs_diff_eq(wanted, 2e-6), "{matrix} {wanted}");
                prop_assert!(above.is_some() || matrix_bits(*matrix) == matrix_bits(poses[at].matrix()));
            }
            prop_assert_eq!(&bits(&scene), first.get_or_insert_with(|| bits(&scene)));
        }
    }
}

#[test]
fn listed_change_places_only_its_subtree() {
    let parents = Vec::from_iter((0..10_000).map(|at| if at % 4 == 3 { NONE } else { at + 1 }));
    let mut locals = vec![Transform::from_xyz(1.0, 0.0, 0.0); 10_000];
    let mut scene = SliceScene::new();
    scene.update(&parents, Poses::Euler(&locals), Some(&[])).unwrap();
    assert_eq!(scene.placed().count(), 10_000);

    locals[402].translation.x = 5.0;
    scene.update(&parents, Poses::Euler(&locals), Some(&[402, 401, 402])).unwrap();
    assert!(scene.placed().eq([402, 401, 400]));
    assert_eq!(scene.matrices()[400], Mat4::from_translation(Vec3::X * 8.0));
    scene.update(&parents, Poses::Euler(&locals), Some(&[])).unwrap();
    assert_eq!(scene.placed().count(), 0);
}

#[test]
fn bad_slices_change_nothing() {
    let good = QuatTransform { translation: Vec3::X, ..QuatTransform::IDENTITY };
    let mut scene = SliceScene::new();
    scene.update(&[NONE, 0], Poses::Quat(&[good; 2]), None).unwrap();
    let before = bits(&scene);
    let mut refuse = |parents: &[u32], poses: Poses<'_>, changed: Option<&[u32]>| {
        let error = scene.update(parents, poses, changed).unwrap_err();
        assert_eq!(bits(&scene), before);
        error
    };

    assert_eq!(refuse(&[1], Poses::Quat(&[good; 2]), None), SliceError::Lengths(1, 2));
    assert_eq!(refuse(&[1, 0], Poses::Quat(&[good; 2]), Some(&[2])), SliceError::OutOfRange(2));
    for bad in [
        QuatTransform { rotation: Quat::from_array([0.0, -0.0, 0.0, 0.0]), ..good },
        QuatTransform { rotation: Quat::from_array([0.0, f32::NAN, 0.0, 1.0]), ..good },
        QuatTransform { translation: Vec3::new(0.0, f32::INFINITY, 0.0), ..good },
        QuatTransform { scale: Vec3::new(1.0, 1.0, f32::NAN), ..good },
    ] {
        assert_eq!(refuse(&[1, 0], Poses::Quat(&[good, bad]), None), SliceError::BadPose(1));
        assert_eq!(refuse(&[1, 0], Poses::Quat(&[bad, good]), Some(&[0])), SliceError::BadPose(0));
        let grown = Poses::Quat(&[good, good, bad]);
        assert_eq!(refuse(&[NONE; 3], grown, Some(&[])), SliceError::BadPose(2));
    }
    let bad = Transform::IDENTITY.with_rotation(Vec3::NAN);
    assert_eq!(refuse(&[NONE], Poses::Euler(&[bad]), None), SliceError::BadPose(0));
}
