//! World matrices for entities that live in `hecs`. No `hierarchy::World` is involved.

use std::error::Error;

use hecs::{Entity, World};
use hierarchy::glam::{Mat4, Quat, Vec3};
use hierarchy::{Poses, QuatTransform, SliceScene};

struct Parent(Entity);

/// The slices, which an entity's id indexes. They are kept so that a frame allocates nothing.
#[derive(Default)]
struct Propagation {
    parents: Vec<u32>,
    locals: Vec<QuatTransform>,
    scene: SliceScene,
}

impl Propagation {
    fn run(&mut self, world: &World) -> Result<(), hierarchy::SliceError> {
        let len = world.iter().map(|it| it.entity().id() as usize + 1).max().unwrap_or(0);
        self.parents.clear();
        self.parents.resize(len, SliceScene::NO_PARENT);
        self.locals.clear();
        self.locals.resize(len, QuatTransform::IDENTITY);
        for (entity, local, parent) in
            &mut world.query::<(Entity, &QuatTransform, Option<&Parent>)>()
        {
            self.locals[entity.id() as usize] = *local;
            // A dead parent's id may be another entity's by now.
            if let Some(Parent(parent)) = parent.filter(|parent| world.contains(parent.0)) {
                self.parents[entity.id() as usize] = parent.id();
            }
        }

        self.scene.update(&self.parents, Poses::Quat(&self.locals), None)?;

        for (entity, matrix) in &mut world.query::<(Entity, &mut Mat4)>() {
            *matrix = self.scene.matrices()[entity.id() as usize];
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, mut propagation) = (World::new(), Propagation::default());
    let step = QuatTransform { translation: Vec3::X, ..QuatTransform::IDENTITY };
    let [hand, arm] = [(); 2].map(|()| world.spawn((step, Mat4::IDENTITY)));
    world.insert_one(hand, Parent(arm))?;

    world.get::<&mut QuatTransform>(arm)?.rotation = Quat::from_rotation_z(90_f32.to_radians());
    propagation.run(&world)?;
    let raised = world.get::<&Mat4>(hand)?.w_axis.truncate();
    println!("on the raised arm, the hand is at {raised:.3}");
    assert!(raised.abs_diff_eq(Vec3::new(1.0, 1.0, 0.0), 1e-6));

    world.despawn(arm)?;
    propagation.run(&world)?;
    let alone = world.get::<&Mat4>(hand)?.w_axis.truncate();
    println!("without the arm, it is at {alone:.3}");
    assert_eq!(alone, Vec3::X);
    Ok(())
}
