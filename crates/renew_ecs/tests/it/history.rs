use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use renew_ecs::{
    Cursor, DecodeError, Descriptor, Entity, History, Patch, PatchError, Persist, StableId, World,
    WorldSnapshot,
};

use crate::game::{Health, Order, Player, Score, Socket, skirmish};
use crate::seeded;

#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "game.Unit")]
pub(crate) struct Unit {
    pub x: i32,
    pub y: i32,
    pub friends: BTreeSet<Entity>,
}

/// The skirmish, in which everyone is also a unit.
pub(crate) fn editor() -> (World, History, [Entity; 3]) {
    let (mut world, cast) = skirmish();
    world.register_descriptor(Descriptor::of::<Unit>()).unwrap();
    cast.iter().for_each(|&entity| _ = world.insert(entity, Unit::default()));
    let history = History::new(&mut world);
    (world, history, cast)
}

pub(crate) fn unit(world: &mut World, entity: Entity) -> &mut Unit {
    world.get_mut(entity).unwrap()
}

#[test]
fn undoing_a_delete_brings_back_the_same_handle_and_state() {
    let (mut world, mut history, [hero, guard, _]) = editor();
    let digest = world.digest();
    world.despawn(hero);
    world.despawn(guard);
    world.remove_resource::<Score>();
    history.commit(&mut world, "Delete").unwrap();

    history.undo(&mut world).unwrap().unwrap();
    assert_eq!(world.digest(), digest);
    assert!(history.redo_names().eq(["Delete"]) && history.undo_names().len() == 0);
    history.redo(&mut world).unwrap().unwrap();
    assert!(!world.is_alive(hero) && world.resource::<Score>().is_none());
    assert_eq!(history.redo(&mut world), Ok(None));
}

#[test]
fn an_undone_spawn_never_names_a_later_entity() {
    let (mut world, mut history, _) = editor();
    let first = world.spawn();
    history.commit(&mut world, "Spawn").unwrap();
    history.undo(&mut world).unwrap();
    let gizmo = history.outside(&mut world, World::spawn);
    history.redo(&mut world).unwrap();
    assert!(world.is_alive(first) && world.is_alive(gizmo));

    history.undo(&mut world).unwrap();
    let second = world.spawn();
    history.commit(&mut world, "Spawn").unwrap();
    let third = world.spawn();
    assert_eq!(third.index(), first.index(), "nothing can bring the first back any more");
    assert!(!world.is_alive(first) && ![second, third].contains(&first));
}

#[test]
fn a_drag_is_one_step_and_the_next_drag_another() {
    let (mut world, mut history, [hero, ..]) = editor();
    for (key, x) in [(1, 1), (1, 2), (1, 3), (2, 4), (2, 5), (3, 6), (3, 5)] {
        unit(&mut world, hero).x = x;
        let frame = history.commit_merging(&mut world, &format!("To {x}"), key).unwrap();
        assert_eq!(frame.changes().count(), 1);
    }
    assert!(history.undo_names().eq(["To 4", "To 1"]));
    for expected in [3, 0] {
        history.undo(&mut world).unwrap();
        assert_eq!(unit(&mut world, hero).x, expected);
    }
}

#[test]
fn changes_from_outside_are_in_no_step_and_survive() {
    let (mut world, mut history, [hero, guard, scout]) = editor();
    (unit(&mut world, hero).x, unit(&mut world, guard).x, unit(&mut world, scout).x) = (1, 1, 1);
    history.outside(&mut world, |world| unit(world, hero).y = 7);
    assert_eq!(history.commit(&mut world, "Move").unwrap().changes().count(), 3);
    history.outside(&mut world, |world| (unit(world, guard).x = 9, world.despawn(scout)));

    for (reverse, x) in [(History::undo as fn(&mut _, &mut _) -> _, 0), (History::redo, 1)] {
        assert_eq!(reverse(&mut history, &mut world).unwrap().unwrap().changes().count(), 1);
        assert_eq!(*unit(&mut world, hero), Unit { x, y: 7, ..Unit::default() });
        assert!(unit(&mut world, guard).x == 9 && !world.is_alive(scout));
    }
}

