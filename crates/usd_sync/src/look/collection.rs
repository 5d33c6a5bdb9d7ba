//! The prims that a collection includes.

use std::collections::{BTreeSet, HashMap};
use std::iter::successors;

use usd_stage::layer::is_identifier;
use usd_stage::{Path, Prim, Stage, Value};

use super::expression::Expression;
use crate::Report;

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Exclude,
    Alone,
    Subtree,
}

pub(super) struct Collection {
    /// For each prim that is named, by its index.
    rules: HashMap<usize, Rule>,
    /// As in Pixar, it counts only if no prim is named.
    expression: Option<Expression>,
}

impl Collection {
    /// `path` is such as `/A.collection:b`. Returns `None` if the stage has no such collection.
    pub(super) fn read(stage: &Stage, path: &Path, report: &mut Report) -> Option<Self> {
        let (outermost, name) = owner(stage, path)?;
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
        }
        let attribute = outermost.attribute(&format!("{name}:membershipExpression"));
        let expression = attribute.filter(|_| rules.is_empty()).and_then(|attribute| {
            let Value::PathExpression(text) = attribute.default_value()? else { return None };
            let place = |prefix: &str| match Path::parse(prefix).filter(|_| prefix.starts_with('/'))
            {
                Some(whole) => attribute.stage_path(&whole),
                None => prefix.split('/').try_fold(outermost.path(), |path, name| match name {
                    "" | "." => Some(path),
                    ".." => path.parent(),
                    _ => is_identifier(name).then(|| path.child(name)),
                }),
            };
            let expression = Expression::parse(text.as_str(), &place);
            if expression.is_none() {
                let cause = "a collection's expression is more than patterns of paths, so it binds \
                             no material";
                report.add(cause, || outermost.path());
            }
            expression
        });
        Some(Self { rules, expression })
    }

    pub(super) fn includes(&self, prim: Prim<'_>) -> bool {
        if let Some(expression) = &self.expression {
            return expression.matches(&prim.path());
        }
        let mut lineage = successors(Some(prim), |prim| prim.parent());
        let verdict = lineage.find_map(|above| match self.rules.get(&above.index())? {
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
