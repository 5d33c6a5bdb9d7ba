//! What the stage is composed from, beside the source's files.
//!
//! Choices, duplicates and parked edits lie over the source in a draft layer, so that what they bring
//! is read, played and compared like any other prim. A save folds the world's edits into that draft.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use renew_ecs::{Entity, World};
use usd_stage::layer::ListEdit;
use usd_stage::write::{Draft, Literal, Role, Spec, Statement, asset_path_in};
use usd_stage::{FileWatch, OpenOptions, Prim, Reference, Specifier, Stage, UsdError};

use super::composition::{AssetReference, Composition, Parked};
use super::dependents::lineage;
use crate::SyncError;
use crate::names::numbered;

/// USD has no way to say in a layer that a payload is unloaded, so we use an attribute.
const UNLOADED: &str = "renew:unloaded";
/// The scope of the grafts that have an ancestor with a transform.
const NESTED: &str = "Nested";

#[derive(Clone, Debug)]
pub(super) struct Structure {
    /// The root layer's.
    pub(super) file: PathBuf,
    /// The override layer that is being resumed, which stands for `file`.
    pub(super) resumed: Option<Draft>,
    /// The caller's, but for what the choices override.
    pub(super) options: OpenOptions,
    caller: OpenOptions,
    /// The root prim that holds the grafts. It has no entity.
    pub(super) nursery: String,
    /// By path. One whose entity has died stays, for an undo.
    pub(super) grafts: BTreeMap<String, Graft>,
    /// By path.
    pub(super) choices: BTreeMap<String, Choice>,
    parked: (Parked, Draft),
}

/// A prim that the source lacks: a duplicate, or a new one with references. Wherever its entity is,
/// the prim is in the nursery, and so it counts as moved.
#[derive(Clone, Debug)]
pub(super) struct Graft {
    pub(super) root: Entity,
    /// The entity's `SourcePrim::prim`.
    pub(super) key: u64,
    /// The path of the prim that it is a duplicate of.
    pub(super) original: Option<String>,
    /// Whether it refers to that, and so cannot do without it.
    pub(super) needs_original: bool,
    specs: Draft,
}

/// A [`Composition`], with what it takes to author it.
#[derive(Clone, Debug)]
pub(super) struct Choice {
    entity: Entity,
    composition: Composition,
    spec: Spec,
    /// The instances above the prim, which would ignore it.
    opened: Vec<String>,
}

impl Structure {
    pub(super) fn new(file: PathBuf, resumed: Option<Draft>, options: &OpenOptions) -> Self {
        let (nursery, grafts, choices, parked) = Default::default();
        let (caller, options) = (options.clone(), options.clone());
        Self { file, resumed, options, caller, nursery, grafts, choices, parked }
    }

    /// Returns whether the source's files are all there is.
    pub(super) fn is_plain(&self) -> bool {
        self.resumed.is_none()
            && self.grafts.is_empty()
            && self.choices.is_empty()
            && self.parked.1.is_empty()
    }

    pub(super) fn draft(&self) -> Draft {
        let mut draft = self.draft_of_prims();
        for selection in &self.options.variants {
            let (set, variant) = (selection.set.clone(), selection.variant.clone());
            draft.entry(selection.prim.as_str()).selections.insert(set, variant);
        }
        self.choices.iter().for_each(|(path, choice)| choice.author(&mut draft, path));
        draft
    }

    /// Leaves out the choices, which go with the entities.
    fn draft_of_prims(&self) -> Draft {
        let mut draft = self.resumed.clone().unwrap_or_default();
        for (path, graft) in &self.grafts {
            draft.entry(&self.nursery).specifier = Specifier::Def;
            if let Some((scope, _)) = path.rsplit_once('/').filter(|it| it.0 != self.nursery) {
                let scope = draft.entry(scope);
                (scope.specifier, scope.type_name) = (Specifier::Def, "Xform".to_owned());
            }
            draft.fold(path, graft.specs.clone());
        }
        if !self.parked.1.is_empty() {
            draft.fold("", self.parked.1.clone());
        }
        draft
    }