#[test]
fn writes_that_change_nothing_make_no_step_and_keep_the_redo() {
    let (mut world, mut history, [hero, ..]) = editor();
    world.insert(hero, Health(f32::NAN)).unwrap();
    history.undo(&mut world).unwrap().unwrap();
    world.query_mut::<&mut Health>().for_each(drop);
    let passing = world.spawn_with((Player,));
    world.despawn(passing);
    assert!(history.commit(&mut world, "Nothing").unwrap().is_empty());

    world.despawn(hero);
    history.cancel(&mut world).unwrap();
    history.redo(&mut world).unwrap().unwrap();
    assert!(world.get::<Health>(hero).unwrap().0.is_nan());
}

#[test]
fn an_unregistered_type_stops_a_commit_until_it_is_declared() {
    let (mut world, mut history, [hero, ..]) = editor();
    world.insert(hero, Socket).unwrap();
    world.insert(hero, 5_u8).unwrap();
    assert_eq!(history.commit(&mut world, "Plug").unwrap_err().entity, Some(hero));
    world.register_local::<Socket>().unwrap();
    world.register::<u8>("game.Level").unwrap();
    history.undo(&mut world).unwrap().unwrap();
    assert!(world.get::<Socket>(hero).is_some() && world.get::<u8>(hero).is_none());
}

#[test]
fn an_undo_that_would_break_a_rule_changes_nothing() {
    let (mut world, mut history, [hero, guard, _]) = editor();
    let apart = Descriptor::of::<Unit>().with_rule(|world, _| {
        let at_one = world.query::<&Unit>().filter(|(_, unit)| unit.x == 1);
        if at_one.count() > 1 { Err(DecodeError::new("the place is taken")) } else { Ok(()) }
    });
    world.register_descriptor(apart).unwrap();
    unit(&mut world, hero).x = 1;
    history.commit(&mut world, "Enter").unwrap();
    world.despawn(hero);
    history.commit(&mut world, "Leave").unwrap();
    history.outside(&mut world, |world| unit(world, guard).x = 1);

    let before = world.try_clone().unwrap();
    assert!(matches!(history.undo(&mut world), Err(PatchError::Unfit { .. })));
    assert_eq!(
        world.diff(&before).unwrap().filter(|it| *it != renew_ecs::Difference::FreeSlots),
        None
    );
    assert!(history.undo_names().eq(["Enter"]));
}

#[test]
fn the_budget_forgets_the_oldest_steps_and_frees_their_slots() {
    let (mut world, mut history, _) = editor();
    history.set_budget(&mut world, 20_000);
    for round in 0..500 {
        let entity = world.spawn_with((Unit::default(),));
        history.commit(&mut world, "Spawn").unwrap();
        world.despawn(entity);
        history.commit(&mut world, &round.to_string()).unwrap();
        assert!(history.memory() <= 20_000);
    }
    assert!(history.undo_names().len() > 4 && world.entities().slot_count() < 20);
    history.set_budget(&mut world, 0);
    assert!(history.undo_names().eq(["499"]));
}

#[test]
fn a_step_touches_only_what_it_changed() {
    let (mut world, mut history, [hero, ..]) = editor();
    history.outside(&mut world, |world| {
        (0..5000).for_each(|_| _ = world.spawn_with((Unit::default(),)));
    });
    unit(&mut world, hero).x = 1;
    history.commit(&mut world, "Move").unwrap();
    let mut cursor = Cursor::new();
    let _ = world.changes::<Unit>(&mut cursor);
    history.undo(&mut world).unwrap();
    assert_eq!(world.changes::<Unit>(&mut cursor).count(), 1);
    assert!(history.memory() < 2000);
}

#[test]
fn a_history_outlasts_a_play_mode_and_its_slots_outlast_it() {
    let (mut world, mut history, [hero, guard, _]) = editor();
    world.despawn(hero);
    history.commit(&mut world, "Delete").unwrap();
    let mut snapshot = WorldSnapshot::new();
    history.outside(&mut world, |world| {
        world.save(&mut snapshot).unwrap();
        world.despawn(guard);
        (0..9).for_each(|_| _ = world.spawn());
        world.restore(&snapshot).unwrap();
    });
    history.undo(&mut world).unwrap();
    assert!(world.is_alive(hero) && world.is_alive(guard));

    history.redo(&mut world).unwrap();
    drop(history);
    (0..3).for_each(|_| _ = world.spawn());
    assert!(world.entities().slot_count() == 5 && !world.is_alive(hero));
}

