// Reads the world as a client draws it, on that client or on the server.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>The world as a client draws it: <see cref="Client.Scene"/>, or on the server what <see cref="Server.Rewind"/> gives.</summary>
    public readonly unsafe struct Scene
    {
        private readonly Endpoint endpoint;
        private readonly lw_scene named;

        internal Scene(Endpoint endpoint, lw_scene named) => (this.endpoint, this.named) = (endpoint, named);

        /// <summary>On a server, the tick that it has been rewound to, with its fraction. On a client, null.</summary>
        public double? RewoundTick => endpoint is Server ? named.tick : (double?)null;

        /// <summary>Asking for the id again makes a disposed endpoint throw as it does elsewhere.</summary>
        private lw_scene Raw => new lw_scene { endpoint = endpoint.Id, peer = named.peer, tick = named.tick };

        /// <summary>Whether an entity is here. One whose despawn is being reported is not, though it can still be read.</summary>
        public bool Contains(EntityId entity)
        {
            var raw = Raw;
            bool here;
            Check(Native.lw_scene_contains(&raw, entity.Number, &here));
            return here;
        }

        /// <summary>The entities here, perhaps only of one type. The next call on any scene of this endpoint overwrites the span.</summary>
        public ReadOnlySpan<EntityId> Entities(EntityTypeId? type = null)
        {
            var raw = Raw;
            ref var listed = ref endpoint.ListedInScene;
            nuint count = 0;
            do
            {
                Buffers.Reserve(ref listed, (int)count);
                fixed (EntityId* ids = listed)
                {
                    Check(Native.lw_scene_entities(&raw, type?.Number ?? Native.LW_NO_ITEM, (ulong*)ids, (nuint)listed.Length, &count));
                }
            }
            while ((int)count > listed.Length);
            return listed.AsSpan(0, (int)count);
        }

        /// <summary>Reads a field.</summary>
        public T Get<T>(EntityId entity, Field<T> field)
        {
            lock (endpoint.Gate)
            {
                var (raw, id) = (Raw, field.Id.Number);
                lw_value* values;
                nuint count;
                Check(Native.lw_scene_read(&raw, entity.Number, &id, 1, &values, &count));
                return endpoint.Copy(values, count).Read(field.Codec);
            }
        }

        /// <summary>An entity's pose, composed with those of its ancestors.</summary>
        public Pose PoseOf(EntityId entity)
        {
            var (raw, id, pose) = (Raw, entity.Number, default(Pose));
            Check(Native.lw_scene_read_poses(&raw, &id, 1, (lw_pose*)&pose, (nuint)sizeof(Pose)));
            return pose;
        }

        /// <summary>The parent that an entity's fields in the scene are relative to, or none.</summary>
        public EntityId ParentOf(EntityId entity)
        {
            var raw = Raw;
            ulong parent;
            Check(Native.lw_scene_parent(&raw, entity.Number, &parent));
            return new EntityId(parent);
        }

        /// <summary>Reads one number, vector, rotation or id of many entities in one call.</summary>
        public void ReadColumn<T>(Field<T> field, ReadOnlySpan<EntityId> entities, Span<T> values) where T : unmanaged
        {
            var (raw, count) = (Raw, Endpoint.ColumnLength(entities.Length, values.Length));
            fixed (EntityId* ids = entities)
            fixed (T* data = values)
            {
                Check(Native.lw_scene_read_column(&raw, field.Id.Number, (uint)field.Codec.Kind, (ulong*)ids, count, data, (nuint)sizeof(T)));
            }
        }

        /// <summary>Reads the poses of many entities in one call.</summary>
        public void ReadPoses(ReadOnlySpan<EntityId> entities, Span<Pose> poses)
        {
            var (raw, count) = (Raw, Endpoint.ColumnLength(entities.Length, poses.Length));
            fixed (EntityId* ids = entities)
            fixed (Pose* data = poses)
            {
                Check(Native.lw_scene_read_poses(&raw, (ulong*)ids, count, (lw_pose*)data, (nuint)sizeof(Pose)));
            }
        }

        private void Check(int result)
        {
            Library.Check(result);
            GC.KeepAlive(endpoint);
        }
    }
}
