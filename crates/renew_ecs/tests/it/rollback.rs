use std::collections::BTreeMap;

use proptest::prelude::*;
use renew_ecs::{
    Cursor, Entities, EntitiesSnapshot, Entity, Store, StoreSnapshot, World, WorldSnapshot,
};

use crate::game::{Health, Order, Score, Sprite, empty, skirmish};
use crate::seeded;

#[derive(Clone, Debug)]
enum Step {
    Write { from: u32, count: u32, generation: u32, value: u8 },
    Remove { from: u32, count: u32 },
    Save(usize),
    Restore(usize),
    CopySnapshot(usize, usize),
    SwitchStores,
    Read,
}

fn step() -> impl Strategy<Value = Step> {
    // Runs that cross the edges of a group, a page and a shelf of the change log.
    let from = || {
        (prop::sample::select(vec![0, 1000, 32_740]), 0..40u32)
            .prop_map(|(base, offset)| base + offset)
    };
    prop_oneof![
        4 => (from(), 1..70u32, 1..3u32, any::<u8>())
            .prop_map(|(from, count, generation, value)| Step::Write { from, count, generation, value }),
        2 => (from(), 1..40u32).prop_map(|(from, count)| Step::Remove { from, count }),
        3 => (0..3usize).prop_map(Step::Save),
        3 => (0..3usize).prop_map(Step::Restore),
        1 => (0..3usize, 0..3usize).prop_map(|(from, to)| Step::CopySnapshot(from, to)),
        1 => Just(Step::SwitchStores),
        2 => Just(Step::Read),
    ]
}

type Model = BTreeMap<u32, (Entity, u8)>;

/// A store, a plain map that it must equal, and a copy that only its changes keep up to date.
#[derive(Default)]
struct Subject<const SIZE: usize> {
    store: Store<[u8; SIZE]>,
    model: Model,
    mirror: Model,
    cursor: Cursor,
}

impl<const SIZE: usize> Subject<SIZE> {
    fn check(&mut self) {
        let changes = self.store.changes(&mut self.cursor);
        let turned_over = changes.clone().into_slots().has_turnover();
        for change in changes {
            let old = match change.occupant {
                Some((entity, value)) => self.mirror.insert(change.index, (entity, value[0])),
                None => self.mirror.remove(&change.index),
            };
            assert!(turned_over || old.map(|old| old.0) == change.occupant.map(|new| new.0));
        }
        assert_eq!(self.mirror, self.model);
        assert_eq!(self.store.len(), self.model.len());
        assert!(
            self.store
                .iter()
                .map(|(entity, value)| (entity, value[0]))
                .eq(self.model.values().copied())
        );
    }
}

fn follow<const SIZE: usize>(steps: &[Step]) {
    let (mut subject, mut other) = (Subject::<SIZE>::default(), Subject::default());
    let mut saves: [(StoreSnapshot<[u8; SIZE]>, Model); 3] = Default::default();
    for step in steps {
        let Subject { store, model, .. } = &mut subject;
        match *step {
            Step::Write { from, count, generation, value } => {
                for index in from..from + count {
                    let entity = Entity::from_bits(u64::from(generation) << 32 | u64::from(index));
                    store.overwrite(entity, [value; SIZE]);
                    model.insert(index, (entity, value));
                }
            }
            Step::Remove { from, count } => {
                for (entity, _) in (from..from + count).filter_map(|index| model.remove(&index)) {
                    store.remove(entity);
                }
            }
            Step::Save(at) => {
                store.save(&mut saves[at].0);
                saves[at].1.clone_from(model);
            }
            Step::Restore(at) => {
                store.restore(&saves[at].0);
                model.clone_from(&saves[at].1);
            }
            Step::CopySnapshot(from, to) => saves[to] = saves[from].clone(),
            Step::SwitchStores => std::mem::swap(&mut subject, &mut other),
            Step::Read => subject.check(),
        }
    }
    subject.check();
    other.check();
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn snapshots_and_cursors_agree_with_a_plain_map(steps in prop::collection::vec(step(), 0..60)) {
        follow::<1>(&steps);
        // Values so large that a page holds fewer of them than a group of the log.
        follow::<4000>(&steps);
    }
}

