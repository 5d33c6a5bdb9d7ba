//! A `PointInstancer`'s instances, as transient entities.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use hierarchy::glam::{Quat, Vec3};
use hierarchy::{LocalPose, Name, SiblingOrder, Transform, Transient, despawn_recursive};
use renew_ecs::{Entity, World};
use usd_stage::{Array, Prim, Stage, UsdError, Value};

use crate::attribute::{mistyped, value_of};
use crate::node::{Node, NodeReader, show};
use crate::schema::{Class, schema_of};
use crate::{ImportError, Report};

/// The deepest that instancers nest in one another's prototypes, which bounds the recursion here.
const MOST_NESTING: usize = 16;
const VARYING: [&str; 6] =
    ["positions", "orientations", "orientationsf", "scales", "protoIndices", "invisibleIds"];

/// A prototype's subtree, parents first. Each node comes with its parent's place, unless it is top.
type Template = Vec<(Option<usize>, Node)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Placement {
    prototype: usize,
    transform: Transform,
    visible: bool,
}

#[derive(Debug)]
pub(crate) struct Instancer {
    pub(crate) prim: usize,
    pub(crate) varies: bool,
    prototypes: Vec<Arc<Template>>,
    pub(crate) placements: Vec<Placement>,
    /// One for each placement at the time of the import, and its prototype.
    entities: Vec<(Entity, usize)>,
}

impl Instancer {
    pub(crate) fn spawn(&mut self, world: &mut World, parent: Entity) {
        let mut parts = Vec::new();
        // Past any key that the instancer's own children have, in the order of the array.
        let orders = SiblingOrder(u32::MAX / 2).spaced(self.placements.len());
        for ((index, placement), order) in self.placements.iter().enumerate().zip(orders) {
            let instance = placement.node(index).spawn(world, Some(parent), order);
            _ = world.set_if_changed(instance, Transient);
            parts.clear();
            let template = self.template(placement);
            for ((above, node), order) in
                template.iter().zip(SiblingOrder(0).spaced(template.len()))
            {
                let part = node.spawn(world, Some(above.map_or(instance, |it| parts[it])), order);
                _ = world.set_if_changed(part, Transient);
                parts.push(part);
            }
            self.entities.push((instance, placement.prototype));
        }
    }

    pub(crate) fn despawn(&self, world: &mut World) {
        for &(entity, _) in &self.entities {
            despawn_recursive(world, entity);
        }
    }

    /// Takes over the entities of `old`, and returns true, if they are what this would spawn.
    pub(crate) fn adopt(&mut self, old: &Self) -> bool {
        let is_same = (&self.prototypes, &self.placements) == (&old.prototypes, &old.placements);
        if is_same {
            self.entities.clone_from(&old.entities);
        }
        is_same
    }

    /// Moves the entities to the present placements. One that has lost its own is hidden.
    pub(crate) fn place(&self, world: &mut World) {
        for (index, &(entity, prototype)) in
            self.entities.iter().enumerate().take_while(|_| self.varies)
        {
            let placement = self.placements.get(index).filter(|it| it.prototype == prototype);
            placement.inspect(|it| _ = world.set_if_changed(entity, it.transform));
            show(world, entity, placement.is_some_and(|it| it.visible));
        }
    }

    fn template(&self, placement: &Placement) -> &[(Option<usize>, Node)] {
        self.prototypes.get(placement.prototype).map_or(&[], |template| template)
    }

    fn node_count(&self) -> usize {
        let sizes = self.placements.iter().map(|placement| 1 + self.template(placement).len());
        sizes.fold(0, usize::saturating_add)
    }
}

impl Placement {
    fn node(&self, index: usize) -> Node {
        Node {
            name: Name::from(index.to_string()),
            class: Class::Xformable,
            pose: Some(LocalPose::new(self.transform)),
            visible: self.visible,
            ..Node::blank()
        }
    }
}

pub(crate) fn is_instancer(prim: Prim<'_>) -> bool {
    schema_of(prim, prim.type_name()) == "PointInstancer"
}

pub(crate) struct InstancerReader<'a> {
    stage: &'a Stage,
    nodes: &'a mut NodeReader,
    limit: usize,
    /// Nodes so far, in templates and in the instances that will be spawned.
    count: usize,
    /// By prim index. `None` while it is being read.
    templates: HashMap<usize, Option<Arc<Template>>>,
}

impl<'a> InstancerReader<'a> {
    pub(crate) fn new(stage: &'a Stage, nodes: &'a mut NodeReader, limit: usize) -> Self {
        Self { stage, nodes, limit, count: stage.prim_count(), templates: HashMap::new() }
    }

