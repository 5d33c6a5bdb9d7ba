//! Our own frame on two threads.

use hierarchy::Transform;
use hierarchy::glam::DMat4;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use renew_benches::{Contender, Ours2d, Ours3d};
use renew_scene::Fixed;

/// A contender that can share its writes among the threads of the current pool.
pub trait Shares: Contender + Send {
    fn move_all_in_chunks(&mut self, step: f32);
}

impl Shares for Ours3d {
    fn move_all_in_chunks(&mut self, step: f32) {
        let chunks: Vec<_> = self.world.store_mut::<Transform>().chunks_mut().collect();
        chunks.into_par_iter().for_each(|chunk| chunk.for_each(|(_, it)| it.translation.x += step));
    }
}

impl Shares for Ours2d {
    fn move_all_in_chunks(&mut self, step: f32) {
        let step = Fixed::from_f64(step.into());
        let chunks: Vec<_> = self.locals.chunks_mut().collect();
        chunks.into_par_iter().for_each(|chunk| chunk.for_each(|(_, it)| it.translation.x += step));
    }
}

/// A contender on a pool of its own.
pub struct Pooled<C>(C, ThreadPool);

impl<C> Pooled<C> {
    pub fn new(contender: C, threads: usize) -> Self {
        Self(contender, ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
    }
}

impl<C: Shares> Contender for Pooled<C> {
    fn move_all(&mut self, step: f32) {
        self.1.install(|| self.0.move_all_in_chunks(step));
    }

    fn move_some(&mut self, nodes: &[usize], step: f32) {
        self.0.move_some(nodes, step);
    }

    fn reparent(&mut self, node: usize, parent: usize) {
        self.0.reparent(node, parent);
    }

    fn propagate(&mut self) {
        self.1.install(|| self.0.propagate());
    }

    fn matrix(&self, node: usize) -> DMat4 {
        self.0.matrix(node)
    }
}
