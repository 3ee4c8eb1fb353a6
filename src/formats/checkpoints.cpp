// GPTQ and AWQ. Both keep unsigned codes in 32-bit words, and a row of scales and zero points for each group.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/error.hpp"
#include "formats/unpacked.hpp"

namespace epifuse::formats {
namespace {

using Word = std::uint32_t;
constexpr Dim word_bytes = sizeof(Word);

/// A file's tensor need not be aligned.
struct [[gnu::packed, gnu::may_alias]] LooseWord {
    Word bits;
};

const LooseWord* words_in(const std::byte* bytes) { return reinterpret_cast<const LooseWord*>(bytes); }

/// Each word has neighbours along K, as the packed layout wants them.
Layout in_words_along_k(const Dims& dims, DataType type) {
    const auto rank = static_cast<int>(dims.size());
    return dense_layout(dims, type, natural_order(rank), std::array{AxisBlock{rank - 2, 32 / bits_of(type)}});
}

/// The rows of a checkpoint's scales and zero points.
class Groups {
public:
    Groups(const Shape& shape, Dim size)
        : shape_(shape), size_(size == -1 ? shape.k : std::min(size, shape.k)) {
        if (size_ < 1)
            refuse_invalid("{} weights have the group size {}, expected -1 or at least 1", shape.format,
                           size);
    }

    Dim size() const { return size_; }
    Dim count() const { return ceil_div(shape_.k, size_); }
    /// A group size must divide K. If the last group is short, all are cut into parts that do.
    Dim part() const { return std::gcd(size_, shape_.k); }

    /// `copy(from, bytes, to)` takes a row.
    template <class Copy>
    Tensor read(std::string_view name, tensor_bytes given, DataType type, const Allocate& allocate,
                Copy copy) const {
        const Dim row_bytes = bytes_of(type, shape_.n);
        const std::byte* const rows = shape_.checked(name, given, count() * row_bytes);
        const Layout layout = row_major_layout(shape_.with(shape_.k / part(), shape_.n), type);
        std::byte* const room = allocate(layout);
        std::byte* to = room;
        for (Dim matrix = 0; matrix < shape_.matrices; ++matrix)
            for (Dim k = 0; k < shape_.k; k += part(), to += row_bytes)
                copy(rows + (matrix * count() + k / size_) * row_bytes, row_bytes, to);
        return {layout, room};
    }

    Tensor read_scales(tensor_bytes given, DataType type, const Allocate& allocate) const {
        if (is_integer(type) || bits_of(type) < 16)
            refuse_invalid("{} scales are {}, expected f16, bf16 or f32", shape_.format, name_of(type));
        return read("scales", given, type, allocate,
                    [](const std::byte* from, Dim bytes, std::byte* to) { std::memcpy(to, from, bytes); });
    }

