//! Components as JSON, by their descriptions. `docs/sharing.md` has the forms.

use renew_ecs::description::{Field, Type, Value};
use renew_ecs::{DecodeError, Entity};
use serde_json::{Map, Value as Json};

/// Returns the JSON of the value whose `bytes` are of type `ty`. An entity is written as its `path`.
///
/// # Errors
/// If the bytes are anything but one value.
pub fn to_string(
    ty: &Type,
    bytes: &[u8],
    path: impl Fn(Entity) -> Option<String>,
) -> Result<String, DecodeError> {
    Ok(Nested::root(ty).write(&ty.read(bytes)?, &path).to_string())
}

/// Returns the bytes of the value that `json` gives. The fields that it leaves out are as in `old`, or
/// else take their defaults.
///
/// # Errors
/// If it is no JSON, does not fit the type, or has a path that `find` does not know.
pub fn from_str(
    ty: &Type,
    json: &str,
    old: Option<&[u8]>,
    find: impl Fn(&str) -> Option<Entity>,
) -> Result<Vec<u8>, DecodeError> {
    let json = serde_json::from_str(json).map_err(|error| DecodeError::new(error.to_string()))?;
    let old = old.map(|bytes| ty.read(bytes)).transpose()?;
    ty.write(&Nested::root(ty).read(&json, old.as_ref(), &find).map_err(DecodeError::new)?)
}

/// A type, and the structs and enums around it, to which a recursive one refers.
#[derive(Clone, Copy)]
pub(crate) struct Nested<'a> {
    ty: &'a Type,
    outer: Option<&'a Nested<'a>>,
}

impl<'a> Nested<'a> {
    pub(crate) fn root(ty: &'a Type) -> Self {
        Self { ty, outer: None }
    }

    fn inner(&'a self, ty: &'a Type) -> Self {
        let Type::Recursive(steps) = ty else { return Self { ty, outer: Some(self) } };
        let around = std::iter::successors(Some(self), |it| it.outer);
        let mut named = around.filter(|it| matches!(it.ty, Type::Struct(_) | Type::Enum(_)));
        named.nth(*steps).copied().unwrap_or(Self { ty, outer: None })
    }

