use bevy_app::{App, PostUpdate, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use bevy_transform::systems::StaticTransformOptimizations;
use renew_benches::{Contender, Scene};

use crate::reference::quaternion;

pub struct Bevy {
    app: App,
    nodes: Vec<Entity>,
    transforms: QueryState<&'static mut Transform>,
}

impl Bevy {
    pub fn new(scene: &Scene, setting: StaticTransformOptimizations) -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TransformPlugin)).insert_resource(setting);
        let nodes = scene.spawn(|pose| {
            let mut transform = Transform::from_translation(pose.translation.into());
            let rotation = &mut transform.rotation;
            [rotation.x, rotation.y, rotation.z, rotation.w] = quaternion(&pose).map(|c| c as f32);
            transform.scale = pose.scale.into();
            app.world_mut().spawn(transform).id()
        });
        let transforms = app.world_mut().query();
        let mut bevy = Self { app, nodes, transforms };
        scene.links().for_each(|(child, parent)| bevy.reparent(child, parent));
        bevy
    }
}

impl Contender for Bevy {
    fn move_all(&mut self, step: f32) {
        let transforms = self.transforms.iter_mut(self.app.world_mut());
        transforms.for_each(|mut transform| transform.translation.x += step);
    }

    fn move_some(&mut self, nodes: &[usize], step: f32) {
        let mut transforms = self.transforms.query_mut(self.app.world_mut());
        for &node in nodes {
            transforms.get_mut(self.nodes[node]).unwrap().translation.x += step;
        }
    }

    fn reparent(&mut self, node: usize, parent: usize) {
        self.app.world_mut().entity_mut(self.nodes[node]).insert(ChildOf(self.nodes[parent]));
    }

    fn propagate(&mut self) {
        self.app.world_mut().run_schedule(PostUpdate);
        self.app.world_mut().clear_trackers();
    }

    fn position(&self, node: usize) -> [f64; 3] {
        let global = self.app.world().get::<GlobalTransform>(self.nodes[node]).unwrap();
        global.translation().to_array().map(f64::from)
    }
}
