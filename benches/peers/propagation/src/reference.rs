//! Where each node belongs, in `f64`.

use hierarchy::glam::{DQuat, DVec3, EulerRot, Vec3};
use renew_benches::{Contender, Pose, Scene};

pub fn quaternion(pose: &Pose) -> [f64; 4] {
    let [x, y, z] = pose.rotation.map(|degrees| f64::from(degrees).to_radians());
    DQuat::from_euler(EulerRot::YXZ, y, x, z).to_array()
}

pub struct Reference(Scene);

impl Reference {
    pub fn in_3d(scene: &Scene) -> Self {
        Self(scene.clone())
    }

    pub fn in_2d(scene: &Scene) -> Self {
        let mut scene = scene.clone();
        for pose in &mut scene.poses {
            pose.translation[2] = 0.0;
            pose.rotation[..2].fill(0.0);
            pose.scale = [1.0; 3];
        }
        Self(scene)
    }

    /// Panics unless a sample of the contender's nodes are in place.
    pub fn check(&self, name: &str, contender: &dyn Contender) {
        for node in (0..self.0.poses.len()).step_by(97) {
            let (got, want) = (DVec3::from(contender.position(node)), self.position(node).into());
            assert!(got.distance(want) < 0.01, "{name} put node {node} at {got}, not {want}");
        }
    }
}

impl Contender for Reference {
    fn move_all(&mut self, step: f32) {
        self.0.poses.iter_mut().for_each(|pose| pose.translation[0] += step);
    }

    fn move_some(&mut self, nodes: &[usize], step: f32) {
        nodes.iter().for_each(|&node| self.0.poses[node].translation[0] += step);
    }

    fn reparent(&mut self, node: usize, parent: usize) {
        self.0.parents[node] = Some(parent);
    }

    fn propagate(&mut self) {}

    fn position(&self, node: usize) -> [f64; 3] {
        let climb = std::iter::successors(Some(node), |&node| self.0.parents[node]);
        let lift = |point: DVec3, pose: Pose| {
            let scaled = point * Vec3::from(pose.scale).as_dvec3();
            DQuat::from_array(quaternion(&pose)) * scaled + Vec3::from(pose.translation).as_dvec3()
        };
        climb.map(|node| self.0.poses[node]).fold(DVec3::ZERO, lift).into()
    }
}
