//! The header, and the tables that give a file its structure.

use super::compression::{check_count, integers, lz4};
use super::cursor::Cursor;
use super::{MAGIC, Rep, Result, damaged};
use crate::budget::Budget;
use crate::{Token, UsdErrorKind};

/// The minor versions that we read. The major version has always been zero.
const VERSIONS: std::ops::RangeInclusive<u8> = 4..=16;

/// Ends a set of fields, and marks an index that is absent.
pub(super) const NONE: u32 = u32::MAX;

pub(super) struct Tables {
    pub version: u8,
    tokens: Vec<Token>,
    /// A token for each string.
    strings: Vec<u32>,
    field_names: Vec<u32>,
    field_values: Vec<[u8; 8]>,
    /// Runs of fields, each ended by [`NONE`].
    field_sets: Vec<u32>,
    /// In depth-first order, so that a prim lies beside its properties.
    pub nodes: Vec<Node>,
    /// The node of each path index, or [`NONE`] for the empty path.
    path_nodes: Vec<u32>,
}

/// The last element of a path, and the spec at that path.
#[derive(Clone, Copy)]
pub(super) struct Node {
    /// [`NONE`] for the root. Following it always ends.
    pub parent: u32,
    /// A token, negated if it names a property.
    element: i32,
    pub first_child: u32,
    pub next_sibling: u32,
    pub field_set: u32,
    pub kind: SpecKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SpecKind {
    /// No spec, or one that says nothing its parent does not.
    None,
    Root,
    Prim,
    Variant,
    Attribute,
    Relationship,
}

impl Node {
    pub(super) fn is_property(&self) -> bool {
        self.element < 0
    }
}

impl Tables {
    pub(super) fn read(file: &[u8], budget: &mut Budget) -> Result<Self> {
        let mut header = Cursor::at(file, MAGIC.len() as u64)?;
        let [major, version, patch, ..] = header.array::<8>()?;
        if major != 0 || !VERSIONS.contains(&version) {
            return Err(UsdErrorKind::Unsupported(format!(
                "usdc version {major}.{version}.{patch}"
            )));
        }
        let mut contents = Cursor::at(file, header.u64()?)?;
        let count = contents.count(32)?;
        let contents = contents.take(count * 32)?.as_chunks::<32>().0;
        let section = |name: &str| {
            let named =
                |entry: &&[u8; 32]| entry[..16].split(|&b| b == 0).next() == Some(name.as_bytes());
            let entry = contents.iter().find(named);
            let entry = entry.ok_or_else(|| damaged(&format!("it has no {name} section")))?;
            Cursor::at(file, Cursor::at(entry, 16)?.u64()?)
        };

        let tokens = read_tokens(section("TOKENS")?, budget)?;

        let mut cursor = section("STRINGS")?;
        let strings = (0..cursor.count(4)?).map(|_| cursor.u32()).collect::<Result<_>>()?;

        let mut cursor = section("FIELDS")?;
        let count = cursor.u64()?;
        let field_names = column(&mut cursor, count, budget)?;
        budget.spend(count, 8)?;
        let field_values = lz4(cursor.block()?, count * 8)?.as_chunks().0.to_vec();

        let mut cursor = section("FIELDSETS")?;
        let count = cursor.u64()?;
        let field_sets = column(&mut cursor, count, budget)?;

        let (mut nodes, path_nodes) = read_paths(section("PATHS")?, budget)?;
        read_specs(section("SPECS")?, &mut nodes, &path_nodes, budget)?;
        Ok(Self {
            version,
            tokens,
            strings,
            field_names,
            field_values,
            field_sets,
            nodes,
            path_nodes,
        })
    }

    pub(super) fn token(&self, index: u32) -> Result<&Token> {
        self.tokens.get(index as usize).ok_or_else(|| damaged("a token is not in the table"))
    }

    pub(super) fn string(&self, index: u32) -> Result<&Token> {
        let token = self.strings.get(index as usize);
        self.token(*token.ok_or_else(|| damaged("a string is not in the table"))?)
    }

    /// Returns the last element of a path, or `None` for the empty path.
    pub(super) fn path(&self, index: u32) -> Result<Option<&Node>> {
        let node = self.path_nodes.get(index as usize);
        Ok(self.nodes.get(*node.ok_or_else(|| damaged("a path is not in the table"))? as usize))
    }

    /// Returns a name, or a variant selection as `{set=variant}`, or a target as `[/path]`.
    pub(super) fn element(&self, node: &Node) -> Result<&Token> {
        self.token(node.element.unsigned_abs())
    }

    pub(super) fn children(&self, parent: u32) -> impl Iterator<Item = (u32, &Node)> {
        let node = |index: u32| Some((index, self.nodes.get(index as usize)?));
        let first = node(self.nodes[parent as usize].first_child);
        std::iter::successors(first, move |(_, child)| node(child.next_sibling))
    }

