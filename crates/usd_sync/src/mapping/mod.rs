//! Which attribute each field of a component is. One table, made from the component's description,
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
//! | None | A custom attribute, such as `renew:game:Health:max` |

mod datum;
mod hint;
mod names;

use std::borrow::Cow;
use std::ops::Range;

use renew_ecs::description::{Field, Type};
use replicate::ComponentSchema;
use usd_stage::{Prim, UsdError};

use self::hint::Hint;
pub(crate) use self::names::marker_name;
use crate::Report;
use crate::attribute::{Attribute, Datum, is_relationship, mistyped, value_of};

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
}

/// One attribute, and the fields that it holds.
#[derive(Debug)]
pub(crate) struct Binding {
    declaration: &'static str,
    pub(crate) name: Cow<'static, str>,
    /// The type of those fields together.
    ty: Type,
    /// Whether the attribute is just their bytes, for want of such a type in USD.
    is_raw: bool,
    fields: Range<usize>,
    /// The field that says whether it is authored.
    flag: Option<usize>,
    /// The prim types that have it, or none for all.
    on: Vec<&'static str>,
}

impl Mapping {
    /// # Panics
    /// If a hint is not well formed. Only built-in components have theirs read, and all are tested.
    pub(crate) fn of(component: &str, ty: Type) -> Self {
        let fields = ty.fields();
        let hints = |field: &Field| field.hints("usd").map(Hint::parse).collect::<Vec<_>>();
        let flags: Vec<_> = fields.iter().flat_map(hints).filter_map(|hint| hint?.flag).collect();
        let mut bindings = Vec::<Binding>::new();
        for (place, field) in fields.iter().enumerate().filter(|(_, it)| !it.is_local()) {
            if hints(field).is_empty() && !flags.contains(&field.name()) {
                let declaration = datum::declaration(field.ty());
                bindings.push(Binding::custom(
                    component,
                    field.name(),
                    place,
                    declaration,
                    field.ty().clone(),
                ));
            }
            for Hint { declaration, name, flag, on } in hints(field).into_iter().flatten() {
                if let Some(last) = bindings.last_mut().filter(|last| last.name == name) {
                    last.fields.end += 1;
                    last.ty = Type::Array(field.ty().clone().into(), last.fields.len());
                    continue;
                }
                let find =
                    |flag| fields.iter().position(|it| it.name() == flag).expect("it is a field");
                let (ty, fields) = (field.ty().clone(), place..place + 1);
                bindings.push(Binding {
                    declaration,
                    name: name.into(),
                    ty,
                    is_raw: false,
                    fields,
                    flag: flag.map(find),
                    on,
                });
            }
        }
        let sizes: Option<Vec<_>> = fields.iter().map(|field| field.ty().size()).collect();
        Self {
            layout: sizes.map_or(Layout::Varying(ty), |it| Layout::Fixed(end_to_end(it))),
            bindings,
        }
    }

    pub(crate) fn of_schema(schema: &ComponentSchema) -> Self {
        let properties = schema.properties().iter();
        let bindings = properties.clone().enumerate().map(|(place, property)| {
            let (declaration, ty) = datum::of_property(property);
            Binding::custom(schema.name(), property.name(), place, declaration, ty)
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
        self.on(type_name).filter_map(|binding| self.get(binding, component))
    }

    /// Gives `component` the attribute's value at `time`, and returns whether it has one. One that
    /// does not fit is reported.
    pub(crate) fn read(
        &self,
        binding: &Binding,
        component: &mut Cow<'_, [u8]>,
        (prim, time): (Prim<'_>, f64),
        report: &mut Report,
    ) -> Result<bool, UsdError> {
        let Some(value) = value_of(prim, &binding.name, time)? else { return Ok(false) };
        if !Datum::of(&value)?.is_some_and(|datum| self.set(binding, component.to_mut(), &datum)) {
            mistyped(prim, &binding.name, report);
        }
        Ok(true)
    }

    /// Returns the attribute with its value in `component`, or `None` if it is not to be authored.
    pub(crate) fn get(&self, binding: &Binding, component: &[u8]) -> Option<Attribute> {
        let spans = self.spans(component);
        if binding.flag.is_some_and(|flag| component[spans[flag].clone()].iter().all(|&it| it == 0))
        {
            return None;
        }
        let datum = datum::from_bytes(binding, &component[binding.span(&spans)])?;
        Some(Attribute::new(binding.declaration, binding.name.clone(), datum))
    }

    /// Gives `component` the attribute's value. Returns false, and changes nothing, if it does not fit.
    pub(crate) fn set(&self, binding: &Binding, component: &mut Vec<u8>, datum: &Datum) -> bool {
        let spans = self.spans(component);
        let is_absent = binding.flag.is_some() && datum.is_nothing();
        let Some(bytes) = is_absent
            .then(|| component[binding.span(&spans)].to_vec())
            .or_else(|| datum::to_bytes(binding, datum))
        else {
            return false;
        };
        if let Some(flag) = binding.flag {
            component[spans[flag].clone()].fill(0);
            component[spans[flag].start] = (!is_absent).into();
        }
        component.splice(binding.span(&spans), bytes);
        true
    }

    /// Gives `component` the value that the attribute has in `other`.
    pub(crate) fn copy(&self, binding: &Binding, component: &mut Vec<u8>, other: &[u8]) {
        let (to, from) = (self.spans(component), self.spans(other));
        if let Some(flag) = binding.flag {
            component[to[flag].clone()].copy_from_slice(&other[from[flag].clone()]);
        }
        component.splice(binding.span(&to), other[binding.span(&from)].iter().copied());
    }

    fn spans(&self, component: &[u8]) -> Cow<'_, [Range<usize>]> {
        match &self.layout {
            Layout::Fixed(spans) => spans.into(),
            Layout::Varying(ty) => {
                let fields = ty.split(component).expect("a component is a value of its type");
                end_to_end(fields.iter().map(|field| field.len())).into()
            }
        }
    }
}

impl Binding {
    fn custom(
        component: &str,
        field: &str,
        place: usize,
        declaration: Option<&'static str>,
        ty: Type,
    ) -> Self {
        Self {
            declaration: declaration.unwrap_or(datum::BYTES),
            name: names::attribute_name(component, field).into(),
            ty,
            is_raw: declaration.is_none(),
            fields: place..place + 1,
            flag: None,
            on: Vec::new(),
        }
    }

    pub(crate) fn is_relationship(&self) -> bool {
        is_relationship(self.declaration)
    }

    /// Whether every value of its fields is authored.
    pub(crate) fn is_always_authored(&self) -> bool {
        let may_be_none = matches!(self.ty, Type::Option(_) | Type::Choice(_));
        !may_be_none && !self.is_relationship() && self.flag.is_none() && self.on.is_empty()
    }

    fn span(&self, spans: &[Range<usize>]) -> Range<usize> {
        spans[self.fields.start].start..spans[self.fields.end - 1].end
    }
}

fn end_to_end(sizes: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |size| {
        end += size;
        end - size..end
    };
    sizes.into_iter().map(place).collect()
}
