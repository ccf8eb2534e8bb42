//! The connection between the engine's worker and a helper's.

use std::future::Future;
use std::pin::Pin;
use std::time::Duration;

use js_sys::{Promise, Uint8Array};
use lowland::pool::Line;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    /// `Line` in `www/src/worker/pool.ts`.
    pub type Port;
    #[wasm_bindgen(method)]
    fn send(this: &Port, message: &[u8]);
    #[wasm_bindgen(method)]
    fn take(this: &Port) -> Option<Uint8Array>;
    #[wasm_bindgen(method)]
    fn arrival(this: &Port, milliseconds: Option<f64>) -> Promise;
    #[wasm_bindgen(method)]
    fn close(this: &Port);
}

pub struct WorkerLine(pub Port);

impl Line for WorkerLine {
    fn send(&self, message: &[u8]) {
        self.0.send(message);
    }

    fn take(&self) -> Option<Vec<u8>> {
        self.0.take().map(|message| message.to_vec())
    }

    fn wait(&self, patience: Option<Duration>) -> Pin<Box<dyn Future<Output = Option<Vec<u8>>> + '_>> {
        let arrival =
            JsFuture::from(self.0.arrival(patience.map(|patience| 1000.0 * patience.as_secs_f64())));
        Box::pin(async { arrival.await.ok().and_then(|_| self.take()) })
    }
}

impl Drop for WorkerLine {
    fn drop(&mut self) {
        self.0.close();
    }
}
