//! The one error type. Every message is a plain sentence that can be shown to a user as it is.

/// Why an operation failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("{name}: {cause}")]
    File { name: String, cause: String },
    /// The data or the settings do not allow what was asked.
    #[error("{0}")]
    Input(String),
    /// The GPU is missing, was lost or refused the work.
    #[error("The GPU failed: {0}")]
    Gpu(String),
    #[error("Training diverged and could not recover. Lower the learning rate.")]
    Diverged,
    /// The user stopped the job before it had anything to show.
    #[error("Stopped.")]
    Stopped,
}

impl Error {
    pub fn file(name: impl Into<String>, cause: impl ToString) -> Self {
        Self::File { name: name.into(), cause: cause.to_string() }
    }

    pub fn damaged_model(part: &str) -> Self {
        Self::input(format!("The model is damaged: its {part} is missing or has the wrong shape."))
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::Input(message.into())
    }
}

pub type Result<T> = std::result::Result<T, Error>;
