//! Which attributes each field of a component is. One table, made from the component's description,
//! serves both directions.
//!
//! A field says so itself, with `#[hint(usd = "..")]`:
//!
//! | Hint | The field is |
//! | --- | --- |
//! | `float inputs:radius` | That attribute. Neighbours with the same hint are its elements |
//! | `float inputs:radius on SphereLight DiskLight` | The same, on those types only. It may have a hint for others |
//! | `float inputs:shaping:cone:angle if spot` | The same, and the field `spot` says whether it is authored |
//! | `type` | Told by the prim's type |
//! | None | Custom attributes, such as `renew:game:Health:max` |

mod binding;
mod columns;
mod datum;
mod hint;
mod names;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use renew_ecs::description::{Field, Type};
use renew_ecs::{Descriptor, Entity};
use replicate::ComponentSchema;
use usd_stage::{Prim, UsdError};

pub(crate) use self::binding::Binding;
use self::binding::Form;
use self::hint::Hint;
pub(crate) use self::names::marker_name;
use crate::Report;
use crate::attribute::{Attribute, Datum, mistyped, value_of};

#[derive(Debug)]
pub(crate) struct Mapping {
    layout: Layout,
    pub(crate) bindings: Vec<Binding>,
}

/// Where the fields lie in a component's bytes.
#[derive(Debug)]
enum Layout {
    Fixed(Vec<Range<usize>>),
    Varying(Type),
    /// It is no struct, and counts as one field.
    Whole,
}

impl Mapping {
    /// Fails, with the reason, if a hint is wrong.
    pub(crate) fn of(descriptor: Descriptor) -> Result<Self, String> {
        let ty = descriptor.ty();
        if !matches!(ty, Type::Struct(_)) {
            let bindings = vec![Binding::custom(descriptor, "value", 0, &ty)];
            return Ok(Self { layout: Layout::Whole, bindings });
        }
        let fields = ty.fields();
        let flags: Vec<_> = fields.iter().flat_map(hints).filter_map(|it| it.ok()?.flag).collect();
        let mut bindings = Vec::<Binding>::new();
        for (place, field) in fields.iter().enumerate().filter(|(_, it)| !it.is_local()) {
            if field.hints("usd").next().is_none() && !flags.contains(&field.name()) {
                bindings.push(Binding::custom(descriptor, field.name(), place, field.ty()));
            }
            for hint in hints(field) {
                let hint = hint?;
                let is_element = |last: &&mut Binding| {
                    last.name == hint.name
                        && last.fields.end == place
                        && fields[place - 1].ty() == field.ty()
                };
                match bindings.last_mut().filter(is_element) {
                    Some(last) => {
                        last.fields.end += 1;
                        last.ty = Type::Array(field.ty().clone().into(), last.fields.len());
                    }
                    None => bindings.push(Binding::hinted(hint, place, fields)?),
                }
            }
        }
        bindings.iter().try_for_each(Binding::check)?;
        let sizes: Option<Vec<_>> = fields.iter().map(|field| field.ty().size()).collect();
        let layout = sizes.map_or(Layout::Varying(ty), |it| Layout::Fixed(end_to_end(it)));
        Ok(Self { layout, bindings })
    }

    /// Maps only the fields that have a hint, of a built-in component.
    pub(crate) fn of_hints(descriptor: Descriptor) -> Self {
        let mut mapping = Self::of(descriptor).expect("the hints of the built-ins are tested");
        mapping.bindings.retain(|it| matches!(it.name, Cow::Borrowed(_)));
        mapping
    }

    pub(crate) fn of_schema(schema: &ComponentSchema) -> Self {
        let properties = schema.properties().iter();
        let bindings = properties.clone().enumerate().map(|(place, property)| {
            let (declaration, ty) = datum::of_property(property);
            let name = names::attribute_name(schema.name(), property.name());
            Binding::new(name.into(), Form::Single(declaration), place, ty)
        });
        let spans = properties.map(|it| it.offset()..it.offset() + it.size());
        Self { layout: Layout::Fixed(spans.collect()), bindings: bindings.collect() }
    }

    pub(crate) fn ordered_by<K: Ord>(mut self, key: impl Fn(&str) -> K) -> Self {
        self.bindings.sort_by_key(|binding| key(&binding.name));
        self
    }

    /// Returns the attributes that a prim of this type can have.
    pub(crate) fn on<'a>(&'a self, type_name: &'a str) -> impl Iterator<Item = &'a Binding> {
        self.bindings.iter().filter(move |it| it.on.is_empty() || it.on.contains(&type_name))
    }

