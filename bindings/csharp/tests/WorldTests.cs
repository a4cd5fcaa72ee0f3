// Tests fields, columns, schemas and generated types.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using static Lanewire.Tests.Program;
using static Match;

namespace Lanewire.Tests
{
    internal static class WorldTests
    {
        internal static readonly Action[] All =
        {
            EveryFieldTypeArrives, ElementsAreWrittenOneByOne, OwnershipAndVisibilityHold, MisuseIsAnErrorThatNamesItsCause,
            AFrameThatReadsAThousandChangedEntitiesAllocatesNothing, ABuiltSchemaIsReadByAClientWithoutOne, ClashingNamesStillWork,
            AGeneratedStructHasTheSchemasDefaults,
        };

        private static Player Arrive(Pair pair, Player player)
        {
            pair.Until(() => pair.Client.Contains(player.Id));
            return new Player(pair.Client, player.Id);
        }

        private static void EveryFieldTypeArrives()
        {
            using var pair = new Pair(Match.Schema);
            var p = Player.Spawn(pair.Server, pair.Client.PeerId, new FieldValues().Set(Player.Fields.Title, "é\0😀").Set(Player.Fields.Odd, true));
            var unsigned = (p.TinyU, p.SmallU, p.MediumU, p.LargeU) = (byte.MaxValue, ushort.MaxValue, uint.MaxValue, ulong.MaxValue);
            var signed = (p.TinyI, p.SmallI, p.MediumI, p.LargeI) = (sbyte.MinValue, short.MinValue, int.MinValue, long.MinValue);
            var exact = (p.Third, p.Seventh, p.Flat, p.Position) = (1 / 3f, 1 / 7.0, new Vector2(1, -2), new Vector3(3, -4, 5.25f));
            var others = (p.Team, p.Itself, p.Caller, p.Bonus, p.Answer) = (Team.Blue, p.Id, pair.Client.PeerId, (int?)-3, new Item("a", 2));
            (p.Level, p.Facing, p.Order) = (1.3f, new Quaternion(0.6f, 0, 0, 0.8f), new Order.Go(9));
            (p.Blob, p.Path, p.Scores) = (new byte[] { 0, 255 }, new[] { 1, -1 }, new Dictionary<byte, int> { [7] = -7 });
            var q = Arrive(pair, p);
            Equal(unsigned, (q.TinyU, q.SmallU, q.MediumU, q.LargeU));
            Equal(signed, (q.TinyI, q.SmallI, q.MediumI, q.LargeI));
            Equal(exact, (q.Third, q.Seventh, q.Flat, q.Position));
            Equal(others, (q.Team, q.Itself, q.Caller, q.Bonus, q.Answer));
            Equal(("é\0😀", true, 1.25f, 9), (q.Title, q.Odd, q.Level, ((Order.Go)q.Order).Value));
            Assert(Math.Abs(Quaternion.Dot(p.Facing, q.Facing)) > 0.999f);
            Equal(("0 255", "1 -1", -7), (string.Join(" ", q.Blob), string.Join(" ", q.Path), q.Scores[7]));
            pair.Server.Write(p.Id, new FieldValues().Set(Player.Fields.Bonus, null).Set(Player.Fields.Order, new Order.Wait()));
            pair.Until(() => q.Bonus == null && q.Order is Order.Wait);
        }

        private static void ElementsAreWrittenOneByOne()
        {
            using var pair = new Pair(Match.Schema);
            var (p, path, scores) = (Player.Spawn(pair.Server), Player.Fields.Path, Player.Fields.Scores);
            Array.ForEach(new[] { 1, 2, 3 }, each => pair.Server.PushItem(p.Id, path, Codec.I32, each));
            pair.Server.RemoveItem(p.Id, path, Codec.I32, 0);
            pair.Server.SetItem(p.Id, scores, Codec.U8, (byte)4, Codec.I32, 40);
            Equal(("2 3", 2), (string.Join(" ", Arrive(pair, p).Path), pair.Client.ItemCount(p.Id, path)));
            Assert(pair.Client.TryGetItem(p.Id, scores, Codec.U8, (byte)4, Codec.I32, out var score) && score == 40);
            Assert(!pair.Client.TryGetItem(p.Id, scores, Codec.U8, (byte)5, Codec.I32, out _));
        }

