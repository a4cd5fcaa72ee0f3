// The dealer and referee of one table for two. It prints its join URL, and ends on SIGTERM or Ctrl-C.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;
using System.Text.Unicode;
using System.Threading;
using Lanewire;
using static Cards;

const int HandSize = 5;
const int DeckSize = 20;
const int MaxNameBytes = 32;
// One group reaches a client as of one tick, so a page never draws half of a move.
const uint TableGroup = 1;

using var stop = new CancellationTokenSource();
using var onInterrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, Stop);
using var onTerminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, Stop);
using var server = Server.Listen("quic://127.0.0.1:0", Cards.Schema, new ServerOptions { MaxPeers = 2, AskAdmission = true });
using var pacer = new Pacer(60);
var table = Table.Spawn(server);
server.SetGroup(table.Id, TableGroup);
var seats = new Dictionary<PeerId, Player>();
Console.WriteLine(server.JoinUrl);

while (!stop.IsCancellationRequested)
{
    foreach (var e in server.Poll())
    {
        switch (e.Kind)
        {
            case EventKind.JoinRequest when e.Data.Length is > 0 and <= MaxNameBytes && Utf8.IsValid(e.Data):
                server.Accept(e.Peer);
                break;
            case EventKind.JoinRequest:
                server.Refuse(e.Peer, $"a name has 1 to {MaxNameBytes} bytes of UTF-8");
                break;
            case EventKind.Joined:
                Seat(e.Peer);
                break;
            case EventKind.Away or EventKind.Back:
                var player = seats[e.Peer];
                player.Away = e.Kind == EventKind.Away;
                break;
            case EventKind.Left:
                seats.Remove(e.Peer);
                table.Phase = Phase.Waiting;
                break;
            case EventKind.Call when PlayCall.From(e) is { } call:
                Judge(call);
                break;
        }
    }
    server.Tick();
    pacer.Wait();
}
server.Close(CloseCode.Closed, "the server was told to stop");

void Seat(PeerId peer)
{
    var player = Player.Spawn(server, peer);
    player.Name = Encoding.UTF8.GetString(server.GetPeer(peer).JoinData.Span);
    server.SetGroup(player.Id, TableGroup);
    seats.Add(peer, player);
    if (seats.Count == 2)
    {
        Deal(Opponent(player));
    }
}

void Deal(Player leader)
{
    var deck = Enumerable.Range(1, DeckSize).Select(card => (byte)card).ToArray();
    RandomNumberGenerator.Shuffle<byte>(deck);
    foreach (var (player, hand) in seats.Values.Zip(deck.Chunk(HandSize)))
    {
        SetHand(player, hand.Order().ToArray());
        player.Played = null;
        player.Tricks = 0;
    }
    table.Phase = Phase.Playing;
    table.Turn = leader.Id;
}

// Lanewire has already checked that the caller owns the target.
void Judge(PlayCall call)
{
    var refusal = table.Phase != Phase.Playing ? "no game is being played"
        : table.Turn != call.Target.Id ? "it is not your turn"
        : !call.Target.Hand.Contains(call.Card) ? "you do not hold that card"
        : null;
    if (refusal != null)
    {
        call.ReplyError(refusal);
        return;
    }
    Play(call.Target, call.Card);
    call.Reply(true);
}

void Play(Player player, byte card)
{
    var opponent = Opponent(player);
    var leads = player.HandSize == opponent.HandSize;
    SetHand(player, player.Hand.Where(held => held != card).ToArray());
    player.Played = card;
    if (leads)
    {
        opponent.Played = null;
        table.Turn = opponent.Id;
        return;
    }
    var winner = card > opponent.Played ? player : opponent;
    winner.Tricks++;
    table.Turn = winner.Id;
    table.Phase = player.HandSize == 0 ? Phase.Over : Phase.Playing;
}

Player Opponent(Player player) => seats.Values.Single(other => other.Id != player.Id);

static void SetHand(Player player, byte[] hand)
{
    player.Hand = hand;
    player.HandSize = (byte)hand.Length;
}

void Stop(PosixSignalContext signal)
{
    signal.Cancel = true;
    stop.Cancel();
}
