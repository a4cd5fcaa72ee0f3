// A player's end of a session.

#nullable enable

using System;
using System.Threading;
using System.Threading.Tasks;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>A player's end of a session. In each frame, poll it, send input, and flush.</summary>
    public sealed partial class Client : Endpoint
    {
        private Client(ulong number) : base(number)
        {
        }

        /// <summary>Where the session stands.</summary>
        public ClientStatus Status => (ClientStatus)Describe().status;
        /// <summary>This client's id, once connected.</summary>
        public PeerId PeerId => new PeerId(Describe().peer);
        /// <summary>The server's ticks a second, once connected.</summary>
        public uint TickRate => Describe().tick_rate;
        /// <summary>Whether everything that it could see when it joined, or when it loaded its map, has arrived.</summary>
        public bool IsSynced => Describe().synced != 0;
        /// <summary>Once disconnected, why.</summary>
        public CloseCode? CloseCode => Status == ClientStatus.Disconnected ? (CloseCode)Describe().close_code : (CloseCode?)null;
        /// <summary>Whether the server waits for a call of <see cref="Loaded"/>.</summary>
        public bool IsLoading => Describe().loading != 0;
        /// <summary>The map that it is in or is loading.</summary>
        public MapId Map => new MapId(Describe().map);

        /// <summary>The name of <see cref="Map"/>.</summary>
        public unsafe string MapName
        {
            get
            {
                lock (Gate)
                {
                    byte* name;
                    Check(Native.lw_client_map_name(Id, &name));
                    return Utf8.Read(name);
                }
            }
        }

        /// <summary>The secret with which a restarted client takes this session over, or null if it has none. Keep it out of logs.</summary>
        public unsafe string? ResumeToken
        {
            get
            {
                lock (Gate)
                {
                    byte* token;
                    Check(Native.lw_client_resume_token(Id, &token));
                    return token == null ? null : Utf8.Read(token);
                }
            }
        }

        /// <summary>Starts to connect to a join URL, and returns at once. With no schema, the client takes the server's.</summary>
        public static unsafe Client Connect(string url, Schema? schema, ClientOptions? options = null)
        {
            using var memory = new CallMemory();
            var raw = (options ?? new ClientOptions()).ToNative(memory);
            ulong number;
            Library.Check(Native.lw_client_connect(memory.Text(url), memory.Hold(schema), &raw, &number));
            return new Client(number);
        }

        /// <summary>Connects, with no need to poll meanwhile. Every event, from the first, stays to be polled.</summary>
        /// <exception cref="ConnectException">The server refused, or could not be reached.</exception>
        public static async Task<Client> ConnectAsync(string url, Schema? schema, ClientOptions? options = null, CancellationToken cancellation = default)
        {
            cancellation.ThrowIfCancellationRequested();
            var client = Connect(url, schema, options);
            try
            {
                Event? first;
                while ((first = client.Peek()) == null)
                {
                    await Task.Delay(2, cancellation).ConfigureAwait(false);
                }
                return first.Value.Kind == EventKind.Connected ? client : throw new ConnectException(first.Value.Disconnect);
            }
            catch
            {
                client.Dispose();
                throw;
            }
        }

        /// <summary>Starts to connect to a server in this process, with no socket. The same seed gives the same faults.</summary>
        public static unsafe Client ConnectLocal(Server server, Schema? schema, ClientOptions? options = null, Faults faults = default, ulong seed = 0)
        {
            using var memory = new CallMemory();
            var (raw, link) = ((options ?? new ClientOptions()).ToNative(memory), faults.ToNative());
            ulong number;
            Library.Check(Native.lw_client_connect_local(memory.Hold(server), memory.Hold(schema), &raw, &link, seed, &number));
            return new Client(number);
        }

        /// <summary>Queues a copy of a message. A full reliable queue refuses it with <see cref="ErrorCode.WouldBlock"/>.</summary>
        public void Send(LaneId lane, ReadOnlySpan<byte> data) => Send(default, lane, data, mayRefuse: false);

        /// <summary>Like Send, but a full queue gives false.</summary>
        public bool TrySend(LaneId lane, ReadOnlySpan<byte> data) => Send(default, lane, data, mayRefuse: true);

        /// <summary>Queues a copy of one of the engine's messages on the bridge. The next flush ends the update.</summary>
        public void Send(in BridgeMessage message, ReadOnlySpan<byte> data) => Send(default, message, data, mayRefuse: false);

        /// <summary>Like Send, but a full queue gives false.</summary>
        public bool TrySend(in BridgeMessage message, ReadOnlySpan<byte> data) => Send(default, message, data, mayRefuse: true);

        /// <summary>Whether an entity is here and this client may write its client-written fields.</summary>
        public unsafe bool HasAuthority(EntityId entity)
        {
            bool has;
            Check(Native.lw_client_has_authority(Id, entity.Number, &has));
            return has;
        }

        /// <summary>
        /// Tells the server that the game is ready for a map's entities. It does nothing if another change has overtaken that map,
        /// and gives false if the session has ended.
        /// </summary>
        public bool Loaded(MapId map)
        {
            var result = Native.lw_client_loaded(Id, map.Number);
            Check(result == Native.LW_ERROR_NOT_CONNECTED ? Native.LW_OK : result);
            return result == Native.LW_OK;
        }

        /// <summary>Gives up the link and resumes over a new one. Call it when the system says that the network has changed.</summary>
        public void Reconnect() => Check(Native.lw_client_reconnect(Id));

        /// <summary>Replaces the faults of a local client's link.</summary>
        public unsafe void SetFaults(Faults toServer, Faults toClient)
        {
            var (up, down) = (toServer.ToNative(), toClient.ToNative());
            Check(Native.lw_client_set_faults(Id, &up, &down));
        }

        private unsafe lw_client_info Describe()
        {
            var info = new lw_client_info { size = (nuint)sizeof(lw_client_info) };
            Check(Native.lw_client_describe(Id, &info));
            return info;
        }
    }

    /// <summary>What is wrong with one direction of a local client's link. The default is a perfect link.</summary>
    public struct Faults
    {
        /// <summary>The chance that a packet is lost. 1 is a partition.</summary>
        public double Loss { get; set; }
        /// <summary>The chance that later packets pass one.</summary>
        public double Reordering { get; set; }
        /// <summary>The chance that a packet arrives twice.</summary>
        public double Duplication { get; set; }
        /// <summary>The delay, one way.</summary>
        public TimeSpan Delay { get; set; }
        /// <summary>The most that is added to it at random.</summary>
        public TimeSpan Jitter { get; set; }
        /// <summary>The most that the link carries, or 0 for no limit.</summary>
        public ulong BytesPerSecond { get; set; }

        internal readonly unsafe lw_faults ToNative() => new lw_faults
        {
            size = (nuint)sizeof(lw_faults),
            loss = Loss,
            reordering = Reordering,
            duplication = Duplication,
            delay_us = Units.Microseconds(Delay),
            jitter_us = Units.Microseconds(Jitter),
            bytes_per_second = BytesPerSecond,
        };
    }
}
