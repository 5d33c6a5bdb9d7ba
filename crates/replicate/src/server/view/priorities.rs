use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use renew_ecs::Entity;

use crate::ClientId;
use crate::collections::Paged;
use crate::mirror::Mirror;

/// Of a client's own entities, unless they are given another.
const OWNED: u8 = 16;

/// Which entities' values go before the rest.
#[derive(Debug, Default)]
pub(super) struct Priorities {
    weights: BTreeMap<Entity, u8>,
    /// By slot: the tick in which it last went first.
    served: Paged<u64>,
    /// Those that have not gone in this tick, most pressing first.
    queue: VecDeque<u32>,
}

impl Priorities {
    pub(super) fn set(&mut self, entity: Entity, weight: u8) {
        self.weights.insert(entity, weight);
    }

    /// Starts a tick. An entity presses by its weight times the ticks for which it has waited.
    pub(super) fn rank(&mut self, mirror: &Mirror, client: ClientId) {
        let structure = &mirror.structure;
        self.weights.retain(|&entity, _| structure.is_alive(entity));
        let weight = |slot| self.weights.get(&structure.entity(slot)).copied();
        let owned = mirror.insiders.owned_by(client).filter(|&slot| weight(slot).is_none());
        let chosen = self.weights.iter().filter(|(_, weight)| **weight != 0);
        self.queue.clear();
        self.queue.extend(owned.chain(chosen.map(|(entity, _)| entity.index())));
        self.queue.make_contiguous().sort_by_cached_key(|&slot| {
            let waited = mirror.tick - self.served[slot];
            Reverse(waited.saturating_mul(weight(slot).unwrap_or(OWNED).into()))
        });
    }

    /// Returns the most pressing slot that is `due`. Those before it have nothing to wait for.
    pub(super) fn first(&mut self, tick: u64, due: impl Fn(u32) -> bool) -> Option<u32> {
        while let Some(slot) = self.queue.pop_front_if(|slot| !due(*slot)) {
            self.served[slot] = tick;
        }
        self.queue.front().copied()
    }
}
