#include "pooling.hpp"

#include <algorithm>

namespace resnet50 {

using std::int64_t;

template <class T>
void max_pool(const T* src, T* dst, int64_t side, int64_t channels) {
    const int64_t pooled_side = strided_side(side, max_pool_stride);
    // A window that leaves the image repeats its edge, which cannot change the largest.
    const auto inside = [side](int64_t position) { return std::clamp<int64_t>(position, 0, side - 1); };
#pragma omp parallel for
    for (int64_t pixel = 0; pixel < pooled_side * pooled_side; ++pixel) {
        const int64_t y = pixel / pooled_side * max_pool_stride, x = pixel % pooled_side * max_pool_stride;
        T* largest = dst + pixel * channels;
        std::fill_n(largest, channels, T{0});
        for (const int64_t row : {inside(y - 1), y, inside(y + 1)}) {
            const auto at = [&](int64_t column) { return src + (row * side + inside(column)) * channels; };
            const T *left = at(x - 1), *middle = at(x), *right = at(x + 1);
#pragma omp simd
            for (int64_t c = 0; c < channels; ++c) {
                const T l = left[c], m = middle[c], r = right[c], so_far = largest[c];
                largest[c] = std::max(std::max(l, m), std::max(r, so_far));
            }
        }
    }
}

template void max_pool(const float*, float*, int64_t, int64_t);
template void max_pool(const std::int16_t*, std::int16_t*, int64_t, int64_t);

void average_pool(const float* src, float* dst, int64_t side, int64_t channels) {
    constexpr int64_t channels_at_once = 256;
    const float share = 1 / static_cast<float>(side * side);
#pragma omp parallel for
    for (int64_t first = 0; first < channels; first += channels_at_once) {
        const int64_t end = std::min(first + channels_at_once, channels);
        std::fill(dst + first, dst + end, 0.f);
        for (int64_t pixel = 0; pixel < side * side; ++pixel) {
#pragma omp simd
            for (int64_t c = first; c < end; ++c) dst[c] += src[pixel * channels + c] * share;
        }
    }
}

}  // namespace resnet50
