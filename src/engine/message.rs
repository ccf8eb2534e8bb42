//! What the page and its worker send each other.

use serde::{Deserialize, Serialize};

use super::{Command, Event, Reply};
use crate::compute::Backend;

/// Posted as `[request, files]`.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub id: u32,
    /// The first request's choice stands for the worker's life.
    pub backend: Backend,
    pub command: Command,
}

#[derive(Serialize, Deserialize)]
pub enum Response {
    /// The worker listens from now on.
    Ready,
    Event(Event),
    Reply {
        id: u32,
        result: Result<Reply, String>,
    },
    /// The worker panicked and will answer nothing more.
    Crashed(String),
}
