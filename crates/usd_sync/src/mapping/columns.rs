//! A value of a type that USD lacks, as several attributes of types that it has.
//!
//! It is laid out as a mesh is. Each field of a list's items is an array of its own, a list in a
//! list has an array of counts, and a relationship that would name a prim twice has indices.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use renew_ecs::description::{Field, Type, Value};

use super::datum::{self, RELATIONSHIP};
use super::names::inner_name;
use crate::attribute::Datum;

#[derive(Debug)]
pub(super) struct Columns {
    shape: Shape,
    pub(super) all: Vec<Column>,
}

#[derive(Debug)]
pub(super) struct Column {
    pub(super) declaration: &'static str,
    pub(super) name: String,
    /// That of one value.
    ty: Type,
    /// Whether it is inside something that a value may have several of, or none.
    is_array: bool,
}

/// Which columns the parts of a value go to, by their places.
#[derive(Debug)]
enum Shape {
    Leaf(usize),
    Struct(Fields),
    /// The column of the variant's name, and each variant's fields.
    Enum(usize, Vec<(String, Fields)>),
    /// The column that says whether there is a value.
    Option(usize, Box<Shape>),
    /// The outermost list needs no column of counts. The range is that of its items' columns.
    List(Option<usize>, Range<usize>, Box<Shape>),
}

/// Each with its name, and the range of its columns.
type Fields = Vec<(String, Range<usize>, Shape)>;

/// The values of each column that are yet to be taken, or `None` if it is not authored.
type Rest = [Option<VecDeque<Value>>];

const COUNT: Type = Type::Unsigned(4);

impl Columns {
    /// Returns `None` for a type that holds itself, or has a part that USD cannot spell.
    pub(super) fn of(name: &str, ty: &Type) -> Option<Self> {
        let mut all = Vec::new();
        shape_of(ty, name, false, &mut all).map(|shape| Self { shape, all })
    }

    /// Returns the value of each column that is to be authored.
    pub(super) fn split(&self, value: Value) -> Vec<Option<Datum>> {
        let mut values = vec![Vec::new(); self.all.len()];
        self.shape.split(value, &mut values);
        let mut indices = None;
        let data = self.all.iter().zip(values).map(|(column, mut values)| match column {
            // It follows its relationship.
            _ if indices.is_some() => indices.take()?,
            Column { ty: Type::Entity, is_array: true, .. } => {
                let (targets, places) = indexed(&values);
                indices = Some(places);
                Some(targets)
            }
            Column { declaration, ty, is_array: true, .. } => {
                datum::from_value(declaration, &Type::List(ty.clone().into()), Value::List(values))
            }
            Column { declaration, ty, .. } => datum::from_value(declaration, ty, values.pop()?),
        });
        data.collect()
    }

    /// The inverse of [`split`](Self::split). A field that has no column is left out, and so takes
    /// its default. Returns `None` if the columns do not go together.
    pub(super) fn join(&self, data: &[Option<Datum>]) -> Option<Value> {
        let mut rest = Vec::new();
        while let Some(column) = self.all.get(rest.len()) {
            let own = &data[rest.len()..];
            if column.is_array && column.declaration == RELATIONSHIP {
                let targets = own[0].as_ref().map(|it| unindexed(it, own[1].as_ref()));
                rest.extend([targets.map_or(Some(None), |it| it.map(Some))?, None]);
            } else {
                rest.push(column.values(own[0].as_ref())?);
            }
        }
        self.shape.join(&mut rest).filter(|_| remaining(&rest) == 0)
    }
}

impl Column {
    /// The outer `None` is for a value of another type.
    fn values(&self, datum: Option<&Datum>) -> Option<Option<VecDeque<Value>>> {
        let (declaration, ty) = (self.declaration, &self.ty);
        Some(match (datum, ty) {
            (Some(Datum::Block), _) if self.is_array => Some(VecDeque::new()),
            (None | Some(Datum::Block), Type::Option(_)) => Some([Value::Option(None)].into()),
            (Some(Datum::Block), Type::Entity) => Some([Value::Entity(Default::default())].into()),
            (None | Some(Datum::Block), _) => None,
            (Some(datum), _) if self.is_array => {
                match datum::to_value(declaration, &Type::List(ty.clone().into()), datum)? {
                    Value::List(items) => Some(items.into()),
                    _ => return None,
                }
            }
            (Some(datum), _) => Some([datum::to_value(declaration, ty, datum)?].into()),
        })
    }
}

fn shape_of(ty: &Type, name: &str, is_array: bool, all: &mut Vec<Column>) -> Option<Shape> {
    if let Some(column) = add(all, name.to_owned(), ty.clone(), is_array) {
        return Some(Shape::Leaf(column));
    }
    Some(match ty {
        Type::Struct(it) => Shape::Struct(fields_of(it.fields(), name, is_array, all)?),
        Type::Enum(it) => {
            let tag = add(all, name.to_owned(), Type::Text, is_array)?;
            let variants = it.variants().iter().map(|it| {
                let fields = fields_of(it.fields(), &inner_name(name, it.name()), true, all)?;
                Some((it.name().to_owned(), fields))
            });
            Shape::Enum(tag, variants.collect::<Option<_>>()?)
        }
        Type::Option(item) => {
            let some = add(all, format!("{name}:__some"), Type::Bool, is_array)?;
            Shape::Option(some, shape_of(item, name, true, all)?.into())
        }
        Type::List(item) | Type::Array(item, _) => {
            let counts =
                is_array.then(|| add(all, format!("{name}:__counts"), COUNT, true)).flatten();
            let (first, item) = (all.len(), shape_of(item, name, true, all)?);
            (first < all.len()).then(|| Shape::List(counts, first..all.len(), item.into()))?
        }
        _ => return None,
    })
}

