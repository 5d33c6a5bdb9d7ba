//! Remote entities as they were between two of the server's ticks.

use std::collections::VecDeque;
use std::{fmt, mem};

use hierarchy::{DoublePrecision, DoubleTransform, LocalPose, Transform};
use renew_ecs::{Component, Cursor, Entity, World};
use renew_fixed::Fixed;
use renew_scene::{Local, Scale};
use renew_tree::{Parent, Teleport};

use super::Client;
use crate::collections::BitSet;

/// The samples that one entity may have ahead of the drawn tick. Beyond that the oldest go.
const MAX_AHEAD: usize = 256;

/// A component that has values between two others.
pub trait Interpolate: Component + Clone {
    /// Returns the value at `alpha` of the way to `next`, where `alpha` lies between 0 and 1.
    #[must_use]
    fn interpolate(&self, next: &Self, alpha: f32) -> Self;

    /// Returns the value that counts for an entity that holds this one.
    #[must_use]
    fn in_effect(&self, _world: &World, _entity: Entity) -> Self {
        self.clone()
    }

    /// Makes this the value that counts for an entity that has the component, and returns what puts
    /// everything back.
    fn show(self, world: &mut World, entity: Entity) -> impl FnOnce(&mut World) + use<Self> {
        let present = world.get_mut(entity).map(|held| mem::replace(held, self));
        move |world| _ = present.map(|present| world.insert(entity, present))
    }
}

impl Interpolate for Transform {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        self.lerp(*next, alpha)
    }
}

/// It blends the node's whole pose. Draw it inside the buffer of `Transform`s, which it overrules.
impl Interpolate for DoublePrecision {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        DoubleTransform::from(*self).lerp((*next).into(), alpha.into()).into()
    }

    fn in_effect(&self, world: &World, entity: Entity) -> Self {
        LocalPose::of(world, entity).map_or(*self, |pose| pose.double().into())
    }

    fn show(self, world: &mut World, entity: Entity) -> impl FnOnce(&mut World) + use<> {
        let present = LocalPose::of(world, entity).filter(LocalPose::is_double);
        present.inspect(|pose| _ = pose.with_double(self.into()).write(world, entity));
        move |world| {
            if let Some(pose) = present {
                _ = pose.write(world, entity);
                _ = world.set_or_remove(entity, pose.precision);
            }
        }
    }
}

impl Interpolate for Local {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        self.lerp(*next, fixed(alpha))
    }
}

impl Interpolate for Scale {
    fn interpolate(&self, next: &Self, alpha: f32) -> Self {
        self.lerp(*next, fixed(alpha))
    }
}

fn fixed(alpha: f32) -> Fixed {
    Fixed::from_ratio((alpha * 65536.0) as i32, 65536)
}

/// Remembers the values of one component as they arrive, to draw them smoothly a little in the past.
///
/// A gap that loss or a budget leaves is bridged. An entity for which nothing later has come stands
/// still, and goes on from there without a jump. A [teleport](hierarchy::mark_teleported) is drawn
/// as a jump at its tick. A new, reparented or predicted entity is drawn where it is.
///
/// It holds a copy of the component for each entity, and more for those that are moving.
pub struct InterpolationBuffer<T> {
    /// By the client's slot.
    trails: Vec<Option<Trail<T>>>,
    /// The slots with samples ahead of the drawn tick.
    moving: BitSet,
    cursor: Cursor,
    tick: f64,
}

struct Trail<T> {
    entity: Entity,
    parent: Option<Parent>,
    /// The last sample at or before the drawn tick.
    behind: Sample<T>,
    ahead: VecDeque<Sample<T>>,
    /// The server's tick of the newest sample.
    newest: u64,
}

struct Sample<T> {
    tick: f64,
    teleports: u32,
    value: T,
}

impl<T: Interpolate> InterpolationBuffer<T> {
    /// Returns one that remembers nothing.
    pub fn new() -> Self {
        Self { trails: Vec::new(), moving: BitSet::default(), cursor: Cursor::default(), tick: 0.0 }
    }

