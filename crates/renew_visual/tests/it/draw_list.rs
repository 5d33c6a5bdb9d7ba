//! The draw list, against the world as plain queries see it.

use std::collections::BTreeMap;

use hierarchy::glam::{Mat4, Vec3, Vec4};
use hierarchy::{
    Entity, Geometry, GeometryTable, IgnoreParentTransform, Mesh, Parent, Shape, Transform,
    Visibility, World, add_geometry, global_matrix, is_visible, iter_ancestors,
    try_set_parent_local, update_globals,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use renew_visual::{
    Channel, Connection, DisplayColor, Draw, DrawChange, DrawList, Frustum, Holes, Image, Indices,
    Input, Instance, Instancer, Instances, Material, MaterialBinding, PreviewSurface, Purpose,
    Subset, Texture, add_asset, material_of, purpose_of, spawn_material,
};

/// Three unit squares in a row along X.
fn strip() -> Geometry {
    let points = (0..8).map(|i| Vec3::new((i / 2) as f32, (i % 2) as f32, 0.0)).collect();
    Geometry::new(points, vec![4; 3], vec![0, 2, 3, 1, 2, 4, 5, 3, 4, 6, 7, 5])
}

fn put<T: Send + Sync + 'static>(world: &mut World, entity: Entity, component: T) {
    _ = world.insert(entity, component);
}

fn spawn_at(world: &mut World, position: Vec3, parent: Option<Entity>) -> Entity {
    let entity = world.spawn();
    put(world, entity, Transform::from_translation(position));
    parent.inspect(|&parent| put(world, entity, Parent(parent)));
    entity
}

fn update(list: &mut DrawList, world: &mut World) -> Vec<DrawChange> {
    update_globals(world);
    list.update(world)
}

fn facts(draw: &Draw) -> String {
    let Draw { entity, instance, matrix, materials, color, .. } = draw;
    format!("{:?}", (entity, instance, matrix, materials, color, draw.model.triangles()))
}

fn all_facts(list: &DrawList) -> Vec<String> {
    let mut all: Vec<_> = list.iter().map(|(_, draw)| facts(draw)).collect();
    all.sort();
    all
}

type Step = (u8, usize, usize, [i8; 3]);

fn apply(world: &mut World, all: &mut Vec<Entity>, mesh: Mesh, (kind, a, b, vector): Step) {
    let (a, b) = (all[a % all.len()], all[b % all.len()]);
    let (vector, pick) = (Vec3::from(vector.map(f32::from)), vector[0].unsigned_abs() as usize);
    match kind {
        0..=3 => {
            all.push(spawn_at(world, vector, (kind < 2).then_some(a)));
            put(world, all[all.len() - 1], mesh);
        }
        4 => _ = world.despawn(a),
        5 => _ = try_set_parent_local(world, a, Some(b)),
        6 => put(world, a, Transform::from_translation(vector).with_rotation(vector * 9.0)),
        7 => put(world, a, Visibility::new(pick.is_multiple_of(2))),
        8 => put(world, a, Purpose::ALL[pick % 4]),
        9 => put(world, a, MaterialBinding { material: b }),
        10 => _ = world.remove::<MaterialBinding>(a),
        11 => put(world, a, DisplayColor { color: vector }),
        12 => _ = world.remove::<Transform>(a),
        13 => _ = world.remove::<Mesh>(a),
        14 => {
            let faces = add_asset(world, Indices(vec![pick as u32 % 3]));
            put(world, a, Subset::new(faces));
            put(world, b, Holes { faces });
        }
        15 => {
            let mut instances = Instances::default();
            (instances.prototypes, instances.positions) = (vec![0; pick % 3], vec![vector]);
            let instances = add_asset(world, instances);
            put(world, a, Instancer::new(vec![b], instances));
        }
        16 => {
            put(world, a, IgnoreParentTransform);
            world.remove::<Transform>(a);
        }
        17 => _ = world.remove::<IgnoreParentTransform>(a),
        _ => _ = world.remove::<Instancer>(a),
    }
}

