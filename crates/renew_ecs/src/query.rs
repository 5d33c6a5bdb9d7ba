//! Joins over several stores. Each store skips ahead to its next occupied slot and the others
//! follow, so a rare component passes over the pages where it is absent.

use std::any::type_name;
use std::iter;

use crate::store_walk::WalkMut;
use crate::world::{Column, typed};
use crate::{Component, Entities, Entity, Store, World};

/// What [`World::query_mut`] can ask for: `&T`, `&mut T`, an `Option` of either, the filters
/// [`With`](crate::With) and [`Without`](crate::Without), or a tuple of up to eight of those.
pub trait Query: Join + Open {}

impl<Q: Join + Open> Query for Q {}

/// A [`Query`] with no `&mut` in it, which [`World::query`] can answer.
pub trait ReadOnlyQuery: Query + OpenShared {}

impl<Q: Query + OpenShared> ReadOnlyQuery for Q {}

/// What [`World::stores`] can lend: a tuple of up to eight of `&T` and `&mut T`.
pub trait StoreSet: Lend {}

impl<S: Lend> StoreSet for S {}

impl World {
    /// Each living entity that has all of `Q`'s components, with those, in index order.
    pub fn query<Q: ReadOnlyQuery>(&self) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        join::<Q>(&self.entities, Q::open_shared(self))
    }

    /// As [`query`](Self::query), with `&mut T` allowed. What is yielded so counts as changed.
    ///
    /// # Panics
    /// If `Q` names a component type twice.
    pub fn query_mut<Q: Query>(&mut self) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        let (entities, state) = Q::open(self);
        join::<Q>(entities, state)
    }

    /// Lends the allocator and several stores at once: `&T` in `S` stands for `&Store<T>`, and
    /// `&mut T` for `&mut Store<T>`.
    ///
    /// ```
    /// # let mut world = renew_ecs::World::new();
    /// let (entities, (names, lengths)) = world.stores::<(&String, &mut usize)>();
    /// for entity in entities.iter() {
    ///     lengths.overwrite(entity, names.get(entity).map_or(0, String::len));
    /// }
    /// ```
    ///
    /// # Panics
    /// If `S` names a component type twice.
    pub fn stores<S: StoreSet>(&mut self) -> (&Entities, S::Stores<'_>) {
        S::lend(self)
    }
}

fn join<'w, Q: Join>(
    entities: &'w Entities,
    mut state: Q::State<'w>,
) -> impl Iterator<Item = (Entity, Q::Item<'w>)> {
    let mut from = 0;
    iter::from_fn(move || {
        while from < entities.slot_count() {
            let index = Q::skip(&mut state, from).unwrap_or(u32::MAX);
            from = index.saturating_add(1);
            if let Some(entity) = entities.at(index)
                && Q::has(&mut state, entity)
            {
                return Some((entity, Q::take(&mut state, entity)?));
            }
        }
        None
    })
}

// The traits below are public only in name, which seals the three above.

/// A walk over the slots in ascending order.
pub trait Join {
    type Item<'w>;
    type State<'w>;

    /// An index from `from` on, before which nothing matches; `None` if nothing more does.
    fn skip(state: &mut Self::State<'_>, from: u32) -> Option<u32>;
    /// Asked of every term before any `take`, so that a miss marks nothing as changed.
    fn has(state: &mut Self::State<'_>, entity: Entity) -> bool;
    fn take<'w>(state: &mut Self::State<'w>, entity: Entity) -> Option<Self::Item<'w>>;
}

pub trait Open: Join {
    fn open(world: &mut World) -> (&Entities, Self::State<'_>);
}

pub trait OpenShared: Join {
    fn open_shared(world: &World) -> Self::State<'_>;
}

/// A join over one store.
pub trait Term: Join {
    type Of: Component;

    fn start(store: &mut Store<Self::Of>) -> Self::State<'_>;
}

pub trait Borrow {
    type Of: Component;
    type Store<'w>;

    fn narrow(store: &mut Store<Self::Of>) -> Self::Store<'_>;
}

pub trait Lend {
    type Stores<'w>;

    fn lend(world: &mut World) -> (&Entities, Self::Stores<'_>);
}

impl<T: Component> Join for &T {
    type Item<'w> = &'w T;
    type State<'w> = Option<&'w Store<T>>;

    #[inline]
    fn skip(store: &mut Self::State<'_>, from: u32) -> Option<u32> {
        let (first, page_len) = (from as usize, Store::<T>::PAGE_LEN);
        let mut pages = (*store)?.pages.iter().enumerate().skip(first / page_len);
        pages.find_map(|(page, slots)| {
            let start = first.max(page * page_len);
            let gap = slots.get(start % page_len..)?.iter().position(Option::is_some)?;
            Some((start + gap) as u32)
        })
    }

    #[inline]
    fn has(store: &mut Self::State<'_>, entity: Entity) -> bool {
        store.is_some_and(|store| store.contains(entity))
    }

    #[inline]
    fn take<'w>(store: &mut Self::State<'w>, entity: Entity) -> Option<&'w T> {
        (*store)?.get(entity)
    }
}

impl<T: Component> Join for &mut T {
    type Item<'w> = &'w mut T;
    type State<'w> = WalkMut<'w, T>;

