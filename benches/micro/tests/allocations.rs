//! Once its buffers have grown, a frame allocates nothing.

use allocation_counter::measure;
use hierarchy::SliceScene;
use renew_benches::{Contender, Frame, Interpolated, Ours2d, Ours3d, Scene, Shape, Slices};

fn check<C: Contender>(frames: &[Frame], build: fn(&Scene) -> C) {
    for shape in Shape::ALL {
        let scene = Scene::new(shape, 2_000);
        let mut contender = build(&scene);
        assert!(measure(|| contender.propagate()).count_total > 0, "the counter counts");
        for frame in frames {
            let edits = frame.edits(&scene, 24);
            let mut run = |edits: &[_]| {
                for edit in edits {
                    contender.apply(edit);
                    contender.propagate();
                }
            };
            run(&edits[..16]);
            let steady = measure(|| run(&edits[16..]));
            assert_eq!(steady.count_total, 0, "{shape:?}, {frame:?}");
        }
    }
}

#[test]
fn steady_2d_frames_do_not_allocate() {
    check(&Frame::IN_2D, Ours2d::new);
}

#[test]
fn steady_3d_frames_do_not_allocate() {
    check(&Frame::IN_3D, Ours3d::new);
}

#[test]
fn steady_frames_between_ticks_do_not_allocate() {
    check(&Frame::IN_3D, Interpolated::new);
}

#[test]
fn steady_frames_of_slices_do_not_allocate() {
    check(&Frame::IN_3D, |scene| Slices::new(scene, SliceScene::new()));
}
