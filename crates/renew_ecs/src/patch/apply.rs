//! Applying a patch, whole or not at all.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::{CarriedAsset, Edit, Edits, Parts, Patch, PatchError};
use crate::asset::{AnyAsset, AssetKind};
use crate::description::{FieldConverter, Type};
use crate::entities::Birth;
use crate::state::AnyValue;
use crate::{AssetId, DecodeError, Descriptor, Encoder, Entity, StableId, World};

impl Patch {
    /// Makes the change in `world`, at a cost that follows the size of the patch.
    ///
    /// Each field is written whatever it holds now, so the last patch to write one wins, and other
    /// fields are left alone. A reference to an entity that is not alive becomes [`Entity::NULL`].
    ///
    /// # Errors
    /// If it does not fit: a type is not registered, an entity or a component that it changes is
    /// gone, an entity that it makes is there, or a value is not valid or breaks its type's
    /// [rule](Descriptor::with_rule), as a loop of parents does. The world is left as it was.
    pub fn apply(&self, world: &mut World) -> Result<(), PatchError> {
        self.apply_if(world, |_, _| Ok(()))
    }

    /// As [`apply`](Self::apply), unless `allow` objects. That sees the world with all values written,
    /// and the entities that were made or given a value, in order. The made ones have no id yet, the
    /// removed ones are still alive, and the assets are yet to come.
    ///
    /// # Errors
    /// As `apply`, or that of `allow`. The world is left as it was.
    pub fn apply_if<E: From<PatchError>>(
        &self,
        world: &mut World,
        allow: impl FnOnce(&World, &[Entity]) -> Result<(), E>,
    ) -> Result<(), E> {
        world.register_ids();
        self.apply_as(Mode::Strict, world, &HashMap::new(), allow)
    }

    /// Writes its values wherever there is something to write them to, and makes and removes no entity.
    /// So it can be done again and again, to show a change on top of a state that moves beneath it.
    ///
    /// # Errors
    /// If a type is not registered, or a value is not valid or breaks its type's rule. The world is
    /// left as it was.
    pub fn overlay(&self, world: &mut World) -> Result<(), PatchError> {
        self.apply_as(Mode::Overlaying, world, &HashMap::new(), |_, _| Ok(()))
    }

    /// Makes the checks for a patch from someone who is not trusted, which depend on the types that
    /// `world` has registered and not on its state: each new value must pass [`Type::check`].
    ///
    /// # Errors
    /// If a type is not registered or does not fit, or a value fails. The error names the field.
    pub fn check(&self, world: &World) -> Result<(), PatchError> {
        for (name, edits) in &self.types {
            let ty = patched(world, name)?.ty();
            let converter = edits.converter(&ty).map_err(unfit(name))?;
            for edit in edits.by_owner.values() {
                let edit = upgrade(edit, converter.as_ref()).map_err(unfit(name))?;
                let mut fields = edit.after.iter().flat_map(Parts::iter);
                fields
                    .try_for_each(|(at, bytes)| ty.check_field(at, bytes))
                    .map_err(unfit(name))?;
            }
        }
        Ok(())
    }

    pub(super) fn apply_as<E: From<PatchError>>(
        &self,
        mode: Mode,
        world: &mut World,
        former: &HashMap<StableId, Entity>,
        allow: impl FnOnce(&World, &[Entity]) -> Result<(), E>,
    ) -> Result<(), E> {
        let assets = self.missing_assets(world)?;
        let mut change = Transaction {
            world,
            mode,
            former,
            born: Vec::new(),
            made: HashMap::new(),
            replaced: Vec::new(),
        };
        let outcome = change.run(self).map_err(E::from);
        match outcome.and_then(|it| allow(change.world, &it.written).map(|()| it)) {
            Ok(Outcome { born, doomed, .. }) => {
                born.into_iter().for_each(|(entity, id)| _ = world.insert(entity, id));
                doomed.into_iter().for_each(|entity| _ = world.despawn(entity));
                assets.into_iter().for_each(|(table, id, asset)| table.insert(world, id, asset));
                Ok(())
            }
            Err(error) => {
                change.roll_back();
                Err(error)
            }
        }
    }

    fn missing_assets(&self, world: &World) -> Result<Vec<ReadyAsset>, PatchError> {
        let mut missing = Vec::new();
        for (&id, CarriedAsset { table: name, data }) in &self.assets {
            let descriptor = world.descriptor(name).filter(|it| it.assets.is_some());
            let Some(Descriptor { kind, assets: Some(table), .. }) = descriptor else {
                return Err(PatchError::UnknownName(name.to_string()));
            };
            if kind.value(world, None).and_then(|held| table.get(held, id)).is_none() {
                missing.push((table, id, table.adopt(id, data).map_err(unfit(name))?));
            }
        }
        Ok(missing)
    }
}

