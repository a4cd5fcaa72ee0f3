// The numbered choices and outcomes of a peer session.

using System;
using Lanewire.Interop;

namespace Lanewire.Mesh
{
    /// <summary>How a message travels.</summary>
    [Flags]
    public enum SendFlags : uint
    {
        /// <summary>It may be lost, but keeps its order. The sender gets it too if it is among the recipients.</summary>
        None = 0,
        /// <summary>It is sent again until it arrives, or the recipient is gone.</summary>
        Guaranteed = Native.LW_MESH_SEND_GUARANTEED,
        /// <summary>It is delivered on arrival, ahead of earlier messages that are late.</summary>
        NonSequential = Native.LW_MESH_SEND_NON_SEQUENTIAL,
        /// <summary>The sender does not get its own message to all or to a group.</summary>
        NoLoopback = Native.LW_MESH_SEND_NO_LOOPBACK,
        /// <summary>A <see cref="PeerEvent.Completed"/> says whether every recipient acknowledged it.</summary>
        Completion = Native.LW_MESH_SEND_COMPLETION,
    }

    /// <summary>Where a host answers <see cref="Peer.FindAsync"/>.</summary>
    public enum Discovery : uint
    {
        /// <summary>Nowhere.</summary>
        Off = Native.LW_MESH_DISCOVERY_OFF,
        /// <summary>On the port that players join.</summary>
        GamePort = Native.LW_MESH_DISCOVERY_GAME_PORT,
        /// <summary>There, and on <see cref="Peer.DiscoveryPort"/>, which only one host on an address can have.</summary>
        WellKnownPort = Native.LW_MESH_DISCOVERY_WELL_KNOWN_PORT,
    }

    /// <summary>When a group ends, unless a player destroys it first.</summary>
    public enum GroupLifetime : uint
    {
        /// <summary>With the session.</summary>
        Session = Native.LW_MESH_GROUP_FOR_SESSION,
        /// <summary>When its last member leaves it. DirectPlay calls this auto-destruct.</summary>
        UntilEmpty = Native.LW_MESH_GROUP_UNTIL_EMPTY,
    }

    /// <summary>Why a player is gone.</summary>
    public enum Departure : uint
    {
        /// <summary>It closed, after its guaranteed messages.</summary>
        Left = Native.LW_MESH_DEPARTURE_LEFT,
        /// <summary>It fell silent, or another player could not reach it.</summary>
        Lost = Native.LW_MESH_DEPARTURE_LOST,
        /// <summary>The session ended for this peer.</summary>
        SessionEnded = Native.LW_MESH_DEPARTURE_SESSION_ENDED,
        /// <summary>The host removed it.</summary>
        Removed = Native.LW_MESH_DEPARTURE_REMOVED,
    }

    /// <summary>Why a peer is no longer in a session, or never got in.</summary>
    public enum Termination : uint
    {
        /// <summary>It closed.</summary>
        Closed = Native.LW_MESH_END_CLOSED,
        /// <summary>The host did not let it in.</summary>
        Refused = Native.LW_MESH_END_REFUSED,
        /// <summary>Nothing answered at the host's address.</summary>
        Unreachable = Native.LW_MESH_END_UNREACHABLE,
        /// <summary>The host and this peer do not agree on signing.</summary>
        Signing = Native.LW_MESH_END_SIGNING,
        /// <summary>The host answered, but the join did not finish in time.</summary>
        JoinTimedOut = Native.LW_MESH_END_JOIN_TIMED_OUT,
        /// <summary>A player could not connect to this peer, or would not.</summary>
        NotReachable = Native.LW_MESH_END_NOT_REACHABLE,
        /// <summary>The host removed it, or ended the session.</summary>
        Removed = Native.LW_MESH_END_REMOVED,
        /// <summary>The host is gone, and no other took this peer on.</summary>
        HostLost = Native.LW_MESH_END_HOST_LOST,
        /// <summary>The host sent a name table that is inconsistent, or over a limit.</summary>
        Protocol = Native.LW_MESH_END_PROTOCOL,
        /// <summary>The game left too many events unpolled.</summary>
        Stalled = Native.LW_MESH_END_STALLED,
    }

    /// <summary>Why a host did not let a peer in.</summary>
    public enum Refusal : uint
    {
        /// <summary>No join was refused.</summary>
        None = Native.LW_MESH_REFUSAL_NONE,
        /// <summary>It is closing or changing hosts; try again.</summary>
        Busy = Native.LW_MESH_REFUSAL_BUSY,
        /// <summary>Its game said no.</summary>
        Application = Native.LW_MESH_REFUSAL_APPLICATION,
        /// <summary>It runs another application.</summary>
        WrongApplication = Native.LW_MESH_REFUSAL_WRONG_APPLICATION,
        /// <summary>It runs another instance of the application.</summary>
        WrongInstance = Native.LW_MESH_REFUSAL_WRONG_INSTANCE,
        /// <summary>One side is a peer, and the other a client or a server.</summary>
        WrongKind = Native.LW_MESH_REFUSAL_WRONG_KIND,
        /// <summary>The password is wrong.</summary>
        WrongPassword = Native.LW_MESH_REFUSAL_WRONG_PASSWORD,
        /// <summary>The DirectPlay version is not supported.</summary>
        WrongVersion = Native.LW_MESH_REFUSAL_WRONG_VERSION,
        /// <summary>The address is a player's, and not the host's.</summary>
        NotHost = Native.LW_MESH_REFUSAL_NOT_HOST,
        /// <summary>The session is full.</summary>
        Full = Native.LW_MESH_REFUSAL_FULL,
        /// <summary>Only <see cref="PeerEvent.Terminated.HResult"/> says why.</summary>
        Other = Native.LW_MESH_REFUSAL_OTHER,
    }
}
