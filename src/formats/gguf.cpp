// GGUF's block formats. A block holds neighbours along K of one output channel, with their scales.
#include <immintrin.h>

#include <cstring>

#include "core/error.hpp"
#include "formats/unpacked.hpp"

namespace epifuse::formats {
namespace {

using std::uint8_t;

/// Where the next block's parts go.
struct Outputs {
    uint8_t* weights;
    uint8_t* scales;
    float* zero_points;

    void put_scale(const void* scale, std::size_t bytes) {
        std::memcpy(scales, scale, bytes);
        scales += bytes;
    }
    void put_weights(__m128i bytes) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(weights), bytes);
        weights += sizeof bytes;
    }
};

__m128i load_16(const uint8_t* bytes) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)); }

/// That many bits of each byte, from `first` on.
__m128i field(__m128i bytes, int first, int bits) {
    return _mm_srli_epi16(bytes, first) & _mm_set1_epi8(static_cast<char>((1 << bits) - 1));
}

/// 32 codes, a byte each, as nibbles.
__m128i as_nibbles(__m128i first, __m128i second) {
    const auto pairs = [](__m128i codes) {
        return (codes | _mm_srli_epi16(codes, 4)) & _mm_set1_epi16(0xff);
    };
    return _mm_packus_epi16(pairs(first), pairs(second));
}

/// Most blocks have their first 16 codes in the low nibbles, and the others in the high ones.
__m128i in_order(const uint8_t* codes) {
    return as_nibbles(field(load_16(codes), 0, 4), field(load_16(codes), 4, 4));
}

// The engine that packs needs F16C anyway.
[[gnu::target("f16c")]] float from_f16(const uint8_t* bytes) {
    return _cvtsh_ss(static_cast<std::uint16_t>(bytes[0] | bytes[1] << 8));
}

/// For 32 weights that are `scale * code + least`. Returns their scale, which is another if that was zero: a
/// zero point could then not carry `least`.
float put_with_least(Outputs& to, __m128i codes, float scale, float least) {
    *to.zero_points++ = scale == 0 ? -1 : -least / scale;
    to.put_weights(scale == 0 ? _mm_setzero_si128() : codes);
    return scale == 0 ? least : scale;
}

/// An f16 scale, then codes that are 8 more than their values.
void unpack_q4_0(const uint8_t* block, Outputs& to) {
    to.put_scale(block, 2);
    to.put_weights(in_order(block + 2) ^ _mm_set1_epi8(static_cast<char>(0x88)));
}

/// An f16 scale, an f16 least value, then codes.
void unpack_q4_1(const uint8_t* block, Outputs& to) {
    const float scale = from_f16(block);
    put_with_least(to, in_order(block + 4), scale, from_f16(block + 2));
    to.put_scale(scale == 0 ? block + 2 : block, 2);
}

/// An f16 scale, then signed bytes.
void unpack_q8_0(const uint8_t* block, Outputs& to) {
    to.put_scale(block, 2);
    to.put_weights(load_16(block + 2));
    to.put_weights(load_16(block + 18));
}

/// An e8m0 scale, then codes of fp4.
void unpack_mxfp4(const uint8_t* block, Outputs& to) {
    to.put_scale(block, 1);
    to.put_weights(in_order(block + 1));
}

/// Eight groups of 32. Two f16 come first, which multiply each group's 6-bit scale and its 6-bit offset.
/// Those fill 12 bytes. Then each 32 bytes hold one group in their low nibbles, and the next in their high
/// ones.
void unpack_q4_k(const uint8_t* block, Outputs& to) {
    const float scale_unit = from_f16(block);
    const float offset_unit = from_f16(block + 2);
    const uint8_t* const sixes = block + 4;
    // The first four groups have a byte each. The others have a nibble, and the top bits of those bytes.
    const auto six_bits = [&](int group, int which) {
        const int own = sixes[4 * which + group % 4];
        return static_cast<float>(group < 4 ? own & 63
                                            : (sixes[4 + group] >> (4 * which) & 15) | own >> 6 << 4);
    };
#pragma GCC unroll 8
    for (int group = 0; group < 8; ++group) {
        const uint8_t* const codes = block + 16 + Dim{32} * (group / 2);
        const int first = 4 * (group % 2);
        const float scale = put_with_least(
            to, as_nibbles(field(load_16(codes), first, 4), field(load_16(codes + 16), first, 4)),
            scale_unit * six_bits(group, 0), -offset_unit * six_bits(group, 1));
        to.put_scale(&scale, sizeof scale);
    }
}