    template <class Convert>
    Tensor read_zero_points(tensor_bytes given, DataType type, const Allocate& allocate,
                            Convert convert) const {
        return read("qzeros", given, type, allocate, [&](const std::byte* from, Dim bytes, std::byte* to) {
            std::transform(words_in(from), words_in(from + bytes), reinterpret_cast<Word*>(to),
                           [&](LooseWord word) { return convert(word.bits); });
        });
    }

private:
    const Shape& shape_;
    Dim size_;
};

void check_whole_words(const Shape& shape, std::string_view axis, Dim size, Dim in_a_word) {
    if (size % in_a_word != 0)
        refuse_invalid("{} weights of {}: {} = {} is no multiple of the {} in a word", shape.format,
                       to_string(shape.dims), axis, size, in_a_word);
}

/// Lists the channels group by group. False if that is the order that they have.
bool sort_by_group(const Shape& shape, const Groups& groups, const std::byte* g_idx,
                   std::span<std::int32_t> order) {
    Dims filled(groups.count());
    for (Dim channel = 0; channel < shape.k; ++channel) {
        const Dim group = static_cast<std::int32_t>(words_in(g_idx)[channel].bits);
        if (group < 0 || group >= groups.count())
            refuse_invalid("GPTQ weights of {}: g_idx[{}] is {}, but there are {} groups of {}",
                           to_string(shape.dims), channel, group, groups.count(), groups.size());
        const Dim place = group * groups.size() + filled[group]++;
        if (filled[group] > groups.size() || place >= shape.k)
            refuse_invalid("GPTQ weights of {}: g_idx gives group {} too many channels for the group size {}",
                           to_string(shape.dims), group, groups.size());
        order[place] = static_cast<std::int32_t>(channel);
    }
    return !std::ranges::is_sorted(order);
}

/// Row k of the result is row `order[k]` of the matrix. The engine that packs needs AVX2 anyway.
template <int bits>
[[gnu::target("avx2")]] void move_rows(const std::byte* from, std::span<const std::int32_t> order,
                                       Dim columns, Word* to) {
    constexpr int in_a_word = 32 / bits;
    for (Dim k = 0; k < std::ssize(order); k += in_a_word, to += columns) {
        std::array<const LooseWord*, in_a_word> rows;
        std::array<int, in_a_word> places;
        for (int field = 0; field < in_a_word; ++field) {
            rows[field] = words_in(from) + order[k + field] / in_a_word * columns;
            places[field] = order[k + field] % in_a_word * bits;
        }
#pragma omp simd
        for (Dim column = 0; column < columns; ++column) {
            Word word = 0;
#pragma GCC unroll 8
            for (int field = 0; field < in_a_word; ++field)
                word |= (rows[field][column].bits >> places[field] & ((1 << bits) - 1)) << (field * bits);
            to[column] = word;
        }
    }
}

void apply_act_order(const Shape& shape, const Groups& groups, const gptq_layer& layer,
                     const Allocate& allocate, Unpacked& unpacked) {
    const std::byte* const g_idx = shape.checked("g_idx", layer.g_idx, shape.k * word_bytes);
    const Layout layout = row_major_layout({shape.matrices, shape.k}, DataType::s32);
    std::byte* const orders = allocate(layout);
    const auto order_of = [&](Dim matrix) {
        return std::span(reinterpret_cast<std::int32_t*>(orders) + matrix * shape.k, shape.k);
    };
    bool moves = false;
    for (Dim matrix = 0; matrix < shape.matrices; ++matrix)
        moves |= sort_by_group(shape, groups, g_idx + matrix * shape.k * word_bytes, order_of(matrix));
    if (!moves) return;

    std::byte* const moved = allocate(unpacked.weights.layout);
    const Dim matrix_bytes = shape.k * shape.n * layer.bits / 8;
    for (Dim matrix = 0; matrix < shape.matrices; ++matrix)
        (layer.bits == 4 ? move_rows<4>
                         : move_rows<8>)(unpacked.weights.data + matrix * matrix_bytes, order_of(matrix),
                                         shape.n, reinterpret_cast<Word*>(moved + matrix * matrix_bytes));
    unpacked.weights.data = moved;
    unpacked.channel_order = {layout, orders};
}

/// AWQ's word has its four even columns first, and then the odd ones.
Word interleave_halves(Word word) {
    const auto spread = [](Word half) {
        half = (half | half << 8) & 0x00ff'00ff;
        return (half | half << 4) & 0x0f0f'0f0f;
    };
    return spread(word & 0xffff) | spread(word >> 16) << 4;
}

/// Eight rows of AWQ's words become one row of words along K.
[[gnu::target("avx2")]] void turn_words(const LooseWord* rows, Dim words_in_a_row, Word* to) {
#pragma omp simd
    for (Dim place = 0; place < words_in_a_row; ++place) {
#pragma GCC unroll 8
        for (int column = 0; column < 8; ++column) {
            const int nibble = column / 2 + column % 2 * 4;
            Word word = 0;
#pragma GCC unroll 8
            for (int row = 0; row < 8; ++row)
                word |= (rows[row * words_in_a_row + place].bits >> (4 * nibble) & 15) << (4 * row);
            to[8 * place + column] = word;
        }
    }
}

}  // namespace

Unpacked unpack(const Dims& dims, const gptq_layer& layer, const Allocate& allocate) {
    const Shape shape("GPTQ", dims);
    if (layer.bits != 4 && layer.bits != 8)
        refuse_unimplemented("GPTQ weights of {} bits are not implemented: those of 4 and 8 are", layer.bits);
    const DataType type = layer.bits == 4 ? DataType::u4 : DataType::u8;
    const Dim in_a_word = 32 / layer.bits;
    check_whole_words(shape, "K", shape.k, in_a_word);
    check_whole_words(shape, "N", shape.n, in_a_word);
    const Groups groups(shape, layer.group_size);

    // Adds one to each field, and carries into no other.
    const Word ones = layer.is_v2 ? 0 : layer.bits == 4 ? 0x1111'1111 : 0x0101'0101;
    const Word tops = ones << (layer.bits - 1);
    Unpacked unpacked{groups.part(),
                      {in_words_along_k(dims, type),
                       shape.checked("qweight", layer.qweight, bytes_of(type, shape.k * shape.n))},
                      groups.read_scales(layer.scales, layer.scales_type, allocate),
                      groups.read_zero_points(layer.qzeros, type, allocate, [=](Word word) {
                          return ((word & ~tops) + ones) ^ (word & tops);
                      })};
    if (layer.g_idx.size != 0) apply_act_order(shape, groups, layer, allocate, unpacked);
    return unpacked;
}

Unpacked unpack(const Dims& dims, const awq_layer& layer, const Allocate& allocate) {
    const Shape shape("AWQ", dims);
    check_whole_words(shape, "K", shape.k, 8);
    check_whole_words(shape, "N", shape.n, 8);
    const Groups groups(shape, layer.group_size);
    const Layout layout = in_words_along_k(dims, DataType::u4);
    const LooseWord* const words = words_in(shape.checked("qweight", layer.qweight, shape.k * shape.n / 2));
    std::byte* const room = allocate(layout);
    for (Dim first = 0; first < layout.span_bytes() / word_bytes; first += shape.n)
        turn_words(words + first, shape.n / 8, reinterpret_cast<Word*>(room) + first);
    return {groups.part(),
            {layout, room},
            groups.read_scales(layer.scales, layer.scales_type, allocate),
            groups.read_zero_points(layer.qzeros, DataType::u4, allocate, interleave_halves)};
}

}  // namespace epifuse::formats
