//! Checked edits and conversions. The structure code is tested at length through `hierarchy`.

use proptest::prelude::*;
use renew_scene::{
    Angle, EditError, Entity, Fixed, Global, Keep, Local, Parent, Scratch, Stores, Vec2, World,
    convert_point, despawn_recursive, ordered_children, propagate_world, register_components,
    reparent, reparent_at,
};

use crate::scene::{Scene, at};

pub(crate) fn node(world: &mut World, parent: Option<Entity>, local: Local) -> Entity {
    let entity = world.spawn();
    world.insert(entity, local).unwrap();
    reparent(world, entity, parent, Keep::Local).unwrap();
    entity
}

fn placed(world: &mut World, entity: Entity) -> Local {
    propagate_world(world);
    let global = world.get::<Global>(entity).unwrap();
    Local::new(global.translation(), global.rotation())
}

#[track_caller]
pub(crate) fn assert_refused(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
    error: EditError,
) {
    register_components(world).unwrap();
    let before = world.digest().unwrap();
    assert_eq!(reparent(world, child, parent, Keep::World), Err(error));
    assert_eq!(world.digest().unwrap(), before);
}

#[test]
fn reparenting_keeps_the_placement_that_is_asked_for() {
    let mut world = World::new();
    let tank = node(&mut world, None, at(10, 0, 90));
    let [crew, flag] = [(); 2].map(|()| node(&mut world, None, at(10, 1, 0)));
    reparent(&mut world, crew, Some(tank), Keep::World).unwrap();
    reparent_at(&mut world, flag, Some(tank), Keep::Local, 0).unwrap();

    assert_eq!(world.get(crew), Some(&at(1, 0, -90)));
    assert_eq!(placed(&mut world, crew), at(10, 1, 0));
    assert_eq!(placed(&mut world, flag), at(9, 10, 90));
    assert!(ordered_children(&world, tank).eq([flag, crew]));
    assert_eq!(despawn_recursive(&mut world, tank), 3);
}

#[test]
fn child_of_what_is_no_node_keeps_its_place_as_an_orphan() {
    let mut world = World::new();
    let root = node(&mut world, None, at(5, 0, 0));
    let child = node(&mut world, Some(root), at(1, 0, 0));
    let folder = world.spawn();
    reparent(&mut world, folder, Some(root), Keep::World).unwrap();
    reparent(&mut world, child, Some(folder), Keep::World).unwrap();

    assert_eq!(placed(&mut world, child), at(6, 0, 0));
    let converted = convert_point(&world, Some(folder), None, Vec2::ZERO);
    assert_eq!(converted, Err(EditError::NoLocal(folder)));
}

#[test]
fn refused_edit_names_the_entity_and_changes_nothing() {
    let mut world = World::new();
    let east = node(&mut world, None, at(i32::MAX, 0, 0));
    let west = node(&mut world, None, at(i32::MIN, 0, 0));
    let below = node(&mut world, Some(east), at(0, 0, 0));
    let [looped, gone] = [(); 2].map(|()| node(&mut world, None, at(0, 0, 0)));
    world.insert(looped, Parent(looped)).unwrap();
    world.despawn(gone);

    assert_refused(&mut world, east, Some(below), EditError::Cycle(east));
    assert_refused(&mut world, east, Some(gone), EditError::Dead(gone));
    assert_refused(&mut world, east, Some(looped), EditError::InvalidChain(looped));
    assert_refused(&mut world, looped, None, EditError::InvalidChain(looped));
    assert_refused(&mut world, west, Some(east), EditError::OutOfRange(west));
    assert_eq!(reparent(&mut world, looped, None, Keep::Local), Ok(()));
}

#[test]
fn points_convert_both_ways_with_no_pass_in_between() {
    let mut world = World::new();
    let tank = node(&mut world, None, at(10, 0, 90));
    let turret = node(&mut world, Some(tank), at(1, 0, 90));
    let (muzzle, in_world) = (Vec2::from_ints(2, 0), Vec2::from_ints(8, 1));
    assert_eq!(convert_point(&world, Some(turret), None, muzzle), Ok(in_world));
    assert_eq!(convert_point(&world, None, Some(turret), in_world), Ok(muzzle));
    assert_eq!(convert_point(&world, Some(turret), Some(tank), muzzle), Ok(Vec2::from_ints(1, 2)));
}

pub(crate) fn local() -> impl Strategy<Value = Local> {
    let part = || (-1000_i64 << 32..1000 << 32).prop_map(Fixed::from_bits);
    (part(), part(), any::<u32>())
        .prop_map(|(x, y, turn)| Local::new(Vec2::new(x, y), Angle::from_bits(turn)))
}

/// The rounding that `Global::inverse_transform_point` documents.
fn is_within_rounding(got: Vec2, wanted: Vec2) -> bool {
    let Vec2 { x, y } = got - wanted;
    x.abs().max(y.abs()) <= Fixed::from_bits(2)
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn inverse_undoes_a_placement_to_rounding(own in local(), point in local(), shift in 0..25) {
        let point = point.translation * Fixed::from_ratio(11_000, 1 << shift);
        let mut world = World::new();
        let entity = node(&mut world, None, own);
        propagate_world(&mut world);
        let global = world.get::<Global>(entity).unwrap();
        let back = global.inverse_transform_point(global.transform_point(point));
        prop_assert!(is_within_rounding(back, point));
    }

    #[test]
    fn bare_stores_and_a_world_are_edited_alike(
        locals in prop::array::uniform8(local()),
        edits in prop::collection::vec((0..8_usize, 0..9_usize, 0..12_u8), 0..40),
    ) {
        let (mut world, mut bare, mut scratch) = (World::new(), Scene::default(), Scratch::new());
        let nodes = locals.map(|local| (node(&mut world, None, local), bare.add(local, None)).0);
        for (child, parent, kind) in edits {
            let (child, parent) = (nodes[child], nodes.get(parent).copied());
            let keep = if kind % 2 == 0 { Keep::World } else { Keep::Local };
            let before = bare.global(child);
            let Scene { entities, parents, locals, .. } = &mut bare;
            let mut stores = Stores::new(&mut scratch, entities, parents, locals);
            if kind == 0 {
                let doomed = stores.despawn_recursive(child);
                prop_assert_eq!(despawn_recursive(&mut world, child), doomed.len());
                continue;
            }
            let result = stores.reparent(child, parent, keep);
            prop_assert_eq!(&reparent(&mut world, child, parent, keep), &result);
            bare.propagate(&mut scratch);
            if let (Ok(()), Keep::World, Some(before)) = (result, keep, before) {
                let after = placed(&mut world, child);
                prop_assert_eq!((bare.global(child), after.rotation), (Some(after), before.rotation));
                prop_assert!(is_within_rounding(after.translation, before.translation));
            }
        }
        prop_assert_eq!(world.store(), Some(&bare.parents));
        prop_assert_eq!(world.store(), Some(&bare.locals));
    }
}
