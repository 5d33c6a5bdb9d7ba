//! The bounds tree over a list's draws.

use std::fmt;

use glam::Vec3;
use hierarchy::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::node::Bvh2Node;

use crate::draw::entry;
use crate::{DrawId, Frustum, Hit};

#[derive(Default)]
pub(super) struct BoundsTree(Bvh2);

impl BoundsTree {
    pub(super) fn insert(&mut self, id: DrawId, bounds: Aabb) {
        self.0.insert_primitive(foreign(bounds), id.0);
    }

    pub(super) fn shift(&mut self, id: DrawId, bounds: Aabb) {
        self.0.move_primitive(foreign(bounds), id.0);
    }

    pub(super) fn remove(&mut self, id: DrawId) {
        self.0.remove_primitive(id.0);
    }

    pub(super) fn cull(&self, frustum: &Frustum) -> impl Iterator<Item = DrawId> {
        let mut pending = Vec::from_iter(self.0.nodes.first());
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    node if !frustum.may_see(&bounds(node)) => {}
                    node if node.is_leaf() => return Some(self.draw(node)),
                    node => pending.extend(self.children(node)),
                }
            }
        })
    }

    /// Returns the nearest of what `test` finds. Of equally near ones, it is the least id.
    pub(super) fn pick(
        &self,
        origin: Vec3,
        direction: Vec3,
        test: impl Fn(DrawId) -> Option<Hit>,
    ) -> Option<Hit> {
        let (origin, direction) = (origin.as_dvec3(), direction.as_dvec3());
        let enter = |node| Some((entry(&bounds(node), origin, direction)? as f32, node));
        let mut pending = Vec::from_iter(self.0.nodes.first().and_then(enter));
        let mut best: Option<Hit> = None;
        while let Some((distance, node)) = pending.pop() {
            if best.is_some_and(|best| best.distance < distance) {
                continue;
            }
            if node.is_leaf() {
                let is_nearer = |hit: &Hit| {
                    best.is_none_or(|best| (hit.distance, hit.draw) < (best.distance, best.draw))
                };
                best = test(self.draw(node)).filter(is_nearer).or(best);
            } else {
                // The nearer child goes first, so that its hit may spare the other.
                let before = pending.len();
                pending.extend(self.children(node).iter().filter_map(enter));
                pending[before..].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            }
        }
        best
    }

    fn children(&self, node: &Bvh2Node) -> &[Bvh2Node] {
        &self.0.nodes[node.first_index as usize..][..2]
    }

    fn draw(&self, leaf: &Bvh2Node) -> DrawId {
        DrawId(self.0.primitive_indices[leaf.first_index as usize])
    }
}

fn foreign(bounds: Aabb) -> obvhs::aabb::Aabb {
    obvhs::aabb::Aabb::new(bounds.min.to_array().into(), bounds.max.to_array().into())
}

fn bounds(node: &Bvh2Node) -> Aabb {
    Aabb { min: node.aabb().min.to_array().into(), max: node.aabb().max.to_array().into() }
}

impl fmt::Debug for BoundsTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BoundsTree({} nodes)", self.0.nodes.len())
    }
}
