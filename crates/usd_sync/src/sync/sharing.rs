//! Which prims are composed from which others.
//!
//! An override layer joins the source's own layer stack. So an opinion on `/Chair/Leg` also reaches
//! `/Copy/Leg` if `/Copy` references, inherits or specializes `/Chair`. That prim is an *echo*.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use usd_stage::{Prim, Stage};

/// By prim index. Arcs to classes and other prims that have no entity are of no concern.
#[derive(Debug, Default)]
pub(super) struct Sharing {
    holders_by_target: BTreeMap<usize, Vec<usize>>,
    holders: BTreeSet<usize>,
}

impl Sharing {
    pub(super) fn of(stage: &Stage) -> Self {
        let mut sharing = Self::default();
        for (holder, target) in
            stage.prims().flat_map(|it| it.local_arcs().map(move |arc| (it, arc)))
        {
            let is_other = |it: &Prim<'_>| it.is_listed() && it.index() != holder.index();
            if let Some(target) = stage.prim(target.as_str()).filter(is_other) {
                sharing.holders_by_target.entry(target.index()).or_default().push(holder.index());
                sharing.holders.insert(holder.index());
            }
        }
        sharing
    }

    pub(super) fn is_empty(&self) -> bool {
        self.holders.is_empty()
    }

    /// Returns the other prims that an opinion on `prim` reaches.
    pub(super) fn echoes<'s>(&self, stage: &'s Stage, prim: Prim<'s>) -> Vec<Prim<'s>> {
        let mut echoes = Vec::new();
        let mut below = String::new();
        for target in lineage(prim).take_while(|_| !self.is_empty()) {
            for &holder in self.holders_by_target.get(&target.index()).into_iter().flatten() {
                let path = stage.prim_at(holder).map(|holder| format!("{}{below}", holder.path()));
                echoes.extend(path.and_then(|path| stage.prim(&path)).filter(|it| it.is_listed()));
            }
            below = format!("/{}{below}", target.name());
        }
        echoes
    }

    /// Returns whether an opinion on another prim may reach `prim`.
    pub(super) fn is_echo(&self, prim: Prim<'_>) -> bool {
        !self.is_empty() && lineage(prim).any(|above| self.holders.contains(&above.index()))
    }
}

/// Returns `prim` and then its ancestors.
pub(super) fn lineage(prim: Prim<'_>) -> impl Iterator<Item = Prim<'_>> {
    successors(Some(prim), |prim| prim.parent())
}
