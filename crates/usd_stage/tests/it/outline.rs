//! A layer as text that does not depend on the format it was read from.

use usd_stage::layer::{Layer, SpecId};

/// Returns a line for each fact in `layer`, with all arrays decoded.
pub(crate) fn outline(layer: &Layer) -> Vec<String> {
    let mut lines = vec![format!("{:?}", layer.sublayers())];
    let mut stack = vec![(String::new(), SpecId::ROOT)];
    while let Some((path, id)) = stack.pop() {
        let spec = &layer[id];
        lines.push(format!("{path} {:?} {:?} {:?}", spec.specifier, spec.type_name, spec.metadata));
        lines.extend(spec.properties.iter().map(|property| format!("{path} {property:?}")));
        let children = spec.children.iter().rev();
        stack.extend(children.map(|&child| (format!("{path}/{}", layer[child].name), child)));
        let Some(arcs) = &spec.arcs else { continue };
        lines.push(format!("{path} {:?} {:?}", arcs.inherits, arcs.specializes));
        lines.push(format!("{path} {:?} {:?}", arcs.references, arcs.payloads));
        lines.push(format!("{path} {:?} {:?}", arcs.variant_set_names, arcs.variant_selections));
        lines.push(format!("{path} relocates {}", arcs.has_relocates));
        for set in &arcs.variant_sets {
            let variant = |&id: &SpecId| (format!("{path}{{{}={}}}", set.name, layer[id].name), id);
            stack.extend(set.variants.iter().map(variant));
        }
    }
    lines
}
