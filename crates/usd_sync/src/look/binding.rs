//! Which material a prim is bound to for preview, as Pixar resolves it.
//!
//! A world's bindings are only inherited. So where strength, purpose or a collection decides, the
//! outcome is bound to the geometry itself.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::successors;
use std::rc::Rc;

use renew_ecs::Entity;
use renew_visual::MaterialBinding;
use usd_stage::{Path, Prim, Stage};

use super::collection::Collection;
use super::{Part, entry, placeholder};
use crate::Report;
use crate::import::parent_index;
use crate::schema::{is_geometry, schema_of};

pub(crate) const BINDING: &str = "material:binding";
pub(crate) const COLLECTED: &str =
    "a collection binds materials here, so the layer may bind others than the world does";
pub(super) const PREVIEW_BINDING: &str = "material:binding:preview";

/// The most relationships in a row that a target is forwarded through.
const MOST_FORWARDS: usize = 16;

struct Binding {
    /// Otherwise it is for all purposes.
    is_preview: bool,
    /// Whether it is stronger than those of descendants.
    is_strong: bool,
    collection: Option<Rc<Collection>>,
    material: Entity,
}

/// A prim that has bindings.
struct Binder {
    /// The nearest above it.
    above: Option<u32>,
    /// Those by collection, in order, and then the direct ones.
    bindings: Vec<Binding>,
    /// What its entity hands down in the world.
    handed_down: Entity,
}

pub(super) struct Bindings<'a> {
    stage: &'a Stage,
    binders: Vec<Binder>,
    /// By prim index, the nearest binder on or above it.
    nearest: Vec<Option<u32>>,
    collections: HashMap<String, Option<Rc<Collection>>>,
    pub(super) is_intricate: bool,
    /// The prims on which the binding that an override layer writes would lose.
    pub(super) outranked: BTreeSet<usize>,
    /// By prim index.
    pub(super) collected: BTreeMap<usize, Collected>,
}

/// The binding by a collection that decides a prim's material.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Collected {
    /// The direct binding that is for the same purpose.
    pub(crate) name: &'static str,
    /// The index of the prim.
    pub(crate) material: usize,
}

impl<'a> Bindings<'a> {
    pub(super) fn new(stage: &'a Stage) -> Self {
        let (binders, nearest, collections, is_intricate, outranked, collected) =
            Default::default();
        Self { stage, binders, nearest, collections, is_intricate, outranked, collected }
    }

    /// Hands down to `prim` the nearest binder above it, and returns that.
    pub(super) fn pass(&mut self, prim: Prim<'_>) -> Option<u32> {
        let above = self.nearest.get(parent_index(prim)).copied()??;
        *entry(&mut self.nearest, prim) = Some(above);
        Some(above)
    }

    /// The prim's ancestors must have been read or passed.
    pub(super) fn read(&mut self, prim: Prim<'_>, report: &mut Report) -> Option<Part> {
        let above = self.pass(prim);
        let inherited = above.map_or(Entity::NULL, |it| self.binders[it as usize].handed_down);
        let bindings = self.authored(prim, report);
        let direct = bindings.iter().filter(|it| it.collection.is_none());
        let mut own = direct.max_by_key(|it| it.is_preview).map(|it| it.material);
        if self.is_intricate && is_bindable(prim) {
            let winner = self.winner(prim, &bindings, above);
            let material = winner.map_or(Entity::NULL, |it| it.material);
            if let Some(it) =
                winner.filter(|it| it.collection.is_some() && material != Entity::NULL)
            {
                let name = if it.is_preview { PREVIEW_BINDING } else { BINDING };
                let material = material.index() as usize;
                self.collected.insert(prim.index(), Collected { name, material });
            }
            own = (own.is_some() || material != inherited).then_some(material);
        }
        if self.is_intricate && self.is_outranked(prim, &bindings, above) {
            self.outranked.insert(prim.index());
        }
        let own = own.filter(|&own| own != Entity::NULL || inherited != Entity::NULL);
        if own.is_some() || !bindings.is_empty() {
            *entry(&mut self.nearest, prim) = Some(self.binders.len() as u32);
            self.binders.push(Binder { above, bindings, handed_down: own.unwrap_or(inherited) });
        }
        own.map(|material| Part::MaterialBinding(MaterialBinding { material }))
    }

