// The match's client.

#nullable enable

using System;
using System.Linq;
using static Match;

namespace Lanewire.Crossplay
{
    internal static class MatchClient
    {
        internal static void Run(string url, uint seed)
        {
            using var client = Client.ConnectAsync(url, Match.Schema).GetAwaiter().GetResult();
            var result = new Rpc(client).Enter(seed);
            while (!result.IsFaulted && !(result.IsCompleted && client.MapName == "finale" && client.IsSynced))
            {
                client.Wait(TimeSpan.FromMilliseconds(15));
                foreach (var e in client.Poll())
                {
                    if (ChallengeCall.From(e) is { } challenge)
                    {
                        var target = challenge.Target;
                        target.Mark = seed + 1;
                        challenge.Reply(new Item(challenge.Item.Label + "ü", challenge.Item.Count + seed));
                    }
                    else if (e.Kind == EventKind.Spawned && Hat.From(e) is { } hat && client.HasAuthority(hat.Id))
                    {
                        hat.Tilt = (ushort)(2 * seed);
                    }
                    else if (e.Kind == EventKind.MapChanged)
                    {
                        client.Loaded(e.Map);
                    }
                    else if (e.Kind == EventKind.Disconnected)
                    {
                        throw new InvalidOperationException($"disconnected: {e.Disconnect}");
                    }
                }
            }
            var cube = result.Result;
            Console.WriteLine(Walk(client, (ushort)seed));
            Console.WriteLine($"result {cube}");
            Console.WriteLine(Words("map", client.MapName, Litter.All(client).Length));
            foreach (var hat in Hat.All(client))
            {
                var (wearer, held) = (new Player(client, client.ParentOf(hat.Id)), client.AuthorityOf(hat.Id).IsNone ? 0 : 1);
                Console.WriteLine(Words("hat", hat.Seed, hat.Tilt, wearer.Seed, client.GroupOf(hat.Id)!.Value, held));
            }
            foreach (var player in Player.All(client))
            {
                Console.WriteLine(Line(player, client.PeerId));
            }
        }

        private static string Walk(Client client, ushort seed)
        {
            var (scene, last, wasConfirmed, wasBetween) = (client.Scene, default(ServerTime), false, false);
            client.SetInterpolation(Interpolation.StateAndEvents);
            while (true)
            {
                client.Wait(TimeSpan.FromMilliseconds(4));
                foreach (var e in client.Poll())
                {
                    Require(e.Kind != EventKind.Disconnected, e.Text);
                }
                if (!(client.Time is { } now && Walker.All(client) is { Length: 1 } walkers && scene.Entities(Drone.Type) is { Length: 1 } drones))
                {
                    continue;
                }
                if (walkers[0].Hits >= 10)
                {
                    return Words("walked", wasConfirmed ? 1 : 0, wasBetween ? 1 : 0);
                }
                Require(now.Tick >= last.Tick && now.RenderTick >= last.RenderTick, "the clock ran backwards");
                last = now;
                client.Predict(walkers[0].Id);
                if (client.Reconcile() is { } confirmed)
                {
                    Require(walkers[0].Distance == confirmed.Input * seed, "the walker is not where the confirmed input put it");
                    foreach (var number in confirmed.Replay)
                    {
                        Require(GetInput(client, number).Stride == seed, "an input to replay has another stride");
                    }
                    wasConfirmed |= confirmed.Input > 0;
                }
                var aim = scene.PoseOf(drones[0]).Position.X;
                wasBetween |= 4 * aim % 1 != 0;
                for (var due = client.InputsDue; due > 0; due--)
                {
                    SendInput(client, new Controls(seed, aim));
                }
            }
        }

        private static void Require(bool holds, string failure)
        {
            if (!holds)
            {
                throw new InvalidOperationException(failure);
            }
        }

        private static string Line(Player p, PeerId self) => Words(
            "player", p.Seed, p.Odd ? 1 : 0, p.TinyU, p.SmallU, p.MediumU, p.LargeU, p.TinyI, p.SmallI, p.MediumI, p.LargeI,
            Bits(p.Third), (ulong)BitConverter.DoubleToInt64Bits(p.Seventh), Bits(p.Level, p.Flat.X, p.Flat.Y),
            Bits(p.Position.X, p.Position.Y, p.Position.Z, p.Facing.X, p.Facing.Y, p.Facing.Z, p.Facing.W), (int)p.Team, p.Title,
            p.Blob.Length, string.Join(" ", p.Blob), p.Itself == p.Id ? 1 : 0, p.Caller == self ? 1 : 0,
            p.Bonus is { } bonus ? Words(1, bonus) : "0", p.Order is Order.Go go ? Words(1, go.Value) : "0", p.Path.Count, string.Join(" ", p.Path),
            p.Scores.Count, string.Join(" ", p.Scores.OrderBy(entry => entry.Key).Select(entry => Words(entry.Key, entry.Value))),
            p.Answer.Label, p.Answer.Count, p.Secret, p.Mark, p.Heard);

        private static string Words(params object[] words) => string.Join(" ", words);

        private static string Bits(params float[] floats) => string.Join(" ", floats.Select(each => (uint)BitConverter.SingleToInt32Bits(each)));
    }
}