        private static void OwnershipAndVisibilityHold()
        {
            using var pair = new Pair(Match.Schema);
            var p = Player.Spawn(pair.Server);
            var q = Arrive(pair, p);
            Refused(ErrorCode.NoAuthority, () => q.Mark = 1);
            pair.Server.SetOwner(p.Id, pair.Client.PeerId);
            pair.Until(() => q.Owner == pair.Client.PeerId);
            pair.OnServer = e => p.Heard = e.Changed(Player.Fields.Mark) ? p.Mark : 0;
            q.Mark = 5;
            pair.Until(() => q.Heard == 5);
            uint last = 0;
            pair.OnClient = e => last = e.Kind == EventKind.Despawned ? q.Heard : last;
            pair.Server.SetVisibility(p.Id, pair.Client.PeerId, Visibility.Hidden);
            pair.Until(() => last == 5);
            Assert(!pair.Server.IsVisible(p.Id, pair.Client.PeerId) && Player.All(pair.Client).Length == 0);
        }

        private static void MisuseIsAnErrorThatNamesItsCause()
        {
            using var pair = new Pair(Match.Schema);
            var p = Player.Spawn(pair.Server);
            Event kept = default;
            pair.OnClient = e => kept = e;
            Arrive(pair, p);
            pair.Step();
            Throws<InvalidOperationException>(() => _ = kept.Entity);
            Assert(Throws<LanewireException>(() => p.Title = new string('x', 33)).Message.Contains("title"));
            Throws<ArgumentNullException>(() => p.Answer = default);
            Throws<ArgumentException>(() => pair.Server.ReadColumn(Player.Fields.Seed, new[] { p.Id }, new uint[0]));
            Refused(ErrorCode.Value, () => pair.Server.ReadColumn(Match.Schema.Field("Player", "seventh", Codec.U8), new[] { p.Id }, new byte[1]));
            Refused(ErrorCode.Value, () => pair.Server.Get(p.Id, Match.Schema.Field("Player", "seed", Codec.String)));
            Refused(ErrorCode.NotInSchema, () => Match.Schema.Rpc("nothing"));
            Refused(ErrorCode.Schema, () => Schema.FromToml("name = 1"));
            Refused(ErrorCode.Link, () => Client.Connect("no url", null));
            pair.Server.Despawn(p.Id);
            Refused(ErrorCode.StaleEntity, () => _ = p.Seed);
            pair.Server.Dispose();
            Throws<ObjectDisposedException>(pair.Server.Tick);
        }

        private static void AFrameThatReadsAThousandChangedEntitiesAllocatesNothing()
        {
            using var pair = new Pair(Match.Schema, options: new ServerOptions { BytesPerSecond = 100_000_000, SnapshotBytes = ulong.MaxValue });
            var ids = Enumerable.Range(0, 1000).Select(_ => Player.Spawn(pair.Server).Id).ToArray();
            var (written, read) = (new uint[ids.Length], new uint[ids.Length]);
            pair.Until(() => pair.Client.Entities().Length == ids.Length);
            var (frame, seen) = (0u, 0);
            pair.OnClient = e => seen += Player.From(e) is { } p && e.Changed(Player.Fields.Seed) && p.Seed == frame && p.Position.X == 0 ? 1 : 0;
            for (frame = 1; frame <= 20; frame++)
            {
                var before = GC.GetAllocatedBytesForCurrentThread();
                seen = 0;
                written.AsSpan().Fill(frame);
                pair.Server.WriteColumn<uint>(Player.Fields.Seed, ids, written);
                pair.Step();
                pair.Client.ReadColumn<uint>(Player.Fields.Seed, pair.Client.Entities(Player.Type), read);
                var allocated = GC.GetAllocatedBytesForCurrentThread() - before;
                // The first frames grow the buffers, and compile.
                Assert(frame < 10 || (allocated == 0 && seen == 1000 && read.SequenceEqual(written)), $"{allocated} bytes for {seen} entities");
            }
            var start = GC.GetAllocatedBytesForCurrentThread();
            Assert(Player.All(pair.Client).Length == 1000 && GC.GetAllocatedBytesForCurrentThread() > start, "this runtime counts no allocations");
        }

