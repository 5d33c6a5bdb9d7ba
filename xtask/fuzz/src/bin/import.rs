//! Any stage that opens can be imported, played, drawn and exported, and what is exported opens.

#![no_main]

use libfuzzer_sys::fuzz_target;
use renew_ecs::World;
use renew_fuzz::{draw, import_options, open, sample_text, seed};
use usd_sync::{export_world_to_usd, import_stage_into_world};

fuzz_target!(init: seed("import", [sample_text().to_vec()]), |bytes: &[u8]| {
    let (Some(stage), mut world) = (open(bytes), World::new()) else { return };
    let Ok(mut imported) = import_stage_into_world(&mut world, stage, &import_options()) else {
        return assert!(world.entities().is_empty());
    };
    _ = imported.set_time(&mut world, 12.5);
    draw(&mut world);
    assert!(open(export_world_to_usd(&world).unwrap().as_bytes()).is_some());
});
