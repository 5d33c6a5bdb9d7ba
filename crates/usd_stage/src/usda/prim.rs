//! The tree of prims and variants.

use super::metadata::Metadata;
use super::{Parser, Result};
use crate::layer::{PrimSpec, PropertySpec, SpecId, Specifier, is_identifier};
use crate::{Token, Value};

/// A prim or variant whose closing brace is yet to come.
struct Open {
    id: SpecId,
    metadata: Metadata,
    variants: Vec<(Token, SpecId)>,
    /// The variant set whose braces are open, directly inside this spec.
    variant_set: Option<Token>,
    /// The lengths of the parser's anchor and of the two [`Pending`] lists when this was opened.
    anchor: usize,
    children: usize,
    properties: usize,
}

/// The children and property statements of all open specs, each with its place in the text.
#[derive(Default)]
struct Pending {
    children: Vec<(usize, SpecId)>,
    properties: Vec<(usize, PropertySpec)>,
}

impl Parser<'_> {
    pub(super) fn layer(&mut self) -> Result<()> {
        let mut pending = Pending::default();
        let metadata = self.metadata()?;
        let root = PrimSpec { specifier: Specifier::Def, ..PrimSpec::default() };
        let mut stack = vec![self.open(root, metadata, 0, &pending)?];
        loop {
            let depth = stack.len();
            let Some(open) = stack.last_mut() else { return Ok(()) };
            if let Some(set) = open.variant_set.clone() {
                if self.text.eat(b'}') {
                    open.variant_set = None;
                } else {
                    let variant = self.variant(depth, &pending)?;
                    open.variants.push((set, variant.id));
                    stack.push(variant);
                }
            } else if if depth == 1 { self.text.at_end() } else { self.text.eat(b'}') } {
                self.close(open, &mut pending)?;
                stack.pop();
            } else if let Some(child) = self.statement(open, depth, &mut pending)? {
                stack.push(child);
            }
        }
    }

    /// Reads one statement inside `open`, or the start of a child, which it returns.
    fn statement(
        &mut self,
        open: &mut Open,
        depth: usize,
        pending: &mut Pending,
    ) -> Result<Option<Open>> {
        let at = self.text.position();
        let at_root = open.id == SpecId::ROOT;
        if self.text.eat(b';') {
            return Ok(None);
        }
        if at_root && !matches!(self.text.peek_word(), "def" | "over" | "class" | "reorder") {
            return Err(self.text.expected("`def`, `over` or `class`"));
        }
        let specifier = match self.text.word("a prim, a property or `}`")? {
            "def" => Specifier::Def,
            "over" => Specifier::Over,
            "class" => Specifier::Class,
            "variantSet" => {
                open.variant_set = Some(self.token()?);
                self.text.expect(b'=')?;
                return self.text.expect(b'{').map(|()| None);
            }
            "reorder"
                if at_root || matches!(self.text.peek_word(), "nameChildren" | "properties") =>
            {
                return self.reorder(open).map(|()| None);
            }
            word => {
                pending.properties.push((at, self.property(word)?));
                return self.text.end_statement(b'}').map(|()| None);
            }
        };
        self.prim(specifier, depth, pending).map(Some)
    }

    fn reorder(&mut self, open: &mut Open) -> Result<()> {
        let key = match (self.text.peek_word(), open.id == SpecId::ROOT) {
            ("rootPrims", true) | ("nameChildren", false) => "primOrder",
            ("properties", false) => "propertyOrder",
            _ => return Err(self.text.expected("`rootPrims`")),
        };
        self.text.word("a list's name")?;
        self.text.equals()?;
        let names = self.list(Self::token)?;
        open.metadata.fields.push((self.intern(key), Value::Tokens(names.into())));
        Ok(())
    }

    fn prim(&mut self, specifier: Specifier, depth: usize, pending: &mut Pending) -> Result<Open> {
        let mut type_name = None;
        if !self.text.at_string() {
            let start = self.text.position();
            self.text.word("a type name, or a prim name in quotes")?;
            while self.text.eat(b'.') {
                self.text.word("the rest of the type name")?;
            }
            type_name = Some(self.intern(self.text.since(start)));
        }
        let at = self.text.position();
        // Not interned: most are unique, and would push the names that repeat out of the cache.
        let name = Token::from(&*self.text.string()?);
        if !is_identifier(&name) {
            let name = name.escape_debug().to_string();
            return Err(self.text.error_at(at, format!("`{name:.200}` is not a valid prim name")));
        }
        let anchor = self.anchor.len();
        self.anchor.extend(["/", &name]);
        let metadata = self.metadata()?;
        self.text.expect(b'{')?;
        let spec = PrimSpec { name, specifier, type_name, ..PrimSpec::default() };
        let open = self.open(spec, metadata, depth, pending)?;
        pending.children.push((at, open.id));
        Ok(Open { anchor, children: pending.children.len(), ..open })
    }

    fn variant(&mut self, depth: usize, pending: &Pending) -> Result<Open> {
        if !self.text.at_string() {
            return Err(self.text.expected("a variant name in quotes, or `}`"));
        }
        let name = self.token()?;
        let metadata = self.metadata()?;
        self.text.expect(b'{')?;
        self.open(PrimSpec { name, ..PrimSpec::default() }, metadata, depth, pending)
    }

    fn open(
        &mut self,
        spec: PrimSpec,
        metadata: Metadata,
        depth: usize,
        pending: &Pending,
    ) -> Result<Open> {
        Ok(Open {
            id: self.budget.add_spec(&mut self.specs, spec, depth)?,
            metadata,
            variants: Vec::new(),
            variant_set: None,
            anchor: self.anchor.len(),
            children: pending.children.len(),
            properties: pending.properties.len(),
        })
    }

    fn close(&mut self, open: &mut Open, pending: &mut Pending) -> Result<()> {
        let children = pending.children[open.children..].iter().map(|&(_, id)| id).collect();
        self.check_distinct(&mut pending.children[open.children..])?;
        pending.children.truncate(open.children);
        let properties = self.merge_properties(&mut pending.properties, open.properties)?;
        if !open.variants.is_empty() {
            open.metadata.arcs().set_variants(std::mem::take(&mut open.variants), &self.specs);
        }
        self.anchor.truncate(open.anchor);

        let spec = &mut self.specs[open.id.index()];
        spec.children = children;
        spec.properties = properties;
        spec.metadata = open.metadata.fields.drain(..).collect();
        spec.arcs = open.metadata.arcs.take();
        Ok(())
    }

    /// Reorders `siblings`.
    fn check_distinct(&self, siblings: &mut [(usize, SpecId)]) -> Result<()> {
        let name = |id: SpecId| &self.specs[id.index()].name;
        siblings.sort_unstable_by_key(|&(at, id)| (name(id), at));
        let repeats = siblings.windows(2).filter(|two| name(two[0].1) == name(two[1].1));
        match repeats.map(|two| two[1]).min() {
            Some((at, id)) => {
                Err(self.text.error_at(at, format!("there is already a prim `{}` here", name(id))))
            }
            None => Ok(()),
        }
    }
}
