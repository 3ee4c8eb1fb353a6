// Pooling of square, channels-last images. Epifuse has no primitive for it, and both builds run these loops.
#pragma once

#include <cstdint>

namespace resnet50 {

/// The side that a stride leaves, when the padding is half of an odd window.
constexpr std::int64_t strided_side(std::int64_t side, std::int64_t stride) {
    return (side - 1) / stride + 1;
}

inline constexpr std::int64_t max_pool_stride = 2;

/// The largest of each 3x3 window of values that are not negative. `T` is float, or int16_t for bf16, whose
/// bits then order as integers do.
template <class T>
void max_pool(const T* src, T* dst, std::int64_t side, std::int64_t channels);

/// The mean of each channel.
void average_pool(const float* src, float* dst, std::int64_t side, std::int64_t channels);

}  // namespace resnet50
