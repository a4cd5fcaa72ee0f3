// The numbered outcomes and states of calls and sessions.

using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>Why a call was refused, or a request failed.</summary>
    public enum ErrorCode
    {
        /// <summary>No error.</summary>
        None = Native.LW_OK,
        /// <summary>An argument is not one that the call takes.</summary>
        Argument = Native.LW_ERROR_ARGUMENT,
        /// <summary>The object has been destroyed, or is of another kind.</summary>
        Handle = Native.LW_ERROR_HANDLE,
        /// <summary>The native library is older than this assembly.</summary>
        Version = Native.LW_ERROR_VERSION,
        /// <summary>A bug in Lanewire. The object can now only be disposed.</summary>
        Panic = Native.LW_ERROR_PANIC,
        /// <summary>The schema is invalid, or its file cannot be read.</summary>
        Schema = Native.LW_ERROR_SCHEMA,
        /// <summary>Listening or connecting could not start: a bad URL, a port in use, an unusable certificate.</summary>
        Link = Native.LW_ERROR_LINK,
        /// <summary>An option is outside its range.</summary>
        Config = Native.LW_ERROR_CONFIG,
        /// <summary>The entity has been despawned, or this client cannot see it.</summary>
        StaleEntity = Native.LW_ERROR_STALE_ENTITY,
        /// <summary>The peer has left, or is not at the step that the call needs.</summary>
        UnknownPeer = Native.LW_ERROR_UNKNOWN_PEER,
        /// <summary>The client is still connecting, or its session has ended.</summary>
        NotConnected = Native.LW_ERROR_NOT_CONNECTED,
        /// <summary>The schema has no such item.</summary>
        NotInSchema = Native.LW_ERROR_NOT_IN_SCHEMA,
        /// <summary>The client's schema has the item, and the server's does not.</summary>
        NotOnServer = Native.LW_ERROR_NOT_ON_SERVER,
        /// <summary>The entity is of another type than the call needs.</summary>
        WrongType = Native.LW_ERROR_WRONG_TYPE,
        /// <summary>A value does not fit its field.</summary>
        Value = Native.LW_ERROR_VALUE,
        /// <summary>Only the entity's owner may do this.</summary>
        NotOwner = Native.LW_ERROR_NOT_OWNER,
        /// <summary>The schema or the state of the world does not let this side do this, or not in this way.</summary>
        NotAllowed = Native.LW_ERROR_NOT_ALLOWED,
        /// <summary>A size or a count is past a limit.</summary>
        OverLimit = Native.LW_ERROR_OVER_LIMIT,
        /// <summary>The reliable queue is full. <see cref="EventKind.Writable"/> follows when the message would fit.</summary>
        WouldBlock = Native.LW_ERROR_WOULD_BLOCK,
        /// <summary>The other side's game answered the request with an error.</summary>
        Failed = Native.LW_ERROR_FAILED,
        /// <summary>The call's entity was despawned, or the peer does not see it.</summary>
        EntityGone = Native.LW_ERROR_ENTITY_GONE,
        /// <summary>The caller passed a rate limit.</summary>
        RateLimited = Native.LW_ERROR_RATE_LIMITED,
        /// <summary>The other side's schema has no such RPC.</summary>
        UnknownRpc = Native.LW_ERROR_UNKNOWN_RPC,
        /// <summary>In an event: no result came in time. The call may still have run.</summary>
        Timeout = Native.LW_ERROR_TIMEOUT,
        /// <summary>The session ended before a result came. The call may still have run.</summary>
        Disconnected = Native.LW_ERROR_DISCONNECTED,
        /// <summary>This client may not write the entity: its authority is with another peer, or with none.</summary>
        NoAuthority = Native.LW_ERROR_NO_AUTHORITY,
        /// <summary>The map has been removed, or replaced by <see cref="Server.ChangeMap"/>.</summary>
        UnknownMap = Native.LW_ERROR_UNKNOWN_MAP,
        /// <summary>The call was on an entity, and the peer changed map before a result came. It may still have run.</summary>
        MapChanged = Native.LW_ERROR_MAP_CHANGED,
        /// <summary>Only the host of a peer session may do this.</summary>
        NotHost = Native.LW_ERROR_NOT_HOST,
        /// <summary>The peer session has no such group.</summary>
        UnknownGroup = Native.LW_ERROR_UNKNOWN_GROUP,
        /// <summary>The question was already answered, or has lapsed.</summary>
        UnknownRequest = Native.LW_ERROR_UNKNOWN_REQUEST,
        /// <summary>A recipient did not acknowledge the message.</summary>
        Undelivered = Native.LW_ERROR_UNDELIVERED,
        /// <summary>The group or the player was gone before the host came to the request.</summary>
        Gone = Native.LW_ERROR_GONE,
    }

    /// <summary>Why a session ended.</summary>
    public enum CloseCode : uint
    {
        /// <summary>The client left, or the server shut down.</summary>
        Closed = Native.LW_CLOSE_CLOSED,
        /// <summary>The server removed the peer.</summary>
        Kicked = Native.LW_CLOSE_KICKED,
        /// <summary>The server's admission step said no.</summary>
        Refused = Native.LW_CLOSE_REFUSED,
        /// <summary>The server is at its peer limit.</summary>
        ServerFull = Native.LW_CLOSE_SERVER_FULL,
        /// <summary>The two sides share no protocol version.</summary>
        Version = Native.LW_CLOSE_VERSION,
        /// <summary>The two schemas conflict.</summary>
        Schema = Native.LW_CLOSE_SCHEMA,
        /// <summary>One side sent something malformed.</summary>
        Protocol = Native.LW_CLOSE_PROTOCOL,
        /// <summary>The peer's reliable queue overflowed.</summary>
        SlowConsumer = Native.LW_CLOSE_SLOW_CONSUMER,
        /// <summary>The peer passed a rate limit that kicks, or one of the inbound budgets.</summary>
        RateLimited = Native.LW_CLOSE_RATE_LIMITED,
        /// <summary>Nothing arrived in time.</summary>
        Timeout = Native.LW_CLOSE_TIMEOUT,
        /// <summary>The link was alive, but the other game stopped polling for too long.</summary>
        Stalled = Native.LW_CLOSE_STALLED,
        /// <summary>The server's name did not resolve, or there is no way to reach it.</summary>
        Unreachable = Native.LW_CLOSE_UNREACHABLE,
        /// <summary>The server's certificate was not accepted.</summary>
        Certificate = Native.LW_CLOSE_CERTIFICATE,
        /// <summary>The transport failed in another way.</summary>
        Link = Native.LW_CLOSE_LINK,
        /// <summary>The server did not accept the client's join ticket. The text starts with the cause's name.</summary>
        Ticket = Native.LW_CLOSE_TICKET,
        /// <summary>The session that the client asked to resume has ended, or its token is wrong. Join afresh.</summary>
        NoSession = Native.LW_CLOSE_NO_SESSION,
        /// <summary>Another client has taken the session over with its token.</summary>
        Replaced = Native.LW_CLOSE_REPLACED,
        /// <summary>The listener has no match at the URL's path.</summary>
        NoMatch = Native.LW_CLOSE_NO_MATCH,
        /// <summary>The game's own codes are this plus 0 to 65535.</summary>
        Game = Native.LW_CLOSE_GAME,
    }

    /// <summary>Who ended a session.</summary>
    public enum Origin : uint
    {
        /// <summary>This endpoint ended the session.</summary>
        Local = Native.LW_ORIGIN_LOCAL,
        /// <summary>The other endpoint did, and chose the text.</summary>
        Remote = Native.LW_ORIGIN_REMOTE,
        /// <summary>The link timed out or failed.</summary>
        Link = Native.LW_ORIGIN_LINK,
    }

    /// <summary>Where a client's session stands.</summary>
    public enum ClientStatus : uint
    {
        /// <summary>Dialling the server, or waiting to be admitted.</summary>
        Connecting = Native.LW_STATUS_CONNECTING,
        /// <summary>In the session.</summary>
        Connected = Native.LW_STATUS_CONNECTED,
        /// <summary>Delivering its last reliable data.</summary>
        Closing = Native.LW_STATUS_CLOSING,
        /// <summary>The session has ended, or never began. The world stays readable.</summary>
        Disconnected = Native.LW_STATUS_DISCONNECTED,
        /// <summary>Still in the session, and dialling again because its link was lost.</summary>
        Away = Native.LW_STATUS_AWAY,
    }

    /// <summary>What happened, and which properties of the <see cref="Event"/> say more. Ignore kinds that you do not know.</summary>
    public enum EventKind : uint
    {
        /// <summary>Server: Peer asks to join, with Data and Ticket, from the address in Text. Accept or refuse it.</summary>
        JoinRequest = Native.LW_EVENT_JOIN_REQUEST,
        /// <summary>Server: Peer has joined.</summary>
        Joined = Native.LW_EVENT_JOINED,
        /// <summary>Server: Peer, which sent Data, did not get in. Disconnect says why.</summary>
        JoinFailed = Native.LW_EVENT_JOIN_FAILED,
        /// <summary>Server: the session of Peer has ended. Disconnect says why. Its entities are good until the tick ends.</summary>
        Left = Native.LW_EVENT_LEFT,
        /// <summary>Server: a call of Rpc by Peer was dropped. Error and Text say why.</summary>
        CallRefused = Native.LW_EVENT_CALL_REFUSED,
        /// <summary>Server: Peer wrote Fields of Entity, when it knew of Tick. Until the tick ends, that can be corrected or rejected.</summary>
        Written = Native.LW_EVENT_WRITTEN,
        /// <summary>Client: the server has admitted this client, whose id is Peer.</summary>
        Connected = Native.LW_EVENT_CONNECTED,
        /// <summary>Client: everything that it could see when it joined, or when it loaded its map, has arrived.</summary>
        Synced = Native.LW_EVENT_SYNCED,
        /// <summary>Client: the session has ended, or could not begin. Disconnect says why. This is the last event.</summary>
        Disconnected = Native.LW_EVENT_DISCONNECTED,
        /// <summary>Client: Entity has been spawned or has come into view. A parent comes before its children.</summary>
        Spawned = Native.LW_EVENT_SPAWNED,
        /// <summary>Client: Fields of Entity have new values.</summary>
        Changed = Native.LW_EVENT_CHANGED,
        /// <summary>Client: Entity now belongs to Peer, or with none to the server.</summary>
        OwnerChanged = Native.LW_EVENT_OWNER_CHANGED,
        /// <summary>Client: Entity has been despawned or has gone out of view. It can still be read during this event.</summary>
        Despawned = Native.LW_EVENT_DESPAWNED,
        /// <summary>Peer, or the server, sent Data on Lane.</summary>
        Message = Native.LW_EVENT_MESSAGE,
        /// <summary>Peer, or the server, called Rpc with Arguments, perhaps on Entity. Answer a Request.</summary>
        Call = Native.LW_EVENT_CALL,
        /// <summary>A send to Peer that would have blocked now fits.</summary>
        Writable = Native.LW_EVENT_WRITABLE,
        /// <summary>The bridge's messages that follow are of one update of Peer, or of the server. Bridge says which.</summary>
        BridgeStart = Native.LW_EVENT_BRIDGE_START,
        /// <summary>Peer, or the server, sent one of the engine's messages: Data and Bridge.</summary>
        BridgeMessage = Native.LW_EVENT_BRIDGE_MESSAGE,
        /// <summary>No more of that update is here for now.</summary>
        BridgeEnd = Native.LW_EVENT_BRIDGE_END,
        /// <summary>Client: Peer now has the authority of Entity, or with none no peer has.</summary>
        AuthorityChanged = Native.LW_EVENT_AUTHORITY_CHANGED,
        /// <summary>Client: Entity is now under Parent, which has been spawned, or under none.</summary>
        ParentChanged = Native.LW_EVENT_PARENT_CHANGED,
        /// <summary>Client: Entity is now in Group, or in none.</summary>
        GroupChanged = Native.LW_EVENT_GROUP_CHANGED,
        /// <summary>Client: it has been moved to Map, whose name is Text. Every entity has gone, and none comes until it calls Loaded.</summary>
        MapChanged = Native.LW_EVENT_MAP_CHANGED,
        /// <summary>Server: Peer has loaded Map, and is now sent its entities.</summary>
        Loaded = Native.LW_EVENT_LOADED,
        /// <summary>The link of Peer, or this client's, is lost; Disconnect says why. The session goes on until Back or its end.</summary>
        Away = Native.LW_EVENT_AWAY,
        /// <summary>Peer, or this client, is here again. A server also has Restarted.</summary>
        Back = Native.LW_EVENT_BACK,
    }
}
