//! The prims that a collection includes.

use std::collections::{BTreeSet, HashMap};
use std::iter::successors;

use usd_stage::{Path, Prim, Stage};

use crate::Report;

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Exclude,
    Alone,
    Subtree,
}

/// A rule for each prim that is named, by its index.
pub(super) struct Collection(HashMap<usize, Rule>);

impl Collection {
    /// `path` is such as `/A.collection:b`. Returns `None` if the stage has no such collection.
    pub(super) fn read(stage: &Stage, path: &Path, report: &mut Report) -> Option<Self> {
        owner(stage, path)?;
        let (mut rules, mut seen) = (HashMap::new(), BTreeSet::new());
        let mut pending = vec![path.clone()];
        // An outer collection comes before those that it includes, and its word stands.
        while let Some(path) = pending.pop() {
            let Some((prim, name)) = owner(stage, &path) else { continue };
            if !seen.insert(path.to_string()) {
                continue;
            }
            let value = |key| prim.attribute(&format!("{name}:{key}"))?.default_value();
            let is_explicit =
                value("expansionRule").and_then(|it| it.as_str()) == Some("explicitOnly");
            let rule = if is_explicit { Rule::Alone } else { Rule::Subtree };
            for (list, rule) in [("excludes", Rule::Exclude), ("includes", rule)] {
                for target in prim.targets(&format!("{name}:{list}")) {
                    match stage.prim(target.as_str()) {
                        Some(member) => _ = rules.entry(member.index()).or_insert(rule),
                        None => pending.extend((rule != Rule::Exclude).then_some(target)),
                    }
                }
            }
            if value("includeRoot").and_then(|it| it.as_bool()) == Some(true) {
                rules.entry(0).or_insert(rule);
            }
            if rules.is_empty() && value("membershipExpression").is_some() {
                let cause = "a collection's expression is not evaluated, so it binds no material";
                report.add(cause, || prim.path());
            }
        }
        Some(Self(rules))
    }

    pub(super) fn includes(&self, prim: Prim<'_>) -> bool {
        let mut lineage = successors(Some(prim), |prim| prim.parent());
        let verdict = lineage.find_map(|above| match self.0.get(&above.index())? {
            Rule::Exclude => Some(false),
            Rule::Alone => (above.index() == prim.index()).then_some(true),
            Rule::Subtree => Some(true),
        });
        verdict == Some(true)
    }
}

/// Returns the prim that has the collection at `path`, and the prefix of its properties.
fn owner<'a, 'p>(stage: &'a Stage, path: &'p Path) -> Option<(Prim<'a>, &'p str)> {
    let name = path.property_name().filter(|name| name.starts_with("collection:"))?;
    let prim = stage.prim(path.prim().as_str())?;
    crate::schema::has_schema(prim, &name.replacen("collection", "CollectionAPI", 1))
        .then_some((prim, name))
}
