//! Changes to the tree and to poses, and the steps that they make.

use std::collections::HashSet;

use hierarchy::glam::{DVec3, Quat};
use hierarchy::{
    DoubleTransform, Keep, LocalPose, Name, SourceName, Transform, name_of, parent_of,
    sibling_index,
};
use renew_collab::EditId;
use renew_ecs::{Entity, World};
use wasm_bindgen::prelude::*;

use crate::Core;
use crate::nodes::{children_of, entity, living, node};

#[wasm_bindgen]
impl Core {
    /// Makes a node with a transform, as the last child of `parent`.
    pub fn create(&mut self, name: &str, parent: Option<f64>) -> Result<f64, JsError> {
        let world = self.editable()?;
        let parent = parent.map(|parent| living(world, parent)).transpose()?;
        let entity = hierarchy::spawn_named(world, name);
        world.insert(entity, Transform::IDENTITY)?;
        hierarchy::reparent_at(world, entity, parent, Keep::Local, usize::MAX)?;
        Ok(node(entity))
    }

    /// Copies a subtree to just after itself, under a name that no sibling has.
    pub fn duplicate(&mut self, original: f64) -> Result<f64, JsError> {
        let world = self.editable()?;
        let original = living(world, original)?;
        let (name, copy) = (free_name(world, original), hierarchy::clone_subtree(world, original)?);
        world.insert(copy, Name::new(&name))?;
        world.remove::<SourceName>(copy);
        let next = sibling_index(world, original).map_or(usize::MAX, |index| index + 1);
        hierarchy::set_sibling_index(world, copy, next)?;
        Ok(node(copy))
    }

    /// Removes a subtree.
    pub fn remove(&mut self, top: f64) -> Result<(), JsError> {
        hierarchy::despawn_recursive(self.editable()?, entity(top));
        Ok(())
    }

    /// Moves a node under `parent`, before a child of that or else last. It stays where it is in the world.
    pub fn reparent(
        &mut self,
        child: f64,
        parent: Option<f64>,
        before: Option<f64>,
    ) -> Result<(), JsError> {
        let world = self.editable()?;
        let (child, parent) = (living(world, child)?, parent.map(entity));
        let others = children_of(world, parent).into_iter().filter(|&it| it != child);
        let index = others.take_while(|&it| Some(it) != before.map(entity)).count();
        match parent_of(world, child) == parent {
            true => Ok(hierarchy::set_sibling_index(world, child, index)?),
            false => Ok(hierarchy::reparent_at(world, child, parent, Keep::WorldWithShear, index)?),
        }
    }

    /// Writes a translation, a rotation and a scale. A node that is far from its parent holds doubles.
    pub fn set_pose(&mut self, node: f64, numbers: &[f64]) -> Result<(), JsError> {
        let (world, entity) = self.posed(node)?;
        let is_sound = numbers.iter().all(|&number| (number as f32).is_finite());
        let (&[translation, rotation, scale], [], true) =
            (numbers.as_chunks().0, numbers.as_chunks::<3>().1, is_sound)
        else {
            return Err(JsError::new("a pose is three vectors of three finite numbers"));
        };
        let [translation, rotation, scale] = [translation, rotation, scale].map(DVec3::from_array);
        let old = LocalPose::of(world, entity).unwrap_or_default();
        let is_far = translation != old.double().translation
            && translation.length() > DoubleTransform::NEEDED_BEYOND;
        let mut new =
            old.with_double(DoubleTransform { translation, rotation, scale, ..old.double() });
        new.precision = new.precision.filter(|_| old.is_double() || is_far);
        Ok(new.write(world, entity)?)
    }

    /// Puts a node at a point of the world, whatever the origin.
    pub fn set_world_position(&mut self, node: f64, x: f64, y: f64, z: f64) -> Result<(), JsError> {
        let (world, entity) = self.posed(node)?;
        Ok(hierarchy::set_world_position_f64(world, entity, DVec3::new(x, y, z))?)
    }

    /// Gives a node a rotation in the world, as a quaternion.
    pub fn set_world_rotation(&mut self, node: f64, quaternion: &[f32]) -> Result<(), JsError> {
        let (world, entity) = self.posed(node)?;
        Ok(hierarchy::set_world_rotation(world, entity, Quat::from_array(quaternion.try_into()?))?)
    }

    /// Sends the changes so far as one edit, and returns its number, unless there are none.
    pub fn commit(&mut self, name: &str) -> Result<Option<u32>, JsError> {
        let edit = self.guest.commit(&mut self.edited, name)?;
        Ok(self.number(edit))
    }

    /// Takes back the last step, as an edit.
    pub fn undo(&mut self) -> Result<Option<u32>, JsError> {
        let edit = self.guest.undo(&mut self.edited)?;
        Ok(self.number(edit))
    }

    /// Takes back the last undo, as an edit.
    pub fn redo(&mut self) -> Result<Option<u32>, JsError> {
        let edit = self.guest.redo(&mut self.edited)?;
        Ok(self.number(edit))
    }

    /// Takes back the changes that are not committed.
    pub fn cancel(&mut self) -> Result<(), JsError> {
        Ok(self.guest.cancel(&mut self.edited)?)
    }

    /// Shows others what is selected.
    pub fn select(&mut self, nodes: &[f64]) {
        self.guest.select(&self.edited, &Vec::from_iter(nodes.iter().copied().map(entity)));
    }
}

impl Core {
    pub(crate) fn editable(&mut self) -> Result<&mut World, JsError> {
        match self.is_mirror || self.guest.rights().is_empty() {
            true => Err(JsError::new("you may only read this scene")),
            false => Ok(&mut self.edited),
        }
    }

    /// A scope has no transform. Given one, it hands a move down to its children.
    fn posed(&mut self, node: f64) -> Result<(&mut World, Entity), JsError> {
        let world = self.editable()?;
        let entity = living(world, node)?;
        if world.get::<Transform>(entity).is_none() {
            world.insert(entity, Transform::IDENTITY)?;
        }
        Ok((world, entity))
    }

    fn number(&mut self, edit: Option<EditId>) -> Option<u32> {
        self.edits.insert(edit?, self.edits_made);
        self.edits_made += 1;
        Some(self.edits_made - 1)
    }
}

/// Counts on from any number that the name ends in.
fn free_name(world: &World, original: Entity) -> String {
    let (name, siblings) =
        (name_of(world, original), children_of(world, parent_of(world, original)));
    let taken: HashSet<_> = siblings.into_iter().map(|it| name_of(world, it)).collect();
    let numbered = name.rsplit_once('_').and_then(|(stem, n)| Some((stem, n.parse::<u32>().ok()?)));
    let (stem, last) = numbered.unwrap_or((name, 0));
    let mut names = (u64::from(last) + 1..).map(|n| format!("{stem}_{n}"));
    names.find(|name| !taken.contains(&**name)).unwrap_or_default()
}
