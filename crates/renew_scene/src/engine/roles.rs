use renew_ecs::{Entity, Store};

use super::{Frame, Space};
use crate::Propagated;

/// It has a local placement, and so a global.
pub(super) const NODE: u8 = 1;
/// It takes its parent's placement, for itself or to hand on.
pub(super) const LINKED: u8 = 1 << 1;
const ROOT: u8 = 1 << 2;
const ORPHAN: u8 = 1 << 3;
/// It is on a loop, as of the last full plan.
pub(super) const LOOP: u8 = 1 << 4;
/// A traversal's own mark, which it clears before it returns.
pub(super) const SEEN: u8 = 1 << 5;

/// What each slot is to one pass, and the totals.
#[derive(Debug, Default)]
pub(super) struct Roles {
    pub(super) flags: Vec<u8>,
    counts: Propagated,
}

impl Roles {
    pub(super) fn counts(&self) -> Propagated {
        self.counts
    }

    #[inline]
    pub(super) fn is(&self, slot: u32, role: u8) -> bool {
        self.flags.get(slot as usize).is_some_and(|flags| flags & role != 0)
    }

    #[inline]
    pub(super) fn set(&mut self, slot: u32, role: u8) {
        self.flags[slot as usize] |= role;
    }

    #[inline]
    pub(super) fn unset(&mut self, slot: u32, role: u8) {
        self.flags[slot as usize] &= !role;
    }

    /// Forgets everything, and gives exactly the nodes a global.
    pub(super) fn reset<S: Space>(&mut self, frame: &Frame<'_, S>, globals: &mut Store<S::Global>) {
        let entities = frame.structure.entities;
        self.flags.clear();
        self.flags.resize(entities.slot_count() as usize, 0);
        self.counts = Propagated::default();
        entities.iter().for_each(|entity| _ = self.assign(entity.index(), frame, globals));
    }

    /// Looks again at each slot whose role may have changed, `suspects` among them, and calls `moved`
    /// on those whose place in the order may have. Children who gained or lost their parent by its
    /// becoming a node, or ceasing to be one, join the suspects.
    pub(super) fn update<S: Space>(
        &mut self,
        frame: &Frame<'_, S>,
        suspects: &mut Vec<u32>,
        globals: &mut Store<S::Global>,
        mut moved: impl FnMut(u32),
    ) {
        let slots = frame.structure.entities.slot_count() as usize;
        self.flags.resize(self.flags.len().max(slots), 0);
        for slot in frame.relinked.clone() {
            frame.space.locals().prefetch(slot);
            frame.structure.parents.inspect(|parents| parents.prefetch(slot));
            globals.prefetch(slot);
        }
        let mut review = |slot: u32, is_relinked: bool, suspects: &mut Vec<u32>| {
            let (old, new) = self.assign(slot, frame, globals);
            if old != new || is_relinked && new != 0 {
                moved(slot);
            }
            if !S::PASSES_THROUGH && (old ^ new) & NODE != 0 {
                suspects.extend(frame.index.children(slot));
            }
        };
        frame.relinked.clone().for_each(|slot| review(slot, true, suspects));
        for slots in frame.inputs.iter().filter(|slots| slots.has_turnover()) {
            slots.clone().for_each(|slot| review(slot, false, suspects));
        }
        let mut next = 0;
        while let Some(&slot) = suspects.get(next) {
            review(slot, false, suspects);
            next += 1;
        }
    }

    /// Returns the slot's old and new role.
    fn assign<S: Space>(
        &mut self,
        slot: u32,
        frame: &Frame<'_, S>,
        globals: &mut Store<S::Global>,
    ) -> (u8, u8) {
        let Some(flags) = self.flags.get_mut(slot as usize) else { return (0, 0) };
        let entity = frame.structure.entities.at(slot);
        let (old, new) = (*flags & !LOOP, entity.map_or(0, |entity| role_of(entity, frame)));
        *flags = *flags & LOOP | new;

        let Propagated { nodes, roots, orphaned, .. } = &mut self.counts;
        for (count, role) in [(nodes, NODE), (roots, ROOT), (orphaned, ORPHAN)] {
            *count = *count + u32::from(new & role != 0) - u32::from(old & role != 0);
        }
        match entity {
            Some(entity) if new & NODE == 0 => _ = globals.remove(entity),
            Some(entity) if !globals.contains(entity) => {
                globals.overwrite(entity, S::PLACEHOLDER);
            }
            _ => {}
        }
        (old, new)
    }
}

fn role_of<S: Space>(entity: Entity, Frame { space, structure, .. }: &Frame<'_, S>) -> u8 {
    let link = structure.link(entity);
    let has_support = link.is_some_and(|parent| {
        structure.entities.is_alive(parent)
            && (S::PASSES_THROUGH || space.locals().contains(parent))
    });
    let linked = if has_support && !space.ignores_parent(entity) { LINKED } else { 0 };
    match (space.locals().contains(entity), link) {
        (false, _) if S::PASSES_THROUGH => linked,
        (false, _) => 0,
        (true, None) => NODE | ROOT,
        (true, Some(_)) if has_support => NODE | linked,
        (true, Some(_)) => NODE | ORPHAN,
    }
}
