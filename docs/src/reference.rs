//! The blocks of Rust in the reference, and what they take for granted.

use std::collections::BTreeMap;

use hierarchy::glam::DVec3;
use hierarchy::*;
use renew_ecs::*;
use renew_fixed::{Angle, Vec2};
use renew_scene::{Cosmetics, Global, Local, propagate_world};
use replicate::*;
use replicate_quic::{QuicClient, QuicServer};
use usd_stage::{OpenOptions, Stage, VariantSelection};
use usd_sync::{Editor, ImportOptions, UsdSyncService};

type Outcome = Result<(), Box<dyn std::error::Error>>;

macro_rules! described {
    ($($name:ident { $($fields:tt)* })*) => {$(
        #[derive(Clone, Default, Persist)]
        #[persist(name = "manual")]
        struct $name { $($fields)* }
    )*};
}

described! {
    Controls {}
    Engine {}
    Item { name: String, count: u32 }
    Kill { shooter: Entity, victim: Entity }
    Party {}
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Health {
    current: f32,
    max: f32,
    healer: Entity,
}

struct Flame;

type Sound = renew_visual::Image;

fn animate(_: &mut World) {}

fn render(_: &mut World) {}

fn steer(_: &mut World, _: Entity, _: &Controls) {}

include!(concat!(env!("OUT_DIR"), "/reference.rs"));
