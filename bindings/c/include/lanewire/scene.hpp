// The world as a client draws it, poses, and the smoothing of corrections to them.

#ifndef LANEWIRE_SCENE_HPP
#define LANEWIRE_SCENE_HPP

#include "ids.hpp"

namespace lanewire {

/// An `lw_pose`.
struct Pose {
    Vec3 position{};
    Quat rotation{};
};
static_assert(sizeof(Pose) == sizeof(lw_pose), "one is passed as the other");

namespace detail {

inline const lw_pose *raw(const Pose *pose) { return reinterpret_cast<const lw_pose *>(pose); }
inline lw_pose *raw(Pose *pose) { return reinterpret_cast<lw_pose *>(pose); }

}  // namespace detail

/// What `Client::scene` and `Server::rewind` give. It owns nothing: copy it freely.
class Scene {
public:
    explicit Scene(const lw_scene &scene) : raw_(scene) {}

    /// For lanewire.h. On a server, its `tick` is the one that was rewound to.
    const lw_scene &raw() const { return raw_; }

    bool contains(EntityId entity) const { return detail::output<bool>(lw_scene_contains, &raw_, detail::raw(entity)); }
    std::vector<EntityId> entities(lw_item type = LW_NO_ITEM) const {
        return detail::listed<EntityId>(lw_scene_entities, &raw_, type);
    }
    template <class T> T get(EntityId entity, Field<T> field) const {
        const lw_value *values;
        size_t count;
        check(lw_scene_read(&raw_, detail::raw(entity), &field.number, 1, &values, &count));
        return Reader(values, count).read<T>();
    }
    Pose pose(EntityId entity) const {
        Pose found;
        read_poses(&entity, 1, &found);
        return found;
    }
    /// What the entity's fields are relative to.
    EntityId parent(EntityId entity) const {
        return EntityId{detail::output<lw_entity>(lw_scene_parent, &raw_, detail::raw(entity))};
    }

    /// `data` has an element for each entity, every `stride` bytes.
    template <class T>
    void read_column(Field<T> field, const EntityId *ids, size_t count, T *data, size_t stride = sizeof(T)) const {
        const auto *numbers = reinterpret_cast<const lw_entity *>(ids);
        check(lw_scene_read_column(&raw_, field.number, Codec<T>::kind, numbers, count, data, stride));
    }
    void read_poses(const EntityId *ids, size_t count, Pose *poses, size_t stride = sizeof(Pose)) const {
        check(lw_scene_read_poses(&raw_, reinterpret_cast<const lw_entity *>(ids), count, detail::raw(poses), stride));
    }

private:
    lw_scene raw_;
};

/// Spreads a correction over the frames that follow, as `lw_smoother` does.
class Smoother {
public:
    explicit Smoother(std::chrono::microseconds half_life = std::chrono::milliseconds(50),
                      float snap_distance = std::numeric_limits<float>::infinity())
        : raw_{sizeof(lw_smoother), detail::micros(half_life), snap_distance, {}} {}

    void correct(const Pose &before, const Pose &after) {
        check(lw_smoother_correct(&raw_, detail::raw(&before), detail::raw(&after)));
    }
    void reset() { raw_.offset = {}; }
    Pose smooth(const Pose &predicted, std::chrono::microseconds elapsed) {
        Pose drawn;
        check(lw_smoother_smooth(&raw_, detail::raw(&predicted), detail::micros(elapsed), detail::raw(&drawn)));
        return drawn;
    }

private:
    lw_smoother raw_;
};

}  // namespace lanewire

#endif
