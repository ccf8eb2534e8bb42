//! Long arrays of numbers, which cross between page and worker as typed arrays.

use std::ops::Deref;

/// A `Vec` that a message carries whole. Serde would make a JavaScript value of each element.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(not(target_arch = "wasm32"), derive(serde::Serialize, serde::Deserialize))]
pub struct Bulk<T>(pub Vec<T>);

impl<T> Deref for Bulk<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> FromIterator<T> for Bulk<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

#[cfg(target_arch = "wasm32")]
mod typed_arrays {
    use js_sys::{Float32Array, Uint8Array, Uint32Array};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_wasm_bindgen::preserve;

    use super::Bulk;

    macro_rules! cross_as {
        ($($number:ty => $array:ty),*) => {$(
            impl Serialize for Bulk<$number> {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    preserve::serialize(&<$array>::from(self.0.as_slice()), serializer)
                }
            }

            impl<'de> Deserialize<'de> for Bulk<$number> {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    preserve::deserialize(deserializer).map(|array: $array| Self(array.to_vec()))
                }
            }
        )*};
    }

    cross_as!(f32 => Float32Array, u32 => Uint32Array, u8 => Uint8Array);
}