fn check_against_queries(list: &DrawList, world: &World) {
    let is_drawn = |&entity: &Entity| {
        world.get::<Mesh>(entity).is_some()
            && is_visible(world, entity)
            && purpose_of(world, entity) <= Purpose::Render
            && iter_ancestors(world, entity).all(|it| world.get::<Instancer>(it).is_none())
    };
    let in_place = || list.iter().map(|it| it.1).filter(|draw| draw.instance.is_none());
    let mut drawn: Vec<_> = in_place().map(|draw| draw.entity).collect();
    drawn.sort();
    assert_eq!(drawn, Vec::from_iter(world.entities().iter().filter(is_drawn)));
    for draw in in_place() {
        assert_eq!(draw.matrix, global_matrix(world, draw.entity));
        let material = draw.materials[0].filter(|&it| world.is_alive(it));
        assert_eq!(material, material_of(world, draw.entity));
    }
    let mut grouped = 0;
    for (batch, ids) in list.batches() {
        for draw in ids.map(|id| list.get(id).unwrap()) {
            assert_eq!((batch.model, &batch.materials), (draw.model.id(), &draw.materials));
            grouped += 1;
        }
    }
    assert_eq!(grouped, list.len());
}

fn check_against_brute_force(list: &DrawList, eye: Vec3) {
    for (_, target) in list.iter() {
        let direction = target.bounds.center() - eye;
        let hits = list.iter().filter_map(|(_, draw)| Some(draw.intersect(eye, direction)?.0));
        assert_eq!(list.pick(eye, direction).map(|hit| hit.distance), hits.reduce(f32::min));
    }
    let frustum = Frustum::new(looking_down_z() * Mat4::from_translation(-eye));
    let mut seen: Vec<_> = list.cull(&frustum).collect();
    seen.sort();
    assert!(list.iter().filter(|it| frustum.may_see(&it.1.bounds)).map(|it| it.0).eq(seen));
}

/// A right angle wide, with the near plane at 1 and no far one.
fn looking_down_z() -> Mat4 {
    Mat4::from_cols(Vec4::X, Vec4::Y, Vec4::NEG_W, Vec4::Z)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_list_that_follows_edits_agrees_with_a_new_one_and_with_brute_force(
        frames in vec(vec((0..19_u8, 0..99_usize, 0..99_usize, [-9..9_i8, -9..9, -9..9]), 1..5), 1..30),
    ) {
        let mut world = World::new();
        let mesh = add_geometry(&mut world, strip());
        // Idle entities keep most frames off the path for sweeping changes.
        (0..40).for_each(|_| _ = world.spawn());
        let mut all = vec![world.spawn()];
        let (mut list, mut uploaded) = (DrawList::new(), BTreeMap::new());
        for frame in frames {
            frame.into_iter().for_each(|step| apply(&mut world, &mut all, mesh, step));
            for change in update(&mut list, &mut world) {
                let now = |id| facts(list.get(id).unwrap());
                match change {
                    DrawChange::Added(id) => assert!(uploaded.insert(id, now(id)).is_none()),
                    DrawChange::Removed(id) => assert!(uploaded.remove(&id).is_some()),
                    DrawChange::Moved(id) | DrawChange::Restyled(id) => {
                        assert!(uploaded.insert(id, now(id)).is_some());
                    }
                    _ => {}
                }
            }
            prop_assert_eq!(&uploaded, &list.iter().map(|(id, it)| (id, facts(it))).collect());
            let mut fresh = DrawList::new();
            fresh.update(&world);
            prop_assert_eq!(all_facts(&list), all_facts(&fresh));
            check_against_queries(&list, &world);
            check_against_brute_force(&list, Vec3::new(0.3, 0.4, 7.0));
            prop_assert_eq!(list.update(&world), []);
        }
    }
}

#[test]
fn subsets_take_their_own_materials_and_a_ray_passes_through_a_hole() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    let [red, blue] = ["Red", "Blue"].map(|it| spawn_material(&mut world, it, Default::default()));
    let (mesh, node) = (add_geometry(&mut world, strip()), world.spawn());
    let subset = spawn_at(&mut world, Vec3::ZERO, Some(node));
    let [first, second] = [0, 1].map(|face| add_asset(&mut world, Indices(vec![face, 99])));
    put(&mut world, node, mesh);
    put(&mut world, node, MaterialBinding { material: red });
    put(&mut world, node, Holes { faces: second });
    put(&mut world, subset, Subset::new(first));
    put(&mut world, subset, MaterialBinding { material: blue });
    update(&mut list, &mut world);

    let material_at = |x| {
        let hit = list.pick(Vec3::new(x, 0.5, 2.0), Vec3::NEG_Z)?;
        let draw = list.get(hit.draw)?;
        draw.materials[draw.model.triangles().unwrap()[hit.triangle].part as usize]
    };
    assert_eq!([0.5, 1.5, 2.5].map(material_at), [Some(blue), None, Some(red)]);

    let shader = world.get::<Material>(blue).unwrap().surface;
    world.get_mut::<PreviewSurface>(shader).unwrap().roughness = 0.1;
    assert_eq!(update(&mut list, &mut world), [DrawChange::Material(blue)]);
}