    pub(crate) fn read(
        &mut self,
        prim: Prim<'_>,
        nesting: usize,
    ) -> Result<Instancer, ImportError> {
        let mut prototypes = Vec::new();
        for path in prim.targets("prototypes") {
            let prototype = self.stage.prim(path.as_str()).filter(|it| it.is_active());
            let template = match prototype.filter(|_| nesting < MOST_NESTING) {
                Some(prototype) => self.template(prototype, nesting)?,
                None => None,
            };
            if template.is_none() {
                let cause = "a prototype is missing, or holds its own instancer, and is left empty";
                self.nodes.report.add(cause, || prim.path());
            }
            prototypes.push(template.unwrap_or_default());
        }
        let instancer = Instancer {
            prim: prim.index(),
            varies: VARYING.iter().any(|name| prim.attribute(name).is_some_and(|it| it.may_vary())),
            prototypes,
            placements: read_placements(prim, self.nodes.time, &mut self.nodes.report)?,
            entities: Vec::new(),
        };
        self.charge(prim, instancer.node_count())?;
        Ok(instancer)
    }

    fn template(
        &mut self,
        top: Prim<'_>,
        nesting: usize,
    ) -> Result<Option<Arc<Template>>, ImportError> {
        if let Some(known) = self.templates.get(&top.index()) {
            return Ok(known.clone());
        }
        self.templates.insert(top.index(), None);
        let mut template = Template::new();
        let mut pending = vec![(None, top)];
        while let Some((above, prim)) = pending.pop() {
            let place = template.len();
            self.charge(prim, 1)?;
            template.push((above, self.nodes.read(prim, false)?));
            if !is_instancer(prim) {
                pending.extend(prim.children().rev().map(|child| (Some(place), child)));
                continue;
            }
            let inner = self.read(prim, nesting + 1)?;
            for (index, placement) in inner.placements.iter().enumerate() {
                let instance = template.len();
                template.push((Some(place), placement.node(index)));
                template.extend(inner.template(placement).iter().map(|(above, node)| {
                    (Some(above.map_or(instance, |above| instance + 1 + above)), node.clone())
                }));
            }
        }
        let template = Some(Arc::new(template));
        self.templates.insert(top.index(), template.clone());
        Ok(template)
    }

    fn charge(&mut self, prim: Prim<'_>, nodes: usize) -> Result<(), ImportError> {
        self.count = self.count.saturating_add(nodes);
        if self.count > self.limit {
            let path = prim.path().to_string();
            return Err(ImportError::TooManyInstances { path, limit: self.limit });
        }
        Ok(())
    }
}

/// Returns one placement for each of `protoIndices`. An inactive instance counts as hidden.
pub(crate) fn read_placements(
    prim: Prim<'_>,
    time: f64,
    report: &mut Report,
) -> Result<Vec<Placement>, UsdError> {
    let integers = |value: Option<Value>| match value.as_ref().and_then(Value::as_array) {
        Some(array) => array.to_i64().map(Vec::from),
        None => Ok(Vec::new()),
    };
    let prototypes = integers(value_of(prim, "protoIndices", time)?)?;
    let ids = integers(value_of(prim, "ids", time)?)?;
    let mut hidden = BTreeSet::from_iter(integers(value_of(prim, "invisibleIds", time)?)?);
    hidden.extend(integers(prim.metadata("inactiveIds"))?);

    let mut floats = |name: &str, width: usize| -> Result<Vec<f32>, UsdError> {
        let value = value_of(prim, name, time)?;
        let fits = |it: &Array| it.len() == prototypes.len() && it.ty().shape.components() == width;
        match value.as_ref().and_then(Value::as_array).filter(|array| !array.is_empty()) {
            Some(array) if fits(array) => return Ok(array.to_f32()?.into_owned()),
            Some(_) => mistyped(prim, name, report),
            None => {}
        }
        Ok(Vec::new())
    };
    let (positions, scales) = (floats("positions", 3)?, floats("scales", 3)?);
    let mut orientations = floats("orientationsf", 4)?;
    if orientations.is_empty() {
        orientations = floats("orientations", 4)?;
    }

    let placement = |(index, &prototype): (usize, &i64)| {
        let vector = |all: &[f32]| all.as_chunks().0.get(index).copied().map(Vec3::from_array);
        let mut transform = Transform::from_translation(vector(&positions).unwrap_or(Vec3::ZERO))
            .with_scale(vector(&scales).unwrap_or(Vec3::ONE));
        if let Some(&[real, x, y, z]) = orientations.as_chunks().0.get(index)
            && [x, y, z] != [0.0; 3]
        {
            transform = transform.with_quat(Quat::from_xyzw(x, y, z, real));
        }
        let id = ids.get(index).copied().unwrap_or(index as i64);
        let prototype = usize::try_from(prototype).unwrap_or(usize::MAX);
        Placement { prototype, transform, visible: !hidden.contains(&id) }
    };
    Ok(prototypes.iter().enumerate().map(placement).collect())
}
