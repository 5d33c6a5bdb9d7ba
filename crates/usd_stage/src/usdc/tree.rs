//! Walks the tree of paths, and builds a prim spec at each prim and variant.

use foldhash::{HashMap, HashSet};

use super::tables::{Node, SpecKind};
use super::{Reader, Result, damaged};
use crate::Token;
use crate::layer::{Layer, PrimSpec, PropertySpec, SpecId, Specifier, is_identifier};
use crate::path::is_property_name;

#[derive(Default)]
struct Tree<'a> {
    specs: Vec<PrimSpec>,
    /// Specs that have only a name so far, each with its path and depth.
    unread: Vec<(SpecId, u32, usize)>,
    /// Properties by their set of fields, where reading them again would copy something.
    shared: HashMap<(u32, bool), PropertySpec>,
    /// The child prims of the spec being read, by name.
    children: HashMap<&'a str, u32>,
    /// The addresses of the property names that have been checked.
    legal_property_names: HashSet<*const u8>,
}

impl<'a> Reader<'a> {
    pub(super) fn layer(&mut self) -> Result<Layer> {
        let nodes = &self.tables.nodes;
        let root = nodes.first().filter(|node| node.kind == SpecKind::Root);
        let root = root.ok_or_else(|| damaged("it has no root"))?;
        let sublayers = self.sublayers(root)?;

        let mut tree = Tree::default();
        self.add(&mut tree, Token::default(), 0, 0)?;
        tree.specs[0].specifier = Specifier::Def;
        while let Some((id, path, depth)) = tree.unread.pop() {
            let mut spec = std::mem::take(&mut tree.specs[id.index()]);
            let order = self.prim(&nodes[path as usize], &mut spec)?;
            spec.properties = self.properties(&mut tree, path)?;
            self.variants(&mut tree, &mut spec, path, depth + 1)?;
            spec.children = self.children(&mut tree, order, path, depth + 1)?;
            tree.specs[id.index()] = spec;
        }
        Ok(Layer::new(&self.name, sublayers, tree.specs))
    }

    fn add(&mut self, tree: &mut Tree, name: Token, path: u32, depth: usize) -> Result<SpecId> {
        self.budget.spend(1, size_of::<PrimSpec>() + name.len())?;
        let spec = PrimSpec { name, ..PrimSpec::default() };
        let id = self.budget.add_spec(&mut tree.specs, spec, depth)?;
        tree.unread.push((id, path, depth));
        Ok(id)
    }

    /// As in Pixar, the children are those that the prim lists, in that order.
    fn children(
        &mut self,
        tree: &mut Tree<'a>,
        order: &[[u8; 4]],
        path: u32,
        depth: usize,
    ) -> Result<Box<[SpecId]>> {
        if order.is_empty() {
            return Ok(Box::default());
        }
        let tables = self.tables;
        for (index, node) in tables.children(path).filter(|(_, node)| node.kind == SpecKind::Prim) {
            let name = tables.element(node)?;
            self.budget.spend(name.len() as u64, 1)?;
            tree.children.insert(name, index);
        }
        let first = tree.unread.len();
        let mut children = Vec::with_capacity(order.len());
        for &name in order {
            let name = tables.token(u32::from_le_bytes(name))?;
            let child = tree.children.remove(name.as_str()).filter(|_| is_identifier(name));
            let child = child.ok_or_else(|| damaged("a prim lists a child that is not there"))?;
            children.push(self.add(tree, name.clone(), child, depth)?);
        }
        if !tree.children.is_empty() {
            tree.children = HashMap::default();
        }
        // The first child is read first, so that memory is laid out in the order of a traversal.
        tree.unread[first..].reverse();
        Ok(children.into())
    }

    fn variants(
        &mut self,
        tree: &mut Tree,
        spec: &mut PrimSpec,
        path: u32,
        depth: usize,
    ) -> Result<()> {
        let mut variants = Vec::new();
        for (index, node) in self.tables.children(path).filter(|(_, n)| n.kind == SpecKind::Variant)
        {
            let element = self.tables.element(node)?;
            self.budget.spend(element.len() as u64, 1)?;
            let selection = element.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            let (set, name) = (selection.and_then(|selection| selection.split_once('=')))
                .ok_or_else(|| damaged("a variant has no name"))?;
            variants.push((set.into(), self.add(tree, name.into(), index, depth)?));
        }
        if !variants.is_empty() {
            self.arcs(spec)?.set_variants(variants, &tree.specs);
        }
        Ok(())
    }

    fn properties(&mut self, tree: &mut Tree, path: u32) -> Result<Box<[PropertySpec]>> {
        let tables = self.tables;
        let is_property =
            |node: &&Node| matches!(node.kind, SpecKind::Attribute | SpecKind::Relationship);
        let nodes = || tables.children(path).map(|(_, node)| node).filter(is_property);
        let count = self.budget.spend(nodes().count() as u64, size_of::<PropertySpec>())?;
        let mut properties = Vec::with_capacity(count);
        for node in nodes() {
            let name = tables.element(node)?;
            self.budget.spend(name.len() as u64, 1)?;
            if tree.legal_property_names.insert(name.as_ptr()) && !is_property_name(name) {
                return Err(damaged("a property has an illegal name"));
            }
            let mut property = self.shared_property(tree, node)?;
            property.name = name.clone();
            properties.push(property);
        }
        properties.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        if properties.windows(2).any(|two| two[0].name == two[1].name) {
            return Err(damaged("a prim has two properties of one name"));
        }
        Ok(properties.into())
    }

    fn shared_property(&mut self, tree: &mut Tree, node: &Node) -> Result<PropertySpec> {
        let key = (node.field_set, node.kind == SpecKind::Attribute);
        if let Some(property) = tree.shared.get(&key) {
            return Ok(property.clone());
        }
        let property = self.property(node)?;
        if property.time_samples.is_some()
            || property.spline.is_some()
            || property.targets.is_some()
            || !property.metadata.is_empty()
        {
            self.budget.spend(2, size_of::<PropertySpec>())?;
            tree.shared.insert(key, property.clone());
        }
        Ok(property)
    }
}