        private static void ABuiltSchemaIsReadByAClientWithoutOne()
        {
            var bag = DataType.Map(Kind.String, DataType.Struct("Gem", new Member("cut", DataType.Enum("Cut", new Member("Raw", null)))));
            var motto = new Member("motto", Kind.String) { Default = Value.Of(Codec.String, "hi"), Max = 8 };
            using var builder = new SchemaBuilder("built");
            using var schema = builder
                .Add(new EntityDef("Hero") { Fields = new[] { motto, new Member("bag", bag), new Member("x", Kind.F32) { Quantization = new Quantization(0, 8, 0.5) } } })
                .Add(new RpcDef("ask", Recipient.Server) { On = "Hero", Arguments = new[] { motto }, Returns = new Member("", Kind.Bool) })
                .Add(new LaneDef("voice", Delivery.Sequenced) { Compress = true }).Build();
            using var pair = new Pair(schema, clientKnowsSchema: false);
            var hero = pair.Server.Spawn(schema.EntityType("Hero"));
            pair.Until(() => pair.Client.Contains(hero));
            var (seen, reader) = (pair.Client.Schema, pair.Client.Read(hero));
            Equal(("hi", Kind.Map, 0f), (reader.Read(Codec.Any).As(Codec.String), reader.Read(Codec.Any).Kind, reader.Read(Codec.F32)));
            var (fields, ask) = (seen.EntityTypes[0].Fields, seen.Rpcs[0]);
            Equal(("built", 8u, 0.5), (seen.Name, fields[0].Max!.Value, fields[2].Quantization!.Value.Step));
            Equal("Raw", fields[1].Type!.Element!.Members[0].Type!.Members[0].Name);
            Equal(("Hero", 1, Kind.Bool), (ask.On, ask.Arguments.Count, ask.Returns!.Type!.Kind));
            Equal(Delivery.Sequenced, seen.Lanes[(int)seen.Lane("voice").Number].Delivery);
            Equal(true, seen.Lanes[(int)seen.Lane("voice").Number].Compress);
        }

        private static void AGeneratedStructHasTheSchemasDefaults()
        {
            using var server = Server.Listen(null, Clashes_.Schema);
            foreach (var it in new[] { Clashes_.Default_.Default, Clashes_.Clashes.Spawn(server).Preset })
            {
                Equal((7, long.MinValue, 0.1, Quaternion.Identity), ((int)it.Default__, it.Lowest, it.Wide, it.Turn));
                Equal((float.NaN, float.NegativeInfinity, 1e-7f), (it.Odd.X, it.Odd.Y, it.Odd.Z));
                Equal(("\"\\\u2028", "0 255", true, true), (it.Text, string.Join(" ", it.Blob), it.Nobody.IsNone, it.Nothing == null));
                Assert(it.Twice is { Item1: -2 } && it.Modes[-1] == Clashes_.Mode.Equals_);
                Equal(3, ((Clashes_.Choice.Value_)it.Choice).Value.Single().Value);
            }
        }

        private static void ClashingNamesStillWork()
        {
            Equal("9 \"a\" 'b' */ // `${c}` \\ é\u2028", Game9ABC_.Schema.Name);
            using var pair = new Pair(Clashes_.Schema);
            var it = Clashes_.Clashes.Spawn(pair.Server);
            (it.Id_, it.Id__, it.Field1) = (1, 2, new ValueTuple<string?>(null));
            Equal((1, 2, "\"\\{x}\u2028", true), ((int)it.Id_, (int)it.Id__, it.ToString_, it.Field1 is { Item1: null }));
            pair.OnClient = e => Clashes_.Rpc_Call.From(e)?.Reply(new Clashes_.Thing(Clashes_.Rpc_Call.From(e)!.Value.Int));
            var result = new Clashes_.Rpc(pair.Server).Rpc_(pair.Client.PeerId, 1, 2, 3, default, @int: 4, 5);
            pair.Until(() => result.IsCompleted);
            Equal(4, result.Result!.Value.Value);
        }
    }
}
