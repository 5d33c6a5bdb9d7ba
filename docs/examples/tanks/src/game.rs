//! The rules. All state is in the world, and all arithmetic is fixed point.

use anyhow::{Context, Result};
use renew_ecs::{Entity, World, persist};
use renew_scene::{
    Angle, Fixed, Global, Keep, Local, Scale, Vec2, convert_point, despawn_recursive,
    propagate_world, reparent,
};

use crate::dice::Dice;

/// The buttons that one player holds, a bit each.
pub(crate) type Input = u8;
const DRIVE: Input = 1;
const LEFT: Input = 2;
const RIGHT: Input = 4;
const FIRE: Input = 8;

/// The corner of the arena, whose middle is the origin.
pub(crate) const ARENA: Vec2 = Vec2::from_ints(440, 260);

/// The share of its size that a tank keeps when it is hit, and the least that it shrinks to.
const SHRINK: Fixed = Fixed::checked_from_ratio(99, 100).unwrap();
const SMALLEST: Fixed = Fixed::checked_from_ratio(3, 4).unwrap();

/// On a hull, which carries a turret, which carries a muzzle off to one side. The rig faces right,
/// and the hull's `Scale` flips all of it.
#[derive(Clone, Copy)]
pub(crate) struct Tank {
    pub player: usize,
    pub turret: Entity,
    muzzle: Entity,
    enemy: Entity,
    reload: u32,
}
persist!(Tank { player, turret, muzzle, enemy, reload });

/// Flies along its own +X until it hits `target`, and then sticks in it.
#[derive(Clone, Copy)]
pub(crate) struct Shell {
    pub player: usize,
    target: Option<Entity>,
}
persist!(Shell { player, target });

/// What a player's tank left on the ground.
#[derive(Clone, Copy)]
pub(crate) struct Track(pub usize);
persist!(Track(player));

/// Frames left until the entity is despawned.
#[derive(Clone, Copy)]
pub(crate) struct Lifetime(pub u32);
persist!(Lifetime(frames));

#[derive(Clone, Default)]
pub(crate) struct Score {
    pub hits: [u32; 2],
    frame: u32,
}
persist!(Score { hits, frame });

pub(crate) fn new() -> Result<World> {
    let mut world = World::new();
    renew_scene::register_components(&mut world)?;
    world.register::<Dice>("tanks.Dice")?;
    world.register::<Lifetime>("tanks.Lifetime")?;
    world.register::<Score>("tanks.Score")?;
    world.register::<Shell>("tanks.Shell")?;
    world.register::<Tank>("tanks.Tank")?;
    world.register::<Track>("tanks.Track")?;

    world.insert_resource(Score::default());
    world.insert_resource(Dice::new(7));
    let hulls = [(-250, Scale::IDENTITY), (250, Scale::FLIP_X)].map(|(x, facing)| {
        world.spawn_with((Local::new(Vec2::from_ints(x, 0), Angle::ZERO), facing))
    });
    for (player, hull) in hulls.into_iter().enumerate() {
        let turret = spawn(&mut world, Local::new(Vec2::from_ints(-3, 0), Angle::ZERO))?;
        let muzzle = spawn(&mut world, Local::new(Vec2::from_ints(36, 4), Angle::ZERO))?;
        reparent(&mut world, turret, Some(hull), Keep::Local)?;
        reparent(&mut world, muzzle, Some(turret), Keep::Local)?;
        world.insert(hull, Tank { player, turret, muzzle, enemy: hulls[1 - player], reload: 0 })?;
    }
    Ok(world)
}

/// Stands in for a person, who changes their mind a few times a second.
pub(crate) fn bot(player: usize, frame: i32) -> Input {
    let mood = (frame as u32 / 13 * 2 + player as u32 + 1).wrapping_mul(0x9e37_79b9);
    let mood = (mood ^ (mood >> 15)).wrapping_mul(0x85eb_ca6b) >> 24;
    let steer = [0, 0, LEFT, RIGHT][mood as usize % 4];
    steer | if mood & 0b11100 != 0 { DRIVE } else { 0 } | if mood >= 64 { FIRE } else { 0 }
}