/// Sixteen groups of 16, whose codes are 32 more than their values. 128 bytes hold their low four bits and 64
/// their high two. Then come a signed byte for each group, and an f16 that multiplies those to give the
/// scales.
void unpack_q6_k(const uint8_t* block, Outputs& to) {
    const float unit = from_f16(block + 208);
#pragma GCC unroll 16
    for (Dim group = 0; group < 16; ++group) {
        const Dim half = group / 8;
        const auto in_half = static_cast<int>(group % 8);
        const __m128i low = field(load_16(block + 64 * half + 16 * (group % 4)), 4 * (in_half / 4), 4);
        const __m128i high = field(load_16(block + 128 + 32 * half + 16 * (group % 2)), 2 * (in_half / 2), 2);
        to.put_weights(_mm_sub_epi8(low | _mm_slli_epi16(high, 4), _mm_set1_epi8(32)));
        const float scale = unit * static_cast<float>(static_cast<std::int8_t>(block[192 + group]));
        to.put_scale(&scale, sizeof scale);
    }
}

/// With all else inlined, the outputs stay in registers.
template <auto unpack_block>
[[gnu::target("f16c"), gnu::flatten]] void unpack_all(std::span<const uint8_t> blocks, Dim block_bytes,
                                                      Outputs to) {
    for (; !blocks.empty(); blocks = blocks.subspan(block_bytes)) unpack_block(blocks.data(), to);
}

struct BlockFormat {
    std::string_view name;
    Dim weights;
    Dim bytes;
    Dim group_size;
    DataType weights_type;
    DataType scales_type;
    bool has_zero_points;
    void (*unpack)(std::span<const uint8_t> blocks, Dim block_bytes, Outputs to);
};

BlockFormat format_of(gguf_type type) {
    using enum memory::data_type;
    switch (type) {
        case gguf_type::q4_0: return {"Q4_0", 32, 18, 32, s4, f16, false, unpack_all<unpack_q4_0>};
        case gguf_type::q4_1: return {"Q4_1", 32, 20, 32, u4, f16, true, unpack_all<unpack_q4_1>};
        case gguf_type::q8_0: return {"Q8_0", 32, 34, 32, s8, f16, false, unpack_all<unpack_q8_0>};
        case gguf_type::q4_k: return {"Q4_K", 256, 144, 32, u4, f32, true, unpack_all<unpack_q4_k>};
        case gguf_type::q6_k: return {"Q6_K", 256, 210, 16, s8, f32, false, unpack_all<unpack_q6_k>};
        case gguf_type::mxfp4: return {"MXFP4", 32, 17, 32, f4_e2m1, e8m0, false, unpack_all<unpack_mxfp4>};
    }
    refuse_unimplemented(
        "GGUF's type {} is not implemented: those that are, are Q4_0, Q4_1, Q8_0, Q4_K, Q6_K and MXFP4",
        static_cast<int>(type));
}

}  // namespace

Unpacked unpack(const Dims& dims, gguf_type type, tensor_bytes blocks, const Allocate& allocate) {
    const BlockFormat format = format_of(type);
    const Shape shape(format.name, dims);
    if (shape.k % format.weights != 0)
        refuse_invalid("{} weights of {}: K = {} is no multiple of the block's {}", format.name,
                       to_string(dims), shape.k, format.weights);
    const auto* const first = reinterpret_cast<const uint8_t*>(
        shape.checked("the tensor", blocks, shape.k / format.weights * shape.n * format.bytes));

    Unpacked unpacked{format.group_size};
    const auto make = [&](Tensor& tensor, Dim rows, DataType of) {
        tensor.layout = shape.by_columns(rows, of);
        std::byte* const room = allocate(tensor.layout);
        tensor.data = room;
        return reinterpret_cast<uint8_t*>(room);
    };
    const Dim groups = shape.k / format.group_size;
    const Outputs to{make(unpacked.weights, shape.k, format.weights_type),
                     make(unpacked.scales, groups, format.scales_type),
                     format.has_zero_points
                         ? reinterpret_cast<float*>(make(unpacked.zero_points, groups, DataType::f32))
                         : nullptr};
    format.unpack({first, blocks.size}, format.bytes, to);
    return unpacked;
}

}  // namespace epifuse::formats
