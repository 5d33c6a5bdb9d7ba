//! The draw list, as flat arrays.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;

use hierarchy::Aabb;
use hierarchy::glam::Vec3;
use renew_ecs::{AssetId, Entity, World};
use renew_visual::{Draw, DrawChange, DrawId, DrawList, UvSets};
use serde_json::{Value as Json, json};
use wasm_bindgen::prelude::*;

use crate::looks::uv_set_name;
use crate::nodes::{entity, node, subtree};
use crate::{Core, Vertices};

/// The colour of what has neither a material nor colours.
const CLAY: Vec3 = Vec3::new(0.46, 0.44, 0.41);

#[derive(Default)]
pub(crate) struct Draws {
    list: DrawList,
    /// By their numbers.
    ids: Vec<Option<DrawId>>,
    /// What JavaScript has yet to be told of.
    changed: Vec<u32>,
    materials: HashSet<Entity>,
    /// The UV set that each material is laid out by.
    uv_names: HashMap<Entity, String>,
}

/// The draws and materials that have changed. The first four arrays are in step.
#[wasm_bindgen(getter_with_clone)]
#[derive(Default)]
pub struct DrawChanges {
    /// The number of each draw.
    #[wasm_bindgen(readonly)]
    pub draws: Vec<u32>,
    /// A number that those share which can be drawn in one call, or zero for one that is gone.
    #[wasm_bindgen(readonly)]
    pub batches: Vec<f64>,
    /// Sixteen numbers each.
    #[wasm_bindgen(readonly)]
    pub matrices: Vec<f32>,
    /// Three numbers each.
    #[wasm_bindgen(readonly)]
    pub colors: Vec<f32>,
    /// The materials.
    #[wasm_bindgen(readonly)]
    pub materials: Vec<f64>,
}

/// Never zero, and exact as a JavaScript number.
fn key(value: impl Hash) -> f64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    (hasher.finish() >> 11 | 1) as f64
}

impl Draws {
    fn update(&mut self, world: &World) {
        let mut relaid = HashSet::new();
        for change in self.list.update(world) {
            match change {
                DrawChange::Added(id)
                | DrawChange::Moved(id)
                | DrawChange::Restyled(id)
                | DrawChange::Removed(id) => {
                    self.ids.resize(self.ids.len().max(id.index() + 1), None);
                    self.ids[id.index()] = Some(id);
                    self.changed.push(id.index() as u32);
                }
                DrawChange::Material(material) => {
                    let name = uv_set_name(world, material).unwrap_or_default();
                    let old = self.uv_names.insert(material, name.to_owned());
                    relaid.extend(old.filter(|old| old != name).map(|_| material));
                    self.materials.insert(material);
                }
                _ => {}
            }
        }
        if !relaid.is_empty() {
            let is_relaid = |it: &Draw| it.materials.iter().flatten().any(|it| relaid.contains(it));
            let draws = self.list.iter().filter(|(_, draw)| is_relaid(draw));
            self.changed.extend(draws.map(|(id, _)| id.index() as u32));
        }
        self.changed.sort_unstable();
        self.changed.dedup();
    }

    fn get(&self, number: usize) -> Option<&Draw> {
        self.list.get((*self.ids.get(number)?)?)
    }

    /// The UV set of each part, unless that is the geometry's own.
    fn uv_sets(&self, world: &World, draw: &Draw) -> Vec<Option<AssetId>> {
        let Some(own) = world.get::<UvSets>(draw.entity) else { return Vec::new() };
        let set = |material: &Option<Entity>| own.sets.get(&**self.uv_names.get(&(*material)?)?);
        draw.materials.iter().map(|material| set(material).copied()).collect()
    }

    /// Each posed draw has vertices of its own.
    fn shape_key(&self, world: &World, number: usize, draw: &Draw) -> f64 {
        key((draw.model.id(), self.uv_sets(world, draw), draw.posed.as_ref().map(|_| number)))
    }

    fn batch_key(&self, world: &World, number: usize, draw: &Draw) -> f64 {
        let shape = self.shape_key(world, number, draw).to_bits();
        key((shape, &draw.materials, draw.opacity.to_bits(), draw.matrix.determinant() < 0.0))
    }

