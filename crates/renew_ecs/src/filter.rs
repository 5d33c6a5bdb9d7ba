//! Terms of a query that choose entities, and lend nothing.

use std::marker::PhantomData;

use crate::query::{Join, OpenShared, Term};
use crate::{Component, Entity, Store, World};

/// In a query, keeps the entities that have a `T`. Its item is `()`.
///
/// An entity that a filter leaves out is not lent, so it does not count as changed.
///
/// ```
/// use renew_ecs::{With, Without, World};
///
/// struct Speed(u32);
/// struct Player;
/// struct Frozen;
///
/// let mut world = World::new();
/// let hero = world.spawn_with((Speed(1), Player));
/// world.spawn_with((Speed(1), Player, Frozen));
/// world.spawn_with((Speed(1),));
///
/// let moving = world.query_mut::<(&mut Speed, With<Player>, Without<Frozen>)>();
/// assert!(moving.map(|(entity, _)| entity).eq([hero]));
/// ```
#[derive(Debug)]
pub struct With<T>(PhantomData<T>);

/// In a query, keeps the entities that have no `T`. Its item is `()`. See [`With`].
#[derive(Debug)]
pub struct Without<T>(PhantomData<T>);

impl<T: Component> Join for With<T> {
    type Item<'w> = ();
    type State<'w> = Option<&'w Store<T>>;

    #[inline]
    fn skip(store: &mut Self::State<'_>, from: u32) -> Option<u32> {
        <&T>::skip(store, from)
    }

    #[inline]
    fn has(store: &mut Self::State<'_>, entity: Entity) -> bool {
        <&T>::has(store, entity)
    }

    #[inline]
    fn take<'w>(_: &mut Self::State<'w>, _: Entity) -> Option<Self::Item<'w>> {
        Some(())
    }
}

impl<T: Component> Join for Without<T> {
    type Item<'w> = ();
    type State<'w> = Option<&'w Store<T>>;

    #[inline]
    fn skip(_: &mut Self::State<'_>, from: u32) -> Option<u32> {
        Some(from)
    }

    #[inline]
    fn has(store: &mut Self::State<'_>, entity: Entity) -> bool {
        !<&T>::has(store, entity)
    }

    #[inline]
    fn take<'w>(_: &mut Self::State<'w>, _: Entity) -> Option<Self::Item<'w>> {
        Some(())
    }
}

macro_rules! read_only_terms {
    ($($filter:ident),+) => {$(
        impl<T: Component> Term for $filter<T> {
            type Of = T;

            fn start(store: &mut Store<T>) -> Self::State<'_> {
                Some(store)
            }
        }

        impl<T: Component> OpenShared for $filter<T> {
            fn open_shared(world: &World) -> Self::State<'_> {
                world.store()
            }
        }
    )+};
}

read_only_terms!(With, Without);
