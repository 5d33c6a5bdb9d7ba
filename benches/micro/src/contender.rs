use hierarchy::glam::{DMat4, Quat};

use crate::Edit;

/// A library that holds a [`Scene`](crate::Scene).
pub trait Contender {
    /// Adds to every node's local x, the library's fastest way.
    fn move_all(&mut self, step: f32);

    /// Gives each node the rotation at its number. Only 3D libraries are asked to.
    fn turn_all(&mut self, _rotations: &[Quat]) {
        panic!("this contender has no quaternions");
    }

    /// Adds to some nodes' local x, by handle.
    fn move_some(&mut self, nodes: &[usize], step: f32);

    /// Gives a node another parent, and keeps its local placement.
    fn reparent(&mut self, node: usize, parent: usize);

    /// Brings the world placements up to date.
    fn propagate(&mut self);

    /// Where the last pass put a node.
    fn matrix(&self, node: usize) -> DMat4;

    /// How far through a frame's writes that is.
    fn alpha(&self) -> f32 {
        1.0
    }

    /// Makes one frame's writes.
    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::MoveAll(step) => self.move_all(*step),
            Edit::TurnAll(rotations) => self.turn_all(rotations),
            Edit::MoveAndTurnAll(step, rotations) => {
                self.move_all(*step);
                self.turn_all(rotations);
            }
            Edit::Move(nodes, step) => self.move_some(nodes, *step),
            Edit::Reparent(links) => links.iter().for_each(|&(node, to)| self.reparent(node, to)),
        }
    }
}
