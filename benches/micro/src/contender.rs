use crate::Edit;

/// A library that holds a [`Scene`](crate::Scene).
pub trait Contender {
    /// Adds to every node's local x, the library's fastest way.
    fn move_all(&mut self, step: f32);

    /// Adds to some nodes' local x, by handle.
    fn move_some(&mut self, nodes: &[usize], step: f32);

    /// Gives a node another parent, and keeps its local placement.
    fn reparent(&mut self, node: usize, parent: usize);

    /// Brings the world placements up to date.
    fn propagate(&mut self);

    /// Where the last pass put a node.
    fn position(&self, node: usize) -> [f64; 3];

    /// Makes one frame's writes.
    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::MoveAll(step) => self.move_all(*step),
            Edit::Move(nodes, step) => self.move_some(nodes, *step),
            Edit::Reparent(links) => links.iter().for_each(|&(node, to)| self.reparent(node, to)),
        }
    }
}
