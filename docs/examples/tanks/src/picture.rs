//! Draws a world. Floats are fine here, since nothing flows back into the game.

use renew_ecs::{Entity, World};
use renew_scene::{Global, GlobalScale, propagate_world};
use tiny_skia::{Color, Paint, Pixmap, Rect, Transform};

use crate::game::{ARENA, Lifetime, Score, Shell, Tank, Track};
use crate::sparks::{LIFE, Spark};

const MARGIN: i32 = 40;
const COLOURS: [[u8; 3]; 2] = [[240, 130, 60], [80, 170, 240]];

pub(crate) fn draw(world: &mut World, sparks: &[(Global, Spark)]) -> Pixmap {
    propagate_world(world);
    let [width, height] = [ARENA.x, ARENA.y].map(|half| 2 * (half.to_int() + MARGIN) as u32);
    let mut canvas =
        Canvas { pixmap: Pixmap::new(width, height).expect("the arena has a size"), world };
    canvas.pixmap.fill(Color::from_rgba8(24, 27, 33, 255));

    for (track, (&Track(player), &Lifetime(left))) in world.query::<(&Track, &Lifetime)>() {
        for side in [-17.0, 10.0] {
            canvas.part(track, [-2.0, side, 4.0, 7.0], player, (left / 4) as u8);
        }
    }
    for (hull, tank) in world.query::<&Tank>() {
        canvas.part(hull, [-24.0, -18.0, 48.0, 8.0], tank.player, 170);
        canvas.part(hull, [-24.0, 10.0, 48.0, 8.0], tank.player, 170);
        canvas.part(hull, [-20.0, -10.0, 42.0, 20.0], tank.player, 110);
        canvas.part(tank.turret, [-9.0, -8.0, 18.0, 16.0], tank.player, 255);
        canvas.part(tank.turret, [0.0, 1.5, 36.0, 5.0], tank.player, 255);
    }
    for (entity, shell) in world.query::<&Shell>() {
        canvas.part(entity, [-10.0, -1.5, 12.0, 3.0], shell.player, 255);
    }
    for (global, spark) in sparks {
        let opacity = u8::MAX / LIFE * spark.frames_left;
        canvas.placed(global, GlobalScale::IDENTITY, [-1.5, -1.5, 3.0, 3.0], spark.player, opacity);
    }
    for (player, &hits) in
        world.resource::<Score>().iter().flat_map(|score| &score.hits).enumerate()
    {
        for hit in 0..hits.min(width / 8) {
            let tally = [12.0 + 8.0 * hit as f32, 10.0 + 12.0 * player as f32, 5.0, 8.0];
            canvas.rectangle(Transform::identity(), tally, player, 255);
        }
    }
    canvas.pixmap
}

struct Canvas<'a> {
    pixmap: Pixmap,
    world: &'a World,
}

impl Canvas<'_> {
    /// Fills a rectangle in a node's own space.
    fn part(&mut self, node: Entity, rectangle: [f32; 4], player: usize, opacity: u8) {
        if let Some(global) = self.world.get(node) {
            let scale = self.world.get(node).copied().unwrap_or_default();
            self.placed(global, scale, rectangle, player, opacity);
        }
    }

    fn placed(
        &mut self,
        global: &Global,
        scale: GlobalScale,
        rectangle: [f32; 4],
        player: usize,
        opacity: u8,
    ) {
        let size = scale.factor().to_f64() as f32;
        let (at, turn) = (global.translation(), global.rotation().to_degrees());
        let place = Transform::from_scale(size, if scale.is_mirrored() { -size } else { size })
            .post_rotate(turn.to_f64() as f32)
            .post_translate(at.x.to_f64() as f32, at.y.to_f64() as f32)
            .post_scale(1.0, -1.0)
            .post_translate(self.pixmap.width() as f32 / 2.0, self.pixmap.height() as f32 / 2.0);
        self.rectangle(place, rectangle, player, opacity);
    }

    fn rectangle(
        &mut self,
        place: Transform,
        [x, y, width, height]: [f32; 4],
        player: usize,
        opacity: u8,
    ) {
        let (mut paint, [red, green, blue]) = (Paint::default(), COLOURS[player]);
        paint.set_color_rgba8(red, green, blue, opacity);
        if let Some(rectangle) = Rect::from_xywh(x, y, width, height) {
            self.pixmap.fill_rect(rectangle, &paint, place, None);
        }
    }
}
