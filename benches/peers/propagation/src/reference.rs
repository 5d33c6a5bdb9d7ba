//! Where each node belongs, in `f64`.

use hierarchy::glam::{DMat4, DQuat, DVec3, Vec3};
use renew_benches::{Contender, Edit, Scene};

#[derive(Clone, Copy)]
struct Pose {
    translation: DVec3,
    rotation: DQuat,
    scale: DVec3,
}

pub struct Reference {
    parents: Vec<Option<usize>>,
    /// Parents first. No edit changes a node's depth.
    order: Vec<usize>,
    before: Vec<Pose>,
    now: Vec<Pose>,
    /// How far an element of a matrix may be off.
    tolerance: f64,
}

impl Reference {
    pub fn in_3d(scene: &Scene) -> Self {
        let poses = scene.poses.iter().map(|pose| Pose {
            translation: Vec3::from(pose.translation).as_dvec3(),
            rotation: pose.quat(),
            scale: Vec3::from(pose.scale).as_dvec3(),
        });
        let (now, order) = (Vec::from_iter(poses), scene.levels().concat());
        Self { parents: scene.parents.clone(), order, before: now.clone(), now, tolerance: 2e-4 }
    }

    pub fn in_2d(scene: &Scene) -> Self {
        let mut scene = scene.clone();
        for pose in &mut scene.poses {
            pose.translation[2] = 0.0;
            pose.rotation[..2].fill(0.0);
            pose.scale = [1.0; 3];
        }
        // The rival has 16 bits of fraction.
        Self { tolerance: 0.01, ..Self::in_3d(&scene) }
    }

    pub fn apply(&mut self, edit: &Edit) {
        self.before.copy_from_slice(&self.now);
        if let Edit::MoveAll(step) | Edit::MoveAndTurnAll(step, _) = edit {
            self.now.iter_mut().for_each(|pose| pose.translation.x += f64::from(*step));
        }
        match edit {
            Edit::MoveAll(_) => {}
            Edit::TurnAll(quats) | Edit::MoveAndTurnAll(_, quats) => {
                let pairs = self.now.iter_mut().zip(quats.iter());
                pairs.for_each(|(pose, quat)| pose.rotation = quat.as_dquat().normalize());
            }
            Edit::Move(nodes, step) => {
                nodes.iter().for_each(|&node| self.now[node].translation.x += f64::from(*step));
            }
            Edit::Reparent(links) => {
                links.iter().for_each(|&(node, parent)| self.parents[node] = Some(parent));
            }
        }
    }

    /// Panics unless every one of the contender's matrices is right.
    pub fn check(&self, name: &str, contender: &dyn Contender) {
        let (alpha, mut placed) = (contender.alpha().into(), vec![DMat4::NAN; self.now.len()]);
        for &node in &self.order {
            let (from, to) = (self.before[node], self.now[node]);
            let local = DMat4::from_scale_rotation_translation(
                to.scale,
                from.rotation.slerp(to.rotation, alpha),
                from.translation.lerp(to.translation, alpha),
            );
            placed[node] = self.parents[node].map_or(local, |parent| placed[parent] * local);
            let (got, want) = (contender.matrix(node), placed[node]);
            assert!(
                got.abs_diff_eq(want, self.tolerance),
                "{name} gave node {node} {got}, not {want}"
            );
        }
    }
}
