//! The unrelated `renew-scene` crate from crates.io, whose numbers are Q47.16.

use hierarchy::glam::DMat4;
use renew_benches::{Contender, Scene, planar};
use rival_ecs::{Entities, Entity, Store};
use rival_fixed::{Angle, Fixed, Vec2};
use rival_scene::{Global, Local, Parent, Scratch, propagate};

const ONE: f32 = 65_536.0;

pub struct Rival {
    nodes: Vec<Entity>,
    entities: Entities,
    parents: Store<Parent>,
    locals: Store<Local>,
    globals: Store<Global>,
    scratch: Scratch,
}

fn fixed(value: f32) -> Fixed {
    Fixed::from_bits((value * ONE).round() as i64)
}

impl Rival {
    pub fn new(scene: &Scene) -> Self {
        let (mut entities, mut locals) = (Entities::new(), Store::new());
        let nodes = scene.spawn(|pose| {
            let entity = entities.spawn();
            let [x, y, _] = pose.translation.map(fixed);
            locals
                .insert(entity.index(), Local::new(Vec2::new(x, y), Angle::from_bits(pose.turn())));
            entity
        });
        let (parents, globals, scratch) = (Store::new(), Store::new(), Scratch::new());
        let mut rival = Self { nodes, entities, parents, locals, globals, scratch };
        scene.links().for_each(|(child, parent)| rival.reparent(child, parent));
        rival
    }

    fn move_slot(&mut self, slot: u32, step: Fixed) {
        let translation = &mut self.locals.get_mut(slot).unwrap().translation;
        translation.x = translation.x + step;
    }
}

impl Contender for Rival {
    fn move_all(&mut self, step: f32) {
        let step = fixed(step);
        (0..self.nodes.len() as u32).for_each(|slot| self.move_slot(slot, step));
    }

    fn move_some(&mut self, nodes: &[usize], step: f32) {
        let step = fixed(step);
        nodes.iter().for_each(|&node| self.move_slot(self.nodes[node].index(), step));
    }

    fn reparent(&mut self, node: usize, parent: usize) {
        self.parents.insert(self.nodes[node].index(), Parent(self.nodes[parent]));
    }

    fn propagate(&mut self) {
        let Self { entities, parents, locals, globals, scratch, .. } = self;
        let _ = propagate(scratch, entities, parents, locals, globals);
    }

    fn matrix(&self, node: usize) -> DMat4 {
        let global = self.globals.get(self.nodes[node].index()).unwrap();
        let Vec2 { x, y } = global.translation();
        planar([x, y].map(|it| it.to_bits() as f64 / f64::from(ONE)), global.rotation().to_bits())
    }
}
