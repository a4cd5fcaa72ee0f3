// One player's end of a peer session: starting it, its events, and leaving.

#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Lanewire.Interop;

namespace Lanewire.Mesh
{
    /// <summary>
    /// One player in a session without a server, over DirectPlay 8's protocol, which is not encrypted. Any thread may use it. The protocol
    /// runs on an I/O thread, so the peer stays in the session while its game stalls.
    /// </summary>
    public sealed partial class Peer : NativeObject, IAsyncDisposable
    {
        /// <summary>The port on which Windows' DPNSVR answers searches for every session of its machine.</summary>
        public const int DiscoveryPort = (int)Native.LW_MESH_DISCOVERY_PORT;

        private const int BatchSize = 64;

        /// <summary>So that a flood of messages cannot keep one frame from ending.</summary>
        private const int MostInOnePoll = 4096;

        /// <summary>Held while the library's pointers are copied from, and for <see cref="taken"/> and <see cref="end"/>.</summary>
        private readonly object gate = new object();

        /// <summary>Events that have left the library, and that the game has yet to see.</summary>
        private readonly Queue<PeerEvent> taken = new Queue<PeerEvent>();

        private PeerEvent.Terminated? end;

        private unsafe Peer(ulong number) : base(number)
        {
            lock (Library.Gate)
            {
                byte* address;
                Check(Native.lw_mesh_get_address(number, &address));
                LocalAddress = Utf8.Read(address);
            }
            Library.Track(this);
        }

        /// <summary>The HOST:PORT that this peer listens on.</summary>
        public string LocalAddress { get; }

        /// <summary>Starts a session on HOST:PORT, such as "0.0.0.0:2302". Port 0 picks a free one. Only peers of one application play together.</summary>
        public static Peer Host(string address, Guid application, PeerOptions? options = null) => Start(address, application, options, hosting: true);

        /// <summary>Like Host, but a name is looked up off the calling thread.</summary>
        public static Task<Peer> HostAsync(string address, Guid application, PeerOptions? options = null, CancellationToken cancellation = default) =>
            Task.Run(() => Host(address, application, options), cancellation);

        /// <summary>Starts to join the session at HOST:PORT, and blocks only to look up a name. Connected or Terminated follows.</summary>
        public static Peer Connect(string address, Guid application, PeerOptions? options = null) => Start(address, application, options, hosting: false);

        /// <summary>Joins, with no need to poll meanwhile. Every event, from <see cref="PeerEvent.Connected"/> on, stays to be polled.</summary>
        /// <exception cref="JoinException">The host refused, or could not be reached.</exception>
        public static async Task<Peer> ConnectAsync(string address, Guid application, PeerOptions? options = null, CancellationToken cancellation = default)
        {
            var peer = await Task.Run(() => Connect(address, application, options), cancellation).ConfigureAwait(false);
            try
            {
                PeerEvent? first;
                while ((first = peer.Peek()) is not (PeerEvent.Connected or PeerEvent.Terminated))
                {
                    if (first == null)
                    {
                        await Task.Delay(2, cancellation).ConfigureAwait(false);
                    }
                    else if (peer.Take(out _) is PeerEvent.AddressProposed proposed)
                    {
                        _ = options?.VetWhileJoining?.Invoke(proposed) == true ? peer.Accept(proposed.Request) : peer.Refuse(proposed.Request);
                    }
                }
                return first is PeerEvent.Terminated refused ? throw new JoinException(refused) : peer;
            }
            catch
            {
                peer.Dispose();
                throw;
            }
        }

        /// <summary>The events that have arrived. Each is taken as the loop comes to it, so leaving the loop loses none.</summary>
        public IEnumerable<PeerEvent> Poll() => Peek() == null ? Array.Empty<PeerEvent>() : Arrived();

