//! Splines, as USDA spells them.

use super::UsdaWriter;
use super::literal::{dictionary, double, tuple};
use crate::Attribute;
use crate::spline::{ALGORITHMS, Extrapolation, INTERPOLATIONS, Knot, LOOP_MODES, Tangent};

impl UsdaWriter {
    /// Writes the spline that gives `attribute` its value, on the stage's clock, as the attribute
    /// `name`. Returns `false`, and writes nothing, if the value has another source.
    pub fn spline(&mut self, name: &str, attribute: Attribute<'_>) -> bool {
        let Some(spline) = attribute.spline() else { return false };
        self.line(&[attribute.type_name(), " ", name, ".spline = {\n"]);
        self.depth += 1;
        self.line(&[if spline.hermite { "hermite" } else { "bezier" }, ",\n"]);
        for (end, mode) in [("pre: ", spline.pre), ("post: ", spline.post)] {
            self.spline_item(end, |out| extrapolation(out, mode));
        }
        if let Some(inner) = spline.inner_loop {
            let [pre, post] = [inner.pre_loops, inner.post_loops].map(f64::from);
            let numbers = [inner.start, inner.end, pre, post, inner.value_offset];
            self.spline_item("loop: ", |out| tuple(out, numbers, double));
        }
        for one in &spline.knots {
            self.spline_item("", |out| knot(out, one, spline.hermite));
        }
        self.close();
        true
    }

    fn spline_item(&mut self, label: &str, write: impl FnOnce(&mut String)) {
        self.line(&[label]);
        write(&mut self.text);
        self.text.push_str(",\n");
    }
}

fn extrapolation(out: &mut String, mode: Extrapolation) {
    let (words, argument) = match mode {
        Extrapolation::Block => (["none", ""], None),
        Extrapolation::Held => (["held", ""], None),
        Extrapolation::Linear => (["linear", ""], None),
        Extrapolation::Sloped(slope) => (["sloped", ""], Some(slope)),
        Extrapolation::Loop(mode, boundary) => (["loop ", LOOP_MODES[mode as usize].1], boundary),
    };
    out.extend(words);
    if argument.is_some() {
        tuple(out, argument, double);
    }
}

fn knot(out: &mut String, knot: &Knot, hermite: bool) {
    double(out, knot.time);
    out.push_str(": ");
    if let Some(value) = knot.pre_value {
        double(out, value);
        out.push_str(" & ");
    }
    double(out, knot.value);
    out.push_str("; pre");
    tangent(out, knot.pre, hermite);
    out.extend(["; post ", INTERPOLATIONS[knot.interpolation as usize].1]);
    tangent(out, knot.post, hermite);
    if !knot.custom_data.is_empty() {
        out.push_str("; ");
        dictionary(out, &knot.custom_data);
    }
}

fn tangent(out: &mut String, tangent: Tangent, hermite: bool) {
    out.push_str(" (");
    if !hermite {
        double(out, tangent.width);
        out.push_str(", ");
    }
    double(out, tangent.slope);
    if let Some(algorithm) = tangent.algorithm {
        out.extend([", ", ALGORITHMS[algorithm as usize].1]);
    }
    out.push(')');
}
