// Ports that many matches share, and the options of any place that is listened at.

#nullable enable

using System;
using System.Collections.Generic;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>
    /// The ports, the certificate and the I/O thread of many matches, each of which is a <see cref="Server.ListenOn"/>. Nobody polls it.
    /// It stops when it and all its matches have been disposed.
    /// </summary>
    public sealed unsafe class Listener : NativeObject
    {
        private Listener(ulong number) : base(number)
        {
            lock (Library.Gate)
            {
                Addresses = Utf8.List(Native.lw_listener_address, number);
            }
        }

        /// <summary>Each address and port really bound.</summary>
        public IReadOnlyList<string> Addresses { get; }

        /// <summary>Listens at a URL with no path, such as "quic://0.0.0.0:7777".</summary>
        public static Listener Listen(string url, ListenerOptions? options = null)
        {
            using var memory = new CallMemory();
            var raw = (options ?? new ListenerOptions()).ForListener(memory);
            ulong number;
            Library.Check(Native.lw_listener_listen(memory.Text(url), &raw, &number));
            return new Listener(number);
        }
    }

    /// <summary>How to listen. A listener's options hold for all its matches. A limit that is left null has the library's default.</summary>
    public class ListenerOptions
    {
        /// <summary>More URLs to listen at.</summary>
        public string[] MoreUrls { get; set; } = Array.Empty<string>();
        /// <summary>The host for the join URLs, if players do not reach the server where it listens.</summary>
        public string? AdvertisedHost { get; set; }
        /// <summary>A certificate chain as PEM text, or with <see cref="CertificateIsPath"/> its file. Null for a self-signed one, which rotates.</summary>
        public string? Certificate { get; set; }
        /// <summary>Its private key, in the same way.</summary>
        public string? PrivateKey { get; set; }
        /// <summary>If true, the certificate and the key are the paths of files.</summary>
        public bool CertificateIsPath { get; set; }
        /// <summary>If true, clients recognise the certificate by a pin in the join URL, and not by its chain.</summary>
        public bool CertificateIsPinned { get; set; }
        /// <summary>A file that keeps the self-signed certificates and their keys, so that join URLs outlive a restart.</summary>
        public string? StoredCertificate { get; set; }
        /// <summary>The origins of the web pages that may connect. With none, any may.</summary>
        public string[] AllowedOrigins { get; set; } = Array.Empty<string>();
        /// <summary>An I/O thread to share, or null to start one.</summary>
        public IoThread? IoThread { get; set; }
        /// <summary>If true, the server may listen on ws://, gns:// and enet://, which do not prove who it is.</summary>
        public bool AllowInsecure { get; set; }
        /// <summary>How many connections one address may start in a second, over all links.</summary>
        public ulong? HandshakesPerSecond { get; set; }
        /// <summary>How long a link may go without a packet.</summary>
        public TimeSpan? Timeout { get; set; }
        /// <summary>How long a client may take from connecting to joining.</summary>
        public TimeSpan? JoinTimeout { get; set; }

        internal unsafe lw_listener_options ForListener(CallMemory memory)
        {
            lw_listener_options raw;
            Library.Check(Native.lw_listener_options_init(&raw, (nuint)sizeof(lw_listener_options)));
            raw.more_urls = memory.Texts(MoreUrls);
            raw.more_url_count = (nuint)MoreUrls.Length;
            raw.advertised_host = memory.Text(AdvertisedHost);
            raw.certificate = memory.Text(Certificate);
            raw.private_key = memory.Text(PrivateKey);
            raw.stored_certificate = memory.Text(StoredCertificate);
            raw.certificate_is_path = CertificateIsPath ? 1u : 0u;
            raw.certificate_is_pinned = CertificateIsPinned ? 1u : 0u;
            raw.allowed_origins = memory.Texts(AllowedOrigins);
            raw.allowed_origin_count = (nuint)AllowedOrigins.Length;
            raw.io_thread = memory.Hold(IoThread);
            raw.allow_insecure = AllowInsecure ? 1u : 0u;
            raw.handshakes_per_second = HandshakesPerSecond ?? raw.handshakes_per_second;
            raw.timeout_ms = Units.Milliseconds(Timeout) ?? raw.timeout_ms;
            raw.join_timeout_ms = Units.Milliseconds(JoinTimeout) ?? raw.join_timeout_ms;
            return raw;
        }
    }
}
