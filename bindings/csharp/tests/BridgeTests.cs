// Tests the engine bridge.

#nullable enable

using System;
using System.Collections.Generic;
using static Lanewire.Tests.Program;

namespace Lanewire.Tests
{
    internal static class BridgeTests
    {
        internal static readonly Action[] All =
        {
            AMoveIsAcknowledgedByTheNextUpdate, ABridgedFrameAllocatesNothing, MisuseOfTheBridgeIsRefused, AnIdleServerStillKicks,
        };

        private static readonly byte[] Bytes = { 0xab, 0x05, 0xff };

        private static Pair Bridged(ServerOptions? options = null)
        {
            using var builder = new SchemaBuilder("engine");
            using var schema = builder.AddBridge().Build();
            return new Pair(schema, options: options);
        }

        private static void AMoveIsAcknowledgedByTheNextUpdate()
        {
            using var pair = Bridged();
            var seen = new List<string>();
            pair.OnServer = e =>
            {
                if (e.Kind == EventKind.BridgeMessage && e.Bridge is var b)
                {
                    seen.Add($"{b.Provenance} {b.Range} {b.SkipCommands}+{b.RunCommands} from {b.FirstCommand} {b.DroppedCommands}/{b.LostCommands}");
                }
            };
            pair.Client.Send(new BridgeMessage { Provenance = Provenance.Move, Commands = new CommandRange(10, 1, 0) }, Bytes);
            pair.Client.Send(new BridgeMessage { Provenance = Provenance.Move, Commands = new CommandRange(15, 2, 2) }, Bytes);
            pair.Until(() => seen.Count == 2);
            Equal("Move First 0+1 from 10 0/0, Move Gap 0+4 from 12 3/1", string.Join(", ", seen));
            var stats = pair.Server.GetBridgeStats(pair.Client.PeerId);
            Equal((2ul, 15ul, 2ul, 1ul, 32, true), (stats.Delivered, stats.LastCommand, stats.CommandsRecovered, stats.CommandsLost, stats.Window, stats.Automatic));

            seen.Clear();
            pair.OnClient = e => seen.Add($"{e.Kind} {e.Bridge.Update} {e.Bridge.Acknowledged} {e.Bridge.MessageType} {e.Bridge.Bits} {e.Bridge.Reliable} {BitConverter.ToString(e.Data.ToArray())}");
            pair.Server.Broadcast(new BridgeMessage { MessageType = 700, Bits = 11, Reliable = true }, Bytes);
            pair.Until(() => seen.Count == 3);
            Equal("BridgeStart 1 15 0 0 False |BridgeMessage 1 15 700 11 True AB-05|BridgeEnd 1 15 0 0 False ", string.Join("|", seen));
        }

        private static void ABridgedFrameAllocatesNothing()
        {
            using var pair = Bridged();
            var (peer, bits) = (pair.Client.PeerId, 0L);
            pair.OnClient = pair.OnServer = e => bits += e.Kind == EventKind.BridgeMessage && e.Data[0] == 0xab ? e.Bridge.Bits : 0;
            for (var frame = 1ul; frame <= 20; frame++)
            {
                var before = GC.GetAllocatedBytesForCurrentThread();
                bits = 0;
                for (var count = 0; count < 100; count++)
                {
                    pair.Server.Send(peer, new BridgeMessage { Bits = 10, Provenance = Provenance.Effect }, Bytes);
                }
                pair.Client.Send(new BridgeMessage { Commands = new CommandRange(frame, 1, 0) }, Bytes);
                pair.Step();
                var (held, allocated) = (pair.Client.GetBridgeStats().Held, GC.GetAllocatedBytesForCurrentThread() - before);
                Assert(frame < 10 || (allocated == 0 && bits == 1024 && held == 0), $"{allocated} bytes for {bits} bits");
            }
        }

        private static void MisuseOfTheBridgeIsRefused()
        {
            using var pair = Bridged(new ServerOptions { QueueBytes = 1000 });
            var (peer, reliable) = (pair.Client.PeerId, new BridgeMessage { Reliable = true });
            Throws<ArgumentOutOfRangeException>(() => pair.Client.Send(new BridgeMessage { Bits = 25 }, Bytes));
            Throws<ArgumentOutOfRangeException>(() => pair.Client.Send(new BridgeMessage { Bits = -1 }, Bytes));
            Refused(ErrorCode.Argument, () => pair.Client.Send(new BridgeMessage { Provenance = (Provenance)8 }, Bytes));
            Refused(ErrorCode.NotAllowed, () => pair.Client.Send(new BridgeMessage { Commands = new CommandRange(1, 1, 1) }, Bytes));
            Refused(ErrorCode.UnknownPeer, () => pair.Server.Send(default, reliable, Bytes));
            Array.ForEach(new[] { -1, 0, 129 }, window => Refused(ErrorCode.Config, () => pair.Client.SetBridgeWindow(window)));
            pair.Server.SetBridgeWindow(64, peer);
            Equal((64, false), (pair.Server.GetBridgeStats(peer).Window, pair.Server.GetBridgeStats(peer).Automatic));
            pair.Server.SetBridgeWindow(null, peer);
            Assert(pair.Server.GetBridgeStats(peer).Automatic);
            Assert(pair.Server.TrySend(peer, reliable, new byte[900]) && !pair.Server.TrySend(peer, reliable, new byte[900]));
            Refused(ErrorCode.WouldBlock, () => pair.Server.Send(peer, reliable, new byte[900]));
            using var plain = new Pair(Match.Schema);
            Refused(ErrorCode.NotInSchema, () => plain.Client.TrySend(reliable, Bytes));
        }

        private static void AnIdleServerStillKicks()
        {
            using var pair = Bridged();
            var tick = pair.Server.CurrentTick;
            pair.Server.Kick(pair.Client.PeerId);
            Until(() => pair.Client.CloseCode == CloseCode.Kicked, () => pair.Step(idle: true));
            Equal(tick, pair.Server.CurrentTick);
        }
    }
}
