//! Reads the parts that a prim has whatever its ancestors say.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use bytemuck::Pod;
use hierarchy::glam::Quat;
use renew_ecs::{Asset, AssetId};
use renew_visual::{DisplayColor, DisplayOpacity, Holes, Indices, Purpose, Subset, UvSet, UvSets};
use usd_stage::{AssetReader, Attribute, Prim, ResolvedAsset, Stage, UsdError, Value};

use super::{NewAssets, Part};
use crate::Report;
use crate::attribute::{Datum, mistyped};
use crate::content::{Content, DISPLAY_COLOR, integers, read_uvs, vectors};
use crate::schema::{Class, schema_of};

const DISPLAY_OPACITY: &str = "primvars:displayOpacity";

pub(crate) struct Reader<'a> {
    pub(super) stage: &'a Stage,
    pub(super) time: f64,
    pub(super) report: &'a mut Report,
    pub(super) files: AssetReader<'a>,
    pub(crate) loads_images: bool,
    pub(super) images: BTreeMap<ResolvedAsset, Result<Option<AssetId>, String>>,
    pub(crate) assets: NewAssets,
    /// Whether a value that was read for the last prim may vary.
    pub(super) varies: bool,
    /// By the prim's source, so that instances of one prototype are decoded once.
    shared: HashMap<(usize, &'static str), Option<AssetId>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(stage: &'a Stage, time: f64, report: &'a mut Report) -> Self {
        let (loads_images, images, assets, varies, shared) = Default::default();
        let files = stage.assets();
        Self { stage, time, report, files, loads_images, images, assets, varies, shared }
    }

    pub(crate) fn own_parts(&mut self, prim: Prim<'a>) -> Result<Vec<Part>, UsdError> {
        self.varies = false;
        let schema = schema_of(prim, prim.type_name());
        let mut parts = Vec::new();
        if Class::of(schema) != Class::Inert
            && let Some(name) = self.text(prim, "purpose")?
        {
            let purpose = Purpose::ALL.into_iter().find(|it| it.name() == &*name);
            parts.extend(self.usable(prim, "purpose", purpose).map(Part::Purpose));
        }
        // A mesh or a shape holds its own colours.
        if !matches!(Content::fallback(schema), Some(Content::Mesh(_) | Content::Shape(_))) {
            let color = self.constant(prim, DISPLAY_COLOR)?;
            parts.extend(color.map(|color| Part::DisplayColor(DisplayColor { color })));
        }
        let opacity = self.constant(prim, DISPLAY_OPACITY)?;
        parts.extend(opacity.map(|opacity| Part::DisplayOpacity(DisplayOpacity { opacity })));
        parts.extend(match schema {
            "Material" => self.material(prim)?,
            "Shader" => self.shader(prim)?,
            "Mesh" => self.holes(prim)?,
            "GeomSubset" => self.subset(prim)?,
            "PointInstancer" => self.instancer(prim)?,
            "SkelAnimation" => Some(self.pose(prim)?),
            "BlendShape" => self.blend_shape(prim)?,
            _ => None,
        });
        Ok(parts)
    }

    /// Gives each mesh those of its UV sets that some shader asks for by name.
    pub(super) fn add_uv_sets(
        &mut self,
        prims: impl Iterator<Item = Prim<'a>>,
        parts: &mut BTreeMap<usize, Vec<Part>>,
    ) -> Result<(), UsdError> {
        let wanted = parts.values().flatten().filter_map(|part| match part {
            Part::PrimvarReader(it) if it.width == 2 && &*it.name != "st" => Some(it.name.clone()),
            _ => None,
        });
        let wanted: BTreeSet<_> = wanted.collect();
        let mut known = HashMap::new();
        let prims = prims.take_while(|_| !wanted.is_empty());
        for prim in prims.filter(|prim| prim.type_name() == "Mesh") {
            let mut sets = BTreeMap::new();
            for property in prim.properties_where(|name| name.starts_with("primvars:")) {
                let Some(name) = wanted.get(&property["primvars:".len()..]) else { continue };
                let key = (prim.source(), property);
                if let Entry::Vacant(new) = known.entry(key) {
                    let uvs = read_uvs(prim, property, self.time, self.report)?;
                    new.insert(uvs.map(|uvs| self.assets.add(UvSet(uvs))));
                }
                sets.extend(known[&key].map(|id| (name.clone(), id)));
            }
            if !sets.is_empty() {
                parts.entry(prim.index()).or_default().push(Part::UvSets(UvSets { sets }));
            }
        }
        Ok(())
    }

    fn holes(&mut self, prim: Prim<'a>) -> Result<Option<Part>, UsdError> {
        let faces = self.integers(prim, "holeIndices")?;
        let faces = (!faces.is_empty()).then(|| self.assets.add(Indices(faces)));
        Ok(faces.map(|faces| Part::Holes(Holes { faces })))
    }

    fn subset(&mut self, prim: Prim<'a>) -> Result<Option<Part>, UsdError> {
        let indices = self.asset(prim, |it| Ok(Some(Indices(it.integers(prim, "indices")?))))?;
        let mut subset = Subset::new(indices.unwrap_or_default());
        subset.family = Arc::default();
        self.with_hinted(prim, Part::Subset(subset))
    }

    /// Reads those fields of `part` whose hints name their attributes.
    pub(super) fn with_hinted(
        &mut self,
        prim: Prim<'a>,
        part: Part,
    ) -> Result<Option<Part>, UsdError> {
        let (mapping, mut bytes) = (part.mapping(), part.to_bytes());
        for binding in &mapping.bindings {
            let read = if binding.name.starts_with("inputs:") { Self::input } else { Self::value };
            if let Some(value) = read(self, prim, &binding.name)?
                && !Datum::of(&value)?.is_some_and(|datum| mapping.set(binding, &mut bytes, &datum))
            {
                mistyped(prim, &binding.name, self.report);
            }
        }
        Ok(part.with_bytes(&bytes))
    }

    /// Returns the value of a primvar that is the same all over.
    fn constant<T: Pod>(&mut self, prim: Prim<'a>, name: &str) -> Result<Option<T>, UsdError> {
        if !prim.attribute(name).is_some_and(is_constant) {
            return Ok(None);
        }
        let place = *self.integers(prim, &format!("{name}:indices"))?.first().unwrap_or(&0);
        Ok(self.vectors(prim, name)?.get(place as usize).copied())
    }

    /// Returns the name of the asset that `read` makes of `prim`, if it makes one.
    pub(super) fn asset<A: Asset>(
        &mut self,
        prim: Prim<'a>,
        read: impl FnOnce(&mut Self) -> Result<Option<A>, UsdError>,
    ) -> Result<Option<AssetId>, UsdError> {
        let key = (prim.source(), A::TABLE);
        if let Some(&known) = self.shared.get(&key) {
            return Ok(known);
        }
        let id = read(self)?.map(|asset| self.assets.add(asset));
        if prim.is_instance_proxy() && !self.varies {
            self.shared.insert(key, id);
        }
        Ok(id)
    }

    pub(super) fn get(&mut self, attribute: Attribute<'a>) -> Result<Option<Value>, UsdError> {
        self.varies |= attribute.may_vary();
        attribute.get(self.time)
    }

    pub(super) fn value(&mut self, prim: Prim<'a>, name: &str) -> Result<Option<Value>, UsdError> {
        prim.attribute(name).map_or(Ok(None), |attribute| self.get(attribute))
    }

    pub(super) fn text(
        &mut self,
        prim: Prim<'a>,
        name: &str,
    ) -> Result<Option<Arc<str>>, UsdError> {
        let value = self.value(prim, name)?;
        Ok(value.and_then(|value| self.usable(prim, name, value.as_str().map(Arc::from))))
    }

    pub(super) fn texts(&mut self, prim: Prim<'a>, name: &str) -> Result<Vec<Arc<str>>, UsdError> {
        let value = self.value(prim, name)?;
        let tokens = value.as_ref().and_then(|value| self.usable(prim, name, value.as_tokens()));
        Ok(tokens.unwrap_or_default().iter().map(|token| token.as_str().into()).collect())
    }

    pub(super) fn integers(&mut self, prim: Prim<'a>, name: &str) -> Result<Vec<u32>, UsdError> {
        integers(self.array(prim, name, 1)?.as_ref())
    }

    /// `T` is made of floats, and aligned as one is.
    pub(super) fn vectors<T: Pod>(
        &mut self,
        prim: Prim<'a>,
        name: &str,
    ) -> Result<Vec<T>, UsdError> {
        vectors(self.array(prim, name, size_of::<T>() / size_of::<f32>())?.as_ref())
    }

    /// Returns `count` vectors, or none.
    pub(super) fn one_each<T: Pod>(
        &mut self,
        prim: Prim<'a>,
        name: &str,
        count: usize,
    ) -> Result<Vec<T>, UsdError> {
        let all = Some(self.vectors(prim, name)?).filter(|it| it.is_empty() || it.len() == count);
        Ok(self.usable(prim, name, all).unwrap_or_default())
    }

    fn array(
        &mut self,
        prim: Prim<'a>,
        name: &str,
        width: usize,
    ) -> Result<Option<usd_stage::Array>, UsdError> {
        Ok(self.value(prim, name)?.and_then(|value| {
            let array = value.as_array().filter(|it| it.ty().shape.components() == width);
            self.usable(prim, name, array.cloned())
        }))
    }

    /// Notes that the value of `name` is of no use, if nothing was made of it.
    pub(super) fn usable<T>(&mut self, prim: Prim<'_>, name: &str, made: Option<T>) -> Option<T> {
        if made.is_none() {
            mistyped(prim, name, self.report);
        }
        made
    }

    pub(super) fn note(&mut self, prim: Prim<'_>, cause: &str) {
        self.report.add(cause, || prim.path());
    }
}

pub(super) fn is_constant(primvar: Attribute<'_>) -> bool {
    primvar.metadata("interpolation").is_none_or(|it| it.as_str() == Some("constant"))
}

/// USD puts the real part first.
pub(super) fn quat([real, x, y, z]: [f32; 4]) -> Quat {
    Quat::from_xyzw(x, y, z, real)
}
