use bevy_app::{App, PostUpdate, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use bevy_transform::systems::StaticTransformOptimizations;
use hierarchy::glam::{DMat4, Mat4, Quat};
use renew_benches::{Contender, Scene};

/// A node's number. With it a query writes rotations in Bevy's own order, which beats handles.
#[derive(Component)]
struct Number(u32);

pub struct Bevy {
    app: App,
    nodes: Vec<Entity>,
    transforms: QueryState<&'static mut Transform>,
    numbered: QueryState<(&'static Number, &'static mut Transform)>,
}

impl Bevy {
    pub fn new(scene: &Scene, setting: StaticTransformOptimizations) -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TransformPlugin)).insert_resource(setting);
        let nodes = scene.spawn(|pose| {
            let mut transform = Transform::from_translation(pose.translation.into());
            let rotation = &mut transform.rotation;
            [rotation.x, rotation.y, rotation.z, rotation.w] = pose.quat().as_quat().to_array();
            transform.scale = pose.scale.into();
            app.world_mut().spawn((transform, Number(0))).id()
        });
        for (number, &node) in (0..).zip(&nodes) {
            app.world_mut().entity_mut(node).insert(Number(number));
        }
        let (transforms, numbered) = (app.world_mut().query(), app.world_mut().query());
        let mut bevy = Self { app, nodes, transforms, numbered };
        scene.links().for_each(|(child, parent)| bevy.reparent(child, parent));
        bevy
    }
}

impl Contender for Bevy {
    fn move_all(&mut self, step: f32) {
        let transforms = self.transforms.iter_mut(self.app.world_mut());
        transforms.for_each(|mut transform| transform.translation.x += step);
    }

    fn turn_all(&mut self, rotations: &[Quat]) {
        self.numbered.iter_mut(self.app.world_mut()).for_each(|(number, mut transform)| {
            let rotation = &mut transform.rotation;
            [rotation.x, rotation.y, rotation.z, rotation.w] = rotations[number.0 as usize].into();
        });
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

    fn matrix(&self, node: usize) -> DMat4 {
        let global = self.app.world().get::<GlobalTransform>(self.nodes[node]).unwrap();
        Mat4::from_cols_array(&global.to_matrix().to_cols_array()).as_dmat4()
    }
}
