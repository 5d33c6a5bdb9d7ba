//! Types and generics from rustdoc, as Rust again. Each function returns `None` for what a user
//! could not write, because it names something private.

use rustdoc_types::{
    AssocItemConstraintKind, Crate, FunctionSignature, GenericArg, GenericArgs, GenericBound,
    GenericParamDef, GenericParamDefKind, Generics, Path, PreciseCapturingArg, Term,
    TraitBoundModifier, Type, WherePredicate,
};

use super::api::Api;

#[derive(Clone, Copy)]
pub(super) struct Syntax<'a> {
    pub api: &'a Api,
    pub krate: &'a Crate,
    /// What to write for `Self`.
    pub this: &'a str,
    /// What to write for a lifetime that is left out.
    pub elided: &'a str,
}

/// Generic parameters, and all that is asked of them.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub lifetimes: Vec<String>,
    /// Types and constants: how each is declared, and its name.
    pub parameters: Vec<(String, String)>,
    pub predicates: Vec<String>,
}

impl Scope {
    /// Adds a type parameter.
    pub(super) fn declare(&mut self, name: &str) {
        self.parameters.push((name.to_owned(), name.to_owned()));
    }

    pub(super) fn declaration(&self) -> String {
        let all = self.lifetimes.iter().chain(self.parameters.iter().map(|it| &it.0));
        format!("<{}>", Vec::from_iter(all.cloned()).join(", "))
    }

    pub(super) fn arguments(&self) -> String {
        let all = self.lifetimes.iter().chain(self.parameters.iter().map(|it| &it.1));
        format!("<{}>", Vec::from_iter(all.cloned()).join(", "))
    }

    pub(super) fn where_clause(&self) -> String {
        format!("where {}", self.predicates.join(", "))
    }
}

