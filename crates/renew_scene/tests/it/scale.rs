//! Mirrors and sizes, against matrices of floats.

use proptest::prelude::*;
use renew_ecs::WorldSnapshot;
use renew_fixed::isolate_saturations;
use renew_scene::{
    Angle, EditError, Entity, Fixed, Global, GlobalScale, Interpolator, Keep, Local, Parent, Scale,
    Scratch, Store, Stores, Vec2, World, convert_point, parent_of, propagate_scaled,
    propagate_world, register_components, reparent,
};

use crate::edits::{assert_refused, local, node};
use crate::scene::{Scene, at};

fn times(numerator: i32, denominator: i32) -> Scale {
    Scale::uniform(Fixed::from_ratio(numerator, denominator))
}

fn placed(world: &mut World, entity: Entity) -> (Local, Scale) {
    propagate_world(world);
    let global = world.get::<Global>(entity).unwrap();
    let scale = world.get::<GlobalScale>(entity).copied().unwrap_or_default();
    (Local::new(global.translation(), global.rotation()), scale.into())
}

#[test]
fn flipped_parent_mirrors_its_rig_until_the_flip_is_removed() {
    let mut world = World::new();
    let hero = world.spawn_with((at(0, 0, 0), Scale::FLIP_X));
    let arm = node(&mut world, Some(hero), at(2, 0, 30));
    let hat = world.spawn_with((at(1, 3, 10), Scale::FLIP_Y, Parent(hero)));
    assert_eq!(placed(&mut world, arm), (at(-2, 0, 150), Scale::FLIP_Y));
    assert_eq!(placed(&mut world, hat), (at(-1, 3, 170), Scale::IDENTITY));

    world.remove::<Scale>(hero);
    world.remove::<Scale>(hat);
    assert_eq!(placed(&mut world, arm), (at(2, 0, 30), Scale::IDENTITY));
}

#[test]
fn sizes_multiply_and_saturate() {
    let mut world = World::new();
    let giant = world.spawn_with((at(1, 0, 90), times(1 << 16, 1)));
    let hand = world.spawn_with((at(1, 0, 0), times(-1, 4), Parent(giant)));
    assert_eq!(placed(&mut world, hand), (at(1, 1 << 16, 270), times(1 << 14, 1)));

    world.insert(hand, times(1 << 16, 1)).unwrap();
    let ((_, scale), saturations) = isolate_saturations(|| placed(&mut world, hand));
    assert_eq!((scale.factor, saturations), (Fixed::MAX, 1));
    assert_refused(&mut world, hand, None, EditError::OutOfRange(hand));
}

#[test]
fn what_is_scaled_to_nothing_keeps_its_handedness_and_takes_nothing_in() {
    let mut world = World::new();
    let dot = world.spawn_with((at(5, 0, 0), Scale { flip_x: true, ..times(0, 1) }));
    let inside = node(&mut world, Some(dot), at(2, 0, 30));
    assert_eq!(placed(&mut world, inside).0, at(5, 0, 150));
    assert_eq!(convert_point(&world, Some(inside), None, Vec2::X), Ok(Vec2::from_ints(5, 0)));
    assert_eq!(
        convert_point(&world, None, Some(inside), Vec2::X),
        Err(EditError::Singular(inside))
    );

    let speck = world.spawn_with((at(0, 0, 0), Scale::uniform(Fixed::EPSILON)));
    let giant = world.spawn_with((at(0, 0, 0), times(3, 1)));
    assert_refused(&mut world, giant, Some(dot), EditError::Singular(dot));
    assert_refused(&mut world, inside, None, EditError::Singular(inside));
    assert_refused(&mut world, speck, Some(giant), EditError::Singular(speck));
    assert_refused(&mut world, giant, Some(speck), EditError::OutOfRange(giant));
    assert_eq!(reparent(&mut world, dot, Some(giant), Keep::World), Ok(()));
}

#[test]
fn dropped_sword_keeps_its_look_and_picking_it_up_restores_its_numbers() {
    let mut world = World::new();
    let hero = world.spawn_with((at(10, 0, 0), Scale { flip_x: true, ..times(2, 1) }));
    let sword = node(&mut world, Some(hero), at(2, 1, 30));
    for (parent, local, scale) in [
        (None, at(6, 2, -30), Scale { flip_x: true, ..times(2, 1) }),
        (Some(hero), at(2, 1, 30), Scale::IDENTITY),
    ] {
        reparent(&mut world, sword, parent, Keep::World).unwrap();
        assert_eq!((world.get(sword), world.get(sword)), (Some(&local), Some(&scale)));
    }
}