    fn variant(&self, name: &str) -> Option<&'a [Field]> {
        let Type::Enum(it) = self.ty else { return None };
        it.variants().iter().find(|it| it.name() == name).map(|it| it.fields())
    }

    /// An entity is written as the `path` of its prim.
    pub(crate) fn write(&self, value: &Value, path: &dyn Fn(Entity) -> Option<String>) -> Json {
        let object = |fields: &[Field], values: &[(String, Value)]| {
            let shared = fields.iter().zip(values).filter(|(field, _)| !field.is_local());
            Json::from_iter(
                shared.map(|(it, (name, value))| (name, self.inner(it.ty()).write(value, path))),
            )
        };
        match (self.ty, value) {
            (_, &Value::Bool(value)) => value.into(),
            (_, &Value::Integer(value)) => {
                serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into())
            }
            // The shortest digits that give this `f32` back.
            (Type::F32, &Value::Float(value)) => {
                (value as f32).to_string().parse::<f64>().ok().into()
            }
            (_, &Value::Float(value)) => value.into(),
            (_, Value::Text(text)) => text.as_str().into(),
            (_, &Value::Entity(entity)) => path(entity).into(),
            (_, Value::Asset(id)) => id.to_string().into(),
            (_, Value::Bytes(bytes)) => hex::encode(bytes).into(),
            (Type::Option(item), Value::Option(Some(value))) => self.inner(item).write(value, path),
            (Type::List(item) | Type::Array(item, _), Value::List(items)) => {
                items.iter().map(|value| self.inner(item).write(value, path)).collect()
            }
            (ty, Value::Struct(values)) => object(ty.fields(), values),
            (_, Value::Variant(name, values)) if values.is_empty() => name.as_str().into(),
            (_, Value::Variant(name, values)) => {
                Json::from_iter([(name, object(self.variant(name).unwrap_or_default(), values))])
            }
            _ => Json::Null,
        }
    }

    /// Fields that `json` leaves out are as in `old`, or else take their defaults. What is of the wrong
    /// type is left for [`Type::write`] to refuse.
    pub(crate) fn read(
        &self,
        json: &Json,
        old: Option<&Value>,
        find: &dyn Fn(&str) -> Option<Entity>,
    ) -> Result<Value, String> {
        let object = |fields: &[Field], given: &Map<String, Json>, old: &[(String, Value)]| {
            let mut values =
                Vec::from_iter(old.iter().filter(|it| !given.contains_key(&it.0)).cloned());
            for (name, json) in given {
                let field = fields.iter().find(|it| it.name() == name && !it.is_local());
                let field = field.ok_or_else(|| format!("there is no field {name:?}"))?;
                let old = old.iter().find(|it| it.0 == *name).map(|it| &it.1);
                let value = self.inner(field.ty()).read(json, old, find);
                values
                    .push((name.clone(), value.map_err(|error| format!("in {name:?}: {error}"))?));
            }
            Ok::<_, String>(values)
        };
        let bytes = |text| hex::decode(text).map_err(|_| "expected hexadecimal digits".to_owned());
        Ok(match (self.ty, json) {
            (Type::Option(_), Json::Null) => Value::Option(None),
            (Type::Option(item), json) => {
                let old = if let Some(Value::Option(old)) = old { old.as_deref() } else { None };
                Value::Option(Some(self.inner(item).read(json, old, find)?.into()))
            }
            (Type::Entity, Json::Null) => Value::Entity(Entity::NULL),
            (Type::Entity, Json::String(path)) => {
                Value::Entity(find(path).ok_or_else(|| format!("no prim at {path}"))?)
            }
            (Type::Asset | Type::Opaque(_), Json::String(text)) => Value::Bytes(bytes(text)?),
            (Type::List(item) | Type::Array(item, _), Json::Array(items)) => {
                let items = items.iter().map(|json| self.inner(item).read(json, None, find));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            (Type::Struct(it), Json::Object(given)) => {
                let old = if let Some(Value::Struct(old)) = old { &old[..] } else { &[] };
                Value::Struct(object(it.fields(), given, old)?)
            }
            (Type::Enum(_), Json::String(name)) => Value::Variant(name.clone(), Vec::new()),
            (Type::Enum(_), Json::Object(one)) => {
                let only = one.iter().next().filter(|_| one.len() == 1);
                let variant =
                    only.and_then(|(name, it)| Some((name, self.variant(name)?, it.as_object()?)));
                let (name, fields, given) =
                    variant.ok_or("expected one variant with its fields")?;
                let old = match old {
                    Some(Value::Variant(was, old)) if was == name => &old[..],
                    _ => &[],
                };
                Value::Variant(name.clone(), object(fields, given, old)?)
            }
            (Type::Signed(8..) | Type::Unsigned(8..) | Type::Fixed, Json::String(digits)) => {
                Value::Integer(digits.parse().map_err(|_| "expected an integer")?)
            }
            // From its digits, since to round the double again could miss by a bit. One that is too
            // large stays so, to be refused.
            (Type::F32, Json::Number(number)) => {
                let single = number.to_string().parse::<f32>().ok().filter(|it| it.is_finite());
                Value::Float(single.map_or(f64::MAX, f64::from))
            }
            (_, Json::Number(number)) => match number.as_i128() {
                Some(integer) => Value::Integer(integer),
                None => Value::Float(number.as_f64().unwrap_or(f64::NAN)),
            },
            (_, &Json::Bool(value)) => Value::Bool(value),
            (_, Json::String(text)) => Value::Text(text.clone()),
            (_, Json::Null | Json::Array(_) | Json::Object(_)) => Value::Option(None),
        })
    }
}
