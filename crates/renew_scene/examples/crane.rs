//! A crane picks up a load, swings round and puts it down, drawn twice for each tick.

use std::error::Error;

use renew_scene::{
    Angle, Fixed, Interpolator, Keep, Local, Vec2, World, convert_point, despawn_recursive,
    reparent,
};

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    let [crane, hook, load] = [world.spawn(), world.spawn(), world.spawn()];
    world.insert(crane, Local::new(Vec2::from_ints(10, 0), Angle::ZERO))?;
    world.insert(hook, Local::new(Vec2::from_ints(5, 0), Angle::ZERO))?;
    world.insert(load, Local::new(Vec2::from_ints(15, 0), Angle::ZERO))?;
    reparent(&mut world, hook, Some(crane), Keep::Local)?;

    reparent(&mut world, load, Some(hook), Keep::World)?;
    if let Err(error) = reparent(&mut world, crane, Some(load), Keep::World) {
        println!("a crane cannot lift itself: {error}");
    }

    let mut interpolator = Interpolator::new();
    for tick in 0..3 {
        interpolator.begin_tick(&world);
        world.get_mut::<Local>(crane).ok_or("the crane is gone")?.rotation +=
            Angle::from_degrees(30);

        for alpha in [Fixed::from_ratio(1, 2), Fixed::ONE] {
            let drawn = interpolator.placement(&world, load, alpha).ok_or("the load is gone")?;
            let [x, y] = [drawn.translation.x, drawn.translation.y].map(Fixed::to_f64);
            println!("tick {}: the load is at ({x:.2}, {y:.2})", Fixed::from_int(tick) + alpha);
        }
    }

    reparent(&mut world, load, None, Keep::World)?;
    println!("{} parts are taken away", despawn_recursive(&mut world, crane));
    let Vec2 { x, y } = convert_point(&world, Some(load), None, Vec2::ZERO)?;
    println!("the load stays at ({:.2}, {:.2})", x.to_f64(), y.to_f64());
    Ok(())
}
