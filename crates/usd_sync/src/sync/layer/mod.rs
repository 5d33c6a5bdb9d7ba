//! The override layer: which prim specs it needs, and what each must say.
//!
//! A moved prim is deactivated at its old path, and defined at the new one by an internal reference
//! to the old. That carries every opinion along, and unlike a reference to the source's file it
//! still sees the rest of the stage, so material bindings keep their targets.

mod corrections;
mod fold;
mod header;
mod isolate;
mod links;
mod ops;
mod text;
mod verify;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use hierarchy::SiblingOrder;
use hierarchy::glam::DAffine3;
use usd_stage::Prim;
use usd_stage::write::{self, Draft, UsdaWriter};

pub(super) use self::header::report_unrepeatable;
pub(super) use self::links::Link;
use super::UsdSyncService;
use super::dependents::lineage;
use super::edit::{Key, Opinions};
use crate::SyncError;
use crate::look::Collected;
use crate::pose::is_far;

pub(super) fn write(
    service: &UsdSyncService,
    source_asset: &str,
    location: &Path,
) -> Result<String, SyncError> {
    let mut draft = (!service.structure.is_plain()).then(|| service.structure.draft());
    let lifted = draft.as_mut().map(|draft| fold::liftable(service, draft)).unwrap_or_default();
    let attempt = |lifted| {
        let mut plan = Plan::new(service, draft.as_ref(), lifted);
        plan.add_all()?;
        let mut text = plan.text(plan.header(source_asset))?;
        if let Some(draft) = &draft {
            text = plan.fold(draft.clone(), &text, location)?;
        }
        // The check reads the source's files, which must still be those that the edits were made to.
        if service.edits.has_moves() && !service.source_changed() {
            verify::check_moves(service, &text, location)?;
        }
        Ok(text)
    };
    // Moving a spec can close a loop of arcs that a reference to it does not.
    let has_choice = !lifted.is_empty();
    let text = attempt(lifted)
        .or_else(|error| if has_choice { attempt(BTreeSet::new()) } else { Err(error) });
    text.map_err(|error| match error {
        SyncError::Refused { path, reason } => {
            let entity = service.source.entity(&path);
            SyncError::Refused {
                path: entity.map_or(path, |it| service.name_in_reports(it)),
                reason,
            }
        }
        other => other,
    })
}

/// Returns the edits alone, as a layer with no metadata.
pub(super) fn opinions(service: &UsdSyncService) -> Result<String, SyncError> {
    let draft = service.structure.draft();
    let mut plan = Plan::new(service, Some(&draft), BTreeSet::new());
    plan.add_all()?;
    plan.text(UsdaWriter::new(&[]))
}

/// An index into [`Plan::specs`].
type SpecId = usize;
const ROOT: SpecId = 0;

#[derive(Default)]
struct Spec<'a> {
    name: &'a str,
    /// The entity whose prim this is. There is none for a spec that only removes a prim, or only
    /// leads to a variant selection.
    key: Option<Key>,
    /// The source's prim at the same path.
    site: Option<Prim<'a>>,
    children: Vec<SpecId>,
    active: Option<bool>,
    /// Whether it says `instanceable = false`.
    opened: bool,
    order: Option<Vec<&'a str>>,
    /// Relationships and connections to author, each with the source prim that has it.
    links: BTreeMap<&'a str, Prim<'a>>,
    /// Attributes that it used to inherit, each with the ancestor that has it.
    inherits: BTreeMap<&'a str, Prim<'a>>,
    /// The material that it had by a collection.
    collected: Option<Collected>,
    selections: Vec<(&'a str, &'a str)>,
    /// Whether it repeats the source prim's `xformOpOrder`.
    keeps_ops: bool,
    /// Whether it repeats the source prim's type.
    keeps_type: bool,
    /// Whether it repeats the source prim's `kind`.
    keeps_kind: bool,
    /// API schemas that it keeps applied, or not, as in the source.
    keeps_schemas: BTreeMap<&'a str, bool>,
    /// Attributes whose source values it repeats, with a declaration for those that have none.
    keeps: BTreeMap<&'a str, &'a str>,
}

