//! Prints the heap that a scene holds, caches included, and how often its steady frames allocate. It
//! fails above the budget.

use std::process::ExitCode;

use allocation_counter::measure;
use renew_benches::{Contender, Frame, Ours2d, Ours3d, Scene, Shape};

/// After every kind of frame has grown its buffers. Returns whether the scene is within budget.
fn weigh<C: Contender>(
    name: &str,
    scene: &Scene,
    frames: &[Frame],
    build: fn(&Scene) -> C,
    budget: f64,
) -> bool {
    let edits = Vec::from_iter(frames.iter().flat_map(|frame| frame.edits(scene, 2)));
    let play = |contender: &mut C| {
        for edit in &edits {
            contender.apply(edit);
            contender.propagate();
        }
    };
    let mut held = None;
    let heap = measure(|| {
        let contender = held.insert(build(scene));
        contender.propagate();
        play(contender);
    });
    let (nodes, list_of_handles) = (scene.poses.len(), size_of::<hierarchy::Entity>());
    let bytes = heap.bytes_current as f64 / nodes as f64 - list_of_handles as f64;
    held.iter_mut().for_each(play);
    let allocations = measure(|| held.iter_mut().for_each(play)).count_total;
    println!(
        "{name}, {nodes} nodes: {bytes:.1} bytes a node, of a budget of {budget}; {allocations} \
         allocations in {} steady frames",
        edits.len()
    );
    bytes <= budget && allocations == 0
}

fn main() -> ExitCode {
    let mut fits = true;
    for nodes in [100_000, 1_000_000] {
        for shape in [Shape::Tree, Shape::Rigs] {
            let (scene, shape) = (Scene::new(shape, nodes), shape.name());
            let frames = [Frame::Few, Frame::Reparent, Frame::All, Frame::Turned];
            fits &= weigh(&format!("2d {shape}"), &scene, &frames[..3], Ours2d::new, 128.0);
            fits &= weigh(&format!("3d {shape}"), &scene, &frames, Ours3d::new, 176.0);
        }
    }
    if fits { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
