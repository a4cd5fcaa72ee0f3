// Who sees what, and what goes first. Teams and rooms are numbers of the game's choosing, 0 included.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire
{
    public sealed unsafe partial class Server
    {
        /// <summary>Sets who sees one entity, in place of its type's interest.</summary>
        public void SetInterest(EntityId entity, Interest interest) => Check(Native.lw_server_set_interest(Id, entity.Number, (uint)interest));

        /// <summary>Shows or hides an entity for one peer.</summary>
        public void SetVisibility(EntityId entity, PeerId peer, Visibility visibility) =>
            Check(Native.lw_server_set_visibility(Id, entity.Number, peer.Number, (uint)visibility));

        /// <summary>Whether a peer may see an entity now.</summary>
        public bool IsVisible(EntityId entity, PeerId peer)
        {
            bool visible;
            Check(Native.lw_server_is_visible(Id, entity.Number, peer.Number, &visible));
            return visible;
        }

        /// <summary>Puts a peer in a team, or in none.</summary>
        public void SetTeam(PeerId peer, uint? team) => Check(Native.lw_server_set_peer_team(Id, peer.Number, team ?? Native.LW_NO_GROUP));

        /// <summary>Gives an entity a team of its own. With null, as at first, it has its owner's.</summary>
        public void SetTeam(EntityId entity, uint? team) => Check(Native.lw_server_set_team(Id, entity.Number, team ?? Native.LW_NO_GROUP));

        /// <summary>A peer's team.</summary>
        public uint? TeamOf(PeerId peer)
        {
            ulong group;
            Check(Native.lw_server_peer_team(Id, peer.Number, &group));
            return Units.Group(group);
        }

        /// <summary>An entity's team: its own, or else its owner's.</summary>
        public uint? TeamOf(EntityId entity)
        {
            ulong group;
            Check(Native.lw_server_team(Id, entity.Number, &group));
            return Units.Group(group);
        }

        /// <summary>Puts an entity in a room, or in none. Only peers in that room then see it, its owner included, and those by its interest.</summary>
        public void SetRoom(EntityId entity, uint? room) => Check(Native.lw_server_set_room(Id, entity.Number, room ?? Native.LW_NO_GROUP));

        /// <summary>An entity's room.</summary>
        public uint? RoomOf(EntityId entity)
        {
            ulong group;
            Check(Native.lw_server_room(Id, entity.Number, &group));
            return Units.Group(group);
        }

        /// <summary>Adds a peer to a room. It may be in many.</summary>
        public void JoinRoom(PeerId peer, uint room) => Check(Native.lw_server_join_room(Id, peer.Number, room));

        /// <summary>Takes a peer out of a room, if it is there.</summary>
        public void LeaveRoom(PeerId peer, uint room) => Check(Native.lw_server_leave_room(Id, peer.Number, room));

        /// <summary>Replaces a peer's viewpoints, of which it may have 64. They also raise the priority of any entity near them.</summary>
        public void SetViewpoints(PeerId peer, ReadOnlySpan<Viewpoint> viewpoints)
        {
            fixed (Viewpoint* first = viewpoints)
            {
                Check(Native.lw_server_set_viewpoints(Id, peer.Number, (lw_viewpoint*)first, (nuint)viewpoints.Length, (nuint)sizeof(lw_viewpoint)));
            }
        }

        /// <summary>Replaces a peer's viewpoints with one.</summary>
        public void SetViewpoint(PeerId peer, Viewpoint viewpoint) => SetViewpoints(peer, new ReadOnlySpan<Viewpoint>(&viewpoint, 1));

        /// <summary>Sets one entity's weight, from 0.001 to 1000, in place of its type's.</summary>
        public void SetPriority(EntityId entity, float priority) => Check(Native.lw_server_set_priority(Id, entity.Number, priority));

        /// <summary>Sets <see cref="ServerOptions.SnapshotBytes"/> for one peer.</summary>
        public void SetSnapshotBytes(PeerId peer, ulong? bytes) =>
            Check(Native.lw_server_set_snapshot_bytes(Id, peer.Number, bytes ?? Native.LW_SNAPSHOT_ONE_PACKET));
    }
}
