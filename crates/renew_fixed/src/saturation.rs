//! The count of results that had to be clamped.

/// How many results the calling thread has clamped, with those of the workers it waited for.
///
/// Division by zero, a negative square root and a NaN count too; the `checked_*` methods never do.
/// This counts work done, and an incremental pass does less work than a full one, so it is a
/// diagnostic: never let it steer a simulation.
///
/// Without the `std` feature there is one count for the whole program, as wide as `usize`, which
/// can miss clamps made at the same moment on two cores.
#[must_use]
pub fn saturations() -> u64 {
    counter::get()
}

/// Credits the calling thread with the clamps of a worker it waited for.
pub fn add_saturations(count: u64) {
    counter::set(counter::get().wrapping_add(count));
}

/// Runs `work` and returns its clamps, leaving the calling thread's count as it was.
///
/// A worker runs its share of a job so, and whoever waits for it calls [`add_saturations`].
pub fn isolate_saturations<R>(work: impl FnOnce() -> R) -> (R, u64) {
    let before = counter::get();
    let result = work();
    let count = counter::get().wrapping_sub(before);
    counter::set(before);
    (result, count)
}

#[cfg(feature = "std")]
mod counter {
    use std::cell::Cell;

    thread_local! {
        static COUNT: Cell<u64> = const { Cell::new(0) };
    }

    pub(super) fn get() -> u64 {
        COUNT.get()
    }

    pub(super) fn set(count: u64) {
        COUNT.set(count);
    }
}

// Loads and stores of a word are the only atomics that every small target has.
#[cfg(not(feature = "std"))]
mod counter {
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static COUNT: AtomicUsize = AtomicUsize::new(0);

    pub(super) fn get() -> u64 {
        COUNT.load(Relaxed) as u64
    }

    pub(super) fn set(count: u64) {
        COUNT.store(count as usize, Relaxed);
    }
}
