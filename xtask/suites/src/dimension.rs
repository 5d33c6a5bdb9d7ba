//! What the suites need of 2D and of 3D, so that each is written once for both.

use std::fmt::Debug;

use renew_ecs::{Component, Entity, World};
use renew_scene::Propagated;

use crate::rng::Rng;
use crate::trace::Trace;
use crate::{Pass, Setup};

pub(crate) trait Dimension {
    /// The component that makes an entity a node.
    type Local: Component + Debug;
    type Interpolator: Default;

    const NAME: &'static str;
    const PASS: Pass;

    /// An empty world, with its components registered and its pass set up.
    fn world(setup: &Setup) -> World;

    /// Mostly an ordinary placement, and now and then an extreme one.
    fn local(rng: &mut Rng) -> Self::Local;

    /// Adds or removes the optional components that change a placement.
    fn decorate(_world: &mut World, _entity: Entity, _rng: &mut Rng) {}

    /// The bits of the entity's global placement, if it has one.
    fn global(world: &World, entity: Entity) -> Option<Trace>;

    /// The bits that the manual fixes for a node in or below a loop, given the nodes from it up to
    /// the cut. `None` where it fixes none.
    fn cut_chain(_world: &World, _chain: &[Entity]) -> Option<Trace> {
        None
    }

    /// Makes one random edit or query through the checked API, and traces the answer.
    fn edit(world: &mut World, rng: &mut Rng, trace: &mut Trace);

    fn begin_tick(interpolator: &mut Self::Interpolator, world: &World);

    /// Traces every node as it is drawn at some moment between the last two ticks.
    fn draw(interpolator: &Self::Interpolator, world: &World, rng: &mut Rng, trace: &mut Trace);

    fn propagate(world: &mut World, setup: &Setup) -> Propagated {
        (setup.wrapper)(world, Self::PASS)
    }
}