    /// Returns the fields of a spec, to be looked up with [`field`](Self::field).
    pub(super) fn field_set(&self, node: &Node) -> Result<&[u32]> {
        let rest = self.field_sets.get(node.field_set as usize..).unwrap_or_default();
        let len = rest.iter().position(|&field| field == NONE);
        Ok(&rest[..len.ok_or_else(|| damaged("a set of fields has no end"))?])
    }

    pub(super) fn field(&self, index: u32) -> Result<(&Token, Rep)> {
        let field = self.field_names.get(index as usize).zip(self.field_values.get(index as usize));
        let (name, value) = field.ok_or_else(|| damaged("a field is not in the table"))?;
        Ok((self.token(*name)?, Rep(u64::from_le_bytes(*value))))
    }
}

fn column(cursor: &mut Cursor, count: u64, budget: &mut Budget) -> Result<Vec<u32>> {
    let packed = cursor.block()?;
    check_count(packed, count)?;
    // Half of this is the buffer that LZ4 unpacks into.
    integers::<4, _>(packed, budget.spend(count, 8)?, |value| value as u32)
}

fn read_tokens(mut cursor: Cursor, budget: &mut Budget) -> Result<Vec<Token>> {
    let (count, size, packed) = (cursor.u64()?, cursor.u64()?, cursor.block()?);
    budget.spend(size, 1)?;
    let text = lz4(packed, size)?;
    if text.len() as u64 != size || count > size {
        return Err(damaged("the token table is not of its stated size"));
    }
    let mut tokens = Vec::with_capacity(budget.spend(count, 48)?);
    let text = String::from_utf8(text)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    tokens.extend(text.split_terminator('\0').take(count as usize).map(Token::from));
    Ok(tokens)
}

/// The paths are a tree in depth-first order. Each has a jump: -2 for a last leaf, -1 if only a
/// child follows, 0 if only a sibling does, and otherwise the distance to the sibling.
fn read_paths(mut cursor: Cursor, budget: &mut Budget) -> Result<(Vec<Node>, Vec<u32>)> {
    let (total, count) = (cursor.u64()?, cursor.u64()?);
    let indices = column(&mut cursor, count, budget)?;
    let elements = column(&mut cursor, count, budget)?;
    let jumps = column(&mut cursor, count, budget)?;
    let broken = || damaged("the paths do not form a tree");
    if count > total || total >= NONE.into() {
        return Err(broken());
    }
    let mut path_nodes = vec![NONE; budget.spend(total, 4)?];
    let mut nodes: Vec<Node> = Vec::with_capacity(budget.spend(count, size_of::<Node>())?);
    // The rows that have been promised, the next one last, each with its parent and elder sibling.
    let mut promised = vec![(0, NONE, NONE)];
    for (row, ((index, element), jump)) in (0..).zip(indices.into_iter().zip(elements).zip(jumps)) {
        let (_, parent, elder) = promised.pop().filter(|next| next.0 == row).ok_or_else(broken)?;
        *path_nodes.get_mut(index as usize).filter(|node| **node == NONE).ok_or_else(broken)? = row;
        match (parent, elder) {
            (NONE, NONE) => {}
            (NONE, _) => return Err(broken()),
            (_, NONE) => nodes[parent as usize].first_child = row,
            _ => nodes[elder as usize].next_sibling = row,
        }
        nodes.push(Node {
            parent,
            element: element as i32,
            first_child: NONE,
            next_sibling: NONE,
            field_set: NONE,
            kind: SpecKind::None,
        });
        if jump as i32 >= 0 {
            promised.push((row.saturating_add(jump.max(1)), parent, row));
        }
        if matches!(jump as i32, -1 | 1..) {
            promised.push((row + 1, row, NONE));
        }
    }
    if promised.is_empty() { Ok((nodes, path_nodes)) } else { Err(broken()) }
}

fn read_specs(
    mut cursor: Cursor,
    nodes: &mut [Node],
    path_nodes: &[u32],
    budget: &mut Budget,
) -> Result<()> {
    let count = cursor.u64()?;
    let paths = column(&mut cursor, count, budget)?;
    let field_sets = column(&mut cursor, count, budget)?;
    let kinds = column(&mut cursor, count, budget)?;
    for ((path, field_set), kind) in paths.into_iter().zip(field_sets).zip(kinds) {
        let node = (path_nodes.get(path as usize).and_then(|&node| nodes.get_mut(node as usize)))
            .filter(|node| node.field_set == NONE)
            .ok_or_else(|| damaged("a spec has no path of its own"))?;
        node.field_set = field_set;
        node.kind = match kind {
            1 => SpecKind::Attribute,
            6 => SpecKind::Prim,
            7 => SpecKind::Root,
            8 => SpecKind::Relationship,
            10 => SpecKind::Variant,
            // Connections, expressions, mappers and their arguments, targets, and variant sets.
            2..=5 | 9 | 11 => SpecKind::None,
            _ => return Err(damaged("a spec is of no known kind")),
        };
    }
    Ok(())
}
