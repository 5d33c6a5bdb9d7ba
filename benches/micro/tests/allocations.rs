//! Once its buffers have grown, a frame allocates nothing.

use allocation_counter::measure;
use renew_benches::{Contender, Frame, Ours2d, Ours3d, Scene, Shape};

fn check<C: Contender>(build: fn(&Scene) -> C) {
    for shape in Shape::ALL {
        let scene = Scene::new(shape, 2_000);
        let mut contender = build(&scene);
        assert!(measure(|| contender.propagate()).count_total > 0, "the counter counts");
        for frame in Frame::ALL {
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
    check(Ours2d::new);
}

#[test]
fn steady_3d_frames_do_not_allocate() {
    check(Ours3d::new);
}
