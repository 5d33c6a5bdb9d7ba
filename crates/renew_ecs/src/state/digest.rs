//! Checksums of state that are the same on every machine.

use std::hash::Hasher;

use twox_hash::XxHash64;

use crate::{Encoder, Entities, Persist, Store, UnregisteredError, World};

/// XXH64, with seed zero, of everything that was added.
pub(super) struct Digest {
    hasher: XxHash64,
    pending: Encoder,
}

impl Digest {
    /// Values are small, so they are hashed in batches that stay in the first-level cache.
    const BATCH: usize = 8 << 10;

    pub(super) fn new() -> Self {
        Self { hasher: XxHash64::with_seed(0), pending: Encoder::for_digest() }
    }

    pub(super) fn of_store<T: Persist>(store: &Store<T>, entities: &Entities) -> Self {
        let mut digest = Self::new();
        for (entity, value) in store.iter() {
            if entities.is_alive(entity) {
                digest.add(&entity);
                digest.add(value);
            }
        }
        digest
    }

    /// Each of `types` is a name, and the digests of its components and of its resource.
    pub(super) fn of_world<'a>(
        entities: &Entities,
        types: impl Iterator<Item = (&'a str, Option<u64>, Option<u64>)>,
    ) -> u64 {
        let mut digest = Self::new();
        digest.add(&entities.digest());
        for (name, components, resource) in types {
            if components.is_some() || resource.is_some() {
                digest.pending.bytes(name.as_bytes());
                digest.add(&(components, resource));
            }
        }
        digest.finish()
    }

    #[inline]
    pub(super) fn add(&mut self, value: &impl Persist) {
        value.encode(&mut self.pending);
        if self.pending.bytes.len() >= Self::BATCH {
            self.flush();
        }
    }

    #[cfg(feature = "serde")]
    pub(super) fn add_raw(&mut self, bytes: &[u8]) {
        self.flush();
        self.hasher.write(bytes);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.hasher.total_len() == 0 && self.pending.bytes.is_empty()
    }

    pub(super) fn finish(mut self) -> u64 {
        self.flush();
        self.hasher.finish()
    }

    fn flush(&mut self) {
        self.hasher.write(&self.pending.bytes);
        self.pending.bytes.clear();
    }
}

impl Entities {
    /// A portable checksum of who is alive, and of the handles that later spawns will get.
    pub fn digest(&self) -> u64 {
        let mut digest = Digest::new();
        digest.add(&self.slots);
        digest.add(&self.next_handles());
        self.iter().for_each(|entity| digest.add(&entity));
        digest.finish()
    }
}

impl<T: Persist> Store<T> {
    /// A portable checksum of the values of the living `entities`, with their handles.
    pub fn digest(&self, entities: &Entities) -> u64 {
        Digest::of_store(self, entities).finish()
    }
}

impl World {
    /// A checksum of all that [`save`](Self::save) keeps, the same on every machine and in every
    /// release. It reads all the state once.
    ///
    /// It does not depend on the order of registration or insertion, on registered types that
    /// nothing has, on leftovers of dead entities, or on which NaN a float holds. It finds
    /// accidents, and is no defence against a cheat.
    ///
    /// # Errors
    /// If a component or resource is of an unregistered type.
    pub fn digest(&self) -> Result<u64, UnregisteredError> {
        self.check_registered()?;
        let types = self.registry.state.iter().map(|entry| {
            let mut resource = Digest::new();
            let resource =
                entry.kind.encode_resource(self, &mut resource.pending).then(|| resource.finish());
            (entry.name, entry.kind.digest(self), resource)
        });
        Ok(Digest::of_world(&self.entities, types))
    }
}
