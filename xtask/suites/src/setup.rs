//! The ways to run a pass, none of which may change its result.

use std::fmt;

use hierarchy::Kernel;
use hierarchy::renew_tree::Propagator;
use renew_ecs::World;
use renew_scene::Propagated;

/// One propagation of a world, in 2D or 3D.
pub type Pass = fn(&mut World) -> Propagated;

/// What calls a [`Pass`]. Tests put a faulty one here, to show that the suites notice.
pub type Wrapper = fn(&mut World, Pass) -> Propagated;

/// A kernel and a number of threads.
#[derive(Clone, Copy)]
pub struct Setup {
    pub(crate) kernel: Kernel,
    /// With `None`, everything is left as a user finds it.
    pub(crate) threads: Option<usize>,
    pub(crate) wrapper: Wrapper,
}

impl Setup {
    /// The default, then every kernel of this CPU on every number of threads of this build.
    pub fn all() -> Vec<Self> {
        let counts: &[usize] = if cfg!(feature = "parallel") { &[1, 2, 8] } else { &[1] };
        let forced = Kernel::available().into_iter().flat_map(|kernel| {
            counts.iter().map(move |&count| Self {
                kernel,
                threads: Some(count),
                ..Self::default()
            })
        });
        std::iter::once(Self::default()).chain(forced).collect()
    }

    /// The default, with every pass called through `wrapper`.
    pub fn wrapped(wrapper: Wrapper) -> Self {
        Self { wrapper, ..Self::default() }
    }

    /// A propagator that splits even these small scenes between threads.
    pub(crate) fn propagator(&self) -> Propagator {
        self.threads.map_or_else(Propagator::default, |_| Propagator::with_grain(32))
    }

    /// Runs `work` on a pool with this many threads.
    pub(crate) fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        #[cfg(feature = "parallel")]
        if let Some(count) = self.threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build();
            return pool.expect("threads can be started").install(work);
        }
        work()
    }
}

impl Default for Setup {
    fn default() -> Self {
        Self { kernel: Kernel::default(), threads: None, wrapper: |world, pass| pass(world) }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.threads {
            Some(count) => write!(f, "{:?}/{count}", self.kernel),
            None => f.write_str("default"),
        }
    }
}
