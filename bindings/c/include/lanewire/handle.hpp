// Errors, the owner of a handle, and the small objects beside endpoints.

#ifndef LANEWIRE_HANDLE_HPP
#define LANEWIRE_HANDLE_HPP

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>

#include "../lanewire.h"

namespace lanewire {

/// A refused call. `what()` is the cause in words.
class Error : public std::runtime_error {
public:
    Error(lw_result result, const char *text) : std::runtime_error(text), result_(result) {}
    /// One of `LW_ERROR_*`.
    lw_result result() const noexcept { return result_; }

private:
    lw_result result_;
};

[[noreturn]] inline void fail(lw_result result, const char *text) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    throw Error(result, text);
#else
    std::fprintf(stderr, "Lanewire error %d: %s\n", static_cast<int>(result), text);
    std::abort();
#endif
}

/// Throws unless a call of lanewire.h succeeded.
inline void check(lw_result result) {
    if (result != LW_OK) fail(result, lw_last_error());
}

/// A zeroed struct with its `size` set, such as `sized<lw_faults>()`.
template <class Struct> Struct sized() {
    Struct made{};
    made.size = sizeof made;
    return made;
}

/// Text for the length of one call: a C string, which may be null where lanewire.h allows, or a `std::string`.
struct Text {
    Text(const char *text = nullptr) : c_str(text) {}
    Text(const std::string &text) : c_str(text.c_str()) {}
    const char *c_str;
};

namespace detail {

/// What a function gives through its last parameter.
template <class Out, class Function, class... Args> Out output(Function function, Args... args) {
    Out out{};
    check(function(args..., &out));
    return out;
}

template <class Function, class... Args> std::string text_or_empty(Function function, Args... args) {
    const char *text = output<const char *>(function, args...);
    return text ? text : "";
}

template <class Out, class Function, class... Args> Out described(Function function, Args... args) {
    Out out = sized<Out>();
    check(function(args..., &out));
    return out;
}

template <class Function, class... Args> lw_handle create(Function function, Args... args) {
    check(lw_check_abi(LW_ABI_VERSION));
    return output<lw_handle>(function, args...);
}

inline uint64_t micros(std::chrono::microseconds time) {
    return time.count() > 0 ? static_cast<uint64_t>(time.count()) : 0;
}

}  // namespace detail

/// Owns a handle, and destroys it. One that has been moved from holds 0, so its calls give `LW_ERROR_HANDLE`.
class Handle {
public:
    explicit Handle(lw_handle owned) noexcept : handle_(owned) {}
    Handle(Handle &&other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
    Handle &operator=(Handle &&other) noexcept {
        Handle taken(std::move(other));
        std::swap(handle_, taken.handle_);
        return *this;
    }
    ~Handle() {
        if (handle_) lw_destroy(handle_);
    }
    /// For lanewire.h and for options. It stays this object's.
    lw_handle handle() const noexcept { return handle_; }

private:
    lw_handle handle_;
};

/// An I/O thread to share. Put its `handle()` in options.
struct IoThread : Handle {
    IoThread() : Handle(detail::create(lw_io_thread_create)) {}
};

/// Virtual time. Put its `handle()` in a server's options.
struct Clock : Handle {
    Clock() : Handle(detail::create(lw_clock_create)) {}
    /// Returns the time since the clock was made.
    std::chrono::microseconds advance(std::chrono::microseconds by) {
        return std::chrono::microseconds(detail::output<uint64_t>(lw_clock_advance, handle(), detail::micros(by)));
    }
};

/// Keeps a loop on a fixed tick rate.
struct Pacer : Handle {
    explicit Pacer(uint32_t ticks_per_second) : Handle(detail::create(lw_pacer_create, ticks_per_second)) {}
    /// Sleeps until the next tick is due, and returns how many were skipped.
    uint64_t wait() { return detail::output<uint64_t>(lw_pacer_wait, handle()); }
    std::chrono::microseconds remaining() const {
        return std::chrono::microseconds(detail::output<uint64_t>(lw_pacer_remaining, handle()));
    }
};

}  // namespace lanewire

#endif