#[test]
fn a_material_is_reported_when_its_image_comes_and_not_while_it_waits() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    let (image, mut texture) = (Image(vec![1, 2, 3]), Texture::default());
    texture.image = Some(add_asset(&mut World::new(), image.clone()));
    let (shader, mut surface) = (world.spawn_with((texture,)), PreviewSurface::default());
    surface.connections.push(Connection { input: Input::Roughness, shader, channel: Channel::R });
    let material = spawn_material(&mut world, "Rust", surface);
    update(&mut list, &mut world);
    assert_eq!(update(&mut list, &mut world), []);

    add_asset(&mut world, image);
    assert_eq!(update(&mut list, &mut world), [DrawChange::Material(material)]);
    assert_eq!(update(&mut list, &mut world), []);
}

#[test]
fn a_material_that_goes_is_reported_once() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    let [red, blue] = ["Red", "Blue"].map(|it| spawn_material(&mut world, it, Default::default()));
    update(&mut list, &mut world);
    world.despawn(red);
    let heir = world.spawn_with((Material::default(),));
    world.remove::<Material>(blue);
    assert_eq!(update(&mut list, &mut world), [red, heir, blue].map(DrawChange::Material));
    world.despawn(heir);
    world.despawn(blue);
    assert_eq!(update(&mut list, &mut world), [DrawChange::Material(heir)]);
}

#[test]
fn a_prototype_is_drawn_at_each_instance_and_not_in_place() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    let instancer = spawn_at(&mut world, Vec3::Z, None);
    let prototype = spawn_at(&mut world, Vec3::Y, Some(instancer));
    let mut instances = Instances::default();
    (instances.prototypes, instances.hidden) = (vec![0, 0, 0, 7], vec![1]);
    instances.positions = vec![Vec3::X, 2.0 * Vec3::X, 3.0 * Vec3::X];
    let instances = add_asset(&mut world, instances);
    put(&mut world, prototype, Shape::default());
    put(&mut world, instancer, Instancer::new(vec![prototype], instances));
    update(&mut list, &mut world);
    let places = Vec::from_iter(list.iter().map(|(_, it)| it.matrix.w_axis.truncate().to_array()));
    assert_eq!(places, [[1.0, 1.0, 1.0], [3.0, 1.0, 1.0]]);

    let copy = spawn_at(&mut world, Vec3::ZERO, Some(instancer));
    put(&mut world, copy, Instance { prototype });
    put(&mut world, copy, Shape::default());
    update(&mut list, &mut world);
    assert!(list.iter().map(|(_, draw)| draw.entity).eq([copy]));
}

#[test]
fn a_mesh_is_drawn_once_its_geometry_arrives() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    let node = world.spawn();
    put(&mut world, node, GeometryTable::new().insert(strip()));
    assert_eq!(update(&mut list, &mut world), []);
    add_geometry(&mut world, strip());
    assert!(matches!(update(&mut list, &mut world)[..], [DrawChange::Added(_)]));
}

#[test]
fn a_frustum_leaves_out_what_is_behind_or_beside_the_camera() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    let cubes = [[0.0, 0.0, -5.0], [0.0, 0.0, 5.0], [9.0, 0.0, -5.0]].map(|at| {
        let cube = spawn_at(&mut world, at.into(), None);
        put(&mut world, cube, Shape::default());
        cube
    });
    update(&mut list, &mut world);
    let frustum = Frustum::new(looking_down_z());
    assert!(list.cull(&frustum).map(|id| list.get(id).unwrap().entity).eq([cubes[0]]));
}

#[test]
fn loops_and_wild_numbers_leave_the_rest_in_order() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    let sizes = [1.0, 0.0, 1e30, 3e38, f32::INFINITY, f32::NAN];
    let nodes: Vec<_> = (0..60).map(|_| spawn_at(&mut world, Vec3::ZERO, None)).collect();
    for turn in 0..6 {
        for (&node, &size) in nodes.iter().zip(sizes.iter().cycle().skip(turn)) {
            put(&mut world, node, Shape::default());
            put(&mut world, node, Transform::IDENTITY.with_scale(Vec3::splat(size)));
            put(&mut world, node, DisplayColor { color: Vec3::splat(size) });
        }
        update(&mut list, &mut world);
        assert_eq!(list.len(), 40);
    }
    put(&mut world, nodes[0], Parent(nodes[1]));
    put(&mut world, nodes[1], Parent(nodes[0]));
    update(&mut list, &mut world);
    assert_eq!(list.pick(Vec3::Z * 3.0, Vec3::NEG_Z).unwrap().distance, 2.0);
}