type ReadyAsset = (&'static dyn AssetKind, AssetId, Arc<dyn AnyAsset>);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Strict,
    /// Only values are written, and what is gone is passed over.
    Overlaying,
    /// The world is as the patch expects it. It returns to a state that it has had, rules or no rules.
    Retracing,
    /// What has changed since the patch was made is left alone.
    Yielding,
}

/// Writes that can all be taken back. Nothing is despawned until they have succeeded.
struct Transaction<'a> {
    world: &'a mut World,
    mode: Mode,
    /// The handles that the patch's ids had, if it was made in this world.
    former: &'a HashMap<StableId, Entity>,
    born: Vec<(Entity, Birth)>,
    /// The ids of those, which they are given last, so that the world's index stays fresh.
    made: HashMap<StableId, Entity>,
    /// Each value that was there, with its type and its owner.
    replaced: Vec<(Descriptor, Option<Entity>, Option<AnyValue>)>,
}

/// What is left to do once all values are written.
struct Outcome {
    born: Vec<(Entity, StableId)>,
    doomed: Vec<Entity>,
    /// Those that were made or given a value, in order.
    written: Vec<Entity>,
}

impl Transaction<'_> {
    fn run(&mut self, patch: &Patch) -> Result<Outcome, PatchError> {
        let has_lives = self.mode != Mode::Overlaying;
        let (removed, made) = (patch.removed().filter(|_| has_lives), patch.made());
        let doomed = removed.filter_map(|id| self.living(id).transpose());
        let doomed = doomed.collect::<Result<Vec<_>, _>>()?;
        let born = made.filter(|_| has_lives).filter_map(|id| self.make(id).transpose());
        let born = born.collect::<Result<Vec<_>, _>>()?;
        let by_type = patch.types.iter().map(|(name, edits)| self.write_all(name, edits));
        let by_type = by_type.collect::<Result<Vec<_>, _>>()?;

        let mut written: Vec<_> = born.iter().map(|&(entity, _)| entity).collect();
        for (descriptor, owners) in by_type {
            if let Some(rule) = descriptor.rule.filter(|_| self.mode != Mode::Retracing) {
                doomed.iter().for_each(|&entity| self.remove(descriptor, Some(entity)));
                rule(self.world, &owners).map_err(unfit(descriptor.name))?;
            }
            written.extend(owners);
        }
        written.sort_unstable();
        written.dedup();
        Ok(Outcome { born, doomed, written })
    }

    fn roll_back(self) {
        for (descriptor, owner, value) in self.replaced.into_iter().rev() {
            descriptor.kind.put(self.world, owner, value);
        }
        self.born
            .into_iter()
            .rev()
            .for_each(|(entity, birth)| self.world.entities.unspawn(entity, birth));
    }

    fn find(&self, id: StableId) -> Option<Entity> {
        self.made.get(&id).copied().or_else(|| self.world.entity_with_id(id))
    }

    /// Returns `None` if the entity is gone, and that is allowed.
    fn living(&self, id: StableId) -> Result<Option<Entity>, PatchError> {
        match self.find(id) {
            None if self.mode == Mode::Strict => Err(PatchError::Missing(id)),
            found => Ok(found),
        }
    }

    fn make(&mut self, id: StableId) -> Result<Option<(Entity, StableId)>, PatchError> {
        if self.find(id).is_some() {
            return if self.mode == Mode::Strict { Err(PatchError::Taken(id)) } else { Ok(None) };
        }
        let (entity, birth) = self.world.entities.respawn(self.former.get(&id).copied());
        self.born.push((entity, birth));
        self.made.insert(id, entity);
        Ok(Some((entity, id)))
    }

    /// Returns the type, and the entities that were given a value of it.
    fn write_all(
        &mut self,
        name: &str,
        edits: &Edits,
    ) -> Result<(Descriptor, Vec<Entity>), PatchError> {
        let descriptor = patched(self.world, name)?;
        let ty = descriptor.ty();
        let converter = edits.converter(&ty).map_err(unfit(name))?;
        let mut written = Vec::new();
        for (&id, edit) in &edits.by_owner {
            let owner = match id {
                StableId::NULL => None,
                _ => match self.living(id)? {
                    None => continue,
                    entity => entity,
                },
            };
            let edit = upgrade(edit, converter.as_ref()).map_err(unfit(name))?;
            self.write(descriptor, &ty, owner, &edit).map_err(unfit(name))?;
            written.extend(owner.filter(|_| edit.after.is_some()));
        }
        Ok((descriptor, written))
    }

    fn write(
        &mut self,
        descriptor: Descriptor,
        ty: &Type,
        owner: Option<Entity>,
        edit: &Edit,
    ) -> Result<(), DecodeError> {
        let now = descriptor.kind.value(self.world, owner).map(|value| {
            let mut output = Encoder::new();
            descriptor.kind.encode(value, &mut |entity| entity, &mut output);
            Parts::of(ty, &output.bytes)
        });
        let is_foreign = matches!(self.mode, Mode::Strict | Mode::Overlaying);
        let read = |whole: &Parts| {
            let bytes = whole.joined();
            let value = descriptor.kind.read(&bytes)?;
            // Or it could write a field that it does not list.
            if is_foreign && Parts::of(ty, &bytes) != *whole {
                return Err(DecodeError::new("a field is not the length of its value"));
            }
            Ok(value)
        };
        // Parts with handles in place of ids. Only a whole value can be decoded to find them.
        let localise = |parts: &Parts| -> Result<Parts, DecodeError> {
            if !ty.can_name_entities() {
                return Ok(parts.clone());
            }
            let value = now.as_ref().map_or_else(|| read(parts), |now| read(&parts.over(now)))?;
            let mut output = Encoder::new();
            descriptor.kind.encode(
                &*value,
                &mut |id| self.handle(StableId(id.to_bits())),
                &mut output,
            );
            Ok(Parts::of(ty, &output.bytes).only(|place| parts.get(place).is_some()))
        };
        let is_yielding = self.mode == Mode::Yielding;
        let value = match (&now, &edit.before, &edit.after) {
            (None, Some(_), Some(_)) if self.mode == Mode::Strict => {
                return Err(DecodeError::new("the component that it changes is gone"));
            }
            (None, Some(_), _) | (_, None, None) => return Ok(()),
            (Some(_), None, Some(_)) if is_yielding => return Ok(()),
            (Some(now), Some(before), None) if is_yielding && *now != localise(before)? => {
                return Ok(());
            }
            (Some(_), Some(_), None) => None,
            (_, None, Some(after)) => Some(localise(after)?),
            (Some(now), Some(before), Some(after)) => {
                let expected = is_yielding.then(|| localise(before)).transpose()?;
                let is_untouched =
                    |place| expected.as_ref().is_none_or(|it| it.get(place) == now.get(place));
                Some(localise(after)?.only(is_untouched).over(now))
            }
        };
        if value != now {
            let value = value.as_ref().map(read).transpose()?;
            self.replaced.push((descriptor, owner, descriptor.kind.put(self.world, owner, value)));
        }
        Ok(())
    }

    fn remove(&mut self, descriptor: Descriptor, owner: Option<Entity>) {
        self.replaced.push((descriptor, owner, descriptor.kind.put(self.world, owner, None)));
    }

    fn handle(&self, id: StableId) -> Entity {
        // After a load, a former handle may be another entity's.
        let dead = || self.former.get(&id).copied().filter(|&it| !self.world.is_alive(it));
        self.find(id).or_else(dead).unwrap_or(Entity::NULL)
    }
}

