/// @file
/// Where primitives run.
#pragma once

#include <cstddef>
#include <memory>

#include <epifuse/error.hpp>

namespace epifuse {

namespace detail {
struct access;
struct engine_state;
struct stream_state;
}  // namespace detail

/// A device.
class EPIFUSE_API engine {
public:
    /// The kind of a device. `any` is the kind of an empty engine.
    enum class kind { any, cpu, gpu };

    /// An empty engine.
    engine() = default;
    /// Device number `index` of a kind. The CPU engine throws on a processor without AVX2, and the GPU
    /// engine says what to install if OpenCL has no device for it.
    engine(kind akind, std::size_t index);

    /// How many devices of a kind there are.
    static std::size_t get_count(kind akind);
    /// The kind of this device.
    kind get_kind() const { return kind_; }

    /// False if empty.
    explicit operator bool() const { return kind_ != kind::any; }
    /// Whether both are the same device, in the same OpenCL context if it has one.
    bool operator==(const engine& other) const;
    bool operator!=(const engine& other) const { return !(*this == other); }

private:
    friend detail::access;
    kind kind_ = kind::any;
    std::shared_ptr<const detail::engine_state> state_;
};

/// A queue of work on an engine. On the CPU, work is finished when `execute` returns; on a GPU, after `wait`.
class EPIFUSE_API stream {
public:
    /// Whether work may be reordered. No engine does so.
    enum class flags : unsigned { in_order = 1, out_of_order = 2, default_flags = in_order };

    /// An empty stream.
    stream() = default;
    /// A stream on `aengine`.
    explicit stream(const engine& aengine, flags aflags = flags::default_flags);

    /// The engine that this stream runs on.
    engine get_engine() const { return engine_; }
    /// Returns when all the work given to this stream is finished.
    stream& wait();

    /// False if empty.
    explicit operator bool() const { return static_cast<bool>(engine_); }

private:
    friend detail::access;
    engine engine_;
    std::shared_ptr<const detail::stream_state> state_;
};

}  // namespace epifuse