fn fields_of(
    fields: &[Field],
    name: &str,
    is_array: bool,
    all: &mut Vec<Column>,
) -> Option<Fields> {
    let shapes = fields.iter().filter(|it| !it.is_local()).map(|field| {
        let first = all.len();
        let shape = shape_of(field.ty(), &inner_name(name, field.name()), is_array, all)?;
        Some((field.name().to_owned(), first..all.len(), shape))
    });
    shapes.collect()
}

/// Adds a column, if USD has the type, and returns its place.
fn add(all: &mut Vec<Column>, mut name: String, ty: Type, is_array: bool) -> Option<usize> {
    let is_targets = is_array && matches!(ty, Type::Entity);
    let declaration = match is_array && !is_targets {
        true => datum::array_declaration(&ty),
        false => datum::declaration(&ty),
    }?;
    // Lists in lists have counts at each level.
    while all.iter().any(|it| it.name == name) {
        name.push('_');
    }
    let (place, indices) = (all.len(), format!("{name}:__indices"));
    all.push(Column { declaration, name, ty, is_array });
    if is_targets {
        add(all, indices, COUNT, true);
    }
    Some(place)
}

impl Shape {
    fn split(&self, value: Value, columns: &mut [Vec<Value>]) {
        let split_fields = |fields: &Fields, values: Vec<(String, Value)>, columns: &mut _| {
            for (name, value) in values {
                if let Some((.., shape)) = fields.iter().find(|it| it.0 == name) {
                    shape.split(value, columns);
                }
            }
        };
        match (self, value) {
            (Self::Leaf(column), value) => columns[*column].push(value),
            (Self::Struct(fields), Value::Struct(values)) => split_fields(fields, values, columns),
            (Self::Enum(tag, variants), Value::Variant(name, values)) => {
                if let Some((_, fields)) = variants.iter().find(|it| it.0 == name) {
                    split_fields(fields, values, columns);
                }
                columns[*tag].push(Value::Text(name));
            }
            (Self::Option(some, item), Value::Option(value)) => {
                columns[*some].push(Value::Bool(value.is_some()));
                value.into_iter().for_each(|value| item.split(*value, columns));
            }
            (Self::List(counts, _, item), Value::List(items)) => {
                counts.inspect(|&it| columns[it].push(Value::Integer(items.len() as i128)));
                items.into_iter().for_each(|value| item.split(value, columns));
            }
            _ => unreachable!("the shape and the value come from one type"),
        }
    }

    fn join(&self, rest: &mut Rest) -> Option<Value> {
        let take = |rest: &mut Rest, column: usize| rest[column].as_mut()?.pop_front();
        let join_fields = |fields: &Fields, rest: &mut Rest| {
            let mut values = Vec::new();
            for (name, columns, shape) in fields {
                if columns.is_empty() || rest[columns.clone()].iter().any(Option::is_some) {
                    values.push((name.clone(), shape.join(rest)?));
                } else if matches!(shape, Self::Option(..)) {
                    values.push((name.clone(), Value::Option(None)));
                }
            }
            Some(values)
        };
        Some(match self {
            Self::Leaf(column) => take(rest, *column)?,
            Self::Struct(fields) => Value::Struct(join_fields(fields, rest)?),
            Self::Enum(tag, variants) => {
                let Value::Text(name) = take(rest, *tag)? else { return None };
                let values = join_fields(&variants.iter().find(|it| it.0 == name)?.1, rest)?;
                Value::Variant(name, values)
            }
            Self::Option(some, item) => Value::Option(match take(rest, *some)? {
                Value::Bool(true) => Some(item.join(rest)?.into()),
                _ => None,
            }),
            Self::List(counts, columns, item) => {
                let count = match counts.map(|it| take(rest, it)) {
                    Some(Some(Value::Integer(count))) => Some(usize::try_from(count).ok()?),
                    Some(_) => return None,
                    None => None,
                };
                let (mut items, mut left) = (Vec::new(), remaining(&rest[columns.clone()]));
                while count.map_or(left > 0, |count| items.len() < count) {
                    items.push(item.join(rest)?);
                    // An item that takes nothing would let a small file ask for any number of them.
                    left = Some(remaining(&rest[columns.clone()])).filter(|&now| now < left)?;
                }
                Value::List(items)
            }
        })
    }
}

fn remaining(rest: &Rest) -> usize {
    rest.iter().flatten().map(VecDeque::len).sum()
}

/// Returns each entity once, and their places if any is there twice.
fn indexed(values: &[Value]) -> (Datum, Option<Datum>) {
    let (mut targets, mut known, mut places) = (Vec::new(), BTreeMap::new(), Vec::new());
    for value in values {
        let Value::Entity(entity) = *value else { continue };
        places.push(*known.entry(entity).or_insert_with(|| {
            targets.push(entity);
            targets.len() as i64 - 1
        }));
    }
    let has_repeats = targets.len() < places.len();
    (Datum::Entities(targets), has_repeats.then_some(Datum::Ints(places)))
}

fn unindexed(targets: &Datum, places: Option<&Datum>) -> Option<VecDeque<Value>> {
    let targets = if let Datum::Entities(all) = targets { &all[..] } else { &[] };
    let at = |&place| targets.get(usize::try_from(place).ok()?).copied().map(Value::Entity);
    match places {
        Some(Datum::Ints(places)) => places.iter().map(at).collect(),
        None | Some(Datum::Block) => Some(targets.iter().copied().map(Value::Entity).collect()),
        Some(_) => None,
    }
}
