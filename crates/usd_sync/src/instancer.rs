//! A `PointInstancer`'s instances, as transient entities.

use std::collections::HashMap;
use std::iter::once;
use std::sync::Arc;

use hierarchy::glam::Vec3;
use hierarchy::{
    LocalPose, Name, SiblingOrder, Transform, Transient, children_all, despawn_recursive,
    iter_ancestors,
};
use renew_ecs::{Entity, World};
use renew_visual::{Instance, MaterialBinding};
use usd_stage::{Prim, Stage, UsdError};

use crate::look::{Looks, Part, instances_vary, read_instances};
use crate::node::{Node, NodeReader, show};
use crate::schema::{Class, schema_of};
use crate::{ImportError, Report};

/// The deepest that instancers nest in one another's prototypes, which bounds the recursion here.
const MOST_NESTING: usize = 16;

/// A prototype's subtree, parents first.
type Template = Vec<Member>;

#[derive(Clone, Debug)]
struct Member {
    /// Its parent's place in the template, unless it is the top.
    above: Option<usize>,
    node: Node,
    /// The index of the prim that it copies, which a reload may shift. An inner instance has none.
    prim: Option<usize>,
}

impl PartialEq for Member {
    fn eq(&self, other: &Self) -> bool {
        (self.above, &self.node) == (other.above, &other.node)
    }
}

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
    /// The most nodes that its instances may have.
    limit: usize,
    /// One for each placement when they were last placed, and its prototype.
    entities: Vec<(Entity, usize)>,
}

impl Instancer {
    /// Gives each placement an entity, moves those that it has, and despawns the rest. `entities`
    /// are those of the prims.
    pub(crate) fn place(&mut self, world: &mut World, looks: &Looks, entities: &[Entity]) {
        if self.entities.is_empty() {
            // A duplicate comes with clones of its original's.
            let mut clones = children_all(world, entities[self.prim]);
            clones.retain(|&child| world.get::<Instance>(child).is_some());
            clones.into_iter().for_each(|clone| _ = despawn_recursive(world, clone));
        }
        let mut old = std::mem::take(&mut self.entities).into_iter();
        let is_alive = world.is_alive(entities[self.prim]);
        for (index, placement) in self.placements.iter().enumerate().take_while(|_| is_alive) {
            let instance = match old.next() {
                Some((instance, prototype)) if prototype == placement.prototype => {
                    _ = world.set_if_changed(instance, placement.transform);
                    show(world, instance, placement.visible);
                    instance
                }
                other => {
                    other.inspect(|&(instance, _)| _ = despawn_recursive(world, instance));
                    self.spawn(world, index, looks, entities)
                }
            };
            self.entities.push((instance, placement.prototype));
        }
        old.for_each(|(instance, _)| _ = despawn_recursive(world, instance));
    }

    fn spawn(&self, world: &mut World, index: usize, looks: &Looks, entities: &[Entity]) -> Entity {
        let (placement, template) =
            (&self.placements[index], self.template(&self.placements[index]));
        let original = |member: &Member| Some(looks.entity(entities, member.prim?));
        // Past any key that the instancer's own children have, in the order of the array.
        let order = SiblingOrder((u32::MAX / 2).saturating_add(index as u32));
        let instance = placement.node(index).spawn(world, Some(entities[self.prim]), order);
        let prototype = template.first().and_then(original).unwrap_or(Entity::NULL);
        world.store_mut().overwrite(instance, Transient);
        world.store_mut().overwrite(instance, Instance { prototype });

        let mut copies = Vec::with_capacity(template.len());
        for (order, Member { above, node, .. }) in
            SiblingOrder(0).spaced(template.len()).zip(template)
        {
            let copy = node.spawn(world, Some(above.map_or(instance, |it| copies[it])), order);
            world.store_mut().overwrite(copy, Transient);
            copies.push(copy);
        }
        for (member, &copy) in template.iter().zip(&copies) {
            for part in member.prim.map_or(&[][..], |prim| looks.of(prim)) {
                match part.clone() {
                    // Its instances are members already.
                    Part::Instancer(_) => {}
                    Part::Skin(mut skin) => {
                        let own =
                            template.iter().position(|it| original(it) == Some(skin.skeleton));
                        skin.skeleton = own.map_or(skin.skeleton, |place| copies[place]);
                        world.store_mut().overwrite(copy, skin);
                    }
                    part => part.put(world, copy),
                }
            }
        }
        // The copy has other ancestors than the prototype, whose material it must keep.
        let binding = (once(prototype).chain(iter_ancestors(world, prototype)))
            .find_map(|it| world.get::<MaterialBinding>(it).copied());
        _ = world.set_or_remove(instance, binding);
        instance
    }

    /// Returns the placements at `time`.
    pub(crate) fn read_placements(
        &self,
        stage: &Stage,
        time: f64,
    ) -> Result<Vec<Placement>, ImportError> {
        let prim = stage.prim_at(self.prim).expect("indices come from this stage");
        // The import has reported these arrays already.
        let placements = read_placements(stage, prim, time, &mut Report::default())?;
        if self.node_count(&placements) > self.limit {
            let path = prim.path().to_string();
            return Err(ImportError::TooManyInstances { path, limit: self.limit });
        }
        Ok(placements)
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

    fn template(&self, placement: &Placement) -> &[Member] {
        self.prototypes.get(placement.prototype).map_or(&[], |template| template)
    }

    fn node_count(&self, placements: &[Placement]) -> usize {
        let sizes = placements.iter().map(|placement| 1 + self.template(placement).len());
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
        // The looks report the arrays of a prim that has an entity.
        let report = if prim.is_listed() { &mut Report::default() } else { &mut self.nodes.report };
        let instancer = Instancer {
            prim: prim.index(),
            varies: instances_vary(prim),
            prototypes,
            placements: read_placements(self.stage, prim, self.nodes.time, report)?,
            limit: self.limit,
            entities: Vec::new(),
        };
        self.charge(prim, instancer.node_count(&instancer.placements))?;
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
            let node = self.nodes.read(prim, false)?;
            template.push(Member { above, node, prim: Some(prim.index()) });
            if !is_instancer(prim) {
                pending.extend(prim.children().rev().map(|child| (Some(place), child)));
                continue;
            }
            let inner = self.read(prim, nesting + 1)?;
            for (index, placement) in inner.placements.iter().enumerate() {
                let instance = template.len();
                template.push(Member {
                    above: Some(place),
                    node: placement.node(index),
                    prim: None,
                });
                template.extend(inner.template(placement).iter().map(|member| Member {
                    above: Some(member.above.map_or(instance, |above| instance + 1 + above)),
                    ..member.clone()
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

/// Returns one placement for each of `protoIndices`.
fn read_placements(
    stage: &Stage,
    prim: Prim<'_>,
    time: f64,
    report: &mut Report,
) -> Result<Vec<Placement>, UsdError> {
    let all = read_instances(stage, prim, time, report)?;
    let placement = |(index, &prototype): (usize, &u32)| {
        let mut transform =
            Transform::from_translation(*all.positions.get(index).unwrap_or(&Vec3::ZERO))
                .with_scale(*all.scales.get(index).unwrap_or(&Vec3::ONE));
        if let Some(&turn) = all.orientations.get(index).filter(|it| it.xyz() != Vec3::ZERO) {
            transform = transform.with_quat(turn);
        }
        let visible = all.hidden.binary_search(&(index as u32)).is_err();
        Placement { prototype: prototype as usize, transform, visible }
    };
    Ok(all.prototypes.iter().enumerate().map(placement).collect())
}
