//! A robot picks up a mug and turns, a camera follows, and a frame is drawn between two ticks.

use std::error::Error;

use hierarchy::glam::Vec3;
use hierarchy::{Camera, Interpolator, Keep, SceneGraph, Shape, ShapeKind, Transform};

fn main() -> Result<(), Box<dyn Error>> {
    let mut scene = SceneGraph::new();
    let [robot, arm, hand, mug, camera] =
        ["robot", "arm", "hand", "mug", "camera"].map(|name| scene.spawn_named(name));
    scene.try_set_parent_local(arm, Some(robot))?;
    scene.try_set_parent_local(hand, Some(arm))?;
    scene.insert(arm, Transform::from_xyz(0.0, 1.0, 0.0).with_scale(Vec3::new(2.0, 1.0, 1.0)))?;
    scene.insert(hand, Transform::from_xyz(1.0, 0.0, 0.0))?;
    let tilted = Transform::from_xyz(2.0, 0.8, 0.0).with_rotation(Vec3::new(0.0, 0.0, 30.0));
    scene.insert(mug, tilted.with_scale(Vec3::splat(0.1)))?;
    scene.insert(mug, Shape::new(ShapeKind::CYLINDER))?;
    scene.insert(camera, Camera::default())?;

    // The arm is stretched, so the tilted mug can keep its pose there only with a shear.
    if let Err(error) = scene.try_set_parent(mug, Some(hand)) {
        println!("{} needs a second try: {error}", scene.name_of(error.entity()));
        scene.reparent(mug, Some(hand), Keep::WorldWithShear)?;
    }

    let twin = scene.clone_subtree(robot)?;
    scene.try_set_world_position(twin, Vec3::new(0.0, 0.0, -5.0))?;
    let twins_mug = scene.find_by_path(Some(twin), "arm/hand/mug").ok_or("the twin has no mug")?;
    println!("the twin's mug is at {:.2}", scene.world_position(twins_mug));

    // One tick of the simulation.
    let mut interpolator = Interpolator::new();
    interpolator.begin_tick(&scene);
    let quarter_turn = Transform::IDENTITY.with_rotation(Vec3::new(0.0, 90.0, 0.0)).quat();
    scene.rotate_around(robot, Vec3::ZERO, quarter_turn)?;
    let target = scene.world_bounds(robot).ok_or("there is nothing to look at")?.center();
    scene.try_set_world_position(camera, target + Vec3::new(0.0, 2.0, 4.0))?;
    scene.look_at(camera, target, Vec3::Y)?;
    scene.mark_teleported(camera);
    scene.despawn_recursive(twin);

    println!("halfway through the tick:");
    for (entity, matrix) in interpolator.matrices(&scene, 0.5) {
        println!("  {:<7}{:.2}", scene.name_of(entity), matrix.w_axis.truncate());
    }
    Ok(())
}
