//! Some fields of a component, and the attributes that hold them.

use std::borrow::Cow;
use std::ops::Range;

use renew_ecs::Descriptor;
use renew_ecs::description::{Field, Type};

use super::columns::Columns;
use super::datum::{self, BYTES, RELATIONSHIP};
use super::hint::Hint;
use super::names::attribute_name;
use crate::attribute::is_relationship;

#[derive(Debug)]
pub(crate) struct Binding {
    /// That of its attribute, or the start of each one's. It is borrowed if it comes from a hint.
    pub(crate) name: Cow<'static, str>,
    pub(super) form: Form,
    pub(super) fields: Range<usize>,
    /// The type of those fields together.
    pub(super) ty: Type,
    /// The field that says whether it is authored.
    pub(super) flag: Option<usize>,
    /// The prim types that have it, or none for all.
    pub(crate) on: Vec<&'static str>,
}

#[derive(Debug)]
pub(super) enum Form {
    /// One attribute, with this declaration.
    Single(&'static str),
    Columns(Columns),
    /// The field's bytes, and a relationship with the entities that are in them.
    Bytes(Descriptor),
}

impl Binding {
    pub(super) fn new(name: Cow<'static, str>, form: Form, place: usize, ty: Type) -> Self {
        Self { name, form, fields: place..place + 1, ty, flag: None, on: Vec::new() }
    }

    /// Takes the plainest form that can hold a `ty`.
    pub(super) fn custom(component: Descriptor, field: &str, place: usize, ty: &Type) -> Self {
        let name = attribute_name(component.name(), field);
        let form = (datum::declaration(ty).map(Form::Single))
            .or_else(|| Columns::of(&name, ty).map(Form::Columns))
            .unwrap_or(Form::Bytes(component));
        Self::new(name.into(), form, place, ty.clone())
    }

    pub(super) fn hinted(hint: Hint, place: usize, fields: &[Field]) -> Result<Self, String> {
        let find = |flag| {
            let is_it =
                |it: &Field| it.name() == flag && matches!(it.ty(), Type::Bool | Type::Flag);
            fields.iter().position(is_it).ok_or_else(|| format!("it has no boolean field {flag:?}"))
        };
        let (form, ty) = (Form::Single(hint.declaration), fields[place].ty().clone());
        let flag = hint.flag.map(find).transpose()?;
        Ok(Self { flag, on: hint.on, ..Self::new(hint.name.into(), form, place, ty) })
    }

    pub(super) fn check(&self) -> Result<(), String> {
        match self.form {
            Form::Single(declaration) if !datum::can_hold(declaration, &self.ty) => {
                Err(format!("`{declaration} {}` cannot hold its field's type", self.name))
            }
            _ => Ok(()),
        }
    }

    /// Returns the declaration and the name of each attribute or relationship.
    pub(crate) fn properties(&self) -> impl Iterator<Item = (&'static str, Cow<'static, str>)> {
        let (own, columns, targets) = match &self.form {
            Form::Single(declaration) => (Some(*declaration), &[][..], None),
            Form::Columns(columns) => (None, &columns.all[..], None),
            Form::Bytes(_) => (Some(BYTES), &[][..], Some(format!("{}:__entities", self.name))),
        };
        (own.map(|declaration| (declaration, self.name.clone())).into_iter())
            .chain(columns.iter().map(|it| (it.declaration, it.name.clone().into())))
            .chain(targets.map(|name| (RELATIONSHIP, name.into())))
    }

    /// Whether every value of its fields gives some attribute a value.
    pub(crate) fn is_always_authored(&self) -> bool {
        let may_be_none = matches!(self.ty, Type::Option(_) | Type::Choice(_));
        matches!(self.form, Form::Single(it) if !is_relationship(it))
            && !may_be_none
            && self.flag.is_none()
    }

    pub(super) fn span(&self, spans: &[Range<usize>]) -> Range<usize> {
        spans[self.fields.start].start..spans[self.fields.end - 1].end
    }
}
