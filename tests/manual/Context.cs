// What the manual's C# takes for granted.

#nullable disable
#pragma warning disable CS0649, CS1998, CS8632

using System;
using System.IO;
using System.Numerics;
using System.Threading;
using System.Threading.Tasks;
using Lanewire;
using Lanewire.Mesh;
using static Game;
using Player = Game.Player;

static partial class Manual
{
    internal static Server server;
    internal static Client client;
    internal static Smoother smoother;
    internal static string url, ticket, stored;
    internal static byte[] bytes;
    internal static ulong number;
    internal static Guid gameGuid;
    internal static CancellationToken token;
    internal static PeerId peer;
    internal static Player me, player, chest, boss, rider, car;
    internal static EntityId target;
    internal static Vector3 direction, position;
    internal static TimeSpan elapsed;
    internal static Pose[] poses;

    static void Dispatch(PeerId from, ushort type, ReadOnlySpan<byte> data, long bits) { }
    static void Handle(PlayerId from, ReadOnlySpan<byte> data) { }
    static void Advertise(Lanewire.Mesh.Player host) { }
    static void StartLoading(string name, MapId map) { }
    static void Draw(Pose pose) { }
    static void ShootAt(Pose pose) { }
    static Controls Sample() => default;
    static Vector3 Step(Vector3 from, Controls input) => from;
}
