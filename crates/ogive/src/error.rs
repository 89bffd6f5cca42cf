//! What can go wrong.

/// The result of any fallible call.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with its cause and what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a table is at fault.
    #[error(transparent)]
    Data(#[from] ogive_data::Error),
    /// The options cannot be right for any data.
    #[error("{0}")]
    Usage(String),
    /// The data does not suit the model or the job.
    #[error("{0}")]
    Unsuitable(String),
    /// The arithmetic broke down.
    #[error("{0}")]
    Numerical(String),
    /// The threads or the GPU cannot do the job.
    #[error("{0}")]
    Device(String),
    /// A model file is damaged, foreign or from a later release.
    #[error("cannot use {path} as a model: {problem}")]
    ModelFile {
        /// The file.
        path: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The [`Monitor`](crate::Monitor) asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// Whether the call itself was wrong, rather than the data or the machine.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_) | Self::Data(ogive_data::Error::Usage(_)))
    }
}