#[test]
fn a_restored_allocator_gives_the_same_handles() {
    let mut entities = Entities::new();
    let [first, _, third] = [(); 3].map(|()| entities.spawn());
    entities.despawn(first);
    entities.despawn(third);
    let mut snapshot = EntitiesSnapshot::new();
    entities.save(&mut snapshot);

    let mut loaded = Entities::new();
    loaded.restore(&snapshot);
    assert_eq!(loaded.digest(), entities.digest());
    for entities in [&mut entities, &mut loaded] {
        assert_eq!([(); 3].map(|()| entities.spawn().to_string()), ["2v2", "0v2", "3v1"]);
    }
}

#[test]
fn a_rolled_back_bullet_leaves_no_trace() {
    let ((mut predicted, _), (mut steady, _)) = (skirmish(), skirmish());
    let mut snapshot = WorldSnapshot::new();
    predicted.save(&mut snapshot).unwrap();
    let bullet = predicted.spawn();
    predicted.insert(bullet, Health(1.0)).unwrap();
    predicted.despawn(bullet);
    predicted.restore(&snapshot).unwrap();

    let [predicted, steady] = [&mut predicted, &mut steady].map(|world| {
        let spawned = [(); 2].map(|()| world.spawn());
        (spawned, world.entities().iter().collect::<Vec<_>>(), world.digest().unwrap())
    });
    assert_eq!(predicted, steady);
}

#[test]
fn a_handle_given_out_again_inherits_nothing_from_the_undone_future() {
    let (mut world, [hero, ..]) = skirmish();
    let mut snapshot = WorldSnapshot::new();
    world.save(&mut snapshot).unwrap();
    let bullet = world.spawn();
    world.register::<u8>("registered.late").unwrap();
    world.insert(bullet, 7u8).unwrap();
    world.insert(bullet, Sprite).unwrap();
    world.insert(bullet, Health(1.0)).unwrap();
    world.restore(&snapshot).unwrap();

    assert_eq!(world.spawn(), bullet);
    assert_eq!(
        (world.get::<u8>(bullet), world.get::<Sprite>(bullet), world.get::<Health>(bullet)),
        (None, None, None)
    );
    assert_eq!(world.get(hero), Some(&Sprite), "the survivors keep their derived components");
}

#[test]
fn a_restore_reports_only_what_it_put_back() {
    let (mut world, [_, guard, _]) = skirmish();
    let (mut snapshot, mut health, mut orders) =
        (WorldSnapshot::new(), Cursor::new(), Cursor::new());
    world.save(&mut snapshot).unwrap();
    world.insert(guard, Health(5.0)).unwrap();
    let mut changed = |world: &World| {
        let health: Vec<_> =
            world.changes::<Health>(&mut health).map(|change| change.index).collect();
        (health, world.changes::<Order>(&mut orders).count())
    };
    changed(&world);

    world.restore(&snapshot).unwrap();
    assert_eq!(changed(&world), (vec![guard.index()], 0));
    world.restore(&snapshot).unwrap();
    assert_eq!(changed(&world), (vec![], 0));
}

#[test]
fn resources_come_and_go_with_a_restore() {
    let (mut world, _) = skirmish();
    let score = world.resource::<Score>().cloned();
    let mut with_score = WorldSnapshot::new();
    world.save(&mut with_score).unwrap();

    world.insert_resource(Score::default());
    world.restore(&with_score).unwrap();
    assert_eq!(world.resource(), score.as_ref());
    world.restore(&WorldSnapshot::new()).unwrap();
    assert_eq!(world.diff(&empty()), Ok(None));
    world.restore(&with_score.clone()).unwrap();
    assert_eq!(world.diff(&skirmish().0), Ok(None));
}

#[test]
fn a_snapshot_can_be_reused_for_a_world_of_other_types() {
    let mut snapshot = WorldSnapshot::new();
    skirmish().0.save(&mut snapshot).unwrap();

    let mut stranger = World::new();
    let resident = stranger.spawn();
    assert_eq!(stranger.restore(&snapshot).unwrap_err().type_name, "it::game::Health");
    assert!(stranger.is_alive(resident));

    stranger.save(&mut snapshot).unwrap();
    let (mut world, _) = skirmish();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.diff(&stranger), Ok(None));
}
