//! A small world with one of each kind of state.

use std::collections::{BTreeMap, BTreeSet};

use renew_ecs::{Entity, World, persist};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Health(pub f32);
persist!(Health(points));

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Order {
    Wait,
    Chase(Entity),
    Escort { squad: Vec<Entity>, gap: Option<usize> },
    Then(Box<Order>),
}
persist!(enum Order { Wait, Chase(quarry), Escort { squad, gap }, Then(next) });

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Player;
persist!(Player);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Score {
    pub by_name: BTreeMap<String, (i16, bool, char)>,
    pub seen: BTreeSet<Entity>,
    pub laps: Vec<()>,
    pub best: [f64; 2],
}
persist!(Score { by_name, seen, laps, best });

/// Derived.
#[derive(Debug, PartialEq)]
pub(crate) struct Sprite;

/// Never registered.
pub(crate) struct Socket;

pub(crate) fn empty() -> World {
    let mut world = World::new();
    world.register::<Health>("game.Health").unwrap();
    world.register::<Order>("game.Order").unwrap();
    world.register::<Player>("game.Player").unwrap();
    world.register::<Score>("game.Score").unwrap();
    world.register_derived::<Sprite>().unwrap();
    world
}

/// The saved fixtures hold this world, so it must not change.
pub(crate) fn skirmish() -> (World, [Entity; 3]) {
    let mut world = empty();
    let [early, hero, late, guard, scout] = [(); 5].map(|()| world.spawn());
    world.despawn(late);
    world.despawn(early);
    world.insert(hero, Player).unwrap();
    world.insert(hero, Health(87.5)).unwrap();
    world.insert(hero, Sprite).unwrap();
    world.insert(guard, Health(-0.0)).unwrap();
    world.insert(guard, Order::Escort { squad: vec![hero, scout], gap: Some(3) }).unwrap();
    world.insert(scout, Order::Then(Box::new(Order::Chase(guard)))).unwrap();
    world.insert_resource(Score {
        by_name: [("Zoë".to_owned(), (-2, true, '★'))].into(),
        seen: [late, scout].into(),
        laps: vec![(); 2],
        best: [0.1, f64::INFINITY],
    });
    (world, [hero, guard, scout])
}
