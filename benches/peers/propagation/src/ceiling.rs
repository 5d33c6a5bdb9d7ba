//! What a second thread can give on this machine, to hold our own ratio against.

use std::hint::black_box;
use std::time::Instant;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// Prints a race of two threads with one, on memory alone and on arithmetic alone.
pub fn race(nodes: usize) {
    // As a frame does, it rewrites 40 bytes a node, and then reads those and rewrites 52 more.
    let (mut locals, mut globals) = (vec![[1_u32; 10]; nodes], vec![[1_u32; 13]; nodes]);
    time("memory alone", || {
        locals.par_chunks_mut(8192).for_each(|part| part.iter_mut().for_each(|it| it[1] ^= 1));
        globals.par_chunks_mut(8192).zip(locals.par_chunks(8192)).for_each(|(globals, locals)| {
            globals.iter_mut().zip(locals).for_each(|(global, local)| global[1] ^= local[1]);
        });
    });
    time("arithmetic alone", || {
        (0..nodes / 8192).into_par_iter().for_each(|_| {
            let step = |numbers: [f32; 32], _| numbers.map(|it| it * 0.5 + 1.0);
            black_box((0..40_000).fold(black_box([1.0; 32]), step));
        });
    });
}

fn time(job: &str, mut work: impl FnMut() + Send) {
    let pools =
        [2, 1].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    let mut best = [u128::MAX; 2];
    for _ in 0..crate::ROUNDS {
        for (pool, best) in pools.iter().zip(&mut best) {
            let mut times = [(); crate::FRAMES_A_ROUND].map(|()| {
                let start = Instant::now();
                pool.install(&mut work);
                start.elapsed().as_nanos()
            });
            times.sort_unstable();
            *best = times[times.len() / 2].min(*best);
        }
    }
    for (name, time) in ["renew", "one thread"].into_iter().zip(best) {
        println!("thread ceiling\tnone\t{job}\t{name}\t{time}\t{time}");
    }
}
