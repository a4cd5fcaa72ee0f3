// The figures of a session.

/** The figures of one lane. Counters run from the start of the session. */
export interface Traffic {
  messagesSent: number;
  messagesReceived: number;
  payloadBytesSent: number;
  payloadBytesReceived: number;
  /** With Lanewire's framing. */
  wireBytesSent: number;
  wireBytesReceived: number;
  /** Bytes that wait to be sent or, if reliable, to be confirmed. */
  queuedBytes: number;
  /** Unreliable messages dropped on this side because they waited too long. */
  dropped: number;
  /** Unreliable messages that the other side sent and that have not been delivered here. */
  lost: number;
}

/** The figures of one session. */
export interface PeerStats<Lane extends string = string> {
  /** The link really in use. */
  transport: "webtransport" | "websocket" | "memory" | (string & {});
  rttMs: number;
  /** The share of datagrams lost in the last few seconds, from 0 to 1. A browser counts both directions. */
  loss: number;
  packetsSent: number;
  packetsLost: number;
  /** A browser does not show its own framing and encryption, so these leave those out. */
  wireBytesSent: number;
  wireBytesReceived: number;
  datagramsDropped: number;
  /** How long the other side's game has sent nothing. Two seconds or more is a stall or an outage. */
  silentForMs: number;
  /** On a server, the snapshots a second that this peer's link now allows. On a client, 0. */
  snapshotRate: number;
  /** Snapshots. A message here is a tick in which any state was sent or received. */
  state: Traffic;
  /** RPCs and owners' writes. */
  calls: Traffic;
  lanes: Record<Lane, Traffic>;
}

/** What one item of the schema has cost: on a server for all peers together, on a client for its session. */
export interface Usage {
  /** Records, values or calls. */
  count: number;
  bytes: number;
}
