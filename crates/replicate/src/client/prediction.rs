//! Owned entities, run ahead of the server by the inputs that it has yet to apply.
//!
//! While the server's values are being written and audited, the world holds the server's values. So
//! the rest of the client knows nothing of prediction.

use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;
use std::{fmt, mem};

use renew_ecs::{Component, Described, Entity, World};

use super::Client;
use crate::message::{AnyValue, MAX_PREDICTED};
use crate::wire::items::Receipt;
use crate::{Owner, SchemaError};

type Step = Box<dyn FnMut(&mut World, Entity, &dyn Any) + Send + Sync>;

/// How an input moves an entity, and the components that it moves.
///
/// It applies to the entities that have an [`Owner`] on the client and all those components,
/// 32 at most. The step is run again whenever the server's values arrive, so it should write nothing
/// else. It need not give the server's bits: what it gets wrong lasts one round trip.
pub struct Prediction {
    step: Step,
    input: (TypeId, &'static str),
    components: Vec<Predicted>,
}

struct Predicted {
    name: &'static str,
    position: fn(&Client) -> Option<usize>,
    save: fn(&World, Entity) -> Option<AnyValue>,
    restore: fn(&mut World, Entity, &dyn Any),
}

impl Prediction {
    /// Returns one that runs `step` for each input, as the server does. It has no components yet.
    pub fn new<I: Described>(
        mut step: impl FnMut(&mut World, Entity, &I) + Send + Sync + 'static,
    ) -> Self {
        let step = move |world: &mut World, entity, input: &dyn Any| {
            input.downcast_ref().into_iter().for_each(|input| step(world, entity, input));
        };
        Self { step: Box::new(step), input: (TypeId::of::<I>(), I::NAME), components: Vec::new() }
    }

    /// Adds a replicated component that the step writes.
    #[must_use]
    pub fn with<T: Component + Clone>(mut self) -> Self {
        self.components.push(Predicted {
            name: type_name::<T>(),
            position: Client::position_of::<T>,
            save: |world, entity| Some(Box::new(world.get::<T>(entity)?.clone())),
            restore: |world, entity, value| {
                // The application may have despawned the entity, which an audit will find.
                _ = value.downcast_ref::<T>().map(|value| world.insert(entity, value.clone()));
            },
        });
        self
    }

    fn applies_to(&self, world: &World, entity: Entity) -> bool {
        self.save(world, entity).is_some()
    }

    /// Returns `None` unless the entity is owned, and has every component.
    fn save(&self, world: &World, entity: Entity) -> Option<Vec<AnyValue>> {
        world.get::<Owner>(entity)?;
        self.components.iter().map(|it| (it.save)(world, entity)).collect()
    }

    fn restore(&self, world: &mut World, entity: Entity, values: &[AnyValue]) {
        let pairs = self.components.iter().zip(values);
        pairs.for_each(|(it, value)| (it.restore)(world, entity, &**value));
    }
}

impl fmt::Debug for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let components: Vec<_> = self.components.iter().map(|it| it.name).collect();
        f.debug_struct("Prediction").field("components", &components).finish_non_exhaustive()
    }
}

/// A prediction at work.
pub(super) struct Predictor {
    prediction: Prediction,
    /// Of its components, in the registry.
    positions: Vec<usize>,
    /// For each entity that is ahead, the values that are not in the world: the server's, or the
    /// predicted ones while it is rewound.
    aside: BTreeMap<Entity, Vec<AnyValue>>,
    is_rewound: bool,
}

impl Predictor {
    fn rewind(&mut self, world: &mut World) {
        if mem::replace(&mut self.is_rewound, true) {
            return;
        }
        self.aside.retain(|&entity, values| {
            let predicted = self.prediction.save(world, entity);
            self.prediction.restore(world, entity, values);
            predicted.map(|predicted| *values = predicted).is_some()
        });
    }
}

impl Client {
    /// Has [`send_input`](Self::send_input) move the owned entities at once, and
    /// [`end_batch`](Self::end_batch) correct them. `None` ends that.
    ///
    /// `on_set` hooks and audits see the server's values, so a prediction is no divergence.
    ///
    /// # Errors
    /// If the input or a component is not registered, or there is no component. Nothing is changed.
    pub fn set_prediction(
        &mut self,
        world: &mut World,
        prediction: Option<Prediction>,
    ) -> Result<(), SchemaError> {
        let predictor = prediction.map(|it| self.predictor_for(it)).transpose()?;
        if let Some(mut old) = mem::replace(&mut self.predictor, predictor) {
            old.rewind(world);
        }
        Ok(())
    }

