//! What an export of an imported stage does not say as the stage did.

use hierarchy::LightKind;
use usd_stage::Prim;

use crate::content::Content;
use crate::names::REAL_NAME;
use crate::node::{DEFAULT_PRIM, KIND, VISIBILITY, default_prim};
use crate::pose::{NEGLIGIBLE, is_far, widen};
use crate::schema::{API_SCHEMAS, Class, LIGHT_SCHEMAS, applied_schemas, schema_of};
use crate::unheld::Unheld;
use crate::xform::{INVERT, ORDER, op_order};
use crate::{ImportedStage, Report, Units};

/// Metadata that is in a component, or whose effect is.
const HELD_OF_STAGE: [&str; 3] = ["metersPerUnit", "primOrder", "upAxis"];
const HELD_OF_PRIM: [&str; 6] = ["active", API_SCHEMAS, "clipSets", "clips", KIND, "primOrder"];

const LOOK_SCHEMAS: [&str; 2] = ["MaterialBindingAPI", "SkelBindingAPI"];

impl ImportedStage {
    /// Returns what was not imported, and an export of the world will lack: properties, and then
    /// metadata and applied schemas.
    ///
    /// An override layer keeps them. Costs a pass over every property of the stage.
    pub fn left_out(&self) -> Report {
        let mut report = Report::default();
        let mut metadata = Report::default();
        let has_default = default_prim(&self.stage).is_some();
        for (key, _) in self.stage.metadata().iter() {
            if !(HELD_OF_STAGE.contains(&key.as_str()) || key == DEFAULT_PRIM && has_default) {
                metadata.add(&format!("the metadata {key}"), || "/");
            }
        }
        for prim in self.stage.prims() {
            let mut note = |cause: &str| report.add(cause, || prim.path());
            let held = self.properties_left_out(prim, &mut note);
            if self.rounding_of(prim.index()).is_some_and(|miss| miss > NEGLIGIBLE) {
                note("the double precision of the translation");
            }
            self.metadata_left_out(prim, &held, &mut |cause| metadata.add(cause, || prim.path()));
        }
        report.append(metadata);
        report
    }

    /// Returns the values that mean something else once exported in metres with Y up, because USD
    /// does not scale or turn them with their prim. An export in the stage's own
    /// [`units`](Self::units) keeps their meaning. Costs a pass over the prims.
    pub fn unit_dependent(&self) -> Report {
        const AREAS: [LightKind; 5] = {
            use LightKind as Kind;
            [Kind::SPHERE, Kind::DISK, Kind::RECT, Kind::CYLINDER, Kind::GEOMETRY]
        };
        let mut report = Report::default();
        let is_scaled = self.units.metres_per_unit != Units::WORLD.metres_per_unit;
        for prim in self.stage.prims() {
            let cause = match self.nodes[prim.index()].content.as_deref() {
                Some(Content::Camera(_)) if is_scaled => {
                    "the camera's clippingRange, focusDistance and lens are now read in metres"
                }
                Some(Content::Light(light))
                    if is_scaled && light.normalize.get() && AREAS.contains(&light.kind) =>
                {
                    "inputs:normalize now divides the light's power by its area in square metres"
                }
                Some(_) if self.units.z_up && prim.type_name() == "DomeLight_1" => {
                    "the dome's pole now follows Y, and not Z"
                }
                _ => continue,
            };
            report.add(cause, || prim.path());
        }
        report
    }

    /// Returns the properties that were imported.
    fn properties_left_out<'a>(&self, prim: Prim<'a>, note: &mut dyn FnMut(&str)) -> Vec<&'a str> {
        let schema = schema_of(prim, prim.type_name());
        let is_known = matches!(schema, "" | "Xform" | "Scope")
            || Content::fallback(schema).is_some()
            || self.looks.of(prim.index()).iter().any(|part| part.type_name().is_some());
        let in_content = Content::holds(prim, schema);
        let is_structural = structure(prim, Class::of(schema));
        let is_custom = |name| self.schemas.as_ref().is_some_and(|it| it.has_attribute(name));
        let (in_look, rest): (Vec<_>, Vec<_>) =
            prim.properties().into_iter().partition(|name| self.looks.holds(prim, name));
        for name in in_look {
            if let Some(unheld) = Unheld::of(prim, name).filter(|&it| it != Unheld::Connection) {
                note(&format!("{unheld} of {name}"));
            }
        }
        let (held, others): (Vec<_>, Vec<_>) = (rest.into_iter())
            .partition(|&name| in_content(name) || is_structural(name) || is_custom(name));
        for name in &held {
            // `set_time` plays what is structural.
            let is_lost = |it: &Unheld| *it != Unheld::Animation || !is_structural(name);
            if let Some(unheld) = Unheld::of(prim, name).filter(is_lost) {
                note(&format!("{unheld} of {name}"));
            }
        }
        if is_known {
            others.into_iter().for_each(note);
        } else if !others.is_empty() {
            note(&format!("the properties of type {schema}"));
        }
        held
    }

    fn metadata_left_out(&self, prim: Prim<'_>, held: &[&str], note: &mut dyn FnMut(&str)) {
        let content = self.nodes[prim.index()].content.as_deref();
        for key in prim.metadata_keys().into_iter().filter(|key| !HELD_OF_PRIM.contains(key)) {
            note(&format!("the metadata {key}"));
        }
        for schema in applied_schemas(prim).iter().filter(|it| !LOOK_SCHEMAS.contains(&it.as_str()))
        {
            if !(matches!(content, Some(Content::Light(_))) && LIGHT_SCHEMAS.contains(&&**schema)) {
                note(&format!("the applied schema {schema}"));
            }
        }
        for attribute in held.iter().filter_map(|name| prim.attribute(name)) {
            for key in attribute.metadata_keys() {
                let is_held = key == "interpolation"
                    && (matches!(content, Some(Content::Mesh(_)))
                        || attribute
                            .metadata(key)
                            .is_some_and(|it| it.as_str() == Some("constant")));
                if !is_held {
                    note(&format!("the metadata {key} of {}", attribute.name()));
                }
            }
        }
    }

    /// Returns how far an export's translation is from the stage's.
    fn rounding_of(&self, prim: usize) -> Option<f64> {
        let far = self.nodes[prim].pose.filter(is_far)?.transform.translation;
        Some(widen(far).distance(self.exact_matrix(prim)?.translation))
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
