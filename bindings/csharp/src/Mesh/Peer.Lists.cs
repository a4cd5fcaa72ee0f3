// Reading a peer session, and searching for one. Each read copies one of the library's lists.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Lanewire.Interop;

namespace Lanewire.Mesh
{
    public sealed partial class Peer
    {
        /// <summary>The players, oldest first. Each read makes a snapshot that never changes, and that may be ahead of the events polled.</summary>
        public unsafe IReadOnlyList<Player> Players
        {
            get
            {
                ulong list;
                nuint count;
                Check(Native.lw_mesh_get_players(Id, &list, &count));
                return CopyAndDestroy(list, count, PlayerAt);
            }
        }

        /// <summary>The groups, in the same way.</summary>
        public unsafe IReadOnlyList<Group> Groups
        {
            get
            {
                ulong list;
                nuint count;
                Check(Native.lw_mesh_get_groups(Id, &list, &count));
                return CopyAndDestroy(list, count, GroupAt);
            }
        }

        /// <summary>The session, while this peer is in it.</summary>
        public unsafe Session? Session
        {
            get
            {
                ulong list;
                nuint count;
                Check(Native.lw_mesh_get_session(Id, &list, &count));
                return CopyAndDestroy(list, count, FoundAt).FirstOrDefault()?.Session;
            }
        }

        /// <summary>This peer's own player, or none while it is not in the session.</summary>
        public unsafe PlayerId LocalPlayer
        {
            get
            {
                uint player;
                return CheckExcept(Native.LW_ERROR_NOT_CONNECTED, Native.lw_mesh_get_local_player(Id, &player)) ? new PlayerId(player) : default;
            }
        }

        /// <summary>
        /// Asks HOST:PORT for its sessions of one application, or of any, and gathers answers for 1 s or <paramref name="duration"/>. The host
        /// may be a broadcast address. Cancelling ends the task at once; the search keeps a thread until its time is up.
        /// </summary>
        public static async Task<IReadOnlyList<FoundSession>> FindAsync(
            string address, Guid? application = null, TimeSpan? duration = null, CancellationToken cancellation = default)
        {
            var milliseconds = Units.Milliseconds(duration) ?? 1000;
            var search = Task.Factory.StartNew(
                () => Find(address, application, milliseconds), cancellation, TaskCreationOptions.LongRunning, TaskScheduler.Default);
            var cancelled = new TaskCompletionSource<IReadOnlyList<FoundSession>>(TaskCreationOptions.RunContinuationsAsynchronously);
            using var watching = cancellation.Register(() => cancelled.TrySetCanceled(cancellation));
            return await Task.WhenAny(search, cancelled.Task).Unwrap().ConfigureAwait(false);
        }

        /// <summary>The smoothed round trip to another player, or null if this peer has no connection to it.</summary>
        public unsafe TimeSpan? GetRtt(PlayerId player)
        {
            ulong time;
            var known = CheckExcept(Native.LW_ERROR_UNKNOWN_PEER, Native.lw_mesh_get_rtt(Id, player.Number, &time));
            return known ? Units.FromMicroseconds(time) : (TimeSpan?)null;
        }

        private static unsafe IReadOnlyList<FoundSession> Find(string address, Guid? application, uint milliseconds)
        {
            using var memory = new CallMemory();
            ulong list;
            nuint count;
            Library.Check(Native.lw_mesh_find(memory.Text(address), memory.Text(application?.ToString()), milliseconds, &list, &count));
            return CopyAndDestroy(list, count, FoundAt);
        }

        private static IReadOnlyList<T> CopyAndDestroy<T>(ulong list, nuint count, Func<ulong, nuint, T> entryAt)
        {
            lock (Library.Gate)
            {
                try
                {
                    var entries = new T[(int)count];
                    for (var index = 0; index < entries.Length; index++)
                    {
                        entries[index] = entryAt(list, (nuint)index);
                    }
                    return Array.AsReadOnly(entries);
                }
                finally
                {
                    _ = Native.lw_destroy(list);
                }
            }
        }

        private static unsafe Player PlayerAt(ulong list, nuint index)
        {
            var raw = new lw_mesh_player_info { size = (nuint)sizeof(lw_mesh_player_info) };
            Library.Check(Native.lw_mesh_list_player(list, index, &raw));
            return new Player(raw);
        }

        private static unsafe Group GroupAt(ulong list, nuint index)
        {
            var raw = new lw_mesh_group_info { size = (nuint)sizeof(lw_mesh_group_info) };
            Library.Check(Native.lw_mesh_list_group(list, index, &raw));
            return new Group(raw);
        }

        private static unsafe FoundSession FoundAt(ulong list, nuint index)
        {
            var raw = new lw_mesh_session_info { size = (nuint)sizeof(lw_mesh_session_info) };
            Library.Check(Native.lw_mesh_list_session(list, index, &raw));
            return new FoundSession(raw);
        }
    }
}
