// A buffer that the driver reads and writes by logical index.
#pragma once

#include <span>
#include <vector>

#include "bench/data/buffer.hpp"
#include "bench/data/layout.hpp"
#include "bench/problem/data_type.hpp"

namespace epifuse::bench {

/// The elements of a tensor, in row-major order.
using Values = std::vector<double>;

/// As a tensor's background, this is NaN in every type that has one, and not zero in any other.
inline constexpr std::byte dirty_byte{0xFF};

class Tensor {
public:
    /// Every byte starts as `background`. Where strides leave most pages without an element, those pages
    /// are left unmapped.
    Tensor(Layout layout, DataType type, std::size_t size, Placement placement, std::byte background);

    const Layout& layout() const { return layout_; }
    DataType type() const { return type_; }
    const Buffer& buffer() const { return buffer_; }

    /// Stores the values as `type`, which has the size of the tensor's own.
    void write(const Values& values, DataType type);
    void write(const Values& values) { write(values, type_); }
    Values read() const;

    /// The coordinates of the padding elements that have a bit other than zero.
    std::vector<Dims> dirty_padding() const;
    /// The bytes that have changed outside all elements and padding, if only in one nibble, as distances
    /// from the buffer's start.
    Dims touched_gaps() const;

private:
    std::int64_t element_nibbles() const { return info(type_).bits / 4; }
    std::vector<std::span<std::byte>> used_pages() const;

    Layout layout_;
    DataType type_;
    std::byte background_;
    Buffer buffer_;
};

}  // namespace epifuse::bench
