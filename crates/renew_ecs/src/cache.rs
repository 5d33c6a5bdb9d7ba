use std::any::Any;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Component, World};

type Shared = Arc<dyn Any + Send + Sync>;

/// A world's derived data, one value a type.
///
/// A cache is out of the list while it is being written, so a panic loses it and leaves none half
/// done. Readers hold an `Arc` and no lock, so they may nest.
#[derive(Default)]
pub(crate) struct Caches(Mutex<Vec<Shared>>);

fn take<C: Component + Default>(caches: &mut Vec<Shared>) -> Arc<C> {
    let at = caches.iter().position(|cache| cache.is::<C>());
    at.and_then(|at| caches.swap_remove(at).downcast().ok()).unwrap_or_default()
}

/// Only a leaked [`Cached`] can still share a stale cache. Starting afresh is always right.
fn exclusive<C: Default>(cache: &mut Arc<C>) -> &mut C {
    if Arc::strong_count(cache) > 1 {
        *cache = Arc::default();
    }
    Arc::get_mut(cache).expect("nothing else can reach this cache")
}

/// A derived cache that is up to date for as long as its world is borrowed.
#[derive(Debug)]
pub struct Cached<'w, C>(Arc<C>, PhantomData<&'w World>);

impl<C> Clone for Cached<'_, C> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0), PhantomData)
    }
}

impl<C> Deref for Cached<'_, C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        &self.0
    }
}

impl World {
    /// Reads the world's cache of type `C`, after calling `refresh` on it unless it `is_fresh`.
    ///
    /// A cache holds only what can be derived from the world: it is never saved or digested, and may
    /// be reset to its default at any time. Both closures run under the lock on this world's caches,
    /// so they must not read another.
    pub fn cache<C: Component + Default>(
        &self,
        is_fresh: impl FnOnce(&C) -> bool,
        refresh: impl FnOnce(&mut C),
    ) -> Cached<'_, C> {
        let mut caches = self.caches.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut cache = take::<C>(&mut caches);
        if !is_fresh(&cache) {
            refresh(exclusive(&mut cache));
        }
        caches.push(cache.clone());
        Cached(cache, PhantomData)
    }

    /// Lends the world together with its cache of type `C`, as it was last left, without locking.
    ///
    /// The cache is out of the world meanwhile: asking for `C` again inside `work` builds another.
    pub fn with_cache<C: Component + Default, R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut C) -> R,
    ) -> R {
        let mut cache = take::<C>(self.caches_mut());
        let result = work(self, exclusive(&mut cache));
        let caches = self.caches_mut();
        caches.retain(|other| !other.is::<C>());
        caches.push(cache);
        result
    }

    fn caches_mut(&mut self) -> &mut Vec<Shared> {
        self.caches.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}