pub(crate) fn advance(world: &mut World, inputs: [Input; 2]) -> Result<()> {
    // Globals are not saved. Propagating first makes them right after a restore too.
    propagate_world(world);
    score(world)?.frame += 1;
    let tanks: Vec<_> = world.query::<&Tank>().map(|(hull, &tank)| (hull, tank)).collect();
    for (hull, tank) in tanks {
        drive(world, hull, tank, inputs[tank.player])?;
        aim_and_fire(world, hull, tank, inputs[tank.player])?;
    }
    fly(world)?;

    let ageing = world.query_mut::<&mut Lifetime>().filter_map(|(entity, Lifetime(frames))| {
        *frames -= 1;
        (*frames == 0).then_some(entity)
    });
    for entity in ageing.collect::<Vec<_>>() {
        despawn_recursive(world, entity);
    }
    Ok(())
}

fn drive(world: &mut World, hull: Entity, tank: Tank, input: Input) -> Result<()> {
    let held = |button| i32::from(input & button != 0);
    let ahead = convert_point(world, Some(hull), None, 2 * held(DRIVE) * Vec2::X)?;
    let is_clear = ahead.x.abs() < ARENA.x && ahead.y.abs() < ARENA.y;
    if !is_clear {
        scale(world, hull)?.flip_x ^= true;
    }
    let local = world.get_mut::<Local>(hull).context("a hull has a place")?;
    local.rotation += (held(LEFT) - held(RIGHT)) * Angle::from_degrees(2);
    if is_clear {
        local.translation = ahead;
    }

    let place = *local;
    if score(world)?.frame.is_multiple_of(5) {
        let track = spawn(world, place)?;
        world.insert(track, Track(tank.player))?;
        world.insert(track, Lifetime(400))?;
    }
    Ok(())
}

fn aim_and_fire(world: &mut World, hull: Entity, mut tank: Tank, input: Input) -> Result<()> {
    // In the hull's own space, it makes no difference which way that faces.
    let enemy = convert_point(world, Some(tank.enemy), Some(hull), Vec2::ZERO)?;
    let turret = world.get_mut::<Local>(tank.turret).context("a turret has a place")?;
    let sight = enemy - turret.translation;
    let wanted = Angle::atan2(sight.y, sight.x);
    turret.rotation = turret.rotation.turn_towards(wanted, Angle::from_degrees(5));

    tank.reload = tank.reload.saturating_sub(1);
    if input & FIRE != 0 && tank.reload == 0 {
        tank.reload = 9;
        let muzzle = global(world, tank.muzzle)?;
        let dice = world.resource_mut::<Dice>().context("a match has dice")?;
        let heading = muzzle.rotation() + dice.angle(Angle::from_degrees(4));
        let shell = spawn(world, Local::new(muzzle.translation(), heading))?;
        world.insert(shell, Shell { player: tank.player, target: Some(tank.enemy) })?;
        world.insert(shell, Lifetime(90))?;
    }
    world.insert(hull, tank)?;
    Ok(())
}

fn fly(world: &mut World) -> Result<()> {
    let mut flying = Vec::new();
    for (entity, (shell, local)) in world.query_mut::<(&Shell, &mut Local)>() {
        if let Some(target) = shell.target {
            local.translation += Vec2::from_ints(9, 0).rotate(local.rotation);
            flying.push((entity, shell.player, target, local.translation));
        }
    }
    for (shell, player, target, position) in flying {
        if global(world, target)?.translation().distance(position) < Fixed::from_int(26) {
            reparent(world, shell, Some(target), Keep::World)?;
            world.insert(shell, Shell { player, target: None })?;
            world.insert(shell, Lifetime(300))?;
            score(world)?.hits[player] += 1;
            let size = &mut scale(world, target)?.factor;
            *size = (*size * SHRINK).max(SMALLEST);
        }
    }
    Ok(())
}

fn spawn(world: &mut World, local: Local) -> Result<Entity> {
    let entity = world.spawn();
    world.insert(entity, local)?;
    Ok(entity)
}

fn global(world: &World, entity: Entity) -> Result<Global> {
    world.get(entity).copied().with_context(|| format!("entity {entity} has not been placed"))
}

fn scale(world: &mut World, hull: Entity) -> Result<&mut Scale> {
    world.get_mut(hull).context("a hull has a scale")
}

fn score(world: &mut World) -> Result<&mut Score> {
    world.resource_mut().context("a match has a score")
}