    /// Reads no file that an `earlier` stage has, and adds the others to `watch`.
    pub(super) fn compose(
        &mut self,
        earlier: Option<&Stage>,
        watch: &mut FileWatch,
    ) -> Result<Stage, UsdError> {
        self.options.variants.clone_from(&self.caller.variants);
        self.options.variants.retain(|it| {
            let choice = self.choices.get(it.prim.as_str());
            choice.is_none_or(|choice| !choice.composition.variants.contains_key(&it.set))
        });
        let role = if self.resumed.is_some() { Role::Root } else { Role::Session };
        let draft = self.draft();
        let marked = draft.iter().filter_map(|(path, spec)| {
            let mark = spec.body.iter().find(|it| it.key == UNLOADED)?;
            Some((usd_stage::Path::parse(path)?, mark.text.ends_with("false")))
        });
        let marked = BTreeMap::from_iter(marked);
        self.options.payloads =
            self.caller.payloads.clone().into_iter().chain(marked.clone()).collect();
        let stage = draft.compose(role, &self.file, &self.options, earlier, watch)?;

        // A mark reaches a prim that has moved by a reference to where it was.
        let misloaded = stage.prims().take_while(|_| !marked.is_empty()).filter_map(|prim| {
            let loads = !prim.attribute(UNLOADED)?.default_value()?.as_bool()?;
            (prim.payload_is_loaded()? != loads).then(|| (prim.path(), loads))
        });
        let misloaded = Vec::from_iter(misloaded);
        if misloaded.is_empty() {
            return Ok(stage);
        }
        self.options.payloads.extend(misloaded);
        draft.compose(role, &self.file, &self.options, Some(&stage), watch)
    }

    /// Makes `root` a duplicate of `original`, or else a prim with nothing in it.
    pub(super) fn graft(
        &mut self,
        stage: &Stage,
        (root, key): (Entity, u64),
        original: Option<Prim<'_>>,
        is_topmost: bool,
    ) {
        if self.nursery.is_empty() {
            let is_free = |name: &str| stage.root().child(name).is_none();
            self.nursery = format!("/{}", numbered("Renew_Added", &mut 0, is_free));
        }
        let scope = if is_topmost { String::new() } else { format!("/{NESTED}") };
        let from = original.map(|it| it.path().to_string());
        let name = original.map_or("Reference", |it| it.name());
        let path = format!("{}{scope}/{name}_{}", self.nursery, self.grafts.len());
        let mut graft = Graft {
            root,
            key,
            original: from.clone(),
            needs_original: false,
            specs: Draft::default(),
        };
        match from {
            // A copy of our own specs needs no reference to them, so copies of copies make no chain.
            Some(from) if original.is_some_and(Draft::owns) => {
                graft.specs = self.draft_of_prims().subtree(&from);
                graft
                    .specs
                    .map_paths(|_, _, target| Some(format!("{path}{}", below(target, &from)?)));
                if let Some(first) = self.grafts.get(&from) {
                    graft.original.clone_from(&first.original);
                    graft.needs_original = first.needs_original;
                }
            }
            Some(from) => {
                graft.specs.entry("").references.set(ListEdit::Prepend, vec![format!("<{from}>")]);
                graft.needs_original = true;
            }
            None => {}
        }
        graft.specs.entry("").specifier = Specifier::Def;
        self.grafts.insert(path, graft);
    }

    /// Takes over the choices of the `entities` of `stage`'s prims. Those of the dead stand, since what
    /// they brought may live on elsewhere. Returns whether any changed.
    pub(super) fn follow_choices(
        &mut self,
        world: &World,
        stage: &Stage,
        entities: &[Entity],
    ) -> Result<bool, SyncError> {
        let before = self.choices.len();
        self.choices.retain(|path, choice| {
            let Some(prim) = stage.prim(path) else { return false };
            // A choice can make its own prim inactive, and must not then be undone by that.
            let entity = entities.get(prim.index()).copied().unwrap_or(choice.entity);
            let own = world.get::<Composition>(entity);
            !world.is_alive(entity)
                || own.is_some_and(|it| prim.is_listed() || *it == choice.composition)
        });
        let mut is_changed = self.choices.len() != before;
        for prim in stage.prims() {
            let Some(composition) = world.get(entities[prim.index()]) else { continue };
            let path = prim.path().to_string();
            let old = self.choices.get(&path);
            if old.is_none_or(|old| old.composition != *composition) {
                let choice =
                    Choice::new((entities[prim.index()], composition), prim, old, &self.file)?;
                self.choices.insert(path, choice);
                is_changed = true;
            }
        }
        Ok(is_changed)
    }

    pub(super) fn has_choice(&self, prim: Prim<'_>, composition: Option<&Composition>) -> bool {
        match self.choices.is_empty() {
            true => composition.is_none(),
            false => {
                self.choices.get(prim.path().as_str()).map(|it| &it.composition) == composition
            }
        }
    }

