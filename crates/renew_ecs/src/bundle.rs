//! Several components, given to an entity at once.

use crate::{Component, Entity, World};

/// A tuple of up to twelve components.
pub trait Bundle: Give + Send + Sync + 'static {}

impl<B: Give + Send + Sync + 'static> Bundle for B {}

/// Public only in name, which seals [`Bundle`].
pub trait Give {
    fn give(self, world: &mut World, living: Entity);
}

impl World {
    /// Makes an entity with the components in a tuple. Of two of one type, it keeps the later.
    pub fn spawn_with(&mut self, components: impl Bundle) -> Entity {
        let entity = self.spawn();
        components.give(self, entity);
        entity
    }
}

macro_rules! tuples {
    () => {
        impl Give for () {
            fn give(self, _: &mut World, _: Entity) {}
        }
    };
    ($First:ident $first:ident $(, $T:ident $t:ident)*) => {
        impl<$First: Component, $($T: Component),*> Give for ($First, $($T),*) {
            fn give(self, world: &mut World, living: Entity) {
                let ($first, $($t),*) = self;
                world.store_mut().overwrite(living, $first);
                $(world.store_mut().overwrite(living, $t);)*
            }
        }

        tuples!($($T $t),*);
    };
}

tuples!(A a, B b, C c, D d, E e, F f, G g, H h, I i, J j, K k, L l);
