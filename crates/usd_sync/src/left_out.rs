//! What a stage has that no component holds.

use usd_stage::Prim;

use crate::content::Content;
use crate::names::REAL_NAME;
use crate::node::VISIBILITY;
use crate::schema::{Class, schema_of};
use crate::xform::{INVERT, ORDER, op_order};
use crate::{ImportedStage, Report};

impl ImportedStage {
    /// Returns the properties that were not imported, and that an export of the world will lack.
    ///
    /// An override layer keeps them. Costs a pass over every property of the stage.
    pub fn left_out(&self) -> Report {
        let mut report = Report::default();
        for prim in self.stage.prims() {
            let schema = schema_of(prim, prim.type_name());
            let is_known =
                matches!(schema, "" | "Xform" | "Scope") || Content::fallback(schema).is_some();
            let in_content = Content::holds(prim, schema);
            let is_structural = structure(prim, Class::of(schema));
            for name in prim.properties() {
                let cause = if in_content(name) {
                    if !prim.attribute(name).is_some_and(|attribute| attribute.may_vary()) {
                        continue;
                    }
                    format!("the animation of {name}")
                } else if is_structural(name)
                    || self.schemas.as_ref().is_some_and(|it| it.has_attribute(name))
                {
                    continue;
                } else if is_known {
                    name.to_owned()
                } else {
                    report.add(&format!("the properties of type {schema}"), || prim.path());
                    break;
                };
                report.add(&cause, || prim.path());
            }
        }
        report
    }
}

/// Returns a test of whether a property goes into the name, pose or visibility, or follows from the
/// content.
fn structure(prim: Prim<'_>, class: Class) -> impl Fn(&str) -> bool {
    let mut ops: Vec<_> = op_order(prim).iter().map(|op| op.trim_start_matches(INVERT)).collect();
    ops.sort_unstable();
    move |name| match name {
        REAL_NAME | "extent" => true,
        VISIBILITY => class != Class::Inert,
        _ => class == Class::Xformable && (name == ORDER || ops.binary_search(&name).is_ok()),
    }
}