    /// An instance belongs to its instancer, and to its prototype.
    fn under(
        &self,
        world: &World,
        tops: &[f64],
    ) -> impl Iterator<Item = (DrawId, &Draw)> + use<'_> {
        let below: HashSet<_> = tops.iter().flat_map(|&top| subtree(world, entity(top))).collect();
        self.list.iter().filter(move |(_, draw)| {
            below.contains(&draw.entity) || draw.instance.is_some_and(|it| below.contains(&it.0))
        })
    }
}

#[wasm_bindgen]
impl Core {
    /// Returns what has changed since the last call, or with `all` everything.
    pub fn draw_changes(&mut self, all: bool) -> DrawChanges {
        self.update_draws();
        let changed = mem::take(&mut self.draws.changed);
        let changed = if all { (0..self.draws.ids.len() as u32).collect() } else { changed };
        let materials = mem::take(&mut self.draws.materials).into_iter().map(node).collect();
        let mut changes = DrawChanges { materials, ..DrawChanges::default() };
        for number in changed.into_iter().map(|number| number as usize) {
            let draw = self.draws.get(number);
            let is_painted = draw.is_some_and(|it| it.model.geometry().colors.is_some());
            let color = if is_painted { Some(Vec3::ONE) } else { draw.and_then(|it| it.color) };
            changes.draws.push(number as u32);
            changes
                .batches
                .push(draw.map_or(0.0, |it| self.draws.batch_key(self.world(), number, it)));
            changes.matrices.extend(draw.map(|it| it.matrix).unwrap_or_default().to_cols_array());
            changes.colors.extend(color.unwrap_or(CLAY).to_array());
        }
        changes
    }

    /// Returns what a draw shares with the rest of its batch, as JSON.
    pub fn batch(&self, number: usize) -> Result<String, JsError> {
        let draw = self.draw(number)?;
        let batch = json!({
            "shape": self.draws.shape_key(self.world(), number, draw),
            "materials": Json::from_iter(draw.materials.iter().map(|it| it.map(node))),
            "opacity": draw.opacity,
            "mirrored": draw.matrix.determinant() < 0.0,
            "posed": draw.posed.is_some(),
        });
        Ok(batch.to_string())
    }

    /// Returns a draw's triangles.
    pub fn vertices(&self, number: usize) -> Result<Vertices, JsError> {
        let (world, draw) = (self.world(), self.draw(number)?);
        Ok(Vertices::of(world, draw, &self.draws.uv_sets(world, draw))?)
    }

    /// Returns the draws of some subtrees.
    pub fn draws_under(&mut self, tops: &[f64]) -> Vec<u32> {
        self.update_draws();
        self.draws.under(self.world(), tops).map(|(id, _)| id.index() as u32).collect()
    }

    /// Returns the least and the greatest corner of what some subtrees draw, or all, about the origin.
    pub fn bounds(&mut self, tops: Option<Vec<f64>>) -> Option<Vec<f32>> {
        self.update_draws();
        let of = |(_, draw): (_, &Draw)| draw.bounds;
        let bounds = match tops {
            Some(tops) => self.draws.under(self.world(), &tops).map(of).reduce(Aabb::union),
            None => self.draws.list.iter().map(of).reduce(Aabb::union),
        };
        bounds.map(|it| [it.min.to_array(), it.max.to_array()].concat())
    }

    /// Returns the first node on a ray from about the origin, and how far along it is.
    pub fn pick(&mut self, from: &[f32], direction: &[f32]) -> Option<Vec<f64>> {
        self.update_draws();
        let [from, direction] =
            [from, direction].map(|it| it.try_into().ok().map(Vec3::from_array));
        let hit = self.draws.list.pick(from?, direction?)?;
        let draw = self.draws.list.get(hit.draw)?;
        Some(vec![node(draw.instance.map_or(draw.entity, |it| it.0)), hit.distance.into()])
    }
}

impl Core {
    fn update_draws(&mut self) {
        let world = if self.is_mirror { self.guest.replica_mut() } else { &mut self.edited };
        _ = hierarchy::update_globals(world);
        self.draws.update(world);
    }

    fn draw(&self, number: usize) -> Result<&Draw, JsError> {
        self.draws.get(number).ok_or_else(|| JsError::new("no such draw"))
    }
}
