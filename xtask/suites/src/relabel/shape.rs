//! A hierarchy without slots: only who is attached to whom, and where.

use crate::rng::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Link {
    Root,
    DeadParent,
    Parent(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub link: Link,
    /// The seed of its local placement, or `None` if it has none and so is not a node.
    pub local: Option<u64>,
}

#[derive(Clone)]
pub(super) struct Shape(pub Vec<Member>);

impl Shape {
    /// A third of them may have loops.
    pub(super) fn random(rng: &mut Rng) -> Self {
        let most = rng.pick(&[6, 30, 150]);
        let (size, may_loop) = (1 + rng.below(most), rng.one_in(3));
        let members = (0..size).map(|at| {
            let link = match rng.below(12) {
                0 => Link::Root,
                1 => Link::DeadParent,
                2..5 if may_loop => Link::Parent(rng.below(size)),
                _ if at == 0 => Link::Root,
                2..8 => Link::Parent(rng.below(at)),
                _ => Link::Parent(at - 1),
            };
            // Whether a loop through a member that is not a node counts differs between 2D and 3D.
            Member { link, local: (may_loop || !rng.one_in(10)).then(|| rng.next()) }
        });
        Self(members.collect())
    }

    /// The members from `start` upwards, until the links end or one would repeat.
    pub(super) fn climb(&self, start: usize) -> Vec<usize> {
        let mut path = vec![start];
        while let Link::Parent(parent) = self.0[path[path.len() - 1]].link
            && !path.contains(&parent)
        {
            path.push(parent);
        }
        path
    }

    /// The lowest member of the loop that `start` is in or below, if there is one.
    pub(super) fn loop_above(&self, start: usize) -> Option<usize> {
        let top = self.climb(start).pop()?;
        matches!(self.0[top].link, Link::Parent(_)).then(|| self.climb(top).into_iter().min())?
    }

    /// Every shape that is one step simpler.
    pub(super) fn simpler(&self) -> impl Iterator<Item = Self> {
        let members = 0..self.0.len();
        let linked = members.clone().filter(|&at| self.0[at].link != Link::Root);
        members.map(|at| self.without(at)).chain(linked.map(|at| {
            let mut shape = self.clone();
            shape.0[at].link = Link::Root;
            shape
        }))
    }

    /// Its children move up to its parent, so that chains and loops shorten and do not break.
    fn without(&self, gone: usize) -> Self {
        let mut members = self.0.clone();
        let above = members.remove(gone).link;
        for member in &mut members {
            if member.link == Link::Parent(gone) {
                member.link = if above == Link::Parent(gone) { Link::Root } else { above };
            }
            if let Link::Parent(parent) = &mut member.link {
                *parent -= usize::from(*parent > gone);
            }
        }
        Self(members)
    }
}
