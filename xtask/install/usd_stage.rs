//! A user's program that depends on `usd_stage` alone.

fn main() {
    let stage = usd_stage::Stage::open("orrery.usda").unwrap();
    assert_eq!(stage.prim("/Orrery/Sun").unwrap().type_name(), "Sphere");
}
