// Memory between two unreadable pages. Sanitizers do not see generated code, but a fault does.
#pragma once

#include <cstddef>
#include <span>

namespace epifuse::bench {

enum class Placement {
    ends_at_guard,    ///< Aligned no better than its size is.
    starts_at_guard,  ///< Page-aligned.
    clear_of_guards,  ///< Page-aligned, with room on both sides for a library that reads past an end.
    all_guard,        ///< Unreadable itself, for memory that nothing may touch.
};

/// Pages are committed only when touched, so huge strides cost nothing.
class Buffer {
public:
    Buffer(std::size_t size, Placement placement);
    ~Buffer();
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    std::byte* data() const { return bytes_.data(); }
    std::size_t size() const { return bytes_.size(); }
    /// All that lies between the guards: the buffer and the rest of its pages.
    std::span<std::byte> pages() const {
        return mapping_.subspan(page_size(), mapping_.size() - 2 * page_size());
    }

    static std::size_t page_size();

private:
    std::span<std::byte> mapping_;
    std::span<std::byte> bytes_;
};

}  // namespace epifuse::bench