#[test]
fn every_entity_keeps_an_id_of_its_own() {
    let (mut world, mut history, [hero, guard, scout]) = editor();
    let ids = [hero, guard, scout].map(|entity| *world.get::<StableId>(entity).unwrap());
    world.remove::<StableId>(hero);
    world.despawn(scout);
    let twin = world.clone_entities(&[guard]).unwrap()[0];
    let [thief, heir] = [ids[1], ids[2]].map(|id| world.spawn_with((id,)));
    assert_eq!(history.commit(&mut world, "Meddle").unwrap().made().count(), 3);

    for entity in [hero, guard, twin, thief, heir] {
        assert_eq!(world.entity_with_id(*world.get(entity).unwrap()), Some(entity));
    }
    assert_eq!(ids.map(|id| world.entity_with_id(id)), [Some(hero), Some(guard), None]);
}

#[cfg(feature = "serde")]
#[test]
fn ids_outlive_a_restart_and_a_dead_one_is_not_made_again() {
    let (mut world, mut history, [hero, ..]) = editor();
    let passing = world.spawn();
    let dead = history.commit(&mut world, "Spawn").unwrap().made().next().unwrap();
    world.despawn(passing);
    history.commit(&mut world, "Delete").unwrap();

    let mut later = crate::game::empty();
    later.register_descriptor(Descriptor::of::<Unit>()).unwrap();
    later.load(&world.to_saved().unwrap()).unwrap();
    assert_eq!(later.digest(), world.digest());
    let mut history = History::new(&mut later);
    assert_eq!(later.get::<StableId>(hero), world.get(hero));
    later.spawn();
    assert!(history.commit(&mut later, "Spawn").unwrap().made().all(|id| id != dead));
}

#[cfg(feature = "serde")]
#[test]
fn a_load_from_outside_keeps_the_saved_ids_whatever_their_handles() {
    let (mut world, mut history, [hero, guard, _]) = editor();
    let mut server = world.try_clone().unwrap();
    let [hero_id, guard_id] = [hero, guard].map(|it| *world.get::<StableId>(it).unwrap());
    server.insert(hero, guard_id).unwrap();
    server.insert(guard, hero_id).unwrap();
    unit(&mut server, guard).x = 1;
    unit(&mut world, hero).x = 1;
    history.commit(&mut world, "Move").unwrap();

    history.outside(&mut world, |world| world.load(&server.to_saved().unwrap())).unwrap();
    assert_eq!(world.digest(), server.digest());
    history.undo(&mut world).unwrap();
    assert_eq!(unit(&mut world, guard).x, 0);
}

#[test]
fn a_reference_is_not_given_to_a_stranger_that_has_the_old_handle() {
    let (mut world, mut history, [hero, guard, _]) = editor();
    unit(&mut world, hero).friends.insert(guard);
    history.commit(&mut world, "Meet").unwrap();
    history.undo(&mut world).unwrap();
    history.outside(&mut world, |world| world.insert(guard, StableId(99))).unwrap();
    history.redo(&mut world).unwrap();
    assert_eq!(unit(&mut world, hero).friends, [Entity::NULL].into());
}

#[test]
fn a_restore_cannot_pass_a_living_entitys_id_to_a_lower_slot() {
    let (mut world, mut history, [hero, _, scout]) = editor();
    let id = *world.get::<StableId>(scout).unwrap();
    world.despawn(hero);
    history.commit(&mut world, "Delete").unwrap();
    let mut other = world.try_clone().unwrap();
    let newcomer = other.spawn_with((id,));
    other.insert(scout, StableId(99)).unwrap();
    assert!(newcomer < scout);

    let mut snapshot = WorldSnapshot::new();
    other.save(&mut snapshot).unwrap();
    world.restore(&snapshot).unwrap();
    assert!(history.commit(&mut world, "Revert").unwrap().made().all(|made| made != id));
    assert_eq!(world.entity_with_id(id), Some(scout));
}

/// Makes one write, chosen by three numbers. `known` holds every handle so far, dead ones too.
fn write(world: &mut World, known: &mut Vec<Entity>, [what, a, b]: [u8; 3]) {
    let [entity, other] = [a, b].map(|pick| known[usize::from(pick) % known.len()]);
    match (what % 9, world.get_mut::<Unit>(entity)) {
        (0, Some(unit)) => unit.x = i32::from(b % 3),
        (1, Some(unit)) => unit.y = i32::from(b % 3),
        (2, Some(unit)) => _ = unit.friends.remove(&other) || unit.friends.insert(other),
        (3, Some(_)) => _ = world.remove::<Unit>(entity),
        (0..=3, None) => _ = world.insert(entity, Unit::default()),
        (4, _) => _ = world.insert(entity, Order::Then(Order::Chase(other).into())),
        (5, _) => _ = world.despawn(entity),
        (6, _) => _ = world.resource_or_default::<Score>().seen.insert(other),
        (7, _) => _ = world.remove_resource::<Score>(),
        _ => {
            let new = world.spawn_with((Player, Order::Chase(other)));
            assert!(!known.contains(&new));
            known.push(new);
        }
    }
}

