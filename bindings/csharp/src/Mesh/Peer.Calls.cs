// Acting in a peer session: messages, groups, answers and removals.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire.Mesh
{
    public sealed partial class Peer
    {
        /// <summary>Sends a copy of a message of 1 byte to 1 MiB. A full queue refuses a guaranteed one whole, with <see cref="ErrorCode.WouldBlock"/>.</summary>
        public RequestId SendTo(Target to, ReadOnlySpan<byte> data, SendFlags flags)
        {
            Check(Send(to, data, flags, out var request));
            return request;
        }

        /// <summary>Like SendTo, but a full queue gives false.</summary>
        public bool TrySendTo(Target to, ReadOnlySpan<byte> data, SendFlags flags, out RequestId request) =>
            CheckExcept(Native.LW_ERROR_WOULD_BLOCK, Send(to, data, flags, out request));

        /// <summary>Asks to change the name and data of this peer's player.</summary>
        public unsafe RequestId SetInfo(string name, ReadOnlySpan<byte> data = default)
        {
            using var memory = new CallMemory();
            uint request;
            Check(Native.lw_mesh_set_info(Id, memory.Text(name), memory.Bytes(data), (nuint)data.Length, &request));
            return new RequestId(request);
        }

        /// <summary>Asks for a new, empty group. Its id comes in <see cref="PeerEvent.Completed"/>.</summary>
        public unsafe RequestId CreateGroup(string name, ReadOnlySpan<byte> data = default, GroupLifetime lifetime = GroupLifetime.Session)
        {
            using var memory = new CallMemory();
            uint request;
            Check(Native.lw_mesh_create_group(Id, memory.Text(name), memory.Bytes(data), (nuint)data.Length, (uint)lifetime, &request));
            return new RequestId(request);
        }

        /// <summary>Asks to change a group's name and data.</summary>
        public unsafe RequestId SetGroupInfo(GroupId group, string name, ReadOnlySpan<byte> data = default)
        {
            using var memory = new CallMemory();
            uint request;
            Check(Native.lw_mesh_set_group_info(Id, group.Number, memory.Text(name), memory.Bytes(data), (nuint)data.Length, &request));
            return new RequestId(request);
        }

        /// <summary>Asks to put a player in a group.</summary>
        public unsafe RequestId AddMember(GroupId group, PlayerId player)
        {
            uint request;
            Check(Native.lw_mesh_add_member(Id, group.Number, player.Number, &request));
            return new RequestId(request);
        }

        /// <summary>Asks to take a player out of a group.</summary>
        public unsafe RequestId RemoveMember(GroupId group, PlayerId player)
        {
            uint request;
            Check(Native.lw_mesh_remove_member(Id, group.Number, player.Number, &request));
            return new RequestId(request);
        }

        /// <summary>Asks to destroy a group.</summary>
        public unsafe RequestId DestroyGroup(GroupId group)
        {
            uint request;
            Check(Native.lw_mesh_destroy_group(Id, group.Number, &request));
            return new RequestId(request);
        }

        /// <summary>Says yes to a join, with a reply for the joiner, or to an address. It gives false if the question has lapsed or was answered.</summary>
        public unsafe bool Accept(RequestId request, ReadOnlySpan<byte> reply = default)
        {
            fixed (byte* bytes = reply)
            {
                return Answered(Native.lw_mesh_accept(Id, request.Number, bytes, (nuint)reply.Length));
            }
        }

        /// <summary>Says no, in the same way.</summary>
        public unsafe bool Refuse(RequestId request, ReadOnlySpan<byte> reply = default)
        {
            fixed (byte* bytes = reply)
            {
                return Answered(Native.lw_mesh_refuse(Id, request.Number, bytes, (nuint)reply.Length));
            }
        }

        /// <summary>As the host, removes a player, which gets <paramref name="data"/> in its <see cref="PeerEvent.Terminated"/>.</summary>
        public unsafe void Kick(PlayerId player, ReadOnlySpan<byte> data = default)
        {
            fixed (byte* bytes = data)
            {
                Check(Native.lw_mesh_kick(Id, player.Number, bytes, (nuint)data.Length));
            }
        }

        /// <summary>As the host, removes every player in that way and closes, so that none takes over.</summary>
        public unsafe void EndSession(ReadOnlySpan<byte> data = default)
        {
            fixed (byte* bytes = data)
            {
                Check(Native.lw_mesh_end_session(Id, bytes, (nuint)data.Length));
            }
        }

        private unsafe int Send(Target to, ReadOnlySpan<byte> data, SendFlags flags, out RequestId request)
        {
            fixed (byte* bytes = data)
            {
                uint number = 0;
                var result = Native.lw_mesh_send(Id, to.Kind, to.Id, bytes, (nuint)data.Length, (uint)flags, &number);
                request = new RequestId(number);
                return result;
            }
        }

        /// <summary>The end of the session makes every question lapse.</summary>
        private bool Answered(int result) => result != Native.LW_ERROR_NOT_CONNECTED && CheckExcept(Native.LW_ERROR_UNKNOWN_REQUEST, result);

        /// <summary>Throws any failure but the expected one, for which it gives false.</summary>
        private bool CheckExcept(int expected, int result)
        {
            Check(result == expected ? Native.LW_OK : result);
            return result == Native.LW_OK;
        }
    }
}
