//! A prim of a stage.

use std::fmt;
use std::iter::successors;

use crate::compose::{Mapping, Opinion, Record, Source};
use crate::layer::{Layer, PrimSpec, PropertySpec, Specifier};
use crate::list::List;
use crate::metadata::{compose, keys};
use crate::stage::Place;
use crate::{Attribute, Path, Stage, Token, Value};

/// A handle to a prim. What it says is authored: the fallback values of schemas play no part.
///
/// Unless a method says otherwise, it takes time in proportion to the prim's number of opinions.
#[derive(Clone, Copy)]
pub struct Prim<'a> {
    stage: &'a Stage,
    index: u32,
}

impl<'a> Prim<'a> {
    pub(crate) fn new(stage: &'a Stage, index: u32) -> Self {
        Self { stage, index }
    }

    /// Returns 0 for `/`, then 1 and up in the order of [`Stage::prims`]. Prims that are not listed
    /// there come after those.
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// Returns a number that is the same for the prims that are one prim of a prototype, seen
    /// through different instances. They have the same values, so those need decoding only once.
    pub fn source(self) -> usize {
        self.place().record as usize
    }

    /// Returns the name, which is empty for `/`.
    pub fn name(self) -> &'a Token {
        self.stage.paths.prim_name(self.record().path)
    }

    /// Returns the path on the stage, in time linear in its length.
    pub fn path(self) -> Path {
        Path::from_names(
            self.ancestry().take_while(|prim| prim.index != 0).map(|prim| &**prim.name()),
        )
    }

    /// Returns the authored type, such as `Mesh`, or `""`.
    pub fn type_name(self) -> &'a str {
        let mut names = self.specs().filter_map(|(spec, _)| spec.type_name.as_deref());
        names.find(|name| !matches!(*name, "" | "__AnyType__")).unwrap_or("")
    }

    /// Returns the types to treat the prim as, best first, if its own is unknown to the caller. They
    /// come from the root layer's `fallbackPrimTypes`.
    pub fn fallback_types(self) -> &'a [Token] {
        let table = self.stage.metadata().get("fallbackPrimTypes").and_then(Value::as_dictionary);
        table.and_then(|table| table.get(self.type_name())?.as_tokens()).unwrap_or(&[])
    }

    /// Returns the parent, or `None` for `/`.
    pub fn parent(self) -> Option<Self> {
        (self.index != 0).then(|| Self::new(self.stage, self.place().parent))
    }

    /// Returns the children that are active and have the specifier `def`, in authored order.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Prim<'a>> + Clone + use<'a> {
        let slots = &self.stage.children[self.place().children as usize..];
        let all = slots[..self.record().children.len()].iter();
        all.map(move |&index| Self::new(self.stage, index))
            .filter(|prim| prim.record().is_concrete())
    }

    /// Returns the child called `name`, in constant time, even if it is inactive, an `over` or a
    /// class. An inactive prim has no children.
    pub fn child(self, name: &str) -> Option<Self> {
        let record = self.record();
        let path = self.stage.paths.find_child(record.prototype.unwrap_or(record.path), name)?;
        let child = self.stage.record_at(path).filter(|child| record.children.contains(child))?;
        let slot = self.place().children + (child - record.children.start);
        Some(Self::new(self.stage, self.stage.children[slot as usize]))
    }

    /// Returns whether the prim is one of [`Stage::prims`].
    pub fn is_listed(self) -> bool {
        (1..=self.stage.prim_count()).contains(&self.index())
    }

    /// Returns its own specifier, whatever its ancestors' are.
    pub fn specifier(self) -> Specifier {
        self.record().specifier
    }

    /// Returns `false` if the prim has been deactivated.
    pub fn is_active(self) -> bool {
        self.record().active
    }

    /// Returns whether the prim's children come from a prototype that it may share with others.
    pub fn is_instance(self) -> bool {
        self.record().prototype.is_some()
    }

    /// Returns whether the prim lies below an instance, where no layer can override it.
    pub fn is_instance_proxy(self) -> bool {
        self.place().proxy
    }

    /// Returns whether this is an instance with opinions on its children that are ignored, and that
    /// would count if it stopped being one.
    pub fn hides_child_opinions(self) -> bool {
        self.record().hides_child_opinions
    }

    /// Returns the other paths of the root layer stack whose opinions reach this prim, and the
    /// prims below it, through arcs that start here. Implied classes count, even where nothing is
    /// authored yet: an override at one of these paths would show here too. So do paths below an
    /// instance, where it would once that is no instance.
    pub fn local_arcs(self) -> impl Iterator<Item = Path> + use<'a> {
        let (arcs, record) = (&self.stage.tree.local_arcs, self.place().record);
        let own = arcs[arcs.partition_point(|arc| arc.0 < record)..].iter();
        own.take_while(move |arc| arc.0 == record).map(move |arc| self.stage.paths.to_path(arc.1))
    }

    /// Returns metadata such as `kind`, `displayName`, `customData` or `apiSchemas`.
    ///
    /// The strongest opinion wins, but dictionaries are merged, and list edits give a
    /// [`Value::Tokens`] or, for integers, a [`Value::Array`].
    pub fn metadata(self, key: &str) -> Option<Value> {
        compose(self.specs().filter_map(|(spec, _)| spec.metadata.get(key)))
    }

    /// Returns the keys for which there is [`metadata`](Self::metadata), in order of name.
    pub fn metadata_keys(self) -> Vec<&'a str> {
        keys(self.specs().map(|(spec, _)| &spec.metadata))
    }

    /// Returns the names of the attributes and relationships, in order of name.
    pub fn properties(self) -> Vec<&'a str> {
        self.properties_where(|_| true)
    }

    /// Returns those [`properties`](Self::properties) whose names pass `test`. It allocates nothing
    /// if there are none.
    pub fn properties_where(self, mut test: impl FnMut(&str) -> bool) -> Vec<&'a str> {
        let names = self.specs().flat_map(|(spec, _)| &spec.properties).map(|it| &*it.name);
        let mut names: Vec<&str> = names.filter(|name| test(name)).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Returns the names of the attributes that [may vary](Attribute::may_vary), in order of name.
    /// For a prim without animation that costs one look at each of its specs' properties.
    pub fn animated_attributes(self) -> Vec<&'a str> {
        let moves = |it: &PropertySpec| it.time_samples.is_some() || it.spline.is_some();
        let is_still =
            |opinion| self.spec(opinion).is_some_and(|it| !it.properties.iter().any(moves));
        if self.opinions().iter().all(is_still) {
            return Vec::new();
        }
        let mut names = self.properties();
        names.retain(|name| self.attribute(name).is_some_and(Attribute::may_vary));
        names
    }

    /// Returns the attribute called `name`, if a layer or a clip has it.
    pub fn attribute(self, name: &str) -> Option<Attribute<'a>> {
        Attribute::find(self, name)
    }

    /// Returns whether the property called `name` is a relationship.
    pub fn is_relationship(self, name: &str) -> bool {
        self.property_specs(name).next().is_some_and(|(spec, _)| spec.type_name.is_none())
    }

    /// Returns the metadata of an attribute or relationship, combined as by [`Self::metadata`].
    pub fn property_metadata(self, name: &str, key: &str) -> Option<Value> {
        compose(self.property_specs(name).filter_map(|(spec, _)| spec.metadata.get(key)))
    }

    /// Returns a relationship's targets or an attribute's connections, as paths on the stage.
    ///
    /// As in Pixar, a target is dropped if it lies outside what its reference brings in.
    pub fn targets(self, name: &str) -> Vec<Path> {
        let paths = &self.stage.paths;
        let mut targets = List::new();
        for (spec, to_stage) in self.property_specs(name).rev() {
            if let Some(edits) = &spec.targets {
                targets.apply(edits, |target| to_stage.map_text(target, paths));
            }
        }
        self.in_own_instance(targets.into_vec())
    }

    pub(crate) fn stage_path(self, opinion: &Opinion, authored: &Path) -> Option<Path> {
        self.in_own_instance(vec![opinion.to_stage.map_text(authored, &self.stage.paths)?]).pop()
    }

    fn in_own_instance(self, mut targets: Vec<Path>) -> Vec<Path> {
        let paths = &self.stage.paths;
        if self.is_instance_proxy() && !targets.is_empty() {
            // They lead into the instances that were composed first. Move them into ours.
            let moves: Vec<(Path, Path)> = (self.ancestry().skip(1))
                .filter_map(|above| Some((paths.to_path(above.record().prototype?), above.path())))
                .collect();
            for target in &mut targets {
                if let Some(moved) =
                    moves.iter().find_map(|(old, new)| target.replace_prefix(old, new))
                {
                    *target = moved;
                }
            }
        }
        targets
    }

    fn ancestry(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |prim| prim.parent())
    }

    fn place(self) -> Place {
        self.stage.places[self.index()]
    }

    pub(crate) fn stage(self) -> &'a Stage {
        self.stage
    }

    pub(crate) fn record(self) -> &'a Record {
        &self.stage.tree.records[self.source()]
    }

    pub(crate) fn opinions(self) -> &'a [Opinion] {
        let range = &self.record().opinions;
        &self.stage.tree.opinions[range.start as usize..range.end as usize]
    }

    pub(crate) fn spec(self, opinion: &Opinion) -> Option<&'a PrimSpec> {
        match opinion.source {
            Source::Spec(layer, id) => Some(&self.stage.layers[layer.index()][id]),
            Source::Clips(_) => None,
        }
    }

    pub(crate) fn layers_and_specs(
        self,
    ) -> impl DoubleEndedIterator<Item = (&'a Layer, &'a PrimSpec)> {
        self.opinions().iter().filter_map(move |opinion| {
            let Source::Spec(layer, id) = opinion.source else { return None };
            let layer = &*self.stage.layers[layer.index()];
            Some((layer, &layer[id]))
        })
    }

    fn specs(self) -> impl DoubleEndedIterator<Item = (&'a PrimSpec, &'a Mapping)> {
        let opinions = self.opinions().iter();
        opinions.filter_map(move |opinion| Some((self.spec(opinion)?, &opinion.to_stage)))
    }

    pub(crate) fn property_specs(
        self,
        name: &str,
    ) -> impl DoubleEndedIterator<Item = (&'a PropertySpec, &'a Mapping)> {
        self.specs().filter_map(move |(spec, to_stage)| Some((spec.property(name)?, to_stage)))
    }
}

impl fmt::Debug for Prim<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prim({})", self.path())
    }
}
