//! Prints the heap that a million nodes hold, caches included, and fails above the budget.

use std::process::ExitCode;

use renew_benches::{Contender, Edit, Frame, Ours2d, Ours3d, Scene, Shape};

const NODES: usize = 1_000_000;

/// After every kind of frame has grown its buffers.
fn bytes_a_node<C: Contender>(edits: &[Edit], build: impl FnOnce() -> C) -> f64 {
    let mut held = None;
    let heap = allocation_counter::measure(|| {
        let contender = held.insert(build());
        contender.propagate();
        for edit in edits {
            contender.apply(edit);
            contender.propagate();
        }
    });
    let list_of_handles = size_of::<hierarchy::Entity>();
    heap.bytes_current as f64 / NODES as f64 - list_of_handles as f64
}

fn main() -> ExitCode {
    let mut fits = true;
    for shape in [Shape::Tree, Shape::Rigs] {
        let scene = Scene::new(shape, NODES);
        let frames = [Frame::Few, Frame::Reparent, Frame::All];
        let edits: Vec<Edit> = frames.iter().flat_map(|frame| frame.edits(&scene, 2)).collect();
        for (space, bytes, budget) in [
            ("2d", bytes_a_node(&edits, || Ours2d::new(&scene)), 128.0),
            ("3d", bytes_a_node(&edits, || Ours3d::new(&scene)), 176.0),
        ] {
            println!("{space} {}: {bytes:.1} bytes a node, of a budget of {budget}", shape.name());
            fits &= bytes <= budget;
        }
    }
    if fits { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
