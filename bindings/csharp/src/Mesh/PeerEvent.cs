// What a peer tells its game.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire.Mesh
{
    /// <summary>Something that happened in a peer session. It never changes, and may be kept. Later versions may add subclasses.</summary>
    public abstract class PeerEvent
    {
        private PeerEvent()
        {
        }

        /// <summary>A copy, or null for a kind that only a newer native library knows.</summary>
        internal static PeerEvent? Copy(in lw_mesh_event raw) => raw.kind switch
        {
            Native.LW_MESH_EVENT_CONNECTED => new Connected(raw),
            Native.LW_MESH_EVENT_PLAYER_CREATED => new PlayerCreated(raw),
            Native.LW_MESH_EVENT_PLAYER_UPDATED => new PlayerUpdated(raw),
            Native.LW_MESH_EVENT_PLAYER_DESTROYED => new PlayerDestroyed(raw),
            Native.LW_MESH_EVENT_DATA => new DataReceived(raw),
            Native.LW_MESH_EVENT_GROUP_CREATED => new GroupCreated(raw),
            Native.LW_MESH_EVENT_GROUP_UPDATED => new GroupUpdated(raw),
            Native.LW_MESH_EVENT_GROUP_DESTROYED => new GroupDestroyed(raw),
            Native.LW_MESH_EVENT_MEMBER_ADDED => new MemberAdded(raw),
            Native.LW_MESH_EVENT_MEMBER_REMOVED => new MemberRemoved(raw),
            Native.LW_MESH_EVENT_COMPLETED => new Completed(raw),
            Native.LW_MESH_EVENT_JOIN_REQUEST => new JoinRequest(raw),
            Native.LW_MESH_EVENT_ADDRESS_PROPOSED => new AddressProposed(raw),
            Native.LW_MESH_EVENT_HOST_MIGRATED => new HostMigrated(raw),
            Native.LW_MESH_EVENT_TERMINATED => new Terminated(raw),
            _ => null,
        };

        /// <summary>This peer is in the session, as its host or connected to every player. The players follow, oldest first.</summary>
        public sealed class Connected : PeerEvent
        {
            internal unsafe Connected(in lw_mesh_event raw)
            {
                Player = new PlayerId(raw.player);
                Reply = Buffers.Copy(raw.data, raw.data_size);
            }

            /// <summary>This peer's own player.</summary>
            public PlayerId Player { get; }
            /// <summary>What the host's game said when it admitted this peer.</summary>
            public ReadOnlyMemory<byte> Reply { get; }
        }

        /// <summary>A player can be sent to. This peer's own is reported too.</summary>
        public sealed class PlayerCreated : PeerEvent
        {
            internal unsafe PlayerCreated(in lw_mesh_event raw) => Player = new Player(*raw.player_info);

            /// <summary>The player.</summary>
            public Player Player { get; }
        }

        /// <summary>A player's name or data changed.</summary>
        public sealed class PlayerUpdated : PeerEvent
        {
            internal unsafe PlayerUpdated(in lw_mesh_event raw) => Player = new Player(*raw.player_info);

            /// <summary>The player, after the change.</summary>
            public Player Player { get; }
        }

        /// <summary>A player is gone. It left its groups first.</summary>
        public sealed class PlayerDestroyed : PeerEvent
        {
            internal unsafe PlayerDestroyed(in lw_mesh_event raw)
            {
                Player = new Player(*raw.player_info);
                Reason = (Departure)raw.reason;
            }

            /// <summary>The player as it last was.</summary>
            public Player Player { get; }
            /// <summary>Why.</summary>
            public Departure Reason { get; }
        }

        /// <summary>A message arrived. It comes between its sender's creation and destruction.</summary>
        public sealed class DataReceived : PeerEvent
        {
            internal unsafe DataReceived(in lw_mesh_event raw)
            {
                From = new PlayerId(raw.player);
                Data = Buffers.Copy(raw.data, raw.data_size);
            }

            /// <summary>Who sent it.</summary>
            public PlayerId From { get; }
            /// <summary>The message.</summary>
            public ReadOnlyMemory<byte> Data { get; }
        }

        /// <summary>A group exists. Its members follow as <see cref="MemberAdded"/>.</summary>
        public sealed class GroupCreated : PeerEvent
        {
            internal unsafe GroupCreated(in lw_mesh_event raw) => Group = new Group(*raw.group_info);

            /// <summary>The group.</summary>
            public Group Group { get; }
        }

        /// <summary>A group's name or data changed.</summary>
        public sealed class GroupUpdated : PeerEvent
        {
            internal unsafe GroupUpdated(in lw_mesh_event raw) => Group = new Group(*raw.group_info);

            /// <summary>The group, after the change.</summary>
            public Group Group { get; }
        }

        /// <summary>A group is gone. Its members were removed first.</summary>
        public sealed class GroupDestroyed : PeerEvent
        {
            internal unsafe GroupDestroyed(in lw_mesh_event raw) => Group = new Group(*raw.group_info);

            /// <summary>The group as it last was.</summary>
            public Group Group { get; }
        }

        /// <summary>A player is in a group.</summary>
        public sealed class MemberAdded : PeerEvent
        {
            internal MemberAdded(in lw_mesh_event raw)
            {
                Group = new GroupId(raw.group);
                Player = new PlayerId(raw.player);
            }

            /// <summary>The group.</summary>
            public GroupId Group { get; }
            /// <summary>The player.</summary>
            public PlayerId Player { get; }
        }

        /// <summary>A player is no longer in a group.</summary>
        public sealed class MemberRemoved : PeerEvent
        {
            internal MemberRemoved(in lw_mesh_event raw)
            {
                Group = new GroupId(raw.group);
                Player = new PlayerId(raw.player);
            }

            /// <summary>The group.</summary>
            public GroupId Group { get; }
            /// <summary>The player.</summary>
            public PlayerId Player { get; }
        }

        /// <summary>A request, or a send that asked for this, has ended.</summary>
        public sealed class Completed : PeerEvent
        {
            internal unsafe Completed(in lw_mesh_event raw)
            {
                Request = new RequestId(raw.request);
                Error = (ErrorCode)raw.result;
                Text = Utf8.Read(raw.text);
                Group = new GroupId(raw.group);
            }

            /// <summary>What the call returned.</summary>
            public RequestId Request { get; }
            /// <summary>None, or Undelivered, Gone, Timeout or Disconnected.</summary>
            public ErrorCode Error { get; }
            /// <summary>That error in words, or "".</summary>
            public string Text { get; }
            /// <summary>The new group, if it made one.</summary>
            public GroupId Group { get; }
        }

        /// <summary>Someone asks to join. Answer with <see cref="Peer.Accept"/> or <see cref="Peer.Refuse"/>.</summary>
        public sealed class JoinRequest : PeerEvent
        {
            internal unsafe JoinRequest(in lw_mesh_event raw)
            {
                Request = new RequestId(raw.request);
                Address = Utf8.Read(raw.player_info->address);
                Name = Utf8.Read(raw.player_info->name);
                Data = Buffers.Copy(raw.player_info->data, raw.player_info->data_size);
                JoinData = Buffers.Copy(raw.data, raw.data_size);
            }

            /// <summary>What to answer.</summary>
            public RequestId Request { get; }
            /// <summary>The HOST:PORT that it came from.</summary>
            public string Address { get; }
            /// <summary>The name that the player would have.</summary>
            public string Name { get; }
            /// <summary>The data that it would have.</summary>
            public ReadOnlyMemory<byte> Data { get; }
            /// <summary>What it sent for the host alone.</summary>
            public ReadOnlyMemory<byte> JoinData { get; }
        }

        /// <summary>The host named an address to send to. Answer with <see cref="Peer.Accept"/> or <see cref="Peer.Refuse"/>.</summary>
        public sealed class AddressProposed : PeerEvent
        {
            internal unsafe AddressProposed(in lw_mesh_event raw)
            {
                Request = new RequestId(raw.request);
                Player = new PlayerId(raw.player);
                Address = Utf8.Read(raw.text);
            }

            /// <summary>What to answer.</summary>
            public RequestId Request { get; }
            /// <summary>Who is said to be there.</summary>
            public PlayerId Player { get; }
            /// <summary>The HOST:PORT.</summary>
            public string Address { get; }
        }

        /// <summary>The session has a new host, which may be this peer.</summary>
        public sealed class HostMigrated : PeerEvent
        {
            internal unsafe HostMigrated(in lw_mesh_event raw) => Host = new Player(*raw.player_info);

            /// <summary>The new host.</summary>
            public Player Host { get; }
        }

        /// <summary>This peer is out of the session, or did not get in. It comes once and last.</summary>
        public sealed class Terminated : PeerEvent
        {
            internal unsafe Terminated(in lw_mesh_event raw)
            {
                Reason = (Termination)raw.reason;
                Text = Utf8.Read(raw.text);
                Refusal = (Refusal)raw.refusal;
                HResult = unchecked((int)raw.hresult);
                Data = Buffers.Copy(raw.data, raw.data_size);
                Player = new PlayerId(raw.player);
                Flushed = raw.flushed != 0;
            }

            /// <summary>Why.</summary>
            public Termination Reason { get; }
            /// <summary>Why, in Lanewire's own words.</summary>
            public string Text { get; }
            /// <summary>Why the host refused the join, if it did.</summary>
            public Refusal Refusal { get; }
            /// <summary>DirectPlay's own number for that refusal, or 0.</summary>
            public int HResult { get; }
            /// <summary>What the host's game said when it refused or removed this peer.</summary>
            public ReadOnlyMemory<byte> Data { get; }
            /// <summary>The player that could not reach this peer, or none.</summary>
            public PlayerId Player { get; }
            /// <summary>Whether a close delivered every guaranteed message.</summary>
            public bool Flushed { get; }
        }
    }

    /// <summary>A peer could not join.</summary>
    public sealed class JoinException : LanewireException
    {
        internal JoinException(PeerEvent.Terminated end) : base(ErrorCode.Disconnected, $"could not join: {end.Text}") => Termination = end;

        /// <summary>Why not.</summary>
        public PeerEvent.Terminated Termination { get; }
    }
}