type State = (BTreeMap<Entity, (Option<Unit>, Option<Order>, bool)>, Option<Score>);

fn state(world: &World) -> State {
    let row =
        |it| (world.get(it).cloned(), world.get(it).cloned(), world.get::<Player>(it).is_some());
    (world.entities().iter().map(|it| (it, row(it))).collect(), world.resource().cloned())
}

proptest! {
    #![proptest_config(seeded(300))]

    /// The reference is a list of whole states.
    #[test]
    fn undo_and_redo_agree_with_whole_copies(actions in prop::collection::vec((0..8_u8, prop::collection::vec(any::<[u8; 3]>(), 1..5)), 0..25)) {
        let (mut world, mut history, cast) = editor();
        let (mut known, mut mirror) = (cast.to_vec(), world.try_clone().unwrap());
        let (mut states, mut now, mut open) = (vec![state(&world)], 0_usize, false);
        for (action, writes) in actions {
            let patch = if action < 3 {
                let reversed = if action < 2 { history.undo(&mut world) } else { history.redo(&mut world) };
                now = if action < 2 { now.saturating_sub(1) } else { (now + 1).min(states.len() - 1) };
                open = false;
                reversed.unwrap().unwrap_or_default()
            } else {
                writes.into_iter().for_each(|it| write(&mut world, &mut known, it));
                let (merges, new) = (action > 5, state(&world));
                if new != states[now] {
                    now -= usize::from(open && merges);
                    states.truncate(now + 1);
                    open = new != states[now];
                    states.extend(open.then_some(new));
                    now = states.len() - 1;
                }
                open &= merges;
                if merges { history.commit_merging(&mut world, "", 0) } else { history.commit(&mut world, "") }.unwrap()
            };
            prop_assert_eq!(&state(&world), &states[now]);
            prop_assert_eq!((history.undo_names().len(), history.redo_names().len()), (now, states.len() - now - 1));

            Patch::from_bytes(&patch.to_bytes()).unwrap().apply(&mut mirror).unwrap();
            let places = |world: &World| -> BTreeMap<_, _> {
                world.query::<(&StableId, Option<&Unit>)>().map(|(_, (&id, it))| (id, it.map(|it| (it.x, it.y)))).collect()
            };
            prop_assert_eq!(places(&mirror), places(&world));
        }
    }

    #[test]
    fn among_changes_from_outside_a_redo_still_takes_back_an_undo(actions in prop::collection::vec((0..6_u8, any::<[u8; 3]>()), 0..60)) {
        let (mut world, mut history, cast) = editor();
        let mut known = cast.to_vec();
        for (action, it) in actions {
            match action {
                0 | 1 => history.outside(&mut world, |world| write(world, &mut known, it)),
                2 => {
                    let patch = history.commit(&mut world, "").unwrap();
                    prop_assert_eq!(Patch::from_bytes(&patch.to_bytes()), Ok(patch));
                }
                _ => write(&mut world, &mut known, it),
            }
        }
        let last = state(&world);
        while history.undo(&mut world).unwrap().is_some() {}
        while history.redo(&mut world).unwrap().is_some() {}
        prop_assert_eq!(state(&world), last);
    }
}

#[test]
fn what_follows_from_an_undo_is_taken_back_by_the_redo() {
    let (mut world, mut history, [hero, ..]) = editor();
    unit(&mut world, hero).x = 1;
    history.commit(&mut world, "Move").unwrap();
    history.undo(&mut world).unwrap();
    *unit(&mut world, hero) = Unit { x: 5, y: 6, ..Unit::default() };
    assert!(!history.amend(&mut world).is_empty());
    assert!(history.undo_names().len() == 0 && history.redo_names().eq(["Move"]));

    history.redo(&mut world).unwrap();
    assert_eq!(*unit(&mut world, hero), Unit { x: 1, ..Unit::default() });
    history.undo(&mut world).unwrap();
    assert_eq!(*unit(&mut world, hero), Unit { x: 5, y: 6, ..Unit::default() });
}