struct Plan<'a> {
    service: &'a UsdSyncService,
    /// What the layer will be folded into.
    draft: Option<&'a Draft>,
    /// The moved prims that need no reference, since their specs in the draft will move.
    lifted: BTreeSet<usize>,
    specs: Vec<Spec<'a>>,
    by_name: HashMap<(SpecId, &'a str), SpecId>,
    /// `None` for an entity that has no prim.
    by_key: HashMap<Key, Option<SpecId>>,
    /// Whether a prim may have moved under a parent so far off that the last bit of that parent's
    /// rotation or scale would displace it.
    is_exact: bool,
    corrections: HashMap<Key, DAffine3>,
}

impl<'a> Plan<'a> {
    fn new(service: &'a UsdSyncService, draft: Option<&'a Draft>, lifted: BTreeSet<usize>) -> Self {
        let site = Some(service.source.stage.root());
        let root = Spec { key: Some(Key::ROOT), site, ..Spec::default() };
        let by_key = HashMap::from([(Key::ROOT, Some(ROOT))]);
        let mut poses = service.source.nodes.iter().filter_map(|node| node.pose);
        let corrections = corrections::corrections(&service.source, &service.edits);
        let is_exact =
            !corrections.is_empty() || service.edits.has_moves() && poses.any(|pose| is_far(&pose));
        Self {
            service,
            draft,
            lifted,
            specs: vec![root],
            by_name: HashMap::new(),
            by_key,
            is_exact,
            corrections,
        }
    }

    fn add_all(&mut self) -> Result<(), SyncError> {
        self.add_edits()?;
        self.add_links();
        if self.draft.is_none() {
            self.add_selections();
        }
        self.isolate_dependents()?;
        self.open_instances()
    }