    /// Returns whether the server is yet to be seen to apply every input.
    pub fn is_ahead(&self) -> bool {
        self.connection.exchange.inputs.unapplied() != 0
            || self.predictor.as_ref().is_some_and(|it| !it.aside.is_empty())
    }

    fn predictor_for(&self, prediction: Prediction) -> Result<Predictor, SchemaError> {
        let (id, name) = prediction.input;
        let refusal = |reason| Err(SchemaError::Message { name: name.into(), reason });
        if self.replica.replicator.messages.input().is_none_or(|input| input.id != id) {
            return refusal("is not the registered input");
        } else if prediction.components.is_empty() {
            return refusal("is given no component to predict");
        }
        let position = |it: &Predicted| {
            let (component, reason) = (it.name.into(), "is predicted, but not replicated".into());
            (it.position)(self).ok_or(SchemaError::Component { component, reason })
        };
        let positions = prediction.components.iter().map(position).collect::<Result<_, _>>()?;
        Ok(Predictor { prediction, positions, aside: BTreeMap::new(), is_rewound: false })
    }

    /// Puts the server's values back, until the batch ends.
    pub(super) fn rewind(&mut self, world: &mut World) {
        self.predictor.iter_mut().for_each(|predictor| predictor.rewind(world));
    }

    /// Takes one step with a new input.
    pub(super) fn predict(&mut self, world: &mut World, input: &dyn Any) {
        self.reconcile(world);
        let Some(mut predictor) = self.predictor.take() else { return };
        let Predictor { prediction, aside, .. } = &mut predictor;
        aside.retain(|&entity, _| prediction.applies_to(world, entity));
        for (entity, _) in world.query::<&Owner>() {
            if aside.len() < MAX_PREDICTED && !aside.contains_key(&entity) {
                aside.extend(prediction.save(world, entity).map(|values| (entity, values)));
            }
        }
        aside.keys().for_each(|&entity| (prediction.step)(world, entity, input));
        self.predictor = Some(predictor);
    }

    /// Undoes a rewind: replays from the server's values, where it is known which inputs they show.
    pub(super) fn reconcile(&mut self, world: &mut World) {
        let Some(mut predictor) = self.predictor.take_if(|it| it.is_rewound) else { return };
        let Predictor { prediction, positions, aside, .. } = &mut predictor;
        let inputs = &self.connection.exchange.inputs;
        aside.retain(|&entity, values| {
            let Some(servers) = prediction.save(world, entity) else {
                return false;
            };
            let predicted = mem::replace(values, servers);
            let shown = inputs.receipts.iter().rfind(|it| self.shows(it, entity, positions));
            let Some(applied) = shown.map(|it| it.applied).or((inputs.count() == 0).then_some(0))
            else {
                prediction.restore(world, entity, &predicted);
                return true;
            };
            inputs.after(applied).for_each(|input| (prediction.step)(world, entity, &*input.value));
            applied < inputs.count()
        });
        predictor.is_rewound = false;
        self.predictor = Some(predictor);
    }

    /// Whether these components of the entity show just the inputs that the receipt counts.
    fn shows(&self, receipt: &Receipt, entity: Entity, positions: &[usize]) -> bool {
        let id = self.server_entity(entity).map(Entity::index);
        let need = receipt.needs.iter().find(|need| Some(need.id) == id);
        let is_overtaken = |&it: &usize| self.tick_of(entity, it) > Some(receipt.tick);
        let is_last = receipt.applied == self.connection.exchange.inputs.count();
        need.is_some_and(|need| self.has(need, |position| positions.contains(&position)))
            && (is_last || !positions.iter().any(is_overtaken))
    }

    /// The server's ids of the entities that are ahead of it.
    pub(super) fn predicted_ids(&self) -> Vec<u32> {
        let ahead = self.predictor.iter().flat_map(|it| it.aside.keys());
        ahead.filter_map(|&entity| self.server_entity(entity)).map(Entity::index).collect()
    }

    /// Whether the entity's component is one that is predicted, when there are inputs.
    pub(super) fn predicts(&self, world: &World, entity: Entity, position: usize) -> bool {
        self.predictor.as_ref().is_some_and(|it| {
            it.positions.contains(&position) && it.prediction.applies_to(world, entity)
        })
    }
}
