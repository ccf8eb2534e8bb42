//! The engine, with the browser's files.

use std::future::Future;
use std::io;
use std::pin::Pin;
use std::rc::Rc;

use js_sys::{Promise, Uint8Array};
use lowland::engine::{self, Event, Input, Role, Shell};
use lowland::io::{Bytes, Source};
use lowland::pool::Line;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::{File, FileReaderSync};

use crate::line::{Port, WorkerLine};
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
    fn hire(this: &Host, most: usize, files: Vec<File>) -> Vec<Port>;
}

impl Shell for Host {
    fn emit(&self, event: Event) {
        self.post(to_js(&event));
    }

    fn hire(&self, most: usize, files: &[&Source]) -> Vec<Box<dyn Line>> {
        let files = files.iter().map(|source| Some(source.made_from::<BrowserFile>()?.0.clone()));
        let ports = files.collect::<Option<_>>().map_or(Vec::new(), |files| Host::hire(self, most, files));
        ports.into_iter().map(|port| Box::new(WorkerLine(port)) as _).collect()
    }

    fn shows_snapshots(&self) -> bool {
        true
    }

    fn breathe(&self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        Box::pin(async { drop(JsFuture::from(self.rest()).await) })
    }
}

fn source(file: File) -> Source {
    Source::new(file.name(), BrowserFile(file))
}

/// Makes this worker a helper until the line closes.
#[wasm_bindgen]
pub async fn assist(port: Port, files: Vec<File>) {
    engine::assist(&WorkerLine(port), &files.into_iter().map(source).collect::<Vec<_>>()).await;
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
        let inputs = files.into_iter().map(|file| Input { source: source(file), role: Role::Any }).collect();
        Ok(future_to_promise(async move {
            Ok(to_js(&engine.execute(command, inputs).await.map_err(JsError::from)?))
        }))
    }
}
