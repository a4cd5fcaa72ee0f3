// The ids that name nothing. Also converts ids, groups and lists of ids for the calls of lanewire.h.

#ifndef LANEWIRE_IDS_HPP
#define LANEWIRE_IDS_HPP

#include "value.hpp"

namespace lanewire {

inline constexpr PeerId no_peer{};
inline constexpr EntityId no_entity{};

namespace detail {

inline uint64_t raw(EntityId id) { return static_cast<uint64_t>(id); }
inline uint64_t raw(PeerId id) { return static_cast<uint64_t>(id); }
inline uint64_t raw(MapId id) { return static_cast<uint64_t>(id); }
inline const uint8_t *raw(std::string_view bytes) { return reinterpret_cast<const uint8_t *>(bytes.data()); }

inline lw_group raw(std::optional<uint32_t> group) { return group ? *group : LW_NO_GROUP; }

inline std::optional<uint32_t> group(lw_group number) {
    if (number == LW_NO_GROUP) return std::nullopt;
    return static_cast<uint32_t>(number);
}

template <class Function> std::optional<uint32_t> group(Function function, lw_server server, uint64_t id) {
    return group(output<lw_group>(function, server, id));
}

template <class Id, class Function, class... Args> std::vector<Id> listed(Function function, Args... args) {
    std::vector<Id> ids(output<size_t>(function, args..., nullptr, size_t{0}));
    size_t count = output<size_t>(function, args..., reinterpret_cast<uint64_t *>(ids.data()), ids.size());
    if (count < ids.size()) ids.resize(count);
    return ids;
}

}  // namespace detail

}  // namespace lanewire

#endif
