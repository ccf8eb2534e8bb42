//! The engine, with the browser's files.

use std::future::Future;
use std::io;
use std::pin::Pin;
use std::rc::Rc;

use js_sys::{Promise, Uint8Array};
use lowland::engine::{self, Event, Helpers, Input, Placed, Role, Shell};
use lowland::io::{Bytes, Source};
use lowland::model::Model;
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

#[wasm_bindgen]
extern "C" {
    /// `host` in `www/src/worker/main.ts`.
    pub type Host;
    #[wasm_bindgen(method)]
    fn post(this: &Host, event: JsValue);
    #[wasm_bindgen(method)]
    fn rest(this: &Host) -> Promise;
    #[wasm_bindgen(method)]
    fn pool(this: &Host, model: Vec<u8>, files: Vec<File>) -> Pool;

    type Pool;
    #[wasm_bindgen(method)]
    fn take(this: &Pool, file: usize) -> JsValue;
    #[wasm_bindgen(method)]
    fn close(this: &Pool);
}

struct Workers(Pool);

impl Helpers for Workers {
    fn take(&self, file: usize) -> Option<Placed> {
        from_js(self.0.take(file)).ok().flatten()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Shell for Host {
    fn emit(&self, event: Event) {
        self.post(to_js(&event));
    }

    fn share(&self, model: &Model, files: &[&Source]) -> Option<Box<dyn Helpers>> {
        let files = files
            .iter()
            .map(|source| Some(source.made_from::<BrowserFile>()?.0.clone()))
            .collect::<Option<_>>()?;
        Some(Box::new(Workers(self.pool(model.to_bytes(&[]), files))))
    }

    fn shows_snapshots(&self) -> bool {
        true
    }

    fn breathe(&self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        Box::pin(async { drop(JsFuture::from(self.rest()).await) })
    }
}

#[wasm_bindgen]
pub struct Engine(Rc<engine::Engine>);

#[wasm_bindgen]
impl Engine {
    pub async fn open(backend: JsValue, host: Host) -> Result<Engine, JsError> {
        Ok(Self(Rc::new(engine::Engine::new(Rc::new(host), from_js(backend)?).await?)))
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
