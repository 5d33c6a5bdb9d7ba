//! Rollback without a `World`.

use renew_ecs::{EntitiesSnapshot, StoreSnapshot};
use renew_scene::{Angle, Entities, Local, Parent, Scratch, Store, Vec2, propagate};

#[test]
fn bare_stores_roll_back_under_one_scratch_with_the_globals_left_as_they_were() {
    let at = |x| Local::new(Vec2::from_ints(x, 0), Angle::ZERO);
    let (mut entities, mut scratch) = (Entities::new(), Scratch::new());
    let (mut parents, mut locals, mut globals) = (Store::new(), Store::new(), Store::new());
    let [tank, shell] = [(); 2].map(|()| entities.spawn());
    locals.insert(tank, at(10)).unwrap();
    locals.insert(shell, at(1)).unwrap();
    parents.insert(shell, Parent(tank)).unwrap();

    let mut saved = (EntitiesSnapshot::new(), StoreSnapshot::new(), StoreSnapshot::new());
    entities.save(&mut saved.0);
    parents.save(&mut saved.1);
    locals.save(&mut saved.2);
    let digests = (entities.digest(), locals.digest(&entities));

    // The shell's slot goes to a later generation, whose global outlives the restore.
    entities.despawn(shell);
    let smoke = entities.spawn();
    locals.insert(smoke, at(99)).unwrap();
    assert_eq!(propagate(&mut scratch, &entities, &parents, &locals, &mut globals).roots, 2);

    entities.restore(&saved.0);
    parents.restore(&saved.1);
    locals.restore(&saved.2);
    assert_eq!((entities.digest(), locals.digest(&entities)), digests);
    assert_eq!(propagate(&mut scratch, &entities, &parents, &locals, &mut globals).roots, 1);
    assert_eq!(globals.get(shell).unwrap().translation(), Vec2::from_ints(11, 0));
    assert_eq!(globals.get(smoke), None);
}
