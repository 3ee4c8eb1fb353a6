#include "tile_unit.hpp"

#include <immintrin.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "counts.hpp"
#include "permission.hpp"
#include "stop.hpp"

namespace epifuse::emulator {
namespace {

constexpr int tile_count = 8;
constexpr int most_rows = 16;
constexpr int most_bytes = 64;

struct Tile {
    int rows = 0;
    int bytes = 0;
    std::array<Vector, most_rows> data{};
};

struct Unit {
    bool is_configured = false;
    bool has_open_sums = false;
    std::array<Tile, tile_count> tiles{};
};

thread_local Unit unit;

void configure(const std::uint8_t* config) {
    const auto refuse_if = [](bool is_wrong, std::string_view reason) {
        if (is_wrong) fault(SIGSEGV, fmt::format("a tile configuration has {}", reason));
    };
    unit = {.is_configured = config[0] != 0};
    if (!unit.is_configured) return;
    refuse_if(config[0] != 1, "an unknown palette");
    if (config[1] != 0) stop("a tile configuration with a starting row is unknown");
    refuse_if(std::any_of(config + 2, config + 16, std::identity()), "a reserved byte set");
    for (int number = 0; number < 16; ++number) {
        const int bytes = config[16 + 2 * number] | config[17 + 2 * number] << 8;
        const int rows = config[48 + number];
        refuse_if(number >= tile_count && (bytes | rows) != 0, "a reserved byte set");
        refuse_if(rows > most_rows || bytes > most_bytes, "too large a tile");
        refuse_if((rows == 0) != (bytes == 0), "bytes without rows, or rows without bytes");
        if (number < tile_count) unit.tiles[number] = {rows, bytes};
    }
}

Tile& tile_of(const Operand& operand) {
    if (!has_tile_permission()) fault(SIGILL, "tiles are used without the permission");
    if (!unit.is_configured) fault(SIGILL, "tiles are used without a configuration");
    Tile& tile = unit.tiles.at(operand.number);
    if (tile.rows == 0) fault(SIGILL, fmt::format("tile {} is not configured", operand.number));
    return tile;
}

Tile& tile_to_move(const Operand& operand) {
    Tile& tile = tile_of(operand);
    if (tile.bytes % 4 != 0) fault(SIGILL, "a tile's row is no multiple of 4 bytes");
    return tile;
}

void load(Tile& tile, const std::uint8_t* data, std::int64_t stride) {
    bool crosses_lines = false;
    tile.data = {};
    for (int row = 0; row < tile.rows; ++row) {
        const std::uint8_t* const from = data + row * stride;
        std::memcpy(tile.data[row].data(), from, tile.bytes);
        crosses_lines |= reinterpret_cast<std::uintptr_t>(from) % 64 + tile.bytes > 64;
    }
    ++own_counts.tile_loads;
    own_counts.misaligned_loads += crosses_lines ? 1 : 0;
}

/// Vectors keep the suites' sizes within reach. A processor flushes the result after rounding it, as this
/// does.
__m256 flushed(__m256 x) {
    const __m256 sign = _mm256_set1_ps(-0.f);
    const __m256 is_tiny = _mm256_cmp_ps(_mm256_andnot_ps(sign, x), _mm256_set1_ps(0x1p-126f), _CMP_LT_OQ);
    return _mm256_blendv_ps(x, _mm256_and_ps(x, sign), is_tiny);
}

__m256i half_of(const Vector& row, std::size_t half) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&row[32 * half]));
}

/// The even and the odd fields of each word, as floats.
struct Widened {
    explicit Widened(const Tile& tile) {
        for (int row = 0; row < tile.rows; ++row)
            for (std::size_t half = 0; half < 2; ++half) {
                const __m256i words = half_of(tile.data[row], half);
                _mm256_storeu_ps(&even[row][8 * half],
                                 flushed(_mm256_castsi256_ps(_mm256_slli_epi32(words, 16))));
                _mm256_storeu_ps(
                    &odd[row][8 * half],
                    flushed(_mm256_castsi256_ps(_mm256_slli_epi32(_mm256_srli_epi32(words, 16), 16))));
            }
    }
    std::array<Lanes<float>, most_rows> even;
    std::array<Lanes<float>, most_rows> odd;
};

