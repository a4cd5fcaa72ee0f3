// Peer sessions: owners of a peer and of its lists. Ids, events and entries are lanewire.h's own.

#ifndef LANEWIRE_MESH_HPP
#define LANEWIRE_MESH_HPP

#include "ids.hpp"

namespace lanewire {

struct MeshOptions : lw_mesh_options {
    MeshOptions() { check(lw_mesh_options_init(this, sizeof(lw_mesh_options))); }
};

/// Players, groups or sessions as they were at one moment. An entry's pointers are good for as long as the list.
template <class Info> class MeshList : public Handle {
public:
    auto begin() const { return entries_.begin(); }
    auto end() const { return entries_.end(); }
    size_t size() const { return entries_.size(); }
    const Info &operator[](size_t index) const { return entries_[index]; }

private:
    friend class MeshPeer;

    template <class Read, class Make, class... Args> static MeshList of(Read read, Make make, Args... args) {
        lw_mesh_list made = 0;
        size_t count = detail::output<size_t>(make, args..., &made);
        MeshList list(made);
        for (size_t i = 0; i < count; i++) list.entries_.push_back(detail::described<Info>(read, made, i));
        return list;
    }
    explicit MeshList(lw_mesh_list owned) : Handle(owned) {}

    std::vector<Info> entries_;
};

/// Whom a message goes to.
struct MeshTarget {
    static MeshTarget all() { return {LW_MESH_TO_ALL, 0}; }
    static MeshTarget player(lw_mesh_player which) { return {LW_MESH_TO_PLAYER, which}; }
    static MeshTarget group(lw_mesh_group which) { return {LW_MESH_TO_GROUP, which}; }
    uint32_t to, id;
};

/// One player's end of a peer session. Any thread may use it, but let one poll it.
class MeshPeer : public Handle {
public:
    static MeshPeer host(Text address, Text application, const lw_mesh_options &options = MeshOptions()) {
        return MeshPeer(detail::create(lw_mesh_host, address.c_str, application.c_str, &options));
    }
    static MeshPeer connect(Text address, Text application, const lw_mesh_options &options = MeshOptions()) {
        return MeshPeer(detail::create(lw_mesh_connect, address.c_str, application.c_str, &options));
    }
    /// Blocks for all of `duration_ms`. A null `application` is any.
    static MeshList<lw_mesh_session_info> find(Text address, Text application, uint32_t duration_ms) {
        check(lw_check_abi(LW_ABI_VERSION));
        return MeshList<lw_mesh_session_info>::of(lw_mesh_list_session, lw_mesh_find, address.c_str,
                                                  application.c_str, duration_ms);
    }

    /// The next event, whose pointers are good until the next poll: `while (auto event = peer.poll())`.
    std::optional<lw_mesh_event> poll() {
        lw_mesh_event event{};
        if (detail::output<size_t>(lw_mesh_poll, handle(), &event, sizeof event, size_t{1}) == 0) return std::nullopt;
        return event;
    }
    bool wait(std::chrono::microseconds timeout) {
        return detail::output<bool>(lw_mesh_wait, handle(), detail::micros(timeout));
    }

    /// Nothing if a recipient's queue is full. `flags` joins any of `LW_MESH_SEND_*`.
    std::optional<lw_mesh_request> send(MeshTarget target, std::string_view bytes, uint32_t flags) {
        lw_mesh_request request = 0;
        lw_result result =
            lw_mesh_send(handle(), target.to, target.id, detail::raw(bytes), bytes.size(), flags, &request);
        if (result == LW_ERROR_WOULD_BLOCK) return std::nullopt;
        check(result);
        return request;
    }
    lw_mesh_request set_info(Text name, std::string_view data = {}) {
        return ask(lw_mesh_set_info, name.c_str, detail::raw(data), data.size());
    }
    lw_mesh_request create_group(Text name, std::string_view data = {}, uint32_t lifetime = LW_MESH_GROUP_FOR_SESSION) {
        return ask(lw_mesh_create_group, name.c_str, detail::raw(data), data.size(), lifetime);
    }
    lw_mesh_request set_group_info(lw_mesh_group group, Text name, std::string_view data = {}) {
        return ask(lw_mesh_set_group_info, group, name.c_str, detail::raw(data), data.size());
    }
    lw_mesh_request add_member(lw_mesh_group group, lw_mesh_player player) {
        return ask(lw_mesh_add_member, group, player);
    }
    lw_mesh_request remove_member(lw_mesh_group group, lw_mesh_player player) {
        return ask(lw_mesh_remove_member, group, player);
    }
    lw_mesh_request destroy_group(lw_mesh_group group) { return ask(lw_mesh_destroy_group, group); }

    /// Both are false if the question has lapsed, or was already answered.
    bool accept(lw_mesh_request request, std::string_view reply = {}) {
        return answered(lw_mesh_accept(handle(), request, detail::raw(reply), reply.size()));
    }
    bool refuse(lw_mesh_request request, std::string_view reply = {}) {
        return answered(lw_mesh_refuse(handle(), request, detail::raw(reply), reply.size()));
    }
    void kick(lw_mesh_player player, std::string_view data = {}) {
        check(lw_mesh_kick(handle(), player, detail::raw(data), data.size()));
    }
    void end_session(std::string_view data = {}) {
        check(lw_mesh_end_session(handle(), detail::raw(data), data.size()));
    }
    void close() { check(lw_mesh_close(handle())); }

    MeshList<lw_mesh_player_info> players() const {
        return MeshList<lw_mesh_player_info>::of(lw_mesh_list_player, lw_mesh_get_players, handle());
    }
    MeshList<lw_mesh_group_info> groups() const {
        return MeshList<lw_mesh_group_info>::of(lw_mesh_list_group, lw_mesh_get_groups, handle());
    }
    /// One entry, or none while this peer is not in the session.
    MeshList<lw_mesh_session_info> session() const {
        return MeshList<lw_mesh_session_info>::of(lw_mesh_list_session, lw_mesh_get_session, handle());
    }
    lw_mesh_player local_player() const { return detail::output<lw_mesh_player>(lw_mesh_get_local_player, handle()); }
    std::string address() const { return detail::output<const char *>(lw_mesh_get_address, handle()); }
    std::chrono::microseconds rtt(lw_mesh_player player) const {
        return std::chrono::microseconds(detail::output<uint64_t>(lw_mesh_get_rtt, handle(), player));
    }

private:
    explicit MeshPeer(lw_mesh owned) : Handle(owned) {}

    template <class Function, class... Args> lw_mesh_request ask(Function function, Args... args) {
        return detail::output<lw_mesh_request>(function, handle(), args...);
    }
    static bool answered(lw_result result) {
        if (result != LW_ERROR_UNKNOWN_REQUEST && result != LW_ERROR_NOT_CONNECTED) check(result);
        return result == LW_OK;
    }
};

}  // namespace lanewire

#endif
