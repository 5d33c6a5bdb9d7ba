use renew_ecs::Persist;
use usd_stage::OpenOptions;
use usd_stage::write::UsdaWriter;

use super::*;

#[derive(Clone, Debug, Default, PartialEq, Persist)]
enum Mood {
    #[default]
    Calm,
    #[persist(name = "stormy")]
    Stormy,
}

/// All that a new built-in would have to say.
#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "renew.Fog")]
struct Fog {
    #[hint(usd = "uniform token fog:mood")]
    mood: Mood,
    label: String,
    #[hint(usd = "float[] fog:density")]
    density: Option<[f32; 1]>,
    layers: Vec<(u8, bool)>,
    #[hint(usd = "color3f fog:tint")]
    tint: Option<[f32; 3]>,
    #[persist(local)]
    drift: u8,
}

#[test]
fn a_described_component_needs_no_code_to_be_written_and_read() {
    let schemas = Schemas::of([Descriptor::of::<Fog>()].into_iter(), None).unwrap().unwrap();
    let (label, layers) = ("a \"bank\"".to_owned(), vec![(7, true)]);
    let fog = Fog { mood: Mood::Stormy, label, density: Some([0.5]), layers, tint: None, drift: 0 };
    let mut world = World::new();
    let [bank, copy] = [world.spawn_with((Fog { drift: 9, ..fog.clone() },)), world.spawn()];

    let mut writer = UsdaWriter::new(&[]);
    writer.def("Xform", "Bank", &[]);
    schemas.attributes_of(&world, bank).for_each(|it| it.write(&mut writer, &|_| None));
    writer.close();
    let text = writer.finish();
    assert!(text.contains("uniform token fog:mood = \"stormy\""), "{text}");
    assert!(text.contains("float[] fog:density = [0.5]"), "{text}");
    assert!(
        text.contains("custom string renew:renew:Fog:label") && !text.contains("tint"),
        "{text}"
    );

    let stage = Stage::from_bytes(text.into_bytes(), "fog.usda", &OpenOptions::default()).unwrap();
    let (place, mut report) = ((&stage, stage.prim("/Bank").unwrap()), Report::default());
    let authored = schemas.read(0, place, 0.0, &mut report).unwrap().unwrap();
    assert!(schemas.writer().put(&mut world, copy, 0, Some(&authored.bytes)) && report.is_empty());
    assert_eq!(world.get(copy), Some(&fog));
}
