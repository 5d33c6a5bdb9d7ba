//! A value of a type that USD has too, as an attribute's and back, without loss.

use renew_ecs::description::{Type, Value};
use replicate::{Property, PropertyType};

use crate::attribute::Datum;

pub(super) const BYTES: &str = "custom uchar[]";
pub(super) const RELATIONSHIP: &str = "custom rel";

/// Returns how a custom attribute of this type is declared, if USD has such a type.
pub(super) fn declaration(ty: &Type) -> Option<&'static str> {
    match ty {
        Type::Entity => Some(RELATIONSHIP),
        Type::Option(item) if !matches!(**item, Type::Option(_)) => declaration(item),
        Type::Array(item, _) | Type::List(item) => {
            declarations(ty).map(|[one, _]| one).or(array_declaration(item))
        }
        _ => declarations(ty).map(|[one, _]| one),
    }
}

/// As [`declaration`], for any number of values.
pub(super) fn array_declaration(item: &Type) -> Option<&'static str> {
    // Not every number of a choice has a token.
    declarations(item).filter(|_| !matches!(item, Type::Choice(_))).map(|[_, many]| many)
}

/// Returns the declarations of one value, and of an array.
fn declarations(ty: &Type) -> Option<[&'static str; 2]> {
    macro_rules! both {
        ($name:literal) => {
            [concat!("custom ", $name), concat!("custom ", $name, "[]")]
        };
    }
    Some(match ty {
        Type::Bool | Type::Flag => both!("bool"),
        Type::Unsigned(1) => both!("uchar"),
        Type::Unsigned(2 | 4) | Type::Angle => both!("uint"),
        Type::Unsigned(8) => ["custom uint64", "custom int64[]"],
        Type::Signed(1 | 2 | 4) => both!("int"),
        Type::Signed(8) | Type::Fixed => both!("int64"),
        Type::F32 => both!("float"),
        Type::F64 => both!("double"),
        Type::Char | Type::Text | Type::PaddedText(_) => both!("string"),
        Type::Choice(_) => both!("token"),
        Type::Enum(it) if it.variants().iter().all(|it| it.fields().is_empty()) => both!("token"),
        Type::Array(item, len @ 2..=4) if matches!(**item, Type::F32) => {
            [both!("float2"), both!("float3"), both!("float4")][len - 2]
        }
        _ => return None,
    })
}

/// What the values of a declared type are made of.
#[derive(Clone, Copy, PartialEq)]
enum Element {
    Bool,
    Integer,
    /// So many to a value.
    Reals(usize),
    Text,
    Target,
}

/// Returns its element, and whether it is an array.
fn parse(declaration: &str) -> Option<(Element, bool)> {
    let name = declaration.trim_start_matches("custom ").trim_start_matches("uniform ");
    let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |name| (name, true));
    let element = match name {
        "bool" => Element::Bool,
        "uchar" | "int" | "uint" | "int64" | "uint64" => Element::Integer,
        "float" | "double" => Element::Reals(1),
        "float2" | "texCoord2f" => Element::Reals(2),
        "float3" | "color3f" | "point3f" | "vector3f" | "normal3f" => Element::Reals(3),
        "float4" | "color4f" => Element::Reals(4),
        "string" | "token" => Element::Text,
        "rel" if !is_array => Element::Target,
        _ => return None,
    };
    Some((element, is_array))
}

/// Returns whether an attribute that is declared so can hold a `ty`. An array of reals can hold one
/// value, as a constant primvar does.
pub(super) fn can_hold(declaration: &str, ty: &Type) -> bool {
    let own = self::declaration(ty).and_then(parse);
    own.zip(parse(declaration)).is_some_and(|((own, is_list), (element, is_array))| {
        own == element && (is_list == is_array || is_array && matches!(own, Element::Reals(_)))
    })
}

/// Returns the declaration and the type of a schema's property.
pub(super) fn of_property(property: &Property) -> (&'static str, Type) {
    use PropertyType::*;
    let (size, array) = (property.size(), |item: Type, len| Type::Array(item.into(), len));
    let ty = match property.ty() {
        // These two come in any width.
        Bool => return ("custom bool", Type::Unsigned(size as u8)),
        Enum { .. } => return ("custom uint", Type::Unsigned(size as u8)),
        U8 | U16 | U32 | U64 | Angle => Type::Unsigned(size as u8),
        I8 | I16 | I32 | I64 | Fixed => Type::Signed(size as u8),
        F32 => Type::F32,
        F64 => Type::F64,
        Vec2 | Vec3 | Vec4 => array(Type::F32, size / 4),
        FixedVec2 => array(Type::Fixed, 2),
        Entity => Type::Entity,
        Text => Type::PaddedText(size),
        _ => array(Type::Unsigned(1), size),
    };
    (declaration(&ty).expect("USD has each of these"), ty)
}

