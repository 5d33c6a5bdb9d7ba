use hierarchy::glam::{DMat4, Quat};
use hierarchy::{
    GlobalTransform, InterpolatedScene, Transform, set_parent_local, set_rotations, update_globals,
};
use renew_scene::{
    Angle, Entities, Entity, Fixed, Global, GlobalScale, Local, Parent, Scale, Scratch, Store,
    Vec2, World, propagate, propagate_scaled,
};

use crate::{Contender, Scene, planar};

/// A scene in `hierarchy`, linked through its checked reparenting.
pub struct Ours3d {
    /// The world.
    pub world: World,
    /// Each node's handle.
    pub nodes: Vec<Entity>,
}

impl Ours3d {
    /// Builds the scene, and does not place it yet.
    pub fn new(scene: &Scene) -> Self {
        let mut world = World::new();
        let nodes = scene.spawn(|pose| {
            let entity = world.spawn();
            let transform = Transform {
                translation: pose.translation.into(),
                rotation: pose.rotation.into(),
                scale: pose.scale.into(),
            };
            world.store_mut().overwrite(entity, transform);
            entity
        });
        let mut ours = Self { world, nodes };
        scene.links().for_each(|(child, parent)| ours.reparent(child, parent));
        ours
    }
}

impl Contender for Ours3d {
    fn move_all(&mut self, step: f32) {
        let transforms = self.world.store_mut::<Transform>().iter_mut();
        transforms.for_each(|(_, transform)| transform.translation.x += step);
    }

    fn turn_all(&mut self, rotations: &[Quat]) {
        set_rotations(&mut self.world, &self.nodes, rotations).unwrap();
    }

    fn move_some(&mut self, nodes: &[usize], step: f32) {
        let transforms = self.world.store_mut::<Transform>();
        for &node in nodes {
            transforms.get_mut(self.nodes[node]).unwrap().translation.x += step;
        }
    }

    fn reparent(&mut self, node: usize, parent: usize) {
        assert!(set_parent_local(&mut self.world, self.nodes[node], Some(self.nodes[parent])));
    }

    fn propagate(&mut self) {
        assert_eq!(update_globals(&mut self.world).nodes as usize, self.nodes.len());
    }

    fn matrix(&self, node: usize) -> DMat4 {
        self.world.get::<GlobalTransform>(self.nodes[node]).unwrap().matrix().as_dmat4()
    }
}

/// The same scene drawn part of the way through each frame's writes, which are its tick.
pub struct Interpolated(Ours3d, InterpolatedScene);

impl Interpolated {
    /// Builds the scene, and does not draw it yet.
    pub fn new(scene: &Scene) -> Self {
        Self(Ours3d::new(scene), InterpolatedScene::new())
    }
}

impl Contender for Interpolated {
    fn move_all(&mut self, step: f32) {
        self.0.move_all(step);
    }

    fn turn_all(&mut self, rotations: &[Quat]) {
        self.0.turn_all(rotations);
    }

    fn move_some(&mut self, nodes: &[usize], step: f32) {
        self.0.move_some(nodes, step);
    }

    fn reparent(&mut self, node: usize, parent: usize) {
        self.0.reparent(node, parent);
    }

    /// Draws, and then begins the next tick, so that the time of both counts.
    fn propagate(&mut self) {
        self.1.update(&self.0.world, self.alpha());
        self.1.begin_tick(&self.0.world);
    }

    fn matrix(&self, node: usize) -> DMat4 {
        self.1.globals().get(self.0.nodes[node]).unwrap().matrix().as_dmat4()
    }

    fn alpha(&self) -> f32 {
        0.3
    }
}

/// A scene in `renew_scene`, on bare stores.
#[derive(Default)]
pub struct Ours2d {
    /// Each node's handle.
    pub nodes: Vec<Entity>,
    /// The local placements.
    pub locals: Store<Local>,
    entities: Entities,
    parents: Store<Parent>,
    globals: Store<Global>,
    scales: Option<(Store<Scale>, Store<GlobalScale>)>,
    scratch: Scratch,
}

fn fixed(value: f32) -> Fixed {
    Fixed::from_bits((f64::from(value) * 2_f64.powi(32)) as i64)
}

impl Ours2d {
    /// Builds the scene, and does not place it yet.
    pub fn new(scene: &Scene) -> Self {
        let mut ours = Self::default();
        ours.nodes = scene.spawn(|pose| {
            let entity = ours.entities.spawn();
            let [x, y, _] = pose.translation.map(fixed);
            ours.locals
                .overwrite(entity, Local::new(Vec2::new(x, y), Angle::from_bits(pose.turn())));
            entity
        });
        scene.links().for_each(|(child, parent)| ours.reparent(child, parent));
        ours
    }

    /// The same, with every 64th node flipped.
    pub fn flipped(scene: &Scene) -> Self {
        let (ours, mut scales) = (Self::new(scene), Store::new());
        ours.nodes.iter().step_by(64).for_each(|&node| _ = scales.overwrite(node, Scale::FLIP_X));
        Self { scales: Some((scales, Store::new())), ..ours }
    }
}

impl Contender for Ours2d {
    fn move_all(&mut self, step: f32) {
        let step = fixed(step);
        self.locals.iter_mut().for_each(|(_, local)| local.translation.x += step);
    }

    fn move_some(&mut self, nodes: &[usize], step: f32) {
        let step = fixed(step);
        for &node in nodes {
            self.locals.get_mut(self.nodes[node]).unwrap().translation.x += step;
        }
    }

    fn reparent(&mut self, node: usize, parent: usize) {
        self.parents.insert(self.nodes[node], Parent(self.nodes[parent])).unwrap();
    }

    fn propagate(&mut self) {
        let Self { nodes, entities, parents, locals, globals, scales, scratch } = self;
        let counts = match scales {
            Some((scales, derived)) => {
                propagate_scaled(scratch, entities, parents, (locals, scales), (globals, derived))
            }
            None => propagate(scratch, entities, parents, locals, globals),
        };
        assert_eq!(counts.nodes as usize, nodes.len());
    }

    fn matrix(&self, node: usize) -> DMat4 {
        let global = self.globals.get(self.nodes[node]).unwrap();
        let Vec2 { x, y } = global.translation();
        planar([x.to_f64(), y.to_f64()], global.rotation().to_bits())
    }
}
