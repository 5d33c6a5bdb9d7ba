//! Random inputs that are themselves the same on every machine.

use hierarchy::glam::Vec3;
use renew_ecs::{Entity, World};

/// SplitMix64. It is written out so that no update of a library can move a pinned digest.
#[derive(Clone)]
pub(crate) struct Rng(pub u64);

impl Rng {
    pub(crate) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub(crate) fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub(crate) fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
        items
    }

    /// From `-size` to `size`.
    pub(crate) fn float(&mut self, size: f32) -> f32 {
        self.next() as i32 as f32 / -(i32::MIN as f32) * size
    }

    pub(crate) fn vec3(&mut self, size: f32) -> Vec3 {
        Vec3::new(self.float(size), self.float(size), self.float(size))
    }

    /// The occupant of a random slot, or a handle that is not alive if it has none.
    pub(crate) fn entity(&mut self, world: &World) -> Entity {
        let index = self.below(world.entities().slot_count() as usize);
        world.entities().at(index as u32).unwrap_or(Entity::NULL)
    }

    /// An entity, or now and then the world itself.
    pub(crate) fn parent(&mut self, world: &World) -> Option<Entity> {
        (!self.one_in(6)).then(|| self.entity(world))
    }
}
