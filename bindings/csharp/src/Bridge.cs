// The engine bridge: an engine's own messages as they are sent and received, and the figures.

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>Where in the engine a message came from. It chooses the lane of an unreliable one.</summary>
    public enum Provenance : uint
    {
        /// <summary>An ordinary message. Normal lane.</summary>
        Message = Native.LW_PROVENANCE_MESSAGE,
        /// <summary>A buffer of messages that the engine has already joined. Normal lane.</summary>
        Raw = Native.LW_PROVENANCE_RAW,
        /// <summary>Speech. Normal lane.</summary>
        Voice = Native.LW_PROVENANCE_VOICE,
        /// <summary>The state of the world. Realtime lane.</summary>
        Snapshot = Native.LW_PROVENANCE_SNAPSHOT,
        /// <summary>A player's commands. Realtime lane.</summary>
        Move = Native.LW_PROVENANCE_MOVE,
        /// <summary>A message to or from one entity. Realtime lane.</summary>
        Entity = Native.LW_PROVENANCE_ENTITY,
        /// <summary>A sound. Realtime lane.</summary>
        Sound = Native.LW_PROVENANCE_SOUND,
        /// <summary>A short-lived effect or entity. Realtime lane.</summary>
        Effect = Native.LW_PROVENANCE_EFFECT,
    }

    /// <summary>Where a message's new commands lie, against the highest accepted before it.</summary>
    public enum RangeClass : uint
    {
        /// <summary>It has no new command.</summary>
        Empty = Native.LW_RANGE_EMPTY,
        /// <summary>None had been accepted.</summary>
        First = Native.LW_RANGE_FIRST,
        /// <summary>They start at the next number.</summary>
        Contiguous = Native.LW_RANGE_CONTIGUOUS,
        /// <summary>They start later than that.</summary>
        Gap = Native.LW_RANGE_GAP,
        /// <summary>All had been accepted.</summary>
        Stale = Native.LW_RANGE_STALE,
        /// <summary>Some had been.</summary>
        Overlap = Native.LW_RANGE_OVERLAP,
    }

    /// <summary>The consecutive commands in one of a client's messages.</summary>
    public readonly struct CommandRange
    {
        /// <summary>The commands up to the number last: first the repeated ones, and then the fresh.</summary>
        public CommandRange(ulong last, byte fresh, byte backup) => (Last, New, Backup) = (last, fresh, backup);

        /// <summary>The number of the newest.</summary>
        public ulong Last { get; }
        /// <summary>How many are sent for the first time.</summary>
        public byte New { get; }
        /// <summary>How many before those are repeated.</summary>
        public byte Backup { get; }
    }

    /// <summary>Describes one of the engine's messages, to send.</summary>
    public struct BridgeMessage
    {
        /// <summary>The engine's number for its type.</summary>
        public ushort MessageType { get; set; }
        /// <summary>Its length, if that is not all of the data. The last byte is sent whole.</summary>
        public int? Bits { get; set; }
        /// <summary>Whether it must arrive, in order with the other reliable ones.</summary>
        public bool Reliable { get; set; }
        /// <summary>Where it came from.</summary>
        public Provenance Provenance { get; set; }
        /// <summary>From a client: the commands that it holds.</summary>
        public CommandRange Commands { get; set; }

        internal readonly unsafe lw_bridge_message ToNative(byte* data, int length) => new lw_bridge_message
        {
            size = (nuint)sizeof(lw_bridge_message),
            data = data,
            bits = Bits is not int bits ? checked((nuint)length * 8)
                : bits >= 0 && bits <= length * 8L ? (nuint)bits
                : throw new ArgumentOutOfRangeException(nameof(Bits), bits, $"the data has {length} bytes"),
            message_type = MessageType,
            reliable = Reliable ? 1u : 0u,
            provenance = (uint)Provenance,
            last_command = Commands.Last,
            new_commands = Commands.New,
            backup_commands = Commands.Backup,
        };
    }

    /// <summary>The rest of an event of the bridge. The start and the end of an update have only Update and Acknowledged.</summary>
    public readonly struct BridgeEvent
    {
        private readonly lw_bridge_event raw;

        internal BridgeEvent(in lw_bridge_event raw) => this.raw = raw;

        /// <summary>The number of the update, from 1 for each connection and direction.</summary>
        public ulong Update => raw.update;
        /// <summary>On a client, the highest of its commands that the server had accepted, or 0.</summary>
        public ulong Acknowledged => raw.acknowledged;
        /// <summary>The engine's number for the message's type.</summary>
        public ushort MessageType => (ushort)raw.message_type;
        /// <summary>Its length.</summary>
        public long Bits => (long)raw.bits;
        /// <summary>How it was sent.</summary>
        public bool Reliable => raw.reliable != 0;
        /// <summary>Where it came from.</summary>
        public Provenance Provenance => (Provenance)raw.provenance;
        /// <summary>How long it waited for earlier messages.</summary>
        public TimeSpan Residence => Units.FromMicroseconds(raw.residence_us);
        /// <summary>Where its new commands lie.</summary>
        public RangeClass Range => (RangeClass)raw.range;
        /// <summary>How many commands at its start to read and not run.</summary>
        public int SkipCommands => (int)raw.skip_commands;
        /// <summary>How many to run: all the rest.</summary>
        public int RunCommands => (int)raw.run_commands;
        /// <summary>The number of the first to run, or 0 if there is none.</summary>
        public ulong FirstCommand => raw.first_command;
        /// <summary>The size of the gap before its new commands. The peer chose it, so cap any work that it drives.</summary>
        public ulong DroppedCommands => raw.dropped_commands;
        /// <summary>The part of that gap that its backups do not fill.</summary>
        public ulong LostCommands => raw.lost_commands;
    }

    /// <summary>What the bridge has received on one connection, since its start.</summary>
    public readonly struct BridgeStats
    {
        private readonly lw_bridge_stats raw;

        internal BridgeStats(lw_bridge_stats raw) => this.raw = raw;

        /// <summary>The window in use.</summary>
        public int Window => (int)raw.window;
        /// <summary>Whether it is chosen from the traffic.</summary>
        public bool Automatic => raw.automatic != 0;
        /// <summary>The messages that now wait for earlier ones.</summary>
        public int Held => (int)raw.held;
        /// <summary>Unreliable messages given to the engine.</summary>
        public ulong Delivered => raw.delivered;
        /// <summary>Unreliable messages given up on.</summary>
        public ulong Missed => raw.missed;
        /// <summary>Of those, the ones that arrived after all.</summary>
        public ulong Late => raw.late;
        /// <summary>How long the delivered ones waited, on average.</summary>
        public TimeSpan ResidenceAverage => Units.FromMicroseconds(raw.residence_average_us);
        /// <summary>What 95% of them waited less than: whole milliseconds, up to 256.</summary>
        public TimeSpan ResidenceP95 => Units.FromMicroseconds(raw.residence_p95_us);
        /// <summary>On a server, the highest command accepted from the peer.</summary>
        public ulong LastCommand => raw.last_command;
        /// <summary>On a server, the commands that were run from backups.</summary>
        public ulong CommandsRecovered => raw.commands_recovered;
        /// <summary>On a server, the commands in gaps that no backup filled.</summary>
        public ulong CommandsLost => raw.commands_lost;
    }

    public abstract partial class Endpoint
    {
        /// <summary>What the bridge has received on a client, or on a server from <paramref name="peer"/>.</summary>
        public unsafe BridgeStats GetBridgeStats(PeerId peer = default)
        {
            var raw = new lw_bridge_stats { size = (nuint)sizeof(lw_bridge_stats) };
            Check(Native.lw_get_bridge_stats(Id, peer.Number, &raw));
            return new BridgeStats(raw);
        }

        /// <summary>Fixes the reorder window for those messages, from 16 to 128, or with null lets the traffic choose it.</summary>
        public void SetBridgeWindow(int? window, PeerId peer = default) =>
            Check(Native.lw_set_bridge_window(Id, peer.Number, window == 0 ? uint.MaxValue : (uint?)window ?? Native.LW_WINDOW_AUTOMATIC));

        private protected unsafe bool Send(PeerId peer, in BridgeMessage message, ReadOnlySpan<byte> data, bool mayRefuse)
        {
            fixed (byte* bytes = data)
            {
                var raw = message.ToNative(bytes, data.Length);
                return Queued(Native.lw_bridge_send(Id, peer.Number, &raw), mayRefuse);
            }
        }
    }
}
