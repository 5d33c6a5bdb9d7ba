//! Any bytes are a patch or an error. A patch applies whole or changes nothing, and what it leaves can be
//! drawn and saved.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use renew_collab::Scene;
use renew_ecs::Patch;
use renew_fuzz::{begin, draw, edits, sealed, seed, unsealed};

static SCENE: LazyLock<Scene> = LazyLock::new(begin);

fuzz_target!(init: seed("patch", edits().iter().map(unsealed)), |content: &[u8]| {
    let Some(patch) = sealed(content) else { return };
    let bytes = patch.to_bytes();
    assert_eq!(Patch::from_bytes(&bytes).unwrap().to_bytes(), bytes);

    let mut world = SCENE.world().try_clone().unwrap();
    if patch.apply(&mut world).is_err() {
        assert_eq!(world.digest(), SCENE.world().digest());
        return;
    }
    world.to_saved().unwrap();
    _ = patch.inverse().apply(&mut world);
    _ = patch.overlay(&mut world);
    draw(&mut world);
});