    fn winner<'b>(
        &'b self,
        prim: Prim<'_>,
        own: &'b [Binding],
        above: Option<u32>,
    ) -> Option<&'b Binding> {
        [true, false].into_iter().find_map(|is_preview| {
            [own].into_iter().chain(self.upwards(above)).fold(
                None,
                |winner: Option<&Binding>, bindings| {
                    let wins = |it: &&Binding| {
                        it.is_preview == is_preview
                            && (winner.is_none() || it.is_strong)
                            && it.collection.as_ref().is_none_or(|members| members.includes(prim))
                    };
                    bindings.iter().find(wins).or(winner)
                },
            )
        })
    }

    /// An edit binds geometry for preview too, which little can outrank. It cannot do so on a group,
    /// where that would outrank the bindings below.
    fn is_outranked(&self, prim: Prim<'_>, own: &[Binding], above: Option<u32>) -> bool {
        let mut above = self.upwards(above).flatten();
        if is_bindable(prim) {
            let reaches =
                |it: &Binding| it.collection.as_ref().is_none_or(|all| all.includes(prim));
            own.iter().any(|it| it.is_preview && it.collection.is_some() && reaches(it))
                || above.any(|it| it.is_preview && it.is_strong && reaches(it))
        } else {
            own.iter().any(|it| it.is_preview) || above.any(|it| it.is_preview || it.is_strong)
        }
    }

    /// Returns the bindings of a binder, and of each above it.
    fn upwards(&self, nearest: Option<u32>) -> impl Iterator<Item = &[Binding]> {
        let binder = |place: Option<u32>| place.map(|place| &self.binders[place as usize]);
        successors(binder(nearest), move |it| binder(it.above)).map(|it| &*it.bindings)
    }

    fn authored(&mut self, prim: Prim<'_>, report: &mut Report) -> Vec<Binding> {
        let mut bindings = Vec::new();
        for name in prim.properties_where(|name| name.starts_with(BINDING)) {
            let Some((is_preview, is_collection)) = kind_of(name) else { continue };
            let targets: Vec<_> =
                prim.targets(name).into_iter().map(|it| self.forward(it)).collect();
            let (collection, material) = match &targets[..] {
                [material] if !is_collection && material.property_name().is_none() => {
                    (None, material)
                }
                [a, b] if is_collection => {
                    let (members, material) =
                        if a.property_name().is_some() { (a, b) } else { (b, a) };
                    let known = self.collections.entry(members.to_string()).or_insert_with(|| {
                        Collection::read(self.stage, members, report).map(Rc::new)
                    });
                    let Some(collection) = known.clone() else { continue };
                    (Some(collection), material)
                }
                _ => continue,
            };
            let found =
                self.stage.prim(material.as_str()).filter(|it| it.type_name() == "Material");
            let is_strong = strength(prim, name).is_some();
            self.is_intricate |= is_preview || is_strong || is_collection;
            bindings.push(Binding {
                is_preview,
                is_strong,
                collection,
                material: placeholder(found),
            });
        }
        bindings.sort_by_key(|binding| binding.collection.is_none());
        bindings
    }

    /// A target that is a relationship stands for that one's own.
    fn forward(&self, mut target: Path) -> Path {
        for _ in 0..MOST_FORWARDS {
            let next = target.property_name().and_then(|name| {
                let prim = self.stage.prim(target.prim().as_str())?;
                prim.is_relationship(name).then(|| prim.targets(name))?.pop()
            });
            let Some(next) = next else { break };
            target = next;
        }
        target
    }
}

/// Returns the key and the value that make a binding stronger than its descendants', if it has them.
pub(crate) fn strength(prim: Prim<'_>, binding: &str) -> Option<(&'static str, &'static str)> {
    let (key, strong) = ("bindMaterialAs", "strongerThanDescendants");
    (prim.property_metadata(binding, key)?.as_str() == Some(strong)).then_some((key, strong))
}

pub(super) fn is_bindable(prim: Prim<'_>) -> bool {
    prim.type_name() == "GeomSubset" || is_geometry(schema_of(prim, prim.type_name()))
}

/// Returns whether a binding that counts for preview is for that alone, and is by a collection.
fn kind_of(name: &str) -> Option<(bool, bool)> {
    match Vec::from_iter(name.strip_prefix(BINDING)?.split(':'))[..] {
        [""] => Some((false, false)),
        ["", "preview"] => Some((true, false)),
        ["", "collection", _] => Some((false, true)),
        ["", "collection", "preview", _] => Some((true, true)),
        _ => None,
    }
}

pub(super) fn holds(prim: Prim<'_>, name: &str) -> bool {
    name == "subsetFamily:materialBind:familyType"
        || kind_of(name).is_some() && prim.is_relationship(name)
}
