//! Telling the versions of the form apart, in formats that name their fields and in those that do not.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{v1, v2};

const NAME: &str = "SavedWorld";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Form {
    V1(v1::Saved),
    V2(v2::Saved),
}

impl Serialize for Form {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::V1(saved) => {
                let mut fields = serializer.serialize_struct(NAME, 5)?;
                fields.serialize_field("version", &1_u32)?;
                fields.serialize_field("generations", &saved.generations)?;
                fields.serialize_field("free", &saved.free)?;
                fields.serialize_field("types", &saved.types)?;
                fields.serialize_field("digest", &saved.digest)?;
                fields.end()
            }
            Self::V2(saved) => {
                let mut fields = serializer.serialize_struct(NAME, 2)?;
                fields.serialize_field("version", &2_u32)?;
                fields.serialize_field("world", saved)?;
                fields.end()
            }
        }
    }
}

impl<'de> Deserialize<'de> for Form {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = &["version", "generations", "free", "types", "digest", "world"];
        deserializer.deserialize_struct(NAME, fields, FormVisitor)
    }
}

struct FormVisitor;

impl<'de> Visitor<'de> for FormVisitor {
    type Value = Form;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a saved world")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Form, A::Error> {
        match required(fields.next_element()?, "version")? {
            Version::One => {
                Deserialize::deserialize(SeqAccessDeserializer::new(fields)).map(Form::V1)
            }
            Version::Two => required(fields.next_element()?, "world").map(Form::V2),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Form, A::Error> {
        /// The fields of every version, since they may come in any order.
        #[derive(Deserialize)]
        struct Any {
            version: Version,
            #[serde(default, deserialize_with = "present")]
            generations: Option<Vec<u32>>,
            #[serde(default, deserialize_with = "present")]
            free: Option<Vec<u32>>,
            #[serde(default, deserialize_with = "present")]
            types: Option<Vec<v1::SavedType>>,
            #[serde(default, deserialize_with = "present")]
            digest: Option<String>,
            #[serde(default, deserialize_with = "present")]
            world: Option<v2::Saved>,
        }
        let any = Any::deserialize(MapAccessDeserializer::new(fields))?;
        Ok(match any.version {
            Version::One => Form::V1(v1::Saved {
                generations: required(any.generations, "generations")?,
                free: required(any.free, "free")?,
                types: required(any.types, "types")?,
                digest: required(any.digest, "digest")?,
            }),
            Version::Two => Form::V2(required(any.world, "world")?),
        })
    }
}

/// Reads a field that was not written as an option, which some formats tell apart.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

fn required<T, E: de::Error>(field: Option<T>, name: &'static str) -> Result<T, E> {
    field.ok_or_else(|| E::missing_field(name))
}

/// It is written first, so that a newer one is refused before a field of another shape is reached.
#[derive(Deserialize)]
#[serde(try_from = "u32")]
enum Version {
    One,
    Two,
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            0 => Err("a saved world cannot have version 0".to_owned()),
            1 => Ok(Self::One),
            2 => Ok(Self::Two),
            _ => Err(format!(
                "the saved world has version {number}, which is newer than this release's 2"
            )),
        }
    }
}

/// Hexadecimal in a format for people, and a `Binary` in any other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Bytes<Binary>(pub(super) Binary);

impl<B: Serialize + AsRef<[u8]>> Serialize for Bytes<B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            hex::serialize(&self.0, serializer)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de, B: Deserialize<'de> + From<Vec<u8>>> Deserialize<'de> for Bytes<B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            hex::deserialize(deserializer).map(|bytes: Vec<u8>| Self(bytes.into()))
        } else {
            B::deserialize(deserializer).map(Self)
        }
    }
}
