// A chat with no server, which `lanewire mesh host` and `lanewire mesh join` can be part of. It leaves when its input ends.

using System;
using System.Collections.Generic;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using Lanewire;
using Lanewire.Mesh;

if (args is not [("host" or "join") and var role, var address, var game, var name] || !Guid.TryParse(game, out var application))
{
    Console.Error.WriteLine("usage: chat host|join HOST:PORT GUID NAME");
    return 2;
}
Console.InputEncoding = Console.OutputEncoding = new UTF8Encoding(false);

try
{
    var options = new PeerOptions { Name = name };
    await using var peer = await (role == "host" ? Peer.HostAsync(address, application, options) : Peer.ConnectAsync(address, application, options));
    Show($"listening on {peer.LocalAddress}");
    new Thread(() => SendLines(peer)) { IsBackground = true }.Start();

    // The snapshot in `peer.Players` may already lack the sender of a message.
    var names = new Dictionary<PlayerId, string>();
    await foreach (var e in peer.EventsAsync())
    {
        switch (e)
        {
            case PeerEvent.PlayerCreated { Player: var player }:
                names[player.Id] = player.Name;
                Show($"* {player.Name} is here");
                break;
            case PeerEvent.PlayerUpdated { Player: var player }:
                names[player.Id] = player.Name;
                break;
            case PeerEvent.PlayerDestroyed { Player: var player, Reason: not Departure.SessionEnded and var reason }:
                names.Remove(player.Id);
                Show($"* {player.Name} is gone ({reason})");
                break;
            case PeerEvent.DataReceived message:
                Show($"<{names[message.From]}> {Encoding.UTF8.GetString(message.Data.Span)}");
                break;
            case PeerEvent.HostMigrated { Host: var host }:
                Show($"* {host.Name} is now the host");
                break;
            case PeerEvent.Terminated { Reason: not Termination.Closed } end:
                Console.Error.WriteLine(end.Text);
                return 1;
        }
    }
    return 0;
}
catch (LanewireException error)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

static void SendLines(Peer peer)
{
    try
    {
        while (Console.ReadLine() is { } line)
        {
            Say(peer, Encoding.UTF8.GetBytes(line));
        }
        peer.Close();
    }
    catch (ObjectDisposedException)
    {
        // The session ended first.
    }
}

static void Say(Peer peer, byte[] line)
{
    try
    {
        while (line.Length > 0 && !peer.TrySendTo(Target.All, line, SendFlags.Guaranteed | SendFlags.NoLoopback, out _))
        {
            // Input from a file can outrun the network.
            Thread.Sleep(10);
        }
    }
    catch (LanewireException error)
    {
        Console.Error.WriteLine($"not sent: {error.Message}");
    }
}

// Others chose the names and messages, so nothing in them may steer the terminal, break the line or reverse its direction.
static void Show(string line) => Console.WriteLine(Regex.Replace(line, @"[\p{Cc}\u061C\u200E\u200F\u2028-\u202E\u2066-\u2069]", "\uFFFD"));
