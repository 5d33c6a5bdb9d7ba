//! Remote entities, drawn between ticks.

use hierarchy::glam::{DVec3, Vec3};
use hierarchy::{
    DoublePrecision, Keep, LocalPose, Transform, global_matrix, mark_teleported, reparent,
    set_world_position_f64, world_position_f64,
};
use renew_ecs::Entity;
use replicate::InterpolationBuffer;

use crate::session::Session;

struct Watcher {
    session: Session,
    buffer: InterpolationBuffer<Transform>,
    mover: Entity,
    tick: f64,
}

impl Watcher {
    fn new() -> Self {
        let mut session = Session::new();
        let mover = session.spawn(0.0, None);
        session.step();
        let mut watcher = Self { session, buffer: Default::default(), mover, tick: 1.0 };
        watcher.frames();
        watcher
    }

    /// Moves the entity in the next tick, and returns where it is then drawn.
    fn step(&mut self, x: f32, is_lost: bool) -> [f32; 2] {
        self.session.place(self.mover, x);
        self.session.tick();
        let (stream, datagrams) = (self.session.take_stream(), self.session.take_datagrams());
        self.session.deliver(&stream, if is_lost { &[] } else { &datagrams });
        self.tick += 1.0;
        self.frames()
    }

    /// Two frames, two ticks behind.
    fn frames(&mut self) -> [f32; 2] {
        [2.0, 1.5].map(|delay| {
            let Session { client, mirror, .. } = &self.session;
            self.buffer.update(client, mirror, self.tick - delay);
            self.buffer.get(mirror, self.session.local(self.mover)).unwrap().translation.x
        })
    }
}

#[test]
fn steady_mover_is_drawn_steadily_across_lost_datagrams() {
    let mut watcher = Watcher::new();
    let drawn: Vec<_> = (1..=12).flat_map(|x| watcher.step(x as f32, x % 3 == 0)).collect();
    let expected: Vec<_> = (-2..22).map(|half| half.max(0) as f32 / 2.0).collect();
    assert_eq!(drawn, expected);
}

#[test]
fn far_mover_arrives_and_is_drawn_in_double_precision() {
    let Watcher { mut session, mut buffer, mover, .. } = Watcher::new();
    let mut doubles = InterpolationBuffer::<DoublePrecision>::new();
    let at = |tick: f64| DVec3::X * (1e7 + 0.37 * tick);
    for tick in (2..12).map(f64::from) {
        set_world_position_f64(&mut session.scene, mover, at(tick)).unwrap();
        session.step();
        let (local, Session { client, mirror, .. }) = (session.local(mover), &mut session);
        buffer.update(client, mirror, tick - 1.5);
        doubles.update(client, mirror, tick - 1.5);
        let drawn = buffer.draw(mirror, |it| doubles.draw(it, |it| world_position_f64(it, local)));
        assert!(tick < 4.0 || drawn.distance(at(tick - 1.5)) < 1e-6, "{drawn} at {tick}");
        assert_eq!(LocalPose::of(&session.mirror, local), LocalPose::of(&session.scene, mover));
    }
}

#[test]
fn entity_that_has_stood_still_starts_from_where_it_was_drawn() {
    let mut watcher = Watcher::new();
    (0..50).for_each(|_| assert_eq!(watcher.step(0.0, false), [0.0; 2]));
    let drawn = [5.0; 3].map(|x| watcher.step(x, false));
    assert_eq!(drawn.map(|xs| xs.map(f32::round)), [[1.0, 2.0], [3.0, 4.0], [5.0, 5.0]]);
}

#[test]
fn teleport_is_a_jump_at_its_tick() {
    let mut watcher = Watcher::new();
    watcher.step(1.0, false);
    mark_teleported(&mut watcher.session.scene, watcher.mover);
    let drawn = [100.0, 101.0, 102.0].map(|x| watcher.step(x, false));
    assert_eq!(drawn, [[0.0, 0.5], [1.0, 1.0], [100.0, 100.5]]);
}

#[test]
fn values_from_under_another_parent_are_not_drawn() {
    let mut watcher = Watcher::new();
    let parent = watcher.session.spawn(50.0, None);
    watcher.step(1.0, false);
    reparent(&mut watcher.session.scene, watcher.mover, Some(parent), Keep::World).unwrap();
    assert_eq!(watcher.step(-49.0, false), [-49.0; 2]);
}

#[test]
fn children_are_drawn_with_their_parents_and_the_world_is_left_as_it_was() {
    let mut watcher = Watcher::new();
    let child = watcher.session.spawn(10.0, Some(watcher.mover));
    (1..=3).for_each(|x| _ = watcher.step(x as f32, false));
    let Watcher { session, buffer, .. } = &mut watcher;
    let child = session.local(child);
    let drawn = buffer.draw(&mut session.mirror, |world| global_matrix(world, child));
    assert_eq!(drawn.w_axis.x, 11.5);
    session.run(3);
    assert!(session.digests_agree());
    assert_eq!(session.events().len(), 2, "it connects and syncs, and never diverges");
}

#[test]
fn rotations_take_the_short_way() {
    let yawed = |degrees| Transform::IDENTITY.with_rotation(Vec3::Y * degrees);
    let half = yawed(350.0).lerp(yawed(20.0), 0.5);
    assert!(half.rotation.abs_diff_eq(Vec3::Y * 365.0, 1e-3), "{half:?}");
}