    #[inline]
    fn skip(walk: &mut Self::State<'_>, from: u32) -> Option<u32> {
        walk.seek(from).map(Entity::index)
    }

    #[inline]
    fn has(walk: &mut Self::State<'_>, entity: Entity) -> bool {
        walk.seek(entity.index()) == Some(entity)
    }

    #[inline]
    fn take<'w>(walk: &mut Self::State<'w>, _: Entity) -> Option<&'w mut T> {
        walk.next().map(|(_, value)| value)
    }
}

impl<Q: Term> Join for Option<Q> {
    type Item<'w> = Option<Q::Item<'w>>;
    type State<'w> = Q::State<'w>;

    #[inline]
    fn skip(_: &mut Self::State<'_>, from: u32) -> Option<u32> {
        Some(from)
    }

    #[inline]
    fn has(_: &mut Self::State<'_>, _: Entity) -> bool {
        true
    }

    #[inline]
    fn take<'w>(state: &mut Self::State<'w>, entity: Entity) -> Option<Self::Item<'w>> {
        Some(if Q::has(state, entity) { Q::take(state, entity) } else { None })
    }
}

impl<T: Component> Term for &T {
    type Of = T;

    fn start(store: &mut Store<T>) -> Self::State<'_> {
        Some(store)
    }
}

impl<T: Component> Term for &mut T {
    type Of = T;

    fn start(store: &mut Store<T>) -> Self::State<'_> {
        store.walk_mut()
    }
}

impl<Q: Term> Term for Option<Q> {
    type Of = Q::Of;

    fn start(store: &mut Store<Q::Of>) -> Self::State<'_> {
        Q::start(store)
    }
}

impl<Q: Term> Open for Q {
    fn open(world: &mut World) -> (&Entities, Self::State<'_>) {
        let (entities, (state,)) = <(Q,)>::open(world);
        (entities, state)
    }
}

impl<T: Component> OpenShared for &T {
    fn open_shared(world: &World) -> Self::State<'_> {
        world.store()
    }
}

impl<Q: Term + OpenShared> OpenShared for Option<Q> {
    fn open_shared(world: &World) -> Self::State<'_> {
        Q::open_shared(world)
    }
}

impl<T: Component> Borrow for &T {
    type Of = T;
    type Store<'w> = &'w Store<T>;

    fn narrow(store: &mut Store<T>) -> &Store<T> {
        store
    }
}

impl<T: Component> Borrow for &mut T {
    type Of = T;
    type Store<'w> = &'w mut Store<T>;

    fn narrow(store: &mut Store<T>) -> &mut Store<T> {
        store
    }
}

#[inline]
fn disjoint<Asked, const N: usize>(
    columns: &mut [Box<dyn Column>],
    places: [usize; N],
) -> [&mut Box<dyn Column>; N] {
    let twice = |_| panic!("`{}` names a component type twice", type_name::<Asked>());
    columns.get_disjoint_mut(places).unwrap_or_else(twice)
}

macro_rules! tuples {
    () => {};
    ($($Q:ident $q:ident),+) => {
        impl<$($Q: Term),+> Join for ($($Q,)+) {
            type Item<'w> = ($($Q::Item<'w>,)+);
            type State<'w> = ($($Q::State<'w>,)+);

            #[inline]
            fn skip(($($q,)+): &mut Self::State<'_>, from: u32) -> Option<u32> {
                $(let from = $Q::skip($q, from)?;)+
                Some(from)
            }

            #[inline]
            fn has(($($q,)+): &mut Self::State<'_>, entity: Entity) -> bool {
                $($Q::has($q, entity))&&+
            }

            #[inline]
            fn take<'w>(($($q,)+): &mut Self::State<'w>, entity: Entity) -> Option<Self::Item<'w>> {
                Some(($($Q::take($q, entity)?,)+))
            }
        }

        impl<$($Q: Term),+> Open for ($($Q,)+) {
            fn open(world: &mut World) -> (&Entities, Self::State<'_>) {
                let places = [$(world.column::<$Q::Of>()),+];
                let [$($q),+] = disjoint::<Self, _>(&mut world.columns, places);
                (&world.entities, ($($Q::start(typed(&mut **$q)),)+))
            }
        }

        impl<$($Q: Term + OpenShared),+> OpenShared for ($($Q,)+) {
            fn open_shared(world: &World) -> Self::State<'_> {
                ($($Q::open_shared(world),)+)
            }
        }

        impl<$($Q: Borrow),+> Lend for ($($Q,)+) {
            type Stores<'w> = ($($Q::Store<'w>,)+);

            #[inline]
            fn lend(world: &mut World) -> (&Entities, Self::Stores<'_>) {
                let places = [$(world.column::<$Q::Of>()),+];
                let [$($q),+] = disjoint::<Self, _>(&mut world.columns, places);
                (&world.entities, ($($Q::narrow(typed(&mut **$q)),)+))
            }
        }

        tuples!(@shorter $($Q $q),+);
    };
    (@shorter $First:ident $first:ident $(, $Q:ident $q:ident)*) => {
        tuples!($($Q $q),*);
    };
}

tuples!(A a, B b, C c, D d, E e, F f, G g, H h);
