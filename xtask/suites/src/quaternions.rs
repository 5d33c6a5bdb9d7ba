//! Rotations written as quaternions, in bulk and one at a time.

use hierarchy::glam::Quat;
use hierarchy::{QuatTransform, Transform, set_rotation, set_rotations, set_transforms};

use crate::Setup;
use crate::dimension::Dimension;
use crate::rng::Rng;
use crate::scenarios::Outcome;
use crate::trace::Trace;
use crate::volume::Volume;

pub(crate) fn run(setup: &Setup) -> Outcome {
    let (mut world, mut rng, mut trace) = (Volume::world(setup), Rng(6), Trace::default());
    let nodes = rng.shuffled((0..300).map(|_| hierarchy::spawn_named(&mut world, "")));
    for frame in 0..30 {
        let nodes = &nodes[rng.below(100)..];
        let quats: Vec<Quat> = nodes.iter().map(|_| quat(&mut rng)).collect();
        match frame % 3 {
            0 => set_rotations(&mut world, nodes, &quats)?,
            1 => {
                let whole = |&rotation| QuatTransform {
                    translation: rng.vec3(10.0),
                    rotation,
                    scale: rng.vec3(2.0),
                };
                set_transforms(&mut world, nodes, &Vec::from_iter(quats.iter().map(whole)))?;
            }
            _ => {
                for (&node, &quat) in nodes.iter().zip(&quats) {
                    set_rotation(&mut world, node, quat)?;
                }
            }
        }
        for (_, &Transform { translation, rotation, scale }) in world.query::<&Transform>() {
            [translation, rotation, scale].iter().for_each(|part| trace.floats(&part.to_array()));
        }
    }
    Ok(trace)
}

/// Now and then at a pole, with a zero part, or of an extreme length.
pub(crate) fn quat(rng: &mut Rng) -> Quat {
    let ([x, y, z], w) = (rng.vec3(1.0).into(), rng.pick(&[-1.0, 1.0]) * (0.6 + rng.float(0.5)));
    let parts = match rng.below(8) {
        0 => [w, y, -y, w],
        1 => [-w, y, y, w],
        2 => [-0.0, y, 0.0, w],
        _ => [x, y, z, w],
    };
    let length = rng.pick(&[1.0, 1.0, 1.0, 1e-41, 1e-15, 1e20, 1e38]);
    Quat::from_array(parts.map(|part| part * length))
}
