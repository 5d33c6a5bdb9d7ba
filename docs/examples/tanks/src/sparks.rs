//! Particles, which a peer may show or not without the other's knowing.

use anyhow::Result;
use renew_ecs::World;
use renew_scene::{Angle, Cosmetics, Global, Local, Vec2, propagate_world};

use crate::dice::Dice;
use crate::game::Tank;

/// How many drawn frames a spark lasts.
pub(crate) const LIFE: u8 = 30;

/// Drifts along its own +X.
#[derive(Clone, Copy)]
pub(crate) struct Spark {
    pub player: usize,
    pub frames_left: u8,
}

pub(crate) struct Sparks {
    cosmetics: Cosmetics,
    /// Not the game's, whose throws all peers must share.
    dice: Dice,
}

impl Sparks {
    pub(crate) fn new() -> Self {
        Self { cosmetics: Cosmetics::new(), dice: Dice::new(1) }
    }

    /// Runs once for each frame that is drawn, however many ticks were replayed for it.
    pub(crate) fn advance(&mut self, game: &mut World) -> Result<()> {
        let world = self.cosmetics.world_mut();
        let spent =
            world.query_mut::<(&mut Spark, &mut Local)>().filter_map(|(entity, (spark, local))| {
                local.translation += Vec2::X.rotate(local.rotation);
                spark.frames_left -= 1;
                (spark.frames_left == 0).then_some(entity)
            });
        for entity in spent.collect::<Vec<_>>() {
            world.despawn(entity);
        }

        let tanks: Vec<_> = game.query::<&Tank>().map(|(hull, tank)| (hull, tank.player)).collect();
        for (hull, player) in tanks {
            let backwards = Angle::HALF + self.dice.angle(Angle::from_degrees(20));
            let exhaust = Local::new(Vec2::from_ints(-24, 6), backwards);
            self.cosmetics.spawn(game, hull, (exhaust, Spark { player, frames_left: LIFE }))?;
        }
        Ok(())
    }

    /// Every spark, where it is in the game's world.
    pub(crate) fn placed(&mut self, game: &mut World) -> Vec<(Global, Spark)> {
        propagate_world(game);
        self.cosmetics.update(game);
        let sparks = self.cosmetics.world().query::<(&Global, &Spark)>();
        sparks.map(|(_, (&global, &spark))| (global, spark)).collect()
    }
}
