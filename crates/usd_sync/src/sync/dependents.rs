//! Which prims are composed from which others.
//!
//! An override layer joins the source's own layer stack. So an opinion on `/Chair/Leg` also reaches
//! `/Copy/Leg` if `/Copy` references, inherits or specializes `/Chair`. That prim is a *dependent*.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use usd_stage::{Prim, Stage};

/// By prim index. Arcs to classes and other prims that have no entity are of no concern.
#[derive(Debug, Default)]
pub(super) struct Dependents {
    holders_by_target: BTreeMap<usize, Vec<usize>>,
    holders: BTreeSet<usize>,
}

impl Dependents {
    pub(super) fn new(stage: &Stage) -> Self {
        let mut dependents = Self::default();
        for (holder, target) in
            stage.prims().flat_map(|it| it.local_arcs().map(move |arc| (it, arc)))
        {
            let is_other = |it: &Prim<'_>| it.is_listed() && it.index() != holder.index();
            if let Some(target) = stage.prim(target.as_str()).filter(is_other) {
                dependents
                    .holders_by_target
                    .entry(target.index())
                    .or_default()
                    .push(holder.index());
                dependents.holders.insert(holder.index());
            }
        }
        dependents
    }

    pub(super) fn is_empty(&self) -> bool {
        self.holders.is_empty()
    }

    /// Returns the other prims that an opinion on `prim` reaches.
    pub(super) fn of<'s>(&self, stage: &'s Stage, prim: Prim<'s>) -> Vec<Prim<'s>> {
        let mut reached = Vec::new();
        let mut below = String::new();
        for target in lineage(prim).take_while(|_| !self.is_empty()) {
            for &holder in self.holders_by_target.get(&target.index()).into_iter().flatten() {
                let path = stage.prim_at(holder).map(|holder| format!("{}{below}", holder.path()));
                reached.extend(path.and_then(|path| stage.prim(&path)).filter(|it| it.is_listed()));
            }
            below = format!("/{}{below}", target.name());
        }
        reached
    }

    /// Returns whether an opinion on another prim may reach `prim`.
    pub(super) fn contains(&self, prim: Prim<'_>) -> bool {
        !self.is_empty() && lineage(prim).any(|above| self.holders.contains(&above.index()))
    }
}

/// Returns `prim` and then its ancestors.
pub(super) fn lineage(prim: Prim<'_>) -> impl Iterator<Item = Prim<'_>> {
    successors(Some(prim), |prim| prim.parent())
}
