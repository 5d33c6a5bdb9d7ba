//! The nodes in double precision, placed ahead of a pass, which then takes each for a root.

use fearless_simd::Simd;
use glam::{DAffine3, DVec3};
use renew_ecs::bulk::Block;
use renew_ecs::{ChangeLog, ChangedSlots, Cursor, Entity};
use renew_tree::{ChildIndex, Structure};

use crate::affine::{Affine, subtract};
use crate::far::relative_to;
use crate::lanes::Matrices;
use crate::pose_stores::PoseStores;

/// The world matrices, in doubles, of the nodes that have a
/// [`DoublePrecision`](crate::DoublePrecision), and of all above them.
///
/// Those nodes are the anchors, unless they are in or below a loop.
#[derive(Debug, Default)]
pub(crate) struct Anchors {
    origin: DVec3,
    /// A bit for each slot whose frame is up to date. So then are those of all above it.
    fresh: Vec<u32>,
    /// By slot, where in `frames` its own is, counting from one.
    places: Vec<u32>,
    frames: Vec<Frame>,
    /// The anchors that came, went or moved.
    log: ChangeLog,
    reader: Cursor,
    relinked: Cursor,
    outdated: Vec<u32>,
    chain: Vec<Entity>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Frame {
    /// `None` if neither the entity nor any above it has a pose.
    matrix: Option<DAffine3>,
    is_looped: bool,
    is_anchor: bool,
    /// Whether the frame of some child was built on this one.
    is_built_on: bool,
}

/// How a pass works out world matrices in double precision.
pub(crate) trait Exact {
    /// Returns the local matrix of an entity, if it is a node.
    fn local(&self, entity: Entity) -> Option<DAffine3>;

    /// Returns the frames in which an entity finds its parent's, if they are not the pass's own.
    fn builds_on(&self, _entity: Entity) -> Option<&Anchors> {
        None
    }
}

/// The world that one update reads.
#[derive(Clone, Copy)]
pub(crate) struct Tree<'a> {
    pub(crate) poses: PoseStores<'a>,
    pub(crate) structure: Structure<'a>,
    pub(crate) index: &'a ChildIndex,
}

impl Anchors {
    /// Returns whether that is another origin than the last.
    #[inline]
    pub(crate) fn move_origin(&mut self, origin: DVec3) -> bool {
        std::mem::replace(&mut self.origin, origin) != origin
    }

    /// Catches up with `changes`, at a cost that follows the frames on and below those. The last of
    /// them are those of the doubles.
    #[inline]
    pub(crate) fn update(
        &mut self,
        tree: Tree<'_>,
        changes: &[ChangedSlots<'_>],
        exact: &impl Exact,
    ) {
        if tree.poses.has_doubles() {
            self.catch_up(tree, changes, exact);
        } else if !self.frames.is_empty() {
            self.clear();
        }
    }

    /// Returns the anchors that came, went or moved since the last call, and all of them unless
    /// they can make no difference to a pass.
    #[inline]
    pub(crate) fn read(&mut self) -> (ChangedSlots<'_>, Option<&Self>) {
        let matter = !self.frames.is_empty() || self.origin != DVec3::ZERO;
        (self.log.read(&mut self.reader), matter.then_some(&*self))
    }

    #[inline]
    pub(crate) fn contains(&self, slot: u32) -> bool {
        self.frame(slot).is_some_and(|frame| frame.is_anchor)
    }

    /// Returns where a node that builds on no other is, given its `local` matrix.
    #[inline]
    pub(crate) fn place(&self, slot: u32, local: Affine) -> Affine {
        self.anchor(slot).unwrap_or_else(|| local.less(self.origin))
    }

    /// As [`place`](Self::place), for each such node of a block.
    #[inline(never)]
    pub(crate) fn place_roots<S: Simd>(
        &self,
        simd: S,
        block: Block<'_>,
        Matrices(rows): &mut Matrices,
    ) {
        let origin = self.origin;
        simd.vectorize(
            #[inline(always)]
            || {
                for (lane, slot) in block.roots() {
                    let [top, middle, bottom] = rows.each_mut().map(|row| &mut row.0[lane]);
                    match self.anchor(slot) {
                        Some(Affine(placed)) => [*top, *middle, *bottom] = placed,
                        None => subtract(origin, [top, middle, bottom]),
                    }
                }
            },
        );
    }

    #[inline]
    fn anchor(&self, slot: u32) -> Option<Affine> {
        // The bits are far likelier to be in a cache than the places.
        let frame = self.is_fresh(slot).then(|| self.frame(slot))?.filter(|it| it.is_anchor)?;
        Some(relative_to(frame.matrix.as_ref()?, self.origin))
    }

    fn clear(&mut self) {
        *self = Self { origin: self.origin, relinked: self.relinked, ..Self::default() };
    }

    fn catch_up(&mut self, tree: Tree<'_>, changes: &[ChangedSlots<'_>], exact: &impl Exact) {
        let (relinked, entities) =
            (tree.index.relinked(&mut self.relinked), tree.structure.entities());
        let logs = || changes.iter().chain([&relinked]);
        let has_double =
            |&slot: &u32| entities.at(slot).is_some_and(|it| tree.poses.double(it).is_some());
        if logs().any(ChangedSlots::is_reset) {
            self.clear();
            self.outdated.extend((0..entities.slot_count()).filter(has_double));
        } else {
            logs().for_each(|slots| self.expire(slots.clone()));
            let mut next = 0;
            while let Some(&slot) = self.outdated.get(next) {
                if self.frame(slot).is_some_and(|frame| frame.is_built_on) {
                    tree.index
                        .children(slot)
                        .for_each(|it| self.expire_group(it & !31, 1 << (it % 32)));
                }
                next += 1;
            }
            let turnover = changes.last().filter(|doubles| doubles.has_turnover());
            let newcomers = turnover.cloned().into_iter().flatten().chain(relinked);
            self.outdated.extend(newcomers.filter(has_double));
        }

        let mut outdated = std::mem::take(&mut self.outdated);
        for (at, &slot) in outdated.iter().enumerate() {
            outdated.get(at + 8).inspect(|&&soon| tree.poses.prefetch(soon));
            let entity = entities.at(slot).filter(|&it| tree.poses.double(it).is_some());
            entity.inspect(|&entity| self.refresh(tree, entity, exact));
            let is_node = entity.is_some_and(|it| tree.poses.is_node(it));
            let frame = self.frame_mut(slot);
            let is_anchor = is_node && !frame.is_looped;
            if std::mem::replace(&mut frame.is_anchor, is_anchor) != is_anchor {
                self.log.mark_turnover(slot);
            } else if is_anchor {
                self.log.mark(slot);
            }
        }
        outdated.clear();
        self.outdated = outdated;
    }

