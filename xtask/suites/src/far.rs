//! Poses in double precision, edited, placed about a moving origin, and drawn between ticks.

use hierarchy::glam::{DMat4, DVec3};
use hierarchy::{
    DoubleTransform, GlobalTransform, InterpolatedScene, Interpolator, Keep, LocalPose,
    global_matrix_f64, reparent, set_origin, set_world_matrix_f64, set_world_position_f64,
    update_globals, world_position_f64,
};

use crate::Setup;
use crate::bulk::forest;
use crate::rng::Rng;
use crate::scenarios::Outcome;
use crate::trace::Trace;

pub(crate) fn run(setup: &Setup) -> Outcome {
    let (mut rng, mut trace) = (Rng(10), Trace::default());
    let (mut world, nodes) = forest(setup, &mut rng);
    let (mut drawn, mut plain) = (InterpolatedScene::new(), Interpolator::new());
    for writes in [200, 5, 30, 0].repeat(3) {
        drawn.begin_tick(&world);
        plain.begin_tick(&world);
        for _ in 0..writes {
            let [node, other] = [(); 2].map(|()| rng.pick(&nodes));
            let (pose, point) = (pose(&mut rng), vector(&mut rng, 1e7));
            trace.add(match rng.below(6) {
                0 => reparent(&mut world, node, Some(other), Keep::WorldWithShear).is_ok(),
                1 => set_world_position_f64(&mut world, node, point).is_ok(),
                2 => set_world_matrix_f64(&mut world, node, pose.to_dmat4()).is_ok(),
                3 => {
                    let old = LocalPose::of(&world, node).unwrap_or_default().double();
                    LocalPose::from(old.lerp(pose, 0.3)).write(&mut world, node).is_ok()
                }
                _ => LocalPose::from(pose).write(&mut world, node).is_ok(),
            });
        }
        let (camera, alpha) = (rng.pick(&nodes), rng.float(1.0).abs());
        if writes != 5 {
            let eye = world_position_f64(&world, camera);
            set_origin(&mut world, eye);
        }
        update_globals(&mut world);
        drawn.update(&world, alpha);
        for (_, global) in world.query::<&GlobalTransform>().chain(drawn.globals().iter()) {
            trace.floats(&global.matrix().to_cols_array());
        }
        plain.matrices(&world, alpha).for_each(|(_, matrix)| trace.floats(&matrix.to_cols_array()));
        let exact = nodes.iter().map(|&node| global_matrix_f64(&world, node));
        exact.flat_map(|it| DMat4::to_cols_array(&it)).for_each(|it| trace.add(it.to_bits()));
    }
    Ok(trace)
}

fn vector(rng: &mut Rng, size: f64) -> DVec3 {
    DVec3::from_array([(); 3].map(|()| rng.next() as i64 as f64 / i64::MAX as f64 * size))
}

fn pose(rng: &mut Rng) -> DoubleTransform {
    let sizes =
        [rng.pick(&[1.0, 1e7]), rng.pick(&[400.0, 400.0, 1e17]), 2.0, rng.pick(&[0.0, 0.1])];
    let [translation, rotation, scale, shear] = sizes.map(|size| vector(rng, size));
    DoubleTransform { translation, rotation, scale, shear }
}
