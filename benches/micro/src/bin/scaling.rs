//! The subject of `cargo xtask scaling`: `scaling 2d|3d SHAPE|loop NODES`, or
//! `scaling build BUILD NODES`.
//!
//! It prints the name of each phase, and runs it inside `phase`, where Callgrind counts.

use std::env;
use std::process::ExitCode;

use hierarchy::Parent;
use renew_benches::{Build, Contender, Ours2d, Ours3d, Scene, Shape};

#[inline(never)]
fn phase(work: &mut dyn FnMut()) {
    work();
    // Not a tail call, which would end the count at once.
    std::hint::black_box(());
}

/// Phases whose names start with "each" may cost in proportion to the scene. The others may not.
fn run(contender: &mut dyn Contender, scene: &Scene, is_loop: bool) {
    let mut count = |name: &str, edit: &dyn Fn(&mut dyn Contender)| {
        println!("{name}");
        phase(&mut || {
            edit(contender);
            contender.propagate();
        });
    };
    let leaf = scene.parents.len() - 1;
    count("each: first pass", &|_| ());
    count("each: all moved", &|contender| contender.move_all(0.25));
    count("idle", &|_| ());
    if !is_loop {
        count("one leaf moved", &|contender| contender.move_some(&[leaf], 0.25));
        // A world's first checked edit looks it over for loops.
        count("each: first reparent", &|contender| contender.reparent(leaf, leaf / 3));
        count("one leaf reparented", &|contender| contender.reparent(leaf, leaf / 2));
    }
}

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let [space, shape, nodes] = args.as_slice() else { return usage() };
    let Ok(nodes @ 3..) = nodes.parse() else { return usage() };
    if let ("build", Some(build)) = (space.as_str(), Build::named(shape, nodes)) {
        println!("each: linked, despawned");
        phase(&mut || build.link_and_despawn());
        return ExitCode::SUCCESS;
    }
    let is_loop = shape == "loop";
    let named = Shape::ALL.into_iter().find(|known| known.name() == *shape);
    let Some(shape) = named.or(is_loop.then_some(Shape::Chain)) else { return usage() };
    let scene = Scene::new(shape, nodes);
    match space.as_str() {
        "2d" => {
            let mut ours = Ours2d::new(&scene);
            if is_loop {
                ours.reparent(0, nodes - 1);
            }
            run(&mut ours, &scene, is_loop);
        }
        "3d" => {
            let mut ours = Ours3d::new(&scene);
            if is_loop {
                ours.world.store_mut().overwrite(ours.nodes[0], Parent(ours.nodes[nodes - 1]));
            }
            run(&mut ours, &scene, is_loop);
        }
        _ => return usage(),
    }
    ExitCode::SUCCESS
}

fn usage() -> ExitCode {
    eprintln!("usage: scaling 2d|3d flat|tree|rigs|shuffled|chain|loop NODES");
    eprintln!("       scaling build {} NODES", Build::NAMES.join("|"));
    ExitCode::FAILURE
}
