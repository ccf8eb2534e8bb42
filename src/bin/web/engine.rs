//! The engine, with the browser's files.

use std::future::Future;
use std::io;
use std::pin::Pin;
use std::rc::Rc;

use js_sys::{Function, Promise, Uint8Array};
use lowland::engine::{self, Event, Input, Role, Shell};
use lowland::io::{Bytes, Source};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::{File, FileReaderSync};

use crate::{from_js, to_js};

/// Read a slice at a time, so a file takes no memory of the module's.
struct BrowserFile(File);

impl Bytes for BrowserFile {
    fn size(&self) -> u64 {
        self.0.size() as u64
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let slice = self.0.slice_with_f64_and_f64(offset as f64, offset as f64 + buffer.len() as f64);
        let bytes = slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice));
        Uint8Array::new(
            &bytes
                .map_err(|_| io::Error::other("it was moved or changed after it was opened. Open it again."))?
                .into(),
        )
        .copy_to(buffer);
        Ok(())
    }
}

struct Page {
    emit: Function,
    breathe: Function,
}

impl Shell for Page {
    fn emit(&self, event: Event) {
        self.emit.call1(&JsValue::NULL, &to_js(&event)).expect("events can be posted");
    }

    fn shows_snapshots(&self) -> bool {
        true
    }

    fn breathe(&self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        let breath: Promise = self.breathe.call0(&JsValue::NULL).expect("a breath can be taken").into();
        Box::pin(async { drop(JsFuture::from(breath).await) })
    }
}

#[wasm_bindgen]
pub struct Engine(Rc<engine::Engine>);

#[wasm_bindgen]
impl Engine {
    /// `breathe` returns a promise that resolves once waiting messages have been delivered.
    pub async fn open(backend: JsValue, emit: Function, breathe: Function) -> Result<Engine, JsError> {
        Ok(Self(Rc::new(engine::Engine::new(Rc::new(Page { emit, breathe }), from_js(backend)?).await?)))
    }

    pub fn execute(&self, command: JsValue, files: Vec<File>) -> Result<Promise, JsError> {
        let (engine, command) = (self.0.clone(), from_js(command)?);
        let inputs = files
            .into_iter()
            .map(|file| Input { source: Source::new(file.name(), BrowserFile(file)), role: Role::Any })
            .collect();
        Ok(future_to_promise(async move {
            Ok(to_js(&engine.execute(command, inputs).await.map_err(JsError::from)?))
        }))
    }
}
