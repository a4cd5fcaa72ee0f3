// Join tickets: which ones a server accepts, and what an accepted one says.

#nullable enable

using System;
using System.Collections.Generic;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>Which join tickets a server accepts. It needs at least one key. A limit that is left null has the library's default.</summary>
    public sealed class Tickets
    {
        /// <summary>Accepts tickets whose <c>aud</c> is this name. Give every match, and every run of it, a name of its own.</summary>
        public Tickets(string audience) => Audience = audience;

        /// <summary>What a ticket's <c>aud</c> must be.</summary>
        public string Audience { get; }
        /// <summary>One or more Ed25519 public keys as PEM text, for tickets whose <c>alg</c> is EdDSA.</summary>
        public string? PublicKeys { get; set; }
        /// <summary>Secrets of at least 32 random bytes, for HS256. Whoever has one can also make tickets, so prefer public keys.</summary>
        public IList<byte[]> Secrets { get; } = new List<byte[]>();
        /// <summary>How far ahead a ticket's <c>exp</c> may be.</summary>
        public TimeSpan? MaxLifetime { get; set; }
        /// <summary>How far the backend's clock may be from the server's. Only whole seconds count.</summary>
        public TimeSpan? Leeway { get; set; }
        /// <summary>How many used tickets are remembered until they expire. At that many, new ones are refused.</summary>
        public uint? MaxUsed { get; set; }

        internal unsafe lw_tickets* ToNative(CallMemory memory)
        {
            var raw = memory.Array<lw_tickets>(1);
            Library.Check(Native.lw_tickets_init(raw, (nuint)sizeof(lw_tickets)));
            raw->audience = memory.Text(Audience);
            raw->public_keys = memory.Text(PublicKeys);
            raw->secrets = memory.Array<lw_secret>(Secrets.Count);
            raw->secret_count = (nuint)Secrets.Count;
            for (var index = 0; index < Secrets.Count; index++)
            {
                raw->secrets[index] = new lw_secret { data = memory.Bytes(Secrets[index]), data_size = (nuint)Secrets[index].Length };
            }
            raw->max_lifetime_ms = MaxLifetime is TimeSpan lifetime ? (long)(Units.Microseconds(lifetime) / 1000) : raw->max_lifetime_ms;
            raw->leeway_ms = Units.Milliseconds(Leeway) ?? raw->leeway_ms;
            raw->max_used = MaxUsed ?? raw->max_used;
            return raw;
        }
    }

    /// <summary>A ticket that the server has accepted.</summary>
    public sealed class Ticket
    {
        private Ticket(string player, string claims) => (Player, Claims) = (player, claims);

        /// <summary>The player that it was made for.</summary>
        public string Player { get; }
        /// <summary>All of its claims, as a JSON object.</summary>
        public string Claims { get; }

        internal static unsafe Ticket? Read(byte* player, byte* claims) => player == null ? null : new Ticket(Utf8.Read(player), Utf8.Read(claims));
    }
}