/// Returns `None` for a value that is not authored.
pub(super) fn from_value(declaration: &str, ty: &Type, value: Value) -> Option<Datum> {
    let value = if let Value::Option(value) = value { *value? } else { value };
    if !declaration.ends_with("[]") {
        return single(declaration, inner(ty), value);
    }
    let (item, items) = match (item_of(ty), value) {
        (Some(item), Value::List(items)) => (item, items),
        (_, one) => (inner(ty), vec![one]),
    };
    let items = items.into_iter().filter_map(|it| single(declaration, item, it));
    Some(match parse(declaration)?.0 {
        Element::Text => Datum::Texts(
            items
                .filter_map(|it| if let Datum::Text(it) = it { Some(it.into()) } else { None })
                .collect(),
        ),
        Element::Reals(_) if matches!(item, Type::F64) => {
            Datum::Doubles(items.filter_map(|it| it.as_f64()).collect())
        }
        Element::Reals(width) => {
            let mut floats = Vec::new();
            items.for_each(|item| match item {
                Datum::Floats(vector) => floats.extend(vector),
                number => floats.extend(number.as_f64().map(|it| it as f32)),
            });
            Datum::Vectors(floats, width)
        }
        _ => Datum::Ints(
            items
                .map(|it| if let Datum::Int(n) = it { n as i64 } else { (it == TRUE).into() })
                .collect(),
        ),
    })
}

const TRUE: Datum = Datum::Bool(true);

fn single(declaration: &str, ty: &Type, value: Value) -> Option<Datum> {
    Some(match value {
        Value::Bool(value) => Datum::Bool(value),
        Value::Integer(number) if declaration.ends_with("bool") => Datum::Bool(number != 0),
        Value::Integer(_) if declaration.ends_with("token") => return None,
        Value::Integer(number) => Datum::Int(number),
        Value::Float(number) if matches!(ty, Type::F64) => Datum::Double(number),
        Value::Float(number) => Datum::Float(number as f32),
        Value::Text(text) | Value::Variant(text, _) => Datum::Text(text.into()),
        Value::Bytes(text) => {
            Datum::Text(String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned().into())
        }
        Value::Entity(entity) => Datum::Entity(entity),
        Value::List(vector) => {
            let float = |it| if let Value::Float(x) = it { Some(x as f32) } else { None };
            Datum::Floats(vector.into_iter().map(float).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// Returns `None` if `datum` is of another kind. Whether it fits is for `ty` to say.
pub(super) fn to_value(declaration: &str, ty: &Type, datum: &Datum) -> Option<Value> {
    let own = item_of(ty).unwrap_or(inner(ty));
    let one = |datum: Datum| to_single(declaration, own, &datum);
    let mut items: Vec<_> = match datum {
        Datum::Block => return Some(Value::Option(None)),
        _ if !declaration.ends_with("[]") => return to_single(declaration, inner(ty), datum),
        // An array of `u64` is written as the same bits, signed.
        Datum::Ints(all) if matches!(own, Type::Unsigned(8)) => {
            all.iter().map(|it| one(Datum::Int(it.cast_unsigned().into()))).collect()
        }
        Datum::Ints(all) => all.iter().map(|&it| one(Datum::Int(it.into()))).collect(),
        Datum::Doubles(all) => all.iter().map(|&it| one(Datum::Double(it))).collect(),
        Datum::Texts(all) => all.iter().map(|it| one(Datum::Text(it.to_string().into()))).collect(),
        Datum::Vectors(all, 1) => all.iter().map(|&it| one(Datum::Float(it))).collect(),
        Datum::Vectors(all, width) => {
            let count = if item_of(ty).is_some() { usize::MAX } else { 1 };
            all.chunks(*width).take(count).map(|it| one(Datum::Floats(it.into()))).collect()
        }
        _ => None,
    }?;
    // Of an array, a single value takes the first.
    if item_of(ty).is_some() { Some(Value::List(items)) } else { items.drain(..).next() }
}

fn to_single(declaration: &str, ty: &Type, datum: &Datum) -> Option<Value> {
    Some(match (ty, datum) {
        (Type::Unsigned(_), _) if declaration.ends_with("bool") => {
            Value::Integer(datum.as_bool()?.into())
        }
        (Type::Bool | Type::Flag, _) => Value::Bool(datum.as_bool()?),
        (Type::F32, _) => Value::Float((datum.as_f64()? as f32).into()),
        (Type::F64, _) => Value::Float(datum.as_f64()?),
        (Type::Enum(_), Datum::Text(name)) => Value::Variant(name.to_string(), Vec::new()),
        (Type::Choice(_), Datum::Int(_)) => return None,
        (_, Datum::Int(number)) => Value::Integer(*number),
        (_, Datum::Text(text)) => Value::Text(text.to_string()),
        (_, Datum::Entity(entity)) => Value::Entity(*entity),
        (_, Datum::Entities(targets)) => Value::Entity(*targets.first()?),
        (_, Datum::Floats(all)) => {
            Value::List(all.iter().map(|&it| Value::Float(it.into())).collect())
        }
        _ => return None,
    })
}

/// The type of the items, if `ty` is an array to USD and not a vector.
fn item_of(ty: &Type) -> Option<&Type> {
    match inner(ty) {
        list @ (Type::List(item) | Type::Array(item, _)) if declarations(list).is_none() => {
            Some(item)
        }
        _ => None,
    }
}

/// The type of what an option holds, or else the type itself.
fn inner(ty: &Type) -> &Type {
    if let Type::Option(item) = ty { item } else { ty }
}