impl Syntax<'_> {
    /// Returns `outer` with `generics` added.
    pub(super) fn scope(self, outer: &Scope, generics: &Generics) -> Option<Scope> {
        let mut scope = outer.clone();
        for GenericParamDef { name, kind } in &generics.params {
            match kind {
                GenericParamDefKind::Lifetime { outlives } => {
                    scope.lifetimes.push(name.clone());
                    scope.predicates.extend(outlives.iter().map(|it| format!("{name}: {it}")));
                }
                // It stands as `impl Trait` among the arguments.
                GenericParamDefKind::Type { is_synthetic: true, .. } => {}
                GenericParamDefKind::Type { bounds, .. } => {
                    scope.declare(name);
                    scope.predicates.push(format!("{name}: {}", self.bounds(bounds)?));
                }
                GenericParamDefKind::Const { type_, .. } => {
                    scope
                        .parameters
                        .push((format!("const {name}: {}", self.ty(type_)?), name.clone()));
                }
            }
        }
        for predicate in &generics.where_predicates {
            scope.predicates.push(match predicate {
                WherePredicate::BoundPredicate { type_, bounds, generic_params } => {
                    format!(
                        "{}{}: {}",
                        for_all(generic_params),
                        self.ty(type_)?,
                        self.bounds(bounds)?
                    )
                }
                WherePredicate::LifetimePredicate { lifetime, outlives } => {
                    format!("{lifetime}: {}", outlives.join(" + "))
                }
                WherePredicate::EqPredicate { .. } => return None,
            });
        }
        Some(scope)
    }

    pub(super) fn ty(self, ty: &Type) -> Option<String> {
        Some(match ty {
            Type::Generic(name) if name == "Self" => self.this.to_owned(),
            Type::Primitive(name) if name == "never" => "!".to_owned(),
            Type::Generic(name) | Type::Primitive(name) => name.clone(),
            Type::ResolvedPath(path) => self.path(path)?,
            Type::Tuple(types) => format!("({})", join(types, "", |ty| Some(self.ty(ty)? + ", "))?),
            Type::Slice(ty) => format!("[{}]", self.ty(ty)?),
            Type::Array { type_, len } => format!("[{}; {len}]", self.ty(type_)?),
            Type::BorrowedRef { lifetime, is_mutable, type_ } => {
                let lifetime = self.lifetime(lifetime.as_deref().unwrap_or("'_"));
                format!(
                    "&{lifetime} {}({})",
                    if *is_mutable { "mut " } else { "" },
                    self.ty(type_)?
                )
            }
            Type::RawPointer { is_mutable, type_ } => {
                format!("*{} ({})", if *is_mutable { "mut" } else { "const" }, self.ty(type_)?)
            }
            Type::ImplTrait(bounds) => format!("impl {}", self.bounds(bounds)?),
            Type::DynTrait(object) => {
                let traits = join(&object.traits, " + ", |it| {
                    Some(for_all(&it.generic_params) + &self.path(&it.trait_)?)
                })?;
                let lifetime = object.lifetime.as_deref().map_or("", |it| self.lifetime(it));
                format!("(dyn {traits} + {lifetime})")
            }
            Type::FunctionPointer(pointer) => {
                let FunctionSignature { inputs, output, .. } = &pointer.sig;
                let inputs = Vec::from_iter(inputs.iter().map(|input| input.1.clone()));
                format!("{}fn{}", for_all(&pointer.generic_params), self.call(&inputs, output)?)
            }
            Type::QualifiedPath { name, args, self_type, trait_ } => {
                let (ty, args) = (self.ty(self_type)?, self.arguments(args.as_deref())?);
                // The associated types of a sealed trait can still be reached by the short form.
                match trait_.as_ref().and_then(|path| self.path(path)) {
                    Some(path) if !path.ends_with('>') && args.is_empty() && ty != self.this => {
                        format!("<{ty} as {path}>::{name}")
                    }
                    _ => format!("{ty}::{name}{args}"),
                }
            }
            Type::Pat { .. } | Type::Infer => return None,
        })
    }

    pub(super) fn path(self, path: &Path) -> Option<String> {
        let name = self.api.path_to(self.krate, path.id)?;
        Some(format!("::{name}{}", self.arguments(path.args.as_deref())?))
    }

    pub(super) fn bounds(self, bounds: &[GenericBound]) -> Option<String> {
        join(bounds, " + ", |bound| {
            Some(match bound {
                GenericBound::TraitBound { trait_, generic_params, modifier } => {
                    let maybe = if *modifier == TraitBoundModifier::Maybe { "?" } else { "" };
                    format!("{}{maybe}{}", for_all(generic_params), self.path(trait_)?)
                }
                GenericBound::Outlives(lifetime) => self.lifetime(lifetime).to_owned(),
                GenericBound::Use(captured) => {
                    let name = |it: &PreciseCapturingArg| match it {
                        PreciseCapturingArg::Lifetime(name) => Some(self.lifetime(name).to_owned()),
                        PreciseCapturingArg::Param(name) => Some(name.clone()),
                    };
                    format!("use<{}>", join(captured, ", ", name)?)
                }
            })
        })
    }

    fn arguments(self, arguments: Option<&GenericArgs>) -> Option<String> {
        let (arguments, constraints) = match arguments {
            None => return Some(String::new()),
            Some(GenericArgs::AngleBracketed { args, constraints }) => (args, constraints),
            Some(GenericArgs::Parenthesized { inputs, output }) => {
                return self.call(inputs, output);
            }
            Some(GenericArgs::ReturnTypeNotation) => return None,
        };
        let arguments = arguments.iter().map(|argument| match argument {
            GenericArg::Lifetime(lifetime) => Some(self.lifetime(lifetime).to_owned()),
            GenericArg::Type(ty) => self.ty(ty),
            GenericArg::Const(constant) => Some(constant.expr.clone()),
            GenericArg::Infer => None,
        });
        let constraints = constraints.iter().map(|constraint| {
            let rest = match &constraint.binding {
                AssocItemConstraintKind::Equality(Term::Type(ty)) => format!("= {}", self.ty(ty)?),
                AssocItemConstraintKind::Equality(Term::Constant(_)) => return None,
                AssocItemConstraintKind::Constraint(bounds) => {
                    format!(": {}", self.bounds(bounds)?)
                }
            };
            Some(format!(
                "{}{} {rest}",
                constraint.name,
                self.arguments(constraint.args.as_deref())?
            ))
        });
        Some(format!("<{}>", arguments.chain(constraints).collect::<Option<Vec<_>>>()?.join(", ")))
    }

    /// The lifetimes that a callback leaves out are its own.
    fn call(self, inputs: &[Type], output: &Option<Type>) -> Option<String> {
        let inner = Self { elided: "'_", ..self };
        Some(format!("({}) -> {}", join(inputs, ", ", |ty| inner.ty(ty))?, inner.output(output)?))
    }

    pub(super) fn output(self, output: &Option<Type>) -> Option<String> {
        output.as_ref().map_or(Some("()".to_owned()), |ty| self.ty(ty))
    }

    fn lifetime<'b>(&'b self, lifetime: &'b str) -> &'b str {
        if lifetime == "'_" { self.elided } else { lifetime }
    }
}

fn for_all(lifetimes: &[GenericParamDef]) -> String {
    let names = Vec::from_iter(lifetimes.iter().map(|lifetime| lifetime.name.as_str()));
    if names.is_empty() { String::new() } else { format!("for<{}> ", names.join(", ")) }
}

pub(super) fn join<T>(
    items: impl IntoIterator<Item = T>,
    separator: &str,
    text: impl FnMut(T) -> Option<String>,
) -> Option<String> {
    Some(items.into_iter().map(text).collect::<Option<Vec<_>>>()?.join(separator))
}