    fn prim(&self, index: usize) -> Prim<'a> {
        self.service.source.prim(index)
    }

    fn child(&mut self, parent: SpecId, name: &'a str) -> SpecId {
        *self.by_name.entry((parent, name)).or_insert_with(|| {
            let site = self.specs[parent].site.and_then(|prim| prim.child(name));
            let id = self.specs.len();
            self.specs.push(Spec { name, site, ..Spec::default() });
            self.specs[parent].children.push(id);
            id
        })
    }

    /// Returns the spec of an entity's prim, if it has a prim, adding it and its ancestors' at need.
    fn spec(&mut self, key: Key) -> Option<SpecId> {
        let (mut missing, mut spec) = (Vec::new(), None);
        for key in self.service.lineage(key) {
            if let Some(&known) = self.by_key.get(&key) {
                spec = known;
                break;
            }
            missing.push(key);
        }
        for key in missing.into_iter().rev() {
            spec = spec.map(|parent| self.child(parent, self.service.name_of(key)));
            spec.inspect(|&id| self.specs[id].key = Some(key));
            self.by_key.insert(key, spec);
        }
        spec
    }

    fn add_edits(&mut self) -> Result<(), SyncError> {
        let UsdSyncService { edits, source, .. } = self.service;
        let mut reordered = BTreeSet::new();
        for (key, edit) in edits.iter() {
            let prim = key.prim().map(|prim| self.prim(prim));
            let is_lifted = key.prim().is_some_and(|prim| self.lifted.contains(&prim));
            if let Some(prim) = prim.filter(|_| edit.gone || edit.place.is_some() && !is_lifted)
                && let Some(parent) = self.spec(Key::parent_of(prim))
            {
                let vacated = self.child(parent, prim.name());
                self.specs[vacated].active = Some(false);
            }
            if (edit.place.is_some() || edit.opinions != Opinions::default())
                && let Some(spec) = self.spec(key)
                && let Some(prim) = prim.filter(|_| edit.place.is_some())
            {
                self.check_move(prim)?;
                if !is_lifted {
                    // It references a prim that is now inactive, and has an arc that it did not have.
                    self.specs[spec].active = Some(true);
                    self.specs[spec].opened = !prim.is_instance()
                        && prim.metadata("instanceable").and_then(|it| it.as_bool()) == Some(true);
                }
                self.carry_inherited(spec, prim);
            }
            if edit.place.is_some() || edit.order.is_some() {
                reordered.extend(edits.parent(source, key));
            }
        }
        for parent in reordered {
            self.add_order(parent, false);
        }
        Ok(())
    }

    /// Refuses a move that a reference cannot make without loss.
    fn check_move(&self, moved: Prim<'a>) -> Result<(), SyncError> {
        let UsdSyncService { source, dependents, .. } = self.service;
        check_openable(moved)?;
        let new_ancestors =
            || self.service.lineage(Key::Prim(moved.index())).skip(1).filter_map(Key::prim);
        for holder in lineage(moved).skip(1).filter(|above| above.metadata("clips").is_some()) {
            if new_ancestors().all(|above| above != holder.index()) {
                let reason = format!("cannot leave {}, whose value clips drive it", holder.path());
                return Err(refusal(moved, reason));
            }
        }
        for above in new_ancestors().take_while(|_| !dependents.is_empty()) {
            let is_carried =
                |dependent: &Prim<'_>| lineage(*dependent).any(|it| it.index() == moved.index());
            if dependents.of(&source.stage, self.prim(above)).iter().any(is_carried) {
                let above = self.prim(above).path();
                return Err(refusal(
                    moved,
                    format!("cannot go under {above}, which it is made of"),
                ));
            }
        }
        Ok(())
    }

    /// Orders the children of `parent`, if USD would not put them so by itself or if `always`.
    fn add_order(&mut self, parent: Key, always: bool) {
        let UsdSyncService { edits, source, .. } = self.service;
        let mut placed: Vec<_> = edits.placed_under(parent).collect();
        placed.sort_by_key(|&key| self.rank(key));
        // New prims come last, unless an order in the draft or an old name draws them elsewhere.
        let holder = parent.prim().map(|prim| self.prim(prim));
        let is_ordered = |draft: &Draft| {
            let spec = holder.and_then(|it| draft.get(it.path().as_str().trim_end_matches('/')));
            spec.is_some_and(|spec| spec.body.iter().any(|it| it.key == write::Spec::ORDER))
        };
        let is_back =
            |&key: &Key| holder.is_some_and(|it| it.child(self.service.name_of(key)).is_some());
        let always = always
            || !placed.is_empty() && self.draft.is_some_and(is_ordered)
            || placed.iter().any(is_back);
        let mut all: Vec<_> = edits.staying_under(source, parent).chain(placed).collect();
        if (always || !all.is_sorted_by_key(|&key| self.rank(key)))
            && let Some(spec) = self.spec(parent)
        {
            all.sort_by_key(|&key| self.rank(key));
            let names = all.into_iter().map(|key| self.service.name_of(key));
            self.specs[spec].order = Some(names.collect());
        }
    }

    /// Returns what siblings are sorted by in the world.
    fn rank(&self, key: Key) -> (SiblingOrder, u32) {
        let UsdSyncService { edits, source, .. } = self.service;
        let order = edits.get(key).and_then(|edit| edit.order);
        let order = order.or(key.prim().map(|prim| source.orders[prim]));
        (order.unwrap_or_default(), key.entity(source).index())
    }

    /// The caller's variant selections go at the source's paths, from where moves pick them up.
    fn add_selections(&mut self) {
        for selection in &self.service.options.stage.variants {
            let names = selection.prim.prim_names();
            let spec = names.fold(ROOT, |parent, name| self.child(parent, name));
            let selections = &mut self.specs[spec].selections;
            selections.retain(|(set, _)| *set != selection.set);
            selections.push((&selection.set, &selection.variant));
        }
    }

    /// An instance ignores opinions below it, so one that has any stops being an instance.
    fn open_instances(&mut self) -> Result<(), SyncError> {
        let UsdSyncService { source, dependents, .. } = self.service;
        for id in 0..self.specs.len() {
            let spec = &self.specs[id];
            let says_more = |&child: &SpecId| {
                self.specs[child].key.is_some() || self.specs[child].active.is_some()
            };
            if let Some(prim) = spec.key.and_then(Key::prim).map(|prim| self.prim(prim))
                && prim.is_instance()
                && (spec.order.is_some() || spec.children.iter().any(says_more))
            {
                check_openable(prim)?;
                let reached = spec.site.map(|site| dependents.of(&source.stage, site));
                reached.into_iter().flatten().try_for_each(check_openable)?;
                self.specs[id].opened = true;
            }
        }
        Ok(())
    }
}

pub(super) fn check_openable(prim: Prim<'_>) -> Result<(), SyncError> {
    if prim.hides_child_opinions() {
        let reason = "this instance ignores overrides on its children, which the edit would revive";
        return Err(refusal(prim, reason.to_owned()));
    }
    Ok(())
}

fn refusal(prim: Prim<'_>, reason: String) -> SyncError {
    SyncError::Refused { path: prim.path().to_string(), reason }
}
