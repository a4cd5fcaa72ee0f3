// The choices that a schema, a server and a client offer.

using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>What sort of type or value something is.</summary>
    public enum Kind : uint
    {
        /// <summary>Nothing.</summary>
        None = Native.LW_KIND_NONE,
        /// <summary>True or false.</summary>
        Bool = Native.LW_KIND_BOOL,
        /// <summary>An unsigned integer of 8 bits.</summary>
        U8 = Native.LW_KIND_U8,
        /// <summary>An unsigned integer of 16 bits.</summary>
        U16 = Native.LW_KIND_U16,
        /// <summary>An unsigned integer of 32 bits.</summary>
        U32 = Native.LW_KIND_U32,
        /// <summary>An unsigned integer of 64 bits.</summary>
        U64 = Native.LW_KIND_U64,
        /// <summary>A signed integer of 8 bits.</summary>
        I8 = Native.LW_KIND_I8,
        /// <summary>A signed integer of 16 bits.</summary>
        I16 = Native.LW_KIND_I16,
        /// <summary>A signed integer of 32 bits.</summary>
        I32 = Native.LW_KIND_I32,
        /// <summary>A signed integer of 64 bits.</summary>
        I64 = Native.LW_KIND_I64,
        /// <summary>A float.</summary>
        F32 = Native.LW_KIND_F32,
        /// <summary>A double.</summary>
        F64 = Native.LW_KIND_F64,
        /// <summary>A vector of two floats.</summary>
        Vec2 = Native.LW_KIND_VEC2,
        /// <summary>A vector of three floats.</summary>
        Vec3 = Native.LW_KIND_VEC3,
        /// <summary>A rotation.</summary>
        Quat = Native.LW_KIND_QUAT,
        /// <summary>Text.</summary>
        String = Native.LW_KIND_STRING,
        /// <summary>Bytes.</summary>
        Bytes = Native.LW_KIND_BYTES,
        /// <summary>The id of an entity.</summary>
        Entity = Native.LW_KIND_ENTITY,
        /// <summary>The id of a peer.</summary>
        Peer = Native.LW_KIND_PEER,
        /// <summary>A value or nothing.</summary>
        Optional = Native.LW_KIND_OPTIONAL,
        /// <summary>Elements of one type.</summary>
        List = Native.LW_KIND_LIST,
        /// <summary>Keys and their values.</summary>
        Map = Native.LW_KIND_MAP,
        /// <summary>Named fields.</summary>
        Struct = Native.LW_KIND_STRUCT,
        /// <summary>One of several variants, which may carry a value.</summary>
        Enum = Native.LW_KIND_ENUM,
    }

    /// <summary>Who sees an entity.</summary>
    public enum Interest : uint
    {
        /// <summary>Every peer sees the entity.</summary>
        Always = Native.LW_INTEREST_ALWAYS,
        /// <summary>Its owner sees it.</summary>
        Owner = Native.LW_INTEREST_OWNER,
        /// <summary>Only the peers that it is shown to see it.</summary>
        Manual = Native.LW_INTEREST_MANUAL,
        /// <summary>Its owner and the peers of its team see it.</summary>
        Team = Native.LW_INTEREST_TEAM,
        /// <summary>Its owner and the peers with a viewpoint near it see it. Its type needs a spatial vector.</summary>
        Distance = Native.LW_INTEREST_DISTANCE,
    }

    /// <summary>Whether one peer sees one entity.</summary>
    public enum Visibility : uint
    {
        /// <summary>The entity's interest decides.</summary>
        ByInterest = Native.LW_VISIBILITY_BY_INTEREST,
        /// <summary>The peer sees the entity, whatever its interest.</summary>
        Shown = Native.LW_VISIBILITY_SHOWN,
        /// <summary>The peer does not see it, whatever its interest.</summary>
        Hidden = Native.LW_VISIBILITY_HIDDEN,
    }

    /// <summary>What a client shows at the tick that it draws, and not as soon as it arrives.</summary>
    public enum Interpolation : uint
    {
        /// <summary>Nothing. Its scene has each entity's newest state.</summary>
        Off = Native.LW_INTERPOLATION_OFF,
        /// <summary>The entities in its scene.</summary>
        State = Native.LW_INTERPOLATION_STATE,
        /// <summary>Those, and the events of entities, calls and replies too. Read the scene for those events: all else has the newest state.</summary>
        StateAndEvents = Native.LW_INTERPOLATION_STATE_AND_EVENTS,
    }

    /// <summary>Who runs an RPC.</summary>
    public enum Recipient : uint
    {
        /// <summary>Clients call it, and the server runs it.</summary>
        Server = Native.LW_TO_SERVER,
        /// <summary>The server calls it on an entity's owner.</summary>
        Owner = Native.LW_TO_OWNER,
        /// <summary>The server calls it on one peer.</summary>
        Peer = Native.LW_TO_PEER,
        /// <summary>The server calls it on every peer, or on all who see the entity.</summary>
        All = Native.LW_TO_ALL,
    }

    /// <summary>What a lane or an RPC promises.</summary>
    public enum Delivery : uint
    {
        /// <summary>Each message arrives once and in order.</summary>
        Reliable = Native.LW_DELIVERY_RELIABLE,
        /// <summary>A message may be lost or overtaken.</summary>
        Unreliable = Native.LW_DELIVERY_UNRELIABLE,
        /// <summary>Unreliable, and a message that was overtaken is dropped. For lanes only.</summary>
        Sequenced = Native.LW_DELIVERY_SEQUENCED,
    }

    /// <summary>Who is sent a field.</summary>
    public enum Audience : uint
    {
        /// <summary>Every peer that sees the entity.</summary>
        All = Native.LW_AUDIENCE_ALL,
        /// <summary>The entity's owner.</summary>
        Owner = Native.LW_AUDIENCE_OWNER,
        /// <summary>The entity's owner and its team.</summary>
        Team = Native.LW_AUDIENCE_TEAM,
    }

    /// <summary>Who may write a field.</summary>
    public enum Writer : uint
    {
        /// <summary>Only the server.</summary>
        Server = Native.LW_WRITER_SERVER,
        /// <summary>Also the peer that has the entity's authority, which is its owner unless it is lent.</summary>
        Owner = Native.LW_WRITER_OWNER,
    }

    /// <summary>What becomes of an entity when its owner leaves.</summary>
    public enum OwnerLeaves : uint
    {
        /// <summary>It is despawned.</summary>
        Despawn = Native.LW_OWNER_LEAVES_DESPAWN,
        /// <summary>It passes to the server.</summary>
        Keep = Native.LW_OWNER_LEAVES_KEEP,
    }

    /// <summary>What becomes of an entity when its parent is despawned.</summary>
    public enum ParentDespawns : uint
    {
        /// <summary>It is despawned too.</summary>
        Despawn = Native.LW_PARENT_DESPAWNS_DESPAWN,
        /// <summary>It is detached.</summary>
        Detach = Native.LW_PARENT_DESPAWNS_DETACH,
    }

    /// <summary>Which clients may call an RPC on an entity.</summary>
    public enum Caller : uint
    {
        /// <summary>The entity's owner.</summary>
        Owner = Native.LW_CALLER_OWNER,
        /// <summary>Any that sees the entity.</summary>
        Any = Native.LW_CALLER_ANY,
    }
}