/// The even and the odd fields each have a chain of their own, and the sum comes last.
[[gnu::noinline]] void add_bf16_products(Tile& c, const Tile& a, const Tile& b) {
    const Widened x(a), y(b);
    for (int row = 0; row < c.rows; ++row)
        for (std::size_t half = 0; half < 2; ++half) {
            __m256 even = _mm256_setzero_ps(), odd = even;
            for (int k = 0; k < b.rows; ++k) {
                even = flushed(_mm256_fmadd_ps(_mm256_set1_ps(x.even[row][k]),
                                               _mm256_loadu_ps(&y.even[k][8 * half]), even));
                odd = flushed(_mm256_fmadd_ps(_mm256_set1_ps(x.odd[row][k]),
                                              _mm256_loadu_ps(&y.odd[k][8 * half]), odd));
            }
            auto* const sums = reinterpret_cast<float*>(&c.data[row][32 * half]);
            _mm256_storeu_ps(sums, flushed(flushed(_mm256_loadu_ps(sums)) + flushed(even + odd)));
        }
}

void multiply_bf16(Tile& c, const Tile& a, const Tile& b) {
    constexpr unsigned to_nearest = 0x1f80;
    const unsigned control = _mm_getcsr();
    _mm_setcsr(to_nearest);
    add_bf16_products(c, a, b);
    _mm_setcsr(control);
}

template <class A, class B>
void multiply_bytes(Tile& c, const Tile& a, const Tile& b) {
    for (int row = 0; row < c.rows; ++row) {
        Lanes<std::uint32_t> sums = as<std::uint32_t>(c.data[row]);
        for (int k = 0; k < b.rows; ++k) {
            const Lanes<std::uint32_t> words = as<std::uint32_t>(b.data[k]);
            for (int field = 0; field < 4; ++field)
                for (std::size_t column = 0; column < sums.size(); ++column)
                    sums[column] += static_cast<A>(a.data[row][4 * k + field]) *
                                    static_cast<B>(words[column] >> 8 * field);
        }
        c.data[row] = std::bit_cast<Vector>(sums);
    }
}

using Multiply = void (*)(Tile& c, const Tile& a, const Tile& b);

Multiply product_of(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
        case ZYDIS_MNEMONIC_TDPBF16PS: return multiply_bf16;
        case ZYDIS_MNEMONIC_TDPBSSD: return multiply_bytes<std::int8_t, std::int8_t>;
        case ZYDIS_MNEMONIC_TDPBSUD: return multiply_bytes<std::int8_t, std::uint8_t>;
        case ZYDIS_MNEMONIC_TDPBUSD: return multiply_bytes<std::uint8_t, std::int8_t>;
        case ZYDIS_MNEMONIC_TDPBUUD: return multiply_bytes<std::uint8_t, std::uint8_t>;
        default: stop(fmt::format("{} is unknown", ZydisMnemonicGetString(mnemonic)));
    }
}

void multiply(const Instruction& instruction) {
    Tile& c = tile_to_move(instruction.operands[0]);
    const Tile& a = tile_to_move(instruction.operands[1]);
    const Tile& b = tile_to_move(instruction.operands[2]);
    if (c.rows != a.rows || a.bytes != 4 * b.rows || c.bytes != b.bytes)
        fault(SIGILL, "the tiles of a product do not fit each other");
    product_of(instruction.mnemonic)(c, a, b);
    unit.has_open_sums = true;
    ++own_counts.tile_products;
}

}  // namespace

bool has_open_sums() { return unit.has_open_sums; }

void run_tile_instruction(const Instruction& instruction, std::uint8_t* data, std::int64_t stride) {
    switch (instruction.mnemonic) {
        case ZYDIS_MNEMONIC_LDTILECFG: ++own_counts.configurations; return configure(data);
        case ZYDIS_MNEMONIC_TILERELEASE: unit = {}; return;
        case ZYDIS_MNEMONIC_TILEZERO: tile_of(instruction.operands[0]).data = {}; return;
        case ZYDIS_MNEMONIC_TILELOADD:
        case ZYDIS_MNEMONIC_TILELOADDT1: return load(tile_to_move(instruction.operands[0]), data, stride);
        case ZYDIS_MNEMONIC_TILESTORED: {
            const Tile& tile = tile_to_move(instruction.operands[1]);
            for (int row = 0; row < tile.rows; ++row)
                std::memcpy(data + row * stride, tile.data[row].data(), tile.bytes);
            unit.has_open_sums = false;
            return;
        }
        default: return multiply(instruction);
    }
}

}  // namespace epifuse::emulator
