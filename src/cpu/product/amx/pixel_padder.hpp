// Copies pixels of very few channels, such as an image's three, and pads each with zeros. One shuffle does
// several, where the general staging needs a masked load and a masked store for each.
#pragma once

#include <tmmintrin.h>

#include <array>
#include <cstring>

#include "core/dims.hpp"

namespace epifuse::cpu {

class PixelPadder {
public:
    static constexpr Dim most_bytes = sizeof(__m128i);

    PixelPadder(Dim bytes, Dim padded_bytes)
        : bytes_(bytes), padded_bytes_(padded_bytes), at_once_(most_bytes / padded_bytes) {
        constexpr std::int8_t zero = -1;
        shuffle_.fill(zero);
        for (Dim byte = 0; byte < at_once_ * bytes; ++byte)
            shuffle_[byte / bytes * padded_bytes + byte % bytes] = static_cast<std::int8_t>(byte);
    }

    [[gnu::target("ssse3")]] void copy(const std::byte* from, Dim pixels, std::byte* to) const {
        const auto load = [](const void* at) { return _mm_loadu_si128(static_cast<const __m128i*>(at)); };
        const __m128i shuffle = load(shuffle_.data());
        // Locals, since the stores may alias the members.
        const Dim from_step = at_once_ * bytes_;
        const Dim to_step = at_once_ * padded_bytes_;
        const std::byte* const end = from + pixels * bytes_;
        for (; end - from >= most_bytes; from += from_step, to += to_step)
            _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm_shuffle_epi8(load(from), shuffle));
        for (; from < end; from += bytes_, to += padded_bytes_) {
            std::memset(to, 0, padded_bytes_);
            std::memcpy(to, from, bytes_);
        }
    }

private:
    Dim bytes_;
    Dim padded_bytes_;
    Dim at_once_;
    std::array<std::int8_t, most_bytes> shuffle_{};
};

}  // namespace epifuse::cpu