        /// <summary>
        /// Polls by itself. It ends after <see cref="PeerEvent.Terminated"/>, or when the peer is disposed. Each event goes to one reader,
        /// so use this or <see cref="Poll"/>.
        /// </summary>
        public async IAsyncEnumerable<PeerEvent> EventsAsync([EnumeratorCancellation] CancellationToken cancellation = default)
        {
            while (true)
            {
                cancellation.ThrowIfCancellationRequested();
                if (Take(out var finished) is { } happened)
                {
                    yield return happened;
                }
                else if (finished)
                {
                    yield break;
                }
                else
                {
                    await Task.Delay(1, cancellation);
                }
            }
        }

        /// <summary>Blocks until there is an event to poll, or returns false after the timeout, or at once after the last event.</summary>
        public unsafe bool Wait(TimeSpan timeout)
        {
            var arrived = Peek() != null;
            if (!arrived)
            {
                Check(Native.lw_mesh_wait(Id, Units.Microseconds(timeout), &arrived));
            }
            return arrived || Peek() != null;
        }

        /// <summary>Starts to leave, after delivering the guaranteed messages already sent. Terminated follows within the timeout.</summary>
        public void Close() => Check(Native.lw_mesh_close(Id));

        /// <summary>Leaves, with no need to poll meanwhile, and gives how the session ended. Every event stays to be polled.</summary>
        public async Task<PeerEvent.Terminated> CloseAsync(CancellationToken cancellation = default)
        {
            PeerEvent.Terminated? ended;
            while ((ended = CloseAndTakeAll()) == null)
            {
                await Task.Delay(2, cancellation).ConfigureAwait(false);
            }
            return ended;
        }

        /// <summary>Leaves and destroys it. The last user of an I/O thread blocks here for the other players, up to the timeout.</summary>
        public override void Dispose()
        {
            lock (gate)
            {
                base.Dispose();
            }
        }

        /// <summary>Like Dispose, but it waits for the other players without blocking.</summary>
        public async ValueTask DisposeAsync()
        {
            try
            {
                await CloseAsync().ConfigureAwait(false);
            }
            catch (ObjectDisposedException)
            {
                // Disposing twice is no error.
            }
            finally
            {
                Dispose();
            }
        }

        private static unsafe Peer Start(string address, Guid application, PeerOptions? options, bool hosting)
        {
            using var memory = new CallMemory();
            var raw = (options ?? new PeerOptions()).ToNative(memory);
            byte* place = memory.Text(address), game = memory.Text(application.ToString());
            ulong number;
            Library.Check(hosting ? Native.lw_mesh_host(place, game, &raw, &number) : Native.lw_mesh_connect(place, game, &raw, &number));
            return new Peer(number);
        }

        private IEnumerable<PeerEvent> Arrived()
        {
            for (var count = 0; count < MostInOnePoll && Take(out _) is { } happened; count++)
            {
                yield return happened;
            }
        }

        private PeerEvent? Peek()
        {
            lock (gate)
            {
                _ = Id;
                return taken.Count > 0 || Fetch() ? taken.Peek() : null;
            }
        }

        /// <summary>It does not throw after disposal, so that a loop over events may dispose its peer, or outlast it.</summary>
        private PeerEvent? Take(out bool finished)
        {
            lock (gate)
            {
                var happened = taken.Count > 0 || (!IsDisposed && Fetch()) ? taken.Dequeue() : null;
                finished = end != null || IsDisposed;
                return happened;
            }
        }

        private PeerEvent.Terminated? CloseAndTakeAll()
        {
            lock (gate)
            {
                if (end == null)
                {
                    Close();
                    while (Fetch())
                    {
                    }
                }
                return end;
            }
        }

        /// <summary>Moves a batch of events from the library to <see cref="taken"/>, and gives whether there was any.</summary>
        private unsafe bool Fetch()
        {
            var batch = stackalloc lw_mesh_event[BatchSize];
            var before = taken.Count;
            nuint count;
            Library.Check(Native.lw_mesh_poll(Id, batch, (nuint)sizeof(lw_mesh_event), BatchSize, &count));
            for (var index = 0; index < (int)count; index++)
            {
                if (PeerEvent.Copy(batch[index]) is { } happened)
                {
                    taken.Enqueue(happened);
                    end ??= happened as PeerEvent.Terminated;
                }
            }
            GC.KeepAlive(this);
            return taken.Count > before;
        }
    }
}
