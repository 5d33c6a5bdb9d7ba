use hierarchy::glam::{DMat4, Quat};
use hierarchy::{Poses, QuatTransform, SliceScene};

use crate::{Contender, Scene};

/// What turns arrays of parents and poses into world matrices.
pub trait Placer {
    /// Places every node. `changed` lists those that were written, unless all were.
    fn place(&mut self, parents: &[u32], poses: &[QuatTransform], changed: Option<&[u32]>);

    /// Where the last call put a node.
    fn matrix(&self, node: usize) -> DMat4;
}

impl Placer for SliceScene {
    fn place(&mut self, parents: &[u32], poses: &[QuatTransform], changed: Option<&[u32]>) {
        self.update(parents, Poses::Quat(poses), changed).unwrap();
    }

    fn matrix(&self, node: usize) -> DMat4 {
        self.matrices()[node].as_dmat4()
    }
}

/// A scene in plain arrays, parents first.
pub struct Slices<P> {
    placer: P,
    parents: Vec<u32>,
    poses: Vec<QuatTransform>,
    changed: Vec<u32>,
    are_all_changed: bool,
}

impl<P> Slices<P> {
    /// Builds the scene, and does not place it yet.
    pub fn new(scene: &Scene, placer: P) -> Self {
        let parents =
            scene.parents.iter().map(|it| it.map_or(SliceScene::NO_PARENT, |it| it as u32));
        let poses = scene.poses.iter().map(|pose| QuatTransform {
            translation: pose.translation.into(),
            rotation: pose.quat().as_quat(),
            scale: pose.scale.into(),
        });
        let (parents, poses) = (parents.collect(), poses.collect());
        Self { placer, parents, poses, changed: Vec::new(), are_all_changed: true }
    }
}

impl<P: Placer> Contender for Slices<P> {
    fn move_all(&mut self, step: f32) {
        self.poses.iter_mut().for_each(|pose| pose.translation.x += step);
        self.are_all_changed = true;
    }

    fn turn_all(&mut self, rotations: &[Quat]) {
        self.poses.iter_mut().zip(rotations).for_each(|(pose, &quat)| pose.rotation = quat);
        self.are_all_changed = true;
    }

    fn move_some(&mut self, nodes: &[usize], step: f32) {
        nodes.iter().for_each(|&node| self.poses[node].translation.x += step);
        self.changed.extend(nodes.iter().map(|&node| node as u32));
    }

    fn reparent(&mut self, node: usize, parent: usize) {
        self.parents[node] = parent as u32;
        self.changed.push(node as u32);
    }

    fn propagate(&mut self) {
        let changed = (!std::mem::take(&mut self.are_all_changed)).then_some(&*self.changed);
        self.placer.place(&self.parents, &self.poses, changed);
        self.changed.clear();
    }

    fn matrix(&self, node: usize) -> DMat4 {
        self.placer.matrix(node)
    }
}
