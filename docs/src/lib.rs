//! The manual's code. Each guide's program is a doctest, which runs in `docs/`.

#[cfg(test)]
#[expect(unused, reason = "it is only compiled")]
mod reference;

#[cfg(doctest)]
mod guides {
    #[doc = include_str!("../guides/another-ecs.md")]
    mod another_ecs {}
    #[doc = include_str!("../guides/component.md")]
    mod component {}
    #[doc = include_str!("../guides/editor.md")]
    mod editor {}
    #[doc = include_str!("../guides/game.md")]
    mod game {}
    #[doc = include_str!("../guides/renderer.md")]
    mod renderer {}
    #[doc = include_str!("../guides/shared-scene.md")]
    mod shared_scene {}
}