    pub(super) fn has_parked(&self, world: &World) -> bool {
        world.resource().map_or(self.parked.1.is_empty(), |it: &Parked| *it == self.parked.0)
    }

    /// Returns whether that changed anything.
    pub(super) fn follow_parked(&mut self, world: &World) -> Result<bool, UsdError> {
        if self.has_parked(world) {
            return Ok(false);
        }
        self.parked = match world.resource::<Parked>() {
            Some(parked) => (parked.clone(), self.parse(&parked.layer)?),
            None => Default::default(),
        };
        Ok(true)
    }

    /// Adds to the parked edits, and returns the resource that the world must then have.
    pub(super) fn park(&mut self, edits: Draft) -> Parked {
        self.parked.1.fold("", edits);
        self.parked.0.layer = self.parked.1.text();
        self.parked.0.clone()
    }

    pub(super) fn parse(&self, layer: &str) -> Result<Draft, UsdError> {
        Draft::parse(&self.file.display().to_string(), layer.as_bytes(), &self.options.limits)
    }
}

impl Choice {
    fn new(
        (entity, composition): (Entity, &Composition),
        prim: Prim<'_>,
        old: Option<&Self>,
        file: &Path,
    ) -> Result<Self, SyncError> {
        let mut spec = Spec::default();
        spec.selections.clone_from(&composition.variants);
        spec.body.extend(composition.loaded.map(|loaded| {
            let mut mark =
                Statement::field(&format!("custom bool {UNLOADED}"), Literal::Bool(!loaded));
            UNLOADED.clone_into(&mut mark.key);
            mark
        }));
        let spell = |it: &AssetReference| {
            let target = usd_stage::Path::parse(&it.prim).filter(|it| it.property_name().is_none());
            let asset = asset_path_in(&it.asset, file, file).filter(|it| !it.is_empty());
            match asset.filter(|_| target.is_some() || it.prim.is_empty()) {
                Some(asset) => Ok(Reference::new(asset, target).to_string()),
                None => Err(SyncError::Refused {
                    path: prim.path().to_string(),
                    reason: format!("USD cannot spell a reference to @{}@<{}>", it.asset, it.prim),
                }),
            }
        };
        let added = composition.references.iter().map(spell).collect::<Result<_, _>>()?;
        spec.references.set(ListEdit::Prepend, added);

        // One that was removed before is no longer on the prim, to be spelt from there.
        let present = prim.references().into_iter().map(|it| ((&it).into(), it.to_string()));
        let is_removed = |it: &(AssetReference, _)| composition.removed_references.contains(&it.0);
        let mut removed = Vec::from_iter(present.filter(is_removed).map(|it| it.1));
        let earlier = old.iter().flat_map(|old| old.spec.references.items(ListEdit::Delete));
        let spellings = Vec::from_iter(
            composition
                .removed_references
                .iter()
                .map(|it| Reference::new(&it.asset, usd_stage::Path::parse(&it.prim)).to_string()),
        );
        let is_wanted = |text: &&String| {
            spellings.iter().any(|it| *text == it || text.starts_with(&format!("{it} (")))
        };
        removed.extend(earlier.filter(is_wanted).cloned());
        spec.references.set(ListEdit::Delete, removed);

        let mut opened = old.map(|old| old.opened.clone()).unwrap_or_default();
        for instance in lineage(prim).skip(1).filter(|it| it.is_instance()) {
            super::layer::check_openable(instance)?;
            opened.push(instance.path().to_string());
        }
        Ok(Self { entity, composition: composition.clone(), spec, opened })
    }

    pub(super) fn author(&self, draft: &mut Draft, path: &str) {
        let (target, mut spec) = (draft.entry(path), self.spec.clone());
        // A reference of the draft's own needs no deletion to remember it by.
        let mut deleted = spec.references.items(ListEdit::Delete).to_vec();
        deleted.retain(|it| !target.forget_reference(it));
        spec.references.set(ListEdit::Delete, deleted);
        target.fold(spec);
        for instance in &self.opened {
            draft.entry(instance).set("instanceable", Literal::Bool(false));
        }
    }
}

/// Returns the rest of `path`, if it is `prefix` or leads below it.
pub(super) fn below<'p>(path: &'p str, prefix: &str) -> Option<&'p str> {
    path.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
}