    /// Returns the attributes that `component` gives a prim of this type.
    pub(crate) fn attributes<'a>(
        &'a self,
        type_name: &'a str,
        component: &'a [u8],
    ) -> impl Iterator<Item = Attribute> {
        self.on(type_name).flat_map(|binding| self.get(binding, component))
    }

    /// Gives `component` the value at `time` of a binding's one attribute. One that does not fit is
    /// reported.
    pub(crate) fn read(
        &self,
        binding: &Binding,
        component: &mut Cow<'_, [u8]>,
        (prim, time): (Prim<'_>, f64),
        report: &mut Report,
    ) -> Result<(), UsdError> {
        if let Some(value) = value_of(prim, &binding.name, time)?
            && !Datum::of(&value)?.is_some_and(|it| self.set(binding, component.to_mut(), &it))
        {
            mistyped(prim, &binding.name, report);
        }
        Ok(())
    }

    /// Returns those of the binding's attributes that `component` authors.
    pub(crate) fn get(&self, binding: &Binding, component: &[u8]) -> Vec<Attribute> {
        let spans = self.spans(component);
        let is_zero = |flag: usize| component[spans[flag].clone()].iter().all(|&it| it == 0);
        let bytes = &component[binding.span(&spans)];
        let value = || binding.ty.read(bytes).ok();
        let data = match &binding.form {
            _ if binding.flag.is_some_and(is_zero) => None,
            Form::Single(declaration) => {
                value().map(|it| vec![datum::from_value(declaration, &binding.ty, it)])
            }
            Form::Columns(columns) => value().map(|it| columns.split(it)),
            Form::Bytes(descriptor) => {
                // In the bytes, a handle is the place of a target.
                let (mut targets, mut places) = (Vec::new(), BTreeMap::new());
                let mut place = |entity| {
                    *places.entry(entity).or_insert_with(|| {
                        targets.push(entity);
                        numbered(targets.len() - 1)
                    })
                };
                self.map_field(*descriptor, binding, component, bytes, &mut place).map(|bytes| {
                    let targets = (!targets.is_empty()).then_some(Datum::Entities(targets));
                    vec![Some(Datum::Ints(bytes.into_iter().map(i64::from).collect())), targets]
                })
            }
        };
        let authored = binding.properties().zip(data.unwrap_or_default());
        authored
            .filter_map(|((declaration, name), it)| Some(Attribute::new(declaration, name, it?)))
            .collect()
    }

    /// As [`set_all`](Self::set_all), for a binding of one attribute.
    pub(crate) fn set(&self, binding: &Binding, component: &mut Vec<u8>, datum: &Datum) -> bool {
        let Form::Single(declaration) = binding.form else { return false };
        let spans = self.spans(component);
        let is_absent = binding.flag.is_some() && datum.is_nothing();
        let bytes = match datum {
            _ if is_absent => Some(component[binding.span(&spans)].to_vec()),
            Datum::Block if matches!(binding.ty, Type::Entity) => {
                Some(vec![0; size_of::<Entity>()])
            }
            _ => datum::to_value(declaration, &binding.ty, datum)
                .and_then(|it| binding.ty.write(&it).ok()),
        };
        let Some(bytes) = bytes else { return false };
        if let Some(flag) = binding.flag {
            component[spans[flag].clone()].fill(0);
            component[spans[flag].start] = (!is_absent).into();
        }
        component.splice(binding.span(&spans), bytes);
        true
    }

    /// Gives `component` the values of the binding's [properties](Binding::properties). Returns
    /// false, and changes nothing, if they do not fit.
    pub(crate) fn set_all(
        &self,
        binding: &Binding,
        component: &mut Vec<u8>,
        data: &[Option<Datum>],
    ) -> bool {
        let bytes = match (&binding.form, data) {
            (Form::Single(_), [Some(datum)]) => return self.set(binding, component, datum),
            (Form::Columns(columns), _) => {
                columns.join(data).and_then(|it| binding.ty.write(&it).ok())
            }
            (Form::Bytes(descriptor), [Some(Datum::Ints(bytes)), targets]) => {
                let targets = if let Some(Datum::Entities(all)) = targets { &all[..] } else { &[] };
                let mut target =
                    |it: Entity| targets.get(it.index() as usize).copied().unwrap_or_default();
                let bytes: Option<Vec<_>> = bytes.iter().map(|&it| it.try_into().ok()).collect();
                bytes.and_then(|it| {
                    self.map_field(*descriptor, binding, component, &it, &mut target)
                })
            }
            _ => None,
        };
        let span = binding.span(&self.spans(component));
        bytes.map(|bytes| _ = component.splice(span, bytes)).is_some()
    }

    /// Gives `component` the value that the binding's fields have in `other`.
    pub(crate) fn copy(&self, binding: &Binding, component: &mut Vec<u8>, other: &[u8]) {
        let (to, from) = (self.spans(component), self.spans(other));
        if let Some(flag) = binding.flag {
            component[to[flag].clone()].copy_from_slice(&other[from[flag].clone()]);
        }
        component.splice(binding.span(&to), other[binding.span(&from)].iter().copied());
    }

    /// Passes the handles in `field` through `map`, or returns `None` if it is not one value. Only
    /// the whole component can find them, so it lends the other fields, with theirs taken out.
    fn map_field(
        &self,
        descriptor: Descriptor,
        binding: &Binding,
        component: &[u8],
        field: &[u8],
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> Option<Vec<u8>> {
        let mut whole = match self.layout {
            Layout::Whole => Vec::new(),
            _ => descriptor.map_entities(component, |_| Entity::NULL).ok()?,
        };
        let span = binding.span(&self.spans(&whole));
        whole.splice(span, field.iter().copied());
        let living = |it| if it == Entity::NULL { it } else { map(it) };
        let mapped = descriptor.map_entities(&whole, living).ok()?;
        let is_one_value = binding.span(&self.spans(&whole)).len() == field.len();
        is_one_value.then(|| mapped[binding.span(&self.spans(&mapped))].to_vec())
    }

    /// Returns where each field lies in `component`.
    pub(crate) fn spans(&self, component: &[u8]) -> Cow<'_, [Range<usize>]> {
        match &self.layout {
            Layout::Fixed(spans) => spans.into(),
            Layout::Varying(ty) => {
                let fields = ty.split(component).expect("a component is a value of its type");
                end_to_end(fields.iter().map(|field| field.len())).into()
            }
            Layout::Whole => end_to_end([component.len()]).into(),
        }
    }
}

fn hints(field: &Field) -> impl Iterator<Item = Result<Hint, String>> {
    field.hints("usd").filter(|&it| it != "type").map(Hint::parse)
}

/// A handle that is not null, and whose index is `place`.
pub(crate) fn numbered(place: usize) -> Entity {
    Entity::from_bits(1 << 32 | place as u64)
}

fn end_to_end(sizes: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |size| {
        end += size;
        end - size..end
    };
    sizes.into_iter().map(place).collect()
}