#[test]
fn scene_without_scales_gains_no_store_for_them() {
    let mut world = World::new();
    let [tank, crew] = [at(10, 0, 90), at(1, 2, 3)].map(|local| node(&mut world, None, local));
    reparent(&mut world, crew, Some(tank), Keep::World).unwrap();
    propagate_world(&mut world);
    assert!(world.store::<Scale>().is_none() && world.store::<GlobalScale>().is_none());
}

#[test]
fn between_ticks_a_size_blends_and_a_flip_is_immediate() {
    let mut world = World::new();
    let hero = node(&mut world, None, at(0, 0, 0));
    let sword = node(&mut world, Some(hero), at(2, 0, 30));
    let mut interpolator = Interpolator::new();
    let mut tick = |local, scale| {
        interpolator.begin_tick(&world);
        world.insert(hero, local).unwrap();
        world.set_or_remove(hero, scale).unwrap();
        let drawn = interpolator.scaled_placement(&world, sword, Fixed::HALF).unwrap();
        let listed = interpolator.scaled_placements(&world, Fixed::HALF).last();
        assert_eq!(listed, Some((sword, drawn.0, drawn.1)));
        (drawn.0, Scale::from(drawn.1))
    };
    assert_eq!(tick(at(0, 0, 0), Some(times(3, 1))), (at(4, 0, 30), times(2, 1)));
    let mirrored = Scale { flip_y: true, ..times(2, 1) };
    assert_eq!(tick(at(2, 0, 90), Some(Scale::FLIP_X)), (at(1, -4, 240), mirrored));
    assert_eq!(tick(at(2, 0, -90), Some(Scale::FLIP_X)), (at(4, 0, -30), Scale::FLIP_Y));
    assert_eq!(tick(at(2, 0, 0), None), (at(4, 0, 30), Scale::IDENTITY));
}

#[test]
fn rollback_takes_back_a_flip() {
    let (mut world, mut snapshot) = (World::new(), WorldSnapshot::new());
    register_components(&mut world).unwrap();
    let hero = node(&mut world, None, at(0, 0, 0));
    let sword = node(&mut world, Some(hero), at(2, 0, 30));
    world.save(&mut snapshot).unwrap();
    let before = (world.digest(), placed(&mut world, sword));

    world.insert(hero, Scale::FLIP_X).unwrap();
    assert!(world.digest() != before.0 && placed(&mut world, sword) != before.1);
    world.restore(&snapshot).unwrap();
    assert_eq!((world.digest(), placed(&mut world, sword)), before);
}

/// Where the origin and the ends of the two axes go.
type Matrix = [[f64; 2]; 3];

fn floats(point: Vec2) -> [f64; 2] {
    [point.x.to_f64(), point.y.to_f64()]
}

/// Takes a point of the node's space to the world: scaled, turned and moved at each level.
fn in_world(world: &World, node: Entity, [x, y]: [f64; 2]) -> [f64; 2] {
    let local = world.get::<Local>(node).unwrap();
    let scale = world.get::<Scale>(node).copied().unwrap_or_default();
    let axis = |is_flipped| scale.factor.to_f64() * if is_flipped { -1.0 } else { 1.0 };
    let (x, y) = (x * axis(scale.flip_x), y * axis(scale.flip_y));
    let (sin, cos) = local.rotation.to_degrees().to_f64().to_radians().sin_cos();
    let [right, up] = floats(local.translation);
    let point = [right + x * cos - y * sin, up + x * sin + y * cos];
    parent_of(world, node).map_or(point, |parent| in_world(world, parent, point))
}

fn is_near(found: Matrix, expected: Matrix) -> bool {
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    pairs.all(|(found, expected)| (found - expected).abs() < 1e-4)
}

