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

/// Messages for `postMessage`. They are read with `serde_wasm_bindgen::from_value`.
#[cfg(target_arch = "wasm32")]
pub mod wire {
    use js_sys::{Array, Float32Array, Uint8Array, Uint32Array};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_wasm_bindgen::preserve;
    use wasm_bindgen::JsValue;

    use super::Bulk;

    thread_local! {
        /// The buffers of the message being encoded. A `Serializer` has no other way to hand them back.
        static BUFFERS: Array = Array::new();
    }

    /// The message, and the buffers in it to transfer.
    pub fn encode(message: &impl Serialize) -> (JsValue, Array) {
        let value = message
            .serialize(&serde_wasm_bindgen::Serializer::json_compatible())
            .expect("messages hold only plain data");
        BUFFERS.with(|buffers| {
            let transfer = Array::from(buffers);
            buffers.set_length(0);
            (value, transfer)
        })
    }

    macro_rules! cross_as {
        ($($number:ty => $array:ty),*) => {$(
            impl Serialize for Bulk<$number> {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    let array = <$array>::from(self.0.as_slice());
                    BUFFERS.with(|buffers| buffers.push(&array.buffer()));
                    preserve::serialize(&array, serializer)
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
