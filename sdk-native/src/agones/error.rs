//! What can go wrong between a game and its sidecar.

/// Why the integration cannot start, or what holds it up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AgonesError {
    /// It cannot start.
    #[error("{0}")]
    Setup(String),
    /// The sidecar did not answer, which is usual in a pod's first seconds.
    #[error("the Agones sidecar at 127.0.0.1:{port} does not answer: {cause}")]
    #[non_exhaustive]
    Unreachable {
        /// Where it was sought.
        port: u16,
        /// What happened instead.
        cause: String,
    },
    /// The sidecar answered with an error, or with something that cannot be read.
    #[error("the Agones sidecar failed {call}: {cause}")]
    #[non_exhaustive]
    Failed {
        /// The method and the path.
        call: String,
        /// What it said.
        cause: String,
    },
    /// The join URL or the player count has no place in the GameServer as it is declared.
    #[error("{0}")]
    GameServer(String),
}
