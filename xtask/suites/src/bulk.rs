//! Poses read as quaternions, drawn between ticks, and placed from slices.

use hierarchy::{
    InterpolatedScene, Poses, QuatTransform, SliceScene, Transform, mark_teleported,
    read_transform, read_transforms, read_world_transform, read_world_transforms, set_parent_local,
};
use renew_ecs::{Entity, World};

use crate::Setup;
use crate::dimension::Dimension;
use crate::quaternions::quat;
use crate::rng::Rng;
use crate::scenarios::Outcome;
use crate::trace::Trace;
use crate::volume::Volume;

pub(crate) fn read_back(setup: &Setup) -> Outcome {
    let (mut rng, mut trace) = (Rng(7), Trace::default());
    let (mut world, nodes) = forest(setup, &mut rng);
    for _ in 0..8 {
        let nodes = &nodes[rng.below(100)..];
        nodes.iter().for_each(|&node| pose(&mut world, node, &mut rng));
        let [mut locals, mut globals] =
            [(); 2].map(|()| vec![QuatTransform::IDENTITY; nodes.len()]);
        read_transforms(&world, nodes, &mut locals)?;
        read_world_transforms(&mut world, nodes, &mut globals)?;
        locals.push(read_transform(&world, nodes[0])?);
        globals.push(read_world_transform(&world, nodes[0])?);
        locals.iter().for_each(|local| trace.floats(&local.rotation.to_array()));
        for global in globals {
            trace.floats(&global.translation.to_array());
            trace.floats(&global.rotation.to_array());
            trace.floats(&global.scale.to_array());
        }
    }
    Ok(trace)
}

pub(crate) fn between_ticks(setup: &Setup) -> Outcome {
    let (mut rng, mut trace) = (Rng(8), Trace::default());
    let ((mut world, nodes), mut drawn) = (forest(setup, &mut rng), InterpolatedScene::new());
    for writes in [600, 10, 100, 0].repeat(3) {
        drawn.begin_tick(&world);
        for _ in 0..writes {
            let node = rng.pick(&nodes);
            match (rng.below(12), world.get_mut::<Transform>(node)) {
                (0, _) => _ = mark_teleported(&mut world, node),
                (1..4, Some(wheel)) => wheel.rotation[rng.below(3)] += rng.float(400.0),
                _ => pose(&mut world, node, &mut rng),
            }
        }
        for alpha in [rng.float(1.2), rng.float(1.0).abs()] {
            drawn.update(&world, alpha);
            let one = drawn.global_transform(&world, rng.pick(&nodes), alpha);
            for global in drawn.globals().iter().map(|(_, global)| global).chain([&one]) {
                trace.floats(&global.matrix().to_cols_array());
            }
        }
    }
    Ok(trace)
}

pub(crate) fn slices(setup: &Setup) -> Outcome {
    let (mut rng, mut trace) = (Rng(9), Trace::default());
    let (mut eulers, mut quats) =
        (vec![Transform::IDENTITY; 300], vec![QuatTransform::IDENTITY; 300]);
    let mut parents = vec![SliceScene::NO_PARENT; 300];
    let mut scenes = [(); 2].map(|()| SliceScene::with_kernel(setup.kernel));
    for writes in [600, 3, 30].repeat(4) {
        let changed = Vec::from_iter((0..writes).map(|_| rng.below(300) as u32));
        for node in changed.iter().map(|&node| node as usize) {
            let local =
                Some(Volume::local(&mut rng)).filter(Transform::is_finite).unwrap_or_default();
            let Transform { translation, scale, .. } = local;
            eulers[node] = local;
            quats[node] = QuatTransform { translation, rotation: quat(&mut rng), scale };
            parents[node] = rng.below(360) as u32;
            trace.floats(&quats[node].matrix().to_cols_array());
        }
        for (scene, poses) in scenes.iter_mut().zip([Poses::Euler(&eulers), Poses::Quat(&quats)]) {
            trace.add(scene.update(&parents, poses, (writes < 100).then_some(&changed))?.cyclic);
            scene.matrices().iter().for_each(|matrix| trace.floats(&matrix.to_cols_array()));
        }
    }
    Ok(trace)
}

pub(crate) fn forest(setup: &Setup, rng: &mut Rng) -> (World, Vec<Entity>) {
    let mut world = Volume::world(setup);
    let nodes = Vec::from_iter((0..300).map(|_| hierarchy::spawn_named(&mut world, "")));
    for (at, &node) in nodes.iter().enumerate().skip(100) {
        set_parent_local(&mut world, node, Some(nodes[rng.below(at)]));
    }
    (world, nodes)
}

fn pose(world: &mut World, node: Entity, rng: &mut Rng) {
    _ = world.insert(node, Volume::local(rng));
    Volume::decorate(world, node, rng);
}