    fn expire(&mut self, mut slots: ChangedSlots<'_>) {
        while let Some((first, lanes)) = slots.next_group() {
            self.expire_group(first, lanes);
        }
    }

    /// Lists as outdated those of 32 slots that have a bit in `lanes`, and were fresh.
    #[inline]
    fn expire_group(&mut self, first: u32, mut lanes: u32) {
        let Some(fresh) = self.fresh.get_mut(first as usize / 32) else { return };
        lanes &= std::mem::replace(fresh, *fresh & !lanes);
        while lanes != 0 {
            self.outdated.push(first + lanes.trailing_zeros());
            lanes &= lanes - 1;
        }
    }

    /// Climbs to a fresh frame, and works out each on the way back down.
    #[inline]
    fn refresh(&mut self, tree: Tree<'_>, entity: Entity, exact: &impl Exact) {
        let mut above = Some(entity);
        while let Some(entity) = above.filter(|it| !self.is_fresh(it.index())) {
            // That stands if the climb comes round to it again.
            self.frame_mut(entity.index()).is_looped = true;
            self.fresh[entity.index() as usize / 32] |= 1 << (entity.index() % 32);
            self.chain.push(entity);
            above = tree.structure.parent(entity).filter(|_| !tree.poses.ignores_parent(entity));
        }
        let top = above.filter(|_| !self.chain.is_empty());
        while let Some(entity) = self.chain.pop() {
            let parent = above.map(Entity::index);
            let is_looped = parent.is_some_and(|it| self.frame_mut(it).is_looped);
            let frames = exact.builds_on(entity).unwrap_or(self);
            let matrix = match (parent.and_then(|it| frames.frame(it)?.matrix), exact.local(entity))
            {
                (Some(parent), Some(local)) => Some(parent * local),
                (parent, local) => local.or(parent),
            };
            let is_built_on = !self.chain.is_empty();
            let frame = self.frame_mut(entity.index());
            *frame = Frame { matrix, is_looped, is_built_on, ..*frame };
            above = Some(entity);
        }
        top.inspect(|top| self.frame_mut(top.index()).is_built_on = true);
    }

    #[inline]
    fn is_fresh(&self, slot: u32) -> bool {
        self.fresh.get(slot as usize / 32).is_some_and(|bits| bits >> (slot % 32) & 1 != 0)
    }

    #[inline]
    fn frame(&self, slot: u32) -> Option<&Frame> {
        self.frames.get((*self.places.get(slot as usize)? as usize).wrapping_sub(1))
    }

    /// Makes the frame if the slot has none.
    #[inline]
    fn frame_mut(&mut self, slot: u32) -> &mut Frame {
        let at = slot as usize;
        if self.frame(slot).is_none() {
            self.places.resize(self.places.len().max(at + 1), 0);
            self.fresh.resize(self.places.len().div_ceil(32), 0);
            self.frames.push(Frame::default());
            self.places[at] = self.frames.len() as u32;
        }
        &mut self.frames[self.places[at] as usize - 1]
    }
}