fn scale() -> impl Strategy<Value = Option<Scale>> {
    let factor = prop_oneof![Just(1_i64 << 32), 3_i64 << 30..3 << 31, -3_i64 << 31..-3 << 30];
    prop::option::of((factor, any::<bool>(), any::<bool>()).prop_map(|(bits, flip_x, flip_y)| {
        Scale { factor: Fixed::from_bits(bits), flip_x, flip_y }
    }))
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn every_way_to_place_a_node_agrees_with_matrices(
        locals in prop::array::uniform12(local()),
        edits in prop::collection::vec((0..12_usize, 0..14_usize, 0..3_u8, scale()), 0..30),
    ) {
        let (mut world, mut bare) = (World::new(), Scene::default());
        let (mut scratch, mut scales, mut global_scales) = (Scratch::new(), Store::new(), Store::new());
        let nodes = locals.map(|local| (node(&mut world, None, local), bare.add(local, None)).0);
        let corners = [Vec2::ZERO, Vec2::X, Vec2::Y];
        for (child, parent, kind, scale) in edits {
            let (child, parent) = (nodes[child], nodes.get(parent).copied());
            let Scene { entities, parents, locals, globals } = &mut bare;
            if kind == 0 {
                world.set_or_remove(child, scale).unwrap();
                scales.remove(child);
                scale.inspect(|&scale| _ = scales.overwrite(child, scale));
            } else {
                let keep = if kind == 1 { Keep::World } else { Keep::Local };
                let (old, old_scale) = placed(&mut world, child);
                let mut stores = Stores::new(&mut scratch, entities, parents, locals).with_scales(&mut scales);
                let outcome = reparent(&mut world, child, parent, keep);
                prop_assert_eq!(&stores.reparent(child, parent, keep), &outcome);
                prop_assert!(matches!(outcome, Ok(()) | Err(EditError::Cycle(_))));
                if keep == Keep::World {
                    let (new, new_scale) = placed(&mut world, child);
                    prop_assert_eq!((new.rotation, new_scale.flip_y), (old.rotation, old_scale.flip_y));
                    let above = parent.map_or(Fixed::ONE, |it| placed(&mut world, it).1.factor);
                    let bound = Fixed::from_bits(2 + i64::from(above.ceil().to_int()));
                    let Vec2 { x, y } = new.translation - old.translation;
                    let errors = [x, y, new_scale.factor - old_scale.factor];
                    prop_assert!(errors.iter().all(|error| error.abs() <= bound), "{errors:?}");
                }
            }

            propagate_world(&mut world);
            let _ = propagate_scaled(&mut scratch, entities, parents, (locals, &scales), (globals, &mut global_scales));
            prop_assert_eq!(world.store(), Some(&*globals));
            for (node, local, scale) in Interpolator::new().scaled_placements(&world, Fixed::ONE) {
                let global = globals.get(node).unwrap();
                prop_assert_eq!(local, Local::new(global.translation(), global.rotation()));
                let held = Some(&scale).filter(|&&scale| scale != GlobalScale::IDENTITY);
                prop_assert_eq!([world.get(node), global_scales.get(node)], [held; 2]);
                let found = corners.map(|corner| global.transform_point(scale.apply(corner)));
                prop_assert!(is_near(found.map(floats), corners.map(|it| in_world(&world, node, floats(it)))));
                prop_assert_eq!(convert_point(&world, Some(node), None, Vec2::Y), Ok(found[2]));
                let back = found.map(|point| convert_point(&world, None, Some(node), point).unwrap());
                prop_assert!(is_near(back.map(floats), corners.map(floats)));
            }
        }
    }

    #[test]
    fn inverse_undoes_a_scaled_placement_to_its_bound(
        own in local(), point in local(), bits in 1_i64 << 31..1 << 32, shift in 0..20, flip_x: bool,
    ) {
        let factor = Fixed::from_bits(bits << 10 >> shift);
        let mut world = World::new();
        let entity = world.spawn_with((own, Scale { flip_x, ..Scale::uniform(factor) }));
        let there = convert_point(&world, Some(entity), None, point.translation).unwrap();
        let Vec2 { x, y } = convert_point(&world, None, Some(entity), there).unwrap() - point.translation;
        prop_assert!(x.abs().max(y.abs()) <= Fixed::from_bits(2) / factor.min(Fixed::ONE));
    }

    #[test]
    fn mirror_image_is_exact_at_any_depth(locals in prop::collection::vec(local(), 1..40)) {
        let mut world = World::new();
        let root = node(&mut world, None, at(0, 0, 0));
        let tip = locals.into_iter().fold(root, |above, local| node(&mut world, Some(above), local));
        let (Local { translation: Vec2 { x, y }, rotation }, _) = placed(&mut world, tip);
        world.insert(root, Scale::FLIP_X).unwrap();
        prop_assert_eq!(placed(&mut world, tip).0, Local::new(Vec2::new(-x, y), Angle::HALF - rotation));
    }
}
