// Tests tickets, resuming, listeners and budgets.

#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.Security.Cryptography;
using System.Text;
using static Lanewire.Tests.Program;
using static Match;

namespace Lanewire.Tests
{
    internal static class PublicTests
    {
        internal static readonly Action[] All =
        {
            ATicketAdmitsOnce, ASessionOutlivesItsLinkAndItsClient, MatchesShareAListenerWhoseCertificateIsStored, AFloodIsClosed,
        };

        private static string Sign(byte[] secret, string claims)
        {
            static string Part(byte[] bytes) => Convert.ToBase64String(bytes).TrimEnd('=').Replace('+', '-').Replace('/', '_');
            var message = Part(Encoding.UTF8.GetBytes("{\"alg\":\"HS256\"}")) + "." + Part(Encoding.UTF8.GetBytes(claims));
            using var mac = new HMACSHA256(secret);
            return message + "." + Part(mac.ComputeHash(Encoding.UTF8.GetBytes(message)));
        }

        /// <summary>Steps until the client is synced or disconnected, and gives what it was last told.</summary>
        private static Disconnect Settle(Client client, Action step)
        {
            Disconnect why = default;
            Until(() => client.IsSynced || client.Status == ClientStatus.Disconnected, () =>
            {
                step();
                foreach (var e in client.Poll())
                {
                    why = e.Disconnect;
                }
            });
            return why;
        }

        private static void ATicketAdmitsOnce()
        {
            var secret = Encoding.UTF8.GetBytes("a secret that only these tests use");
            var ticket = Sign(secret, $"{{\"sub\":\"zoë\",\"aud\":\"eu\",\"exp\":{DateTimeOffset.UtcNow.ToUnixTimeSeconds() + 600}}}");
            var options = new ClientOptions { Ticket = ticket };
            using var pair = new Pair(Match.Schema, options: new ServerOptions { Tickets = new Tickets("eu") { Secrets = { secret } } }, clientOptions: options);
            Equal("zoë", pair.Server.GetPeer(pair.Client.PeerId).Ticket?.Player);
            using var second = Client.ConnectLocal(pair.Server, null, options);
            var why = Settle(second, pair.Step);
            Assert(why.Code == CloseCode.Ticket && why.Text.StartsWith("replayed:", StringComparison.Ordinal), why.ToString());
            Refused(ErrorCode.Link, () => Server.Listen(null, Match.Schema, new ServerOptions { Tickets = new Tickets("no key") }));
        }

        private static void ASessionOutlivesItsLinkAndItsClient()
        {
            using var pair = new Pair(Match.Schema);
            var (peer, heard) = (pair.Client.PeerId, new List<string>());
            var player = Player.Spawn(pair.Server, peer);
            pair.OnServer = e => heard.Add(e.Restarted ? "Restarted" : e.Kind.ToString());
            pair.Client.SetFaults(new Faults { Loss = 1 }, new Faults { Loss = 1 });
            pair.Client.Send(LaneId.Reliable, new byte[1]);
            pair.Until(() => pair.Server.IsAway(peer) && pair.Client.Status == ClientStatus.Away);
            pair.Client.SetFaults(default, default);
            pair.Client.Reconnect();
            pair.Until(() => heard.Contains("Message"));
            Equal("Away Back Message", string.Join(" ", heard));

            using var next = Client.ConnectLocal(pair.Server, Match.Schema, new ClientOptions { ResumeToken = pair.Client.ResumeToken });
            Settle(next, pair.Step);
            Assert(next.PeerId == peer && next.Contains(player.Id) && heard.Contains("Restarted") && pair.Server.EmptyFor == TimeSpan.Zero);
            pair.Until(() => pair.Client.CloseCode == CloseCode.Replaced);
        }

        private static void MatchesShareAListenerWhoseCertificateIsStored()
        {
            var options = new ListenerOptions { StoredCertificate = Path.Combine(Path.GetTempPath(), Path.GetRandomFileName()) };
            var pins = new HashSet<string>();
            for (var run = 0; run < 2; run++)
            {
                using var listener = Listener.Listen("quic://127.0.0.1:0", options);
                using var server = Server.ListenOn(listener, "/a", Match.Schema);
                Refused(ErrorCode.Link, () => Server.ListenOn(listener, "/a", Match.Schema));
                Assert(server.JoinUrl.Contains(listener.Addresses[0] + "/a?"));
                pins.Add(server.JoinUrl.Split('?')[1]);
                void Step()
                {
                    server.Wait(TimeSpan.FromMilliseconds(2));
                    foreach (var e in server.Poll())
                    {
                        Equal(EventKind.Joined, e.Kind);
                    }
                    server.Tick();
                }
                using var client = Client.Connect(server.JoinUrl, null);
                using var lost = Client.Connect(server.JoinUrl.Replace("/a?", "/b?"), null);
                Settle(client, Step);
                Equal(CloseCode.NoMatch, Settle(lost, Step).Code);
                Assert(client.IsSynced);
            }
            File.Delete(options.StoredCertificate);
            Equal(1, pins.Count);
        }

        private static void AFloodIsClosed()
        {
            using var pair = new Pair(Match.Schema, options: new ServerOptions { InboundMessagesPerSecond = 100 });
            for (var sent = 0; sent < 5000; sent++)
            {
                pair.Client.Send(LaneId.Reliable, default);
            }
            pair.Until(() => pair.Client.CloseCode == CloseCode.RateLimited);
        }
    }
}