    /// Takes in what has arrived, and moves on to `tick` of the server's, which may have a fraction.
    /// Call it once a frame, after [`Client::end_batch`].
    ///
    /// Two ticks before the newest that can have arrived are enough to hide one lost datagram. It
    /// costs in proportion to what is moving.
    pub fn update(&mut self, client: &Client, world: &World, tick: f64) {
        let position = client.position_of::<T>();
        let changes = world.changes::<T>(&mut self.cursor);
        if changes.is_reset() {
            self.trails.clear();
        }
        for change in changes {
            let slot = change.index as usize;
            self.trails.resize_with(self.trails.len().max(slot + 1), || None);
            let old = self.trails[slot].take();
            let Some((entity, value)) = change.occupant else { continue };
            let position = position.filter(|&it| !client.predicts(world, entity, it));
            let Some(from) = position.and_then(|it| client.tick_of(entity, it)) else { continue };
            let parent = world.get::<Parent>(entity).copied();
            let teleports = world.get::<Teleport>(entity).map_or(0, |teleport| teleport.count);
            let sample =
                Sample { tick: from as f64, teleports, value: value.in_effect(world, entity) };
            let goes_on = |it: &Trail<T>| (it.entity, it.parent) == (entity, parent);
            self.trails[slot] = Some(match old.filter(|it| goes_on(it) && it.newest <= from) {
                Some(mut trail) => {
                    if mem::replace(&mut trail.newest, from) < from {
                        trail.push(sample, self.tick);
                        self.moving.insert(change.index);
                    }
                    trail
                }
                None => {
                    Trail { entity, parent, behind: sample, ahead: VecDeque::new(), newest: from }
                }
            });
        }

        self.tick = tick;
        let mut is_moving = |&slot: &u32| {
            let trail = self.trails.get_mut(slot as usize).and_then(Option::as_mut);
            trail.is_some_and(|trail| trail.advance(tick))
        };
        self.moving = self.moving.iter().filter(&mut is_moving).collect();
    }

    /// Returns the entity's component as it is to be drawn, if it has one.
    pub fn get(&self, world: &World, entity: Entity) -> Option<T> {
        let present = world.get::<T>(entity)?;
        let trail = self.trail(world, entity.index()).filter(|trail| trail.entity == entity);
        trail
            .and_then(|trail| trail.at(self.tick))
            .or_else(|| Some(present.in_effect(world, entity)))
    }

    /// Runs `draw` on the world with every component as it is to be drawn, and then puts the present
    /// ones back. Update the globals in it, and children move with their parents.
    pub fn draw<R>(&self, world: &mut World, draw: impl FnOnce(&mut World) -> R) -> R {
        let trails = self.moving.iter().filter_map(|slot| self.trail(world, slot));
        let values: Vec<_> = trails.filter_map(|it| Some((it.entity, it.at(self.tick)?))).collect();
        let shown = Vec::from_iter(values.into_iter().map(|(entity, it)| it.show(world, entity)));
        let result = draw(world);
        shown.into_iter().for_each(|put_back| put_back(world));
        result
    }

    /// The slot's trail, unless that is relative to a parent which the entity has left.
    fn trail(&self, world: &World, slot: u32) -> Option<&Trail<T>> {
        let trail = self.trails.get(slot as usize)?.as_ref()?;
        (world.get(trail.entity) == trail.parent.as_ref()).then_some(trail)
    }
}

impl<T: Interpolate> Trail<T> {
    fn push(&mut self, sample: Sample<T>, drawn: f64) {
        if self.ahead.is_empty() {
            // It has been drawn standing here, so its way starts now.
            self.behind.tick = self.behind.tick.max(drawn);
        } else if self.ahead.len() == MAX_AHEAD {
            self.ahead.pop_front();
        }
        self.ahead.push_back(sample);
    }

    /// Returns whether any sample is still ahead.
    fn advance(&mut self, tick: f64) -> bool {
        while let Some(passed) = self.ahead.pop_front_if(|sample| sample.tick <= tick) {
            self.behind = passed;
        }
        !self.ahead.is_empty()
    }

    /// Returns `None` if the world's own value is the one to draw.
    fn at(&self, tick: f64) -> Option<T> {
        let (from, to) = (&self.behind, self.ahead.front()?);
        let alpha = (tick - from.tick) / (to.tick - from.tick);
        let travels = from.teleports == to.teleports && from.tick < tick && tick < to.tick;
        Some(if travels {
            from.value.interpolate(&to.value, alpha as f32)
        } else {
            from.value.clone()
        })
    }
}

impl<T: Interpolate> Default for InterpolationBuffer<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for InterpolationBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InterpolationBuffer").field("tick", &self.tick).finish_non_exhaustive()
    }
}
