//! Rust values on their way into a query and out of a row.

use std::borrow::Cow;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Serialize, de::DeserializeOwned};
use uuid::Uuid;

/// The parameters of a query: `params![thread, since_id]`.
#[macro_export]
macro_rules! params {
    ($($value:expr),* $(,)?) => {
        &[$($crate::store::ToParam::to_param(&$value)),*]
    };
}

/// One parameter of a query. A null has a type too, because PostgreSQL wants one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Param<'a> {
    /// For a `BIGINT` column.
    Integer(Option<i64>),
    /// For a `DOUBLE PRECISION` column.
    Real(Option<f64>),
    /// For a `TEXT` column.
    Text(Option<Cow<'a, str>>),
    /// For a `BLOB` or `BYTEA` column.
    Bytes(Option<Cow<'a, [u8]>>),
}

/// One cell of a row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// SQL's null.
    Null,
    /// An integer, or a boolean as 0 or 1.
    Integer(i64),
    /// A double.
    Real(f64),
    /// Text.
    Text(String),
    /// Bytes.
    Bytes(Vec<u8>),
}

/// A value that is stored as JSON text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Json<T>(pub T);

/// A value that serde writes as a string, such as a plain enum, stored as that string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word<T>(pub T);

/// A type that can be a query's parameter.
pub trait ToParam {
    /// The null of this type.
    const NULL: Param<'static>;

    /// The value as a parameter.
    fn to_param(&self) -> Param<'_>;
}

/// A type that can be read from a cell.
pub trait FromValue: Sized {
    /// `None` if the cell holds something else.
    fn from_value(value: &Value) -> Option<Self>;
}

impl Param<'_> {
    /// The same parameter, borrowing nothing.
    pub fn into_owned(self) -> Param<'static> {
        match self {
            Self::Integer(number) => Param::Integer(number),
            Self::Real(number) => Param::Real(number),
            Self::Text(text) => Param::Text(text.map(|text| text.into_owned().into())),
            Self::Bytes(bytes) => Param::Bytes(bytes.map(|bytes| bytes.into_owned().into())),
        }
    }
}

macro_rules! to_param {
    ($($type:ty => $variant:ident, |$value:ident| $convert:expr;)*) => {$(
        impl ToParam for $type {
            const NULL: Param<'static> = Param::$variant(None);

            fn to_param(&self) -> Param<'_> {
                let $value = self;
                Param::$variant(Some($convert))
            }
        }
    )*};
}

to_param! {
    i64 => Integer, |number| *number;
    i32 => Integer, |number| (*number).into();
    u32 => Integer, |number| (*number).into();
    u8 => Integer, |number| (*number).into();
    u64 => Integer, |number| i64::try_from(*number).unwrap_or(i64::MAX);
    usize => Integer, |number| i64::try_from(*number).unwrap_or(i64::MAX);
    bool => Integer, |flag| (*flag).into();
    DateTime<Utc> => Integer, |time| time.timestamp_millis();
    f64 => Real, |number| *number;
    str => Text, |text| text.into();
    String => Text, |text| text.into();
    Uuid => Text, |id| id.to_string().into();
    NaiveDate => Text, |date| date.to_string().into();
    [u8] => Bytes, |bytes| bytes.into();
    Vec<u8> => Bytes, |bytes| bytes.into();
}

impl<T: ToParam + ?Sized> ToParam for &T {
    const NULL: Param<'static> = T::NULL;

    fn to_param(&self) -> Param<'_> {
        (**self).to_param()
    }
}

impl<T: ToParam> ToParam for Option<T> {
    const NULL: Param<'static> = T::NULL;

    fn to_param(&self) -> Param<'_> {
        self.as_ref().map_or(T::NULL, T::to_param)
    }
}

impl<T: Serialize> ToParam for Json<T> {
    const NULL: Param<'static> = Param::Text(None);

    fn to_param(&self) -> Param<'_> {
        Param::Text(serde_json::to_string(&self.0).ok().map(Cow::Owned))
    }
}

impl<T: Serialize> ToParam for Word<T> {
    const NULL: Param<'static> = Param::Text(None);

    fn to_param(&self) -> Param<'_> {
        Param::Text(serde_json::json!(self.0).as_str().map(|word| word.to_owned().into()))
    }
}

macro_rules! from_value {
    ($($type:ty { $($pattern:pat => $convert:expr),+ })*) => {$(
        impl FromValue for $type {
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    $($pattern => $convert,)+
                    _ => None,
                }
            }
        }
    )*};
}

from_value! {
    i64 { Value::Integer(number) => Some(*number) }
    i32 { Value::Integer(number) => (*number).try_into().ok() }
    u32 { Value::Integer(number) => (*number).try_into().ok() }
    u8 { Value::Integer(number) => (*number).try_into().ok() }
    u64 { Value::Integer(number) => (*number).try_into().ok() }
    usize { Value::Integer(number) => (*number).try_into().ok() }
    bool { Value::Integer(number) => Some(*number != 0) }
    DateTime<Utc> { Value::Integer(millis) => DateTime::from_timestamp_millis(*millis) }
    f64 { Value::Real(number) => Some(*number), Value::Integer(number) => Some(*number as f64) }
    String { Value::Text(text) => Some(text.clone()) }
    Uuid { Value::Text(text) => text.parse().ok() }
    NaiveDate { Value::Text(text) => text.parse().ok() }
    Vec<u8> { Value::Bytes(bytes) => Some(bytes.clone()) }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        if *value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: DeserializeOwned> FromValue for Json<T> {
    fn from_value(value: &Value) -> Option<Self> {
        let Value::Text(text) = value else { return None };
        serde_json::from_str(text).ok().map(Json)
    }
}

impl<T: DeserializeOwned> FromValue for Word<T> {
    fn from_value(value: &Value) -> Option<Self> {
        serde_json::from_value(String::from_value(value)?.into()).ok().map(Word)
    }
}

// PostgreSQL refuses NUL in text, and SQLite's functions stop at it. So it is stored as a Unicode noncharacter, which
// keeps offsets as they are, and the two noncharacters that this takes are escaped.
const STORED_NUL: char = '\u{FFFF}';
const ESCAPE: char = '\u{FFFE}';
const FIRST_BYTE_OF_BOTH: u8 = 0xEF;

pub(super) fn hide_nul(text: &str) -> Cow<'_, str> {
    if !text.as_bytes().contains(&0) && !text.as_bytes().contains(&FIRST_BYTE_OF_BOTH) {
        return text.into();
    }
    let mut stored = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\0' => stored.push(STORED_NUL),
            STORED_NUL | ESCAPE => stored.extend([ESCAPE, character]),
            _ => stored.push(character),
        }
    }
    stored.into()
}

pub(super) fn reveal_nul(stored: String) -> String {
    if !stored.as_bytes().contains(&FIRST_BYTE_OF_BOTH) {
        return stored;
    }
    let mut characters = stored.chars();
    std::iter::from_fn(|| match characters.next()? {
        STORED_NUL => Some('\0'),
        ESCAPE => characters.next(),
        other => Some(other),
    })
    .collect()
}