fn patched(world: &World, name: &str) -> Result<Descriptor, PatchError> {
    let descriptor = world.descriptor(name).filter(Descriptor::is_patched);
    descriptor.ok_or_else(|| PatchError::UnknownName(name.to_owned()))
}

impl Edits {
    /// Returns `None` if their type is still the `present` one.
    fn converter<'a>(
        &'a self,
        present: &'a Type,
    ) -> Result<Option<FieldConverter<'a>>, DecodeError> {
        (*present != *self.ty).then(|| FieldConverter::new(&self.ty, present)).transpose()
    }
}

/// Rewrites an edit, if it was made before its type changed.
fn upgrade<'a>(
    edit: &'a Edit,
    converter: Option<&FieldConverter<'_>>,
) -> Result<Cow<'a, Edit>, DecodeError> {
    let Some(converter) = converter else { return Ok(Cow::Borrowed(edit)) };
    let is_whole = edit.before.is_none() || edit.after.is_none();
    let side = |parts: &Option<Parts>| -> Result<_, DecodeError> {
        let Some(parts) = parts else { return Ok(None) };
        let fields = converter.convert(&parts.iter().collect::<Vec<_>>(), is_whole)?;
        Ok(Some(fields.iter().map(|(place, bytes)| (*place, &**bytes)).collect()))
    };
    Ok(Cow::Owned(Edit { before: side(&edit.before)?, after: side(&edit.after)? }))
}

fn unfit(name: &str) -> impl Fn(DecodeError) -> PatchError {
    move |cause| PatchError::Unfit { name: name.to_owned(), cause }
}
