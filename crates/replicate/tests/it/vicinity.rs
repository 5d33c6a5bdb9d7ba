//! Interest in a set of entities, and in what is near.

use fastrand::Rng;
use hierarchy::Transform;
use hierarchy::glam::Vec3;
use renew_ecs::Entity;
use renew_fixed::{Fixed, Vec2};
use renew_scene::Local;
use replicate::Interest;

use crate::session::Session;

/// Which of the entities the client has, once all has arrived.
fn held<const N: usize>(session: &mut Session, entities: [Entity; N]) -> [bool; N] {
    session.settle();
    entities.map(|entity| session.client.local_entity(entity).is_some())
}

#[test]
fn set_of_entities_brings_their_ancestors_and_no_descendants() {
    let mut session = Session::new();
    let root = session.spawn(0.0, None);
    let [chosen, sibling] = [(); 2].map(|()| session.spawn(0.0, Some(root)));
    let all = [root, chosen, sibling, session.spawn(0.0, Some(chosen))];
    session.server.set_interest(session.id, Interest::entities([chosen]));
    assert_eq!(held(&mut session, all), [true, true, false, false]);
    session.server.set_interest(session.id, Interest::entities([sibling]));
    assert_eq!(held(&mut session, all), [true, false, true, false]);
    session.server.set_interest(session.id, Interest::entities([sibling]).except([root]));
    assert_eq!(held(&mut session, all), [false; 4]);
}

#[test]
fn whole_objects_come_and_go_with_distance_and_linger_at_the_edge() {
    let mut session = Session::new();
    let [avatar, tower, flag] = [0.0, 105.0, 900.0].map(|x| session.spawn(x, None));
    let (eye, spire) = (session.spawn(50.0, Some(avatar)), session.spawn(500.0, Some(tower)));
    let all = [tower, spire, flag, session.scene.spawn()];
    session.server.set_interest(session.id, Interest::all().near(eye, 100.0).with([flag]));
    for (x, is_near) in
        [(0.0, false), (6.0, true), (0.0, true), (-6.0, false), (0.0, false), (9.0, true)]
    {
        session.place(avatar, x);
        assert_eq!(held(&mut session, all), [is_near, is_near, true, true], "at {x}");
    }
    hierarchy::despawn_recursive(&mut session.scene, avatar);
    assert_eq!(held(&mut session, all), [true; 4]);
}

#[test]
fn children_of_a_group_are_judged_in_the_plane_too() {
    let mut session = Session::new();
    let map = session.spawn(1e6, None);
    let [viewer, near, far] = [0, 9, 11].map(|y| {
        let translation = Vec2::new(Fixed::ZERO, Fixed::from_ratio(y, 1));
        let local = Local { translation, ..Local::default() };
        session.scene.spawn_with((local, renew_tree::Parent(map)))
    });
    session.server.set_interest(session.id, Interest::all().near_among(map, viewer, 10.0));
    assert_eq!(held(&mut session, [map, near, far]), [true, true, false]);
    session.scene.remove::<Local>(far);
    assert_eq!(held(&mut session, [far]), [true]);
}

#[test]
fn grid_agrees_with_measuring_every_distance() {
    let (mut session, mut rng) = (Session::new(), Rng::with_seed(5));
    let mut entities: Vec<_> = (0..100).map(|_| session.spawn(0.0, None)).collect();
    let (viewer, mut seen) = (entities[0], 0);
    for radius in [0.0, 7.0, 14.5, 1e30] {
        session.server.set_interest(session.id, Interest::all().near(viewer, radius));
        for _ in 0..20 {
            let renewed = rng.usize(1..100);
            session.scene.despawn(entities[renewed]);
            entities[renewed] = session.spawn(0.0, None);
            for &entity in entities.iter().filter(|_| rng.bool()).collect::<Vec<_>>() {
                let at = Vec3::from([(); 3].map(|()| rng.f32() * 40.0 - 20.0));
                session.scene.insert(entity, Transform::from_translation(at)).unwrap();
            }
            session.settle();
            let at = |entity| session.scene.get::<Transform>(entity).unwrap().translation;
            for &entity in &entities {
                let (distance, is_held) = (
                    at(entity).distance(at(viewer)),
                    session.client.local_entity(entity).is_some(),
                );
                assert!(if is_held { distance <= radius * 1.1 } else { distance > radius });
                seen += u32::from(is_held);
            }
        }
    }
    assert!((2100..4000).contains(&seen), "{seen}");
}
