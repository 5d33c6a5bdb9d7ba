use std::fmt;
use std::sync::Arc;

use super::AnyAsset;
use super::trie::Trie;
use crate::description::{Describer, Type};
use crate::{Asset, AssetId, DecodeError, Decoder, Described, Encoder, Persist};

/// A world's assets of one kind, by content. Keep it as a resource, and register it by
/// [`Descriptor::of_assets`](crate::Descriptor::of_assets).
///
/// Equal assets are held once. One stays until it is removed, whether or not anything names it: see
/// [`World::collect_assets`](crate::World::collect_assets). A clone takes constant time and allocates
/// nothing, so a snapshot pays nothing for assets; a look-up or an edit takes logarithmic time.
///
/// ```
/// use renew_ecs::{Asset, AssetId, Assets, DecodeError, Descriptor, Persist, World};
///
/// struct Sound(Vec<u8>);
///
/// impl Asset for Sound {
///     const TABLE: &str = "game.Sounds";
///
///     fn write(&self, output: &mut dyn FnMut(&[u8])) {
///         output(&self.0);
///     }
///
///     fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
///         Ok(Self(bytes.to_vec()))
///     }
/// }
///
/// #[derive(Clone, Persist)]
/// #[persist(name = "game.Speaker")]
/// struct Speaker { sound: AssetId }
///
/// let mut world = World::new();
/// world.register_descriptor(Descriptor::of::<Speaker>())?;
/// world.register_descriptor(Descriptor::of_assets::<Assets<Sound>>())?;
///
/// let sound = world.resource_or_default::<Assets<Sound>>().insert(Sound(vec![0; 44_100]));
/// let radio = world.spawn_with((Speaker { sound },));
/// assert_eq!(world.collect_assets()?, 0);
/// world.despawn(radio);
/// assert_eq!(world.collect_assets()?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Assets<A> {
    entries: Trie<Arc<A>>,
    len: usize,
}

/// A resource that holds the assets of one kind: [`Assets`], or a type around it.
pub trait AssetTable: Described + Default {
    /// The kind.
    type Asset: Asset;

    /// The assets.
    fn assets(&self) -> &Assets<Self::Asset>;

    /// The assets, to edit.
    fn assets_mut(&mut self) -> &mut Assets<Self::Asset>;
}

impl<A: Asset> Assets<A> {
    /// An empty table. It allocates nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `asset` unless it is here already, and returns its name. It is read once, to hash it.
    pub fn insert(&mut self, asset: impl Into<Arc<A>>) -> AssetId {
        let asset = asset.into();
        let id = AssetId::of(&*asset);
        self.insert_hashed(id, asset);
        id
    }

    /// The asset with this name, if it is here.
    pub fn get(&self, id: AssetId) -> Option<&Arc<A>> {
        self.entries.get(&id)
    }

    /// Takes out the asset with this name, if it is here.
    pub fn remove(&mut self, id: AssetId) -> Option<Arc<A>> {
        let asset = self.get(id)?.clone();
        self.entries.remove(&id, 0);
        self.len -= 1;
        Some(asset)
    }

    /// Removes every asset for which `keep` returns false.
    pub fn retain(&mut self, mut keep: impl FnMut(AssetId) -> bool) {
        let unwanted: Vec<_> = self.iter().map(|(id, _)| id).filter(|&id| !keep(id)).collect();
        unwanted.into_iter().for_each(|id| _ = self.remove(id));
    }

    /// Adds the assets of `other`, without hashing them again.
    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(id, asset)| self.insert_hashed(id, asset.clone()));
    }

    /// The assets, in order of their names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (AssetId, &Arc<A>)> {
        let mut entries = self.entries.iter();
        (0..self.len).map(move |_| {
            let (id, asset) = &**entries.next().expect("the length is the number of entries");
            (*id, asset)
        })
    }

    /// Visits, in order, each asset that was added since `earlier` was cloned from this table, and
    /// with `None` each that was removed. The cost follows their number.
    ///
    /// To follow a table, keep such a clone as you would a [`Cursor`](crate::Cursor). The answer is
    /// as right for any other table, at the cost of reading both.
    pub fn changes_since<'a>(
        &'a self,
        earlier: &Self,
        mut visit: impl FnMut(AssetId, Option<&'a Arc<A>>),
    ) {
        Trie::differences(Some(&earlier.entries), Some(&self.entries), 0, &mut visit);
    }

    /// How many assets are here.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no asset is here.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(super) fn insert_hashed(&mut self, id: AssetId, asset: Arc<A>) {
        if self.get(id).is_none() {
            self.entries.insert(Arc::new((id, asset)));
            self.len += 1;
        }
    }
}

impl<A: Asset> AssetTable for Assets<A> {
    type Asset = A;

    fn assets(&self) -> &Self {
        self
    }

    fn assets_mut(&mut self) -> &mut Self {
        self
    }
}

impl<A: Asset> Described for Assets<A> {
    const NAME: &'static str = A::TABLE;
}

impl<A: Asset> Persist for Assets<A> {
    fn encode(&self, output: &mut Encoder) {
        output.sequence(self.iter(), |(id, asset), output| {
            if output.is_digest() {
                id.encode(output);
            } else {
                output.bytes(&asset.to_bytes());
            }
        });
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let mut table = Self::new();
        input
            .sequence(|input| A::read(input.bytes()?).map(|asset| _ = table.insert(asset)))
            .map(|()| table)
    }

    fn describe(describer: &mut Describer) -> Type {
        describer.of::<Vec<Vec<u8>>>()
    }
}

impl<A> Default for Assets<A> {
    fn default() -> Self {
        Self { entries: Trie::Empty, len: 0 }
    }
}

impl<A> Clone for Assets<A> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), len: self.len }
    }
}

impl<A> fmt::Debug for Assets<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.entries.iter().map(|entry| entry.0)).finish()
    }
}
