//! The server's figures: each peer's, and where the bandwidth of all of them goes.

use super::ServerSession;
use super::peer::Stage;
use crate::error::Error;
use crate::ids::PeerId;
use crate::lanes::PeerStats;
use crate::schema::{EntityTypeId, FieldId, Lookup, RpcId};
use crate::usage::Usage;

impl ServerSession {
    /// A peer's figures, as of the last tick or flush.
    pub fn stats(&self, peer: PeerId) -> Result<PeerStats, Error> {
        let (peer, player) = self.member(peer)?;
        Ok(PeerStats {
            pending_entities: player.sender.pending(),
            snapshot_rate: player.sender.share_of_ticks() * self.config.tick_rate as f32,
            ..peer.connection.stats(player.sender.stats())
        })
    }

    /// The connections that have not yet joined or been turned away.
    #[doc(hidden)]
    pub fn joining_count(&self) -> usize {
        self.peers.values().filter(|peer| matches!(peer.stage, Stage::Joining { .. })).count()
    }

    /// The records of one entity type that all peers together have been sent.
    pub fn type_usage(&self, entity_type: impl Lookup<EntityTypeId>) -> Result<Usage, Error> {
        Ok(self.tally.of_type(self.schema().entity_type(entity_type)?))
    }

    /// The values of one field that all peers together have been sent.
    pub fn field_usage(
        &self,
        entity_type: impl Lookup<EntityTypeId>,
        field: impl Lookup<FieldId>,
    ) -> Result<Usage, Error> {
        Ok(self.tally.of_field(self.schema().field(entity_type, field)?))
    }

    /// The calls of one RPC, to or from all peers together.
    pub fn rpc_usage(&self, rpc: impl Lookup<RpcId>) -> Result<Usage, Error> {
        Ok(self.tally.of_rpc(self.schema().rpc(rpc)?))
    }
}
