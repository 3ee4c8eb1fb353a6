// Each format against its own definition, element by element.
#include <numeric>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Dim = memory::dim;

tensor_bytes view(const Bytes& bytes) { return {bytes.data(), bytes.size()}; }

Bytes random_bytes(Dim count, unsigned seed) {
    std::mt19937 bits(seed);
    Bytes bytes(count);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(bits());
    return bytes;
}

double f16_at(const std::uint8_t* bytes) {
    const int bits = bytes[0] | bytes[1] << 8;
    const int exponent = bits >> 10 & 31;
    return std::ldexp((bits >> 15 != 0 ? -1 : 1) * (bits % 1024 + (exponent > 0 ? 1024 : 0)),
                      std::max(exponent, 1) - 25);
}

/// Every fifth is zero, and none is infinite.
void tame_f16(std::uint8_t* bytes, Dim number) {
    bytes[1] &= 0xbf;
    if (number % 5 == 0) bytes[0] = bytes[1] = 0;
}

/// A weight is `product - offset`.
struct Weight {
    double product;
    double offset = 0;
};

/// Multiplies each matrix by the identity, which gives its weights back. With `rounds_src`, in integers.
template <class Expected>
void expect_weights(const quantized_weights& weights, bool rounds_src, Expected expected) {
    const dims sizes = weights.get_desc().get_dims();
    const Dim matrices = sizes.size() == 3 ? sizes[0] : 1, k = sizes.end()[-2], n = sizes.back();
    std::vector<float> identity(k * k);
    for (Dim i = 0; i < k; ++i) identity[i * k + i] = 127;
    const auto rows = [&](Dim columns) {
        return sizes.size() == 3 ? memory::desc::grouped({matrices * k, columns}, dt::f32, 0, matrices)
                                 : plain({k, columns});
    };
    const memory src = filled(rows(k), identity), dst = poisoned(rows(n));
    for (Dim matrix = 0; sizes.size() == 3 && matrix < matrices; ++matrix)
        for (const memory& grouped : {src, dst})
            grouped.map_data<std::int32_t>(1)[matrix] = static_cast<std::int32_t>((matrix + 1) * k);

    primitive_attr attr;
    weights.describe_in(attr);
    if (rounds_src) attr.set_dynamic_src_quantization(weights.get_group_size());
    Args args{{EPIFUSE_ARG_SRC, src}, {EPIFUSE_ARG_DST, dst}};
    weights.add_to(args);
    run(matmul({cpu(), src.get_desc(), weights.get_desc(), dst.get_desc(), attr}), args);

    const std::vector<float> results = contents<float>(dst);
    for (Dim index = 0; index < std::ssize(results); ++index) {
        const Weight weight = expected(index / n / k, index / n % k, index % n);
        ASSERT_NEAR(results[index] / 127., weight.product - weight.offset,
                    0x1p-21 * (std::abs(weight.product) + std::abs(weight.offset)))
            << "at row " << index / n << " and column " << index % n;
    }
}

int nibble_in_halves(const std::uint8_t* codes, Dim i) { return codes[i % 16] >> (i / 16 * 4) & 15; }

Weight q4_k_weight(const std::uint8_t* block, Dim i) {
    const std::uint8_t* const packed = block + 4;
    const Dim group = i / 32;
    const int scale = group < 4 ? packed[group] % 64 : packed[group + 4] % 16 + packed[group - 4] / 64 * 16;
    const int offset = group < 4 ? packed[group + 4] % 64 : packed[group + 4] / 16 + packed[group] / 64 * 16;
    const int code = block[16 + i / 64 * 32 + i % 32] >> (group % 2 * 4) & 15;
    return {f16_at(block) * scale * code, f16_at(block + 2) * offset};
}

Weight q6_k_weight(const std::uint8_t* block, Dim i) {
    const int low = block[i / 128 * 64 + i % 64] >> (i % 128 / 64 * 4) & 15;
    const int high = block[128 + i / 128 * 32 + i % 32] >> (i % 128 / 32 * 2) & 3;
    return {f16_at(block + 208) * static_cast<std::int8_t>(block[192 + i / 16]) * (low + 16 * high - 32)};
}

Weight mxfp4_weight(const std::uint8_t* block, Dim i) {
    const int code = nibble_in_halves(block + 1, i);
    return {std::ldexp((code < 8 ? 1 : -1) * std::array{0., .5, 1., 1.5, 2., 3., 4., 6.}[code % 8],
                       block[0] - 127)};
}

struct BlockType {
    gguf_type type;
    Dim weights;
    Dim bytes;
    dims f16_places;
    Weight (*weight)(const std::uint8_t* block, Dim i);
};

std::vector<BlockType> block_types() {
    using Block = const std::uint8_t*;
    return {{gguf_type::q4_0,
             32,
             18,
             {0},
             [](Block b, Dim i) { return Weight{f16_at(b) * (nibble_in_halves(b + 2, i) - 8)}; }},
            {gguf_type::q4_1,
             32,
             20,
             {0, 2},
             [](Block b, Dim i) {
                 return Weight{f16_at(b) * nibble_in_halves(b + 4, i), -f16_at(b + 2)};
             }},
            {gguf_type::q8_0,
             32,
             34,
             {0},
             [](Block b, Dim i) { return Weight{f16_at(b) * static_cast<std::int8_t>(b[2 + i])}; }},
            {gguf_type::q4_k, 256, 144, {0, 2}, q4_k_weight},
            {gguf_type::q6_k, 256, 210, {208}, q6_k_weight},
            {gguf_type::mxfp4, 32, 17, {}, mxfp4_weight}};
}

TEST(QuantizedWeights, GgufBlocksGiveTheirValues) {
    for (const BlockType& format : block_types())
        for (const dims& sizes : {dims{256, 19}, {2, std::max<Dim>(format.weights, 64), 3}}) {
            SCOPED_TRACE(static_cast<int>(format.type));
            const Dim k = sizes.end()[-2], n = sizes.back(),
                      blocks = (sizes.size() - 1) * k * n / format.weights;
            // One byte in, as a tensor needs no alignment.
            Bytes bytes = random_bytes(1 + blocks * format.bytes, 1);
            std::uint8_t* const first = &bytes[1];
            for (Dim block = 0; block < blocks; ++block) {
                for (const Dim place : format.f16_places)
                    tame_f16(first + block * format.bytes + place, block + place);
                if (format.f16_places.empty())
                    first[block * format.bytes] = first[block * format.bytes] / 4 + 96;
            }
            const quantized_weights weights(cpu(), sizes, format.type, {first, bytes.size() - 1});
            expect_weights(weights, sizes.size() == 2, [&](Dim matrix, Dim row, Dim column) {
                return format.weight(
                    first + ((matrix * n + column) * k + row) / format.weights * format.bytes,
                    row % format.weights);
            });
        }
}

/// The tensors of GPTQ or AWQ, for some matrices.
struct Checkpoint {
    Checkpoint(Dim count, Dim rows, Dim group_size, int code_bits)
        : k(rows),
          group(group_size < 0 ? k : group_size),
          groups((k + group - 1) / group),
          bits(code_bits),
          qweight(random_bytes(count * k * n * bits / 8, 2)),
          qzeros(random_bytes(count * groups * n * bits / 8, 3)),
          scales(random_bytes(count * groups * n * 2, 4)),
          g_idx(count * k) {
        for (Dim scale = 0; scale < count * groups * n; ++scale) tame_f16(&scales[2 * scale], scale);
        for (Dim i = 0; i < count * k; ++i) g_idx[i] = static_cast<std::int32_t>(i % k / group);
    }

    int field(const Bytes& words, Dim word, Dim place) const {
        return words[word * 4 + place * bits / 8] >> (place * bits % 8) & ((1 << bits) - 1);
    }
    double scale(Dim row, Dim column) const { return f16_at(&scales[2 * (row * n + column)]); }
    gptq_layer gptq() const {
        return {view(qweight), view(qzeros), view(scales), {g_idx.data(), g_idx.size() * 4}, group, bits};
    }
    awq_layer awq() const { return {view(qweight), view(qzeros), view(scales), group}; }

    static constexpr Dim n = 24;
    Dim k, group, groups;
    int bits;
    Bytes qweight, qzeros, scales;
    std::vector<std::int32_t> g_idx;
};

TEST(QuantizedWeights, GptqGivesItsValuesWithAndWithoutActOrder) {
    struct Case {
        Dim matrices, k, group;
        int bits;
        bool shuffles, is_v2;
    };
    for (const Case& each : {Case{1, 64, 32, 4, false, false},
                             {1, 64, 16, 4, true, false},
                             {1, 48, -1, 4, false, true},
                             {1, 72, 32, 8, true, false},
                             {3, 40, 16, 4, true, true},
                             {2, 32, 16, 8, false, true}}) {
        SCOPED_TRACE(each.k);
        Checkpoint file(each.matrices, each.k, each.group, each.bits);
        std::mt19937 bits;
        for (auto row = file.g_idx.begin(); each.shuffles && row != file.g_idx.end(); row += each.k)
            std::shuffle(row, row + each.k, bits);
        gptq_layer layer = file.gptq();
        layer.group_size = each.group;
        layer.is_v2 = each.is_v2;
        if (each.group < 0) layer.g_idx = {};
        const Dim n = Checkpoint::n, in_a_word = 32 / each.bits;
        const quantized_weights weights(
            cpu(), each.matrices > 1 ? dims{each.matrices, each.k, n} : dims{each.k, n}, layer);
        EXPECT_EQ(static_cast<bool>(weights.get_channel_order()), each.shuffles);
        for (const bool rounds_src : {false, true})
            expect_weights(weights, rounds_src, [&](Dim matrix, Dim row, Dim column) {
                const Dim group = matrix * file.groups + file.g_idx[matrix * each.k + row];
                const int code = file.field(file.qweight, (matrix * each.k + row) / in_a_word * n + column,
                                            row % in_a_word);
                const int stored =
                    file.field(file.qzeros, (group * n + column) / in_a_word, column % in_a_word);
                return Weight{file.scale(group, column) *
                              (code - (stored + (each.is_v2 ? 0 : 1)) % (1 << each.bits))};
            });
    }
}

TEST(QuantizedWeights, AwqGivesItsValues) {
    const Checkpoint file(1, 96, 32, 4);
    const auto field = [&](const Bytes& words, Dim row, Dim column) {
        return file.field(words, (row * Checkpoint::n + column) / 8,
                          std::array{0, 4, 1, 5, 2, 6, 3, 7}[column % 8]);
    };
    expect_weights({cpu(), {96, Checkpoint::n}, file.awq()}, true, [&](Dim /*matrix*/, Dim row, Dim column) {
        return Weight{file.scale(row / 32, column) *
                      (field(file.qweight, row, column) - field(file.qzeros, row / 32, column))};
    });
}

TEST(QuantizedWeights, RefuseBlocksThatDoNotFit) {
    const Bytes bytes(72);
    const auto packing = [&](const dims& sizes, gguf_type type, tensor_bytes blocks) {
        return [=] { quantized_weights(cpu(), sizes, type, blocks); };
    };
    EXPECT_THAT(packing({64, 3}, gguf_type::q4_0, view(bytes)),
                is_refused("Q4_0 weights of 64x3: the tensor has 72 bytes, expected 108"));
    EXPECT_THAT(packing({32, 3}, gguf_type::q4_0, view(bytes)), is_refused("has 72 bytes, expected 54"));
    EXPECT_THAT(packing({2, 64}, gguf_type::q4_0, view(bytes)),
                is_refused("K = 2 is no multiple of the block's 32"));
    EXPECT_THAT(packing({64, 2}, gguf_type::q4_0, {nullptr, 72}), is_refused("null pointer"));
    EXPECT_THAT(packing({128}, gguf_type::q4_0, view(bytes)), is_refused("expected K and N"));
    EXPECT_THAT(packing({Dim{1} << 40, Dim{1} << 40}, gguf_type::q8_0, view(bytes)), is_refused("2^48"));
    EXPECT_THAT(packing({256, 1}, static_cast<gguf_type>(13), view(bytes)),
                is_refused("type 13", epifuse_unimplemented));
    EXPECT_THAT([] { quantized_weights().get_desc(); }, is_refused("empty"));
}

TEST(QuantizedWeights, RefuseCheckpointsThatDoNotFit) {
    Checkpoint file(1, 64, 32, 4);
    const auto changed = [&](auto change) {
        return [&file, change] {
            gptq_layer layer = file.gptq();
            change(layer);
            quantized_weights(cpu(), {64, Checkpoint::n}, layer);
        };
    };
    EXPECT_THAT(changed([](gptq_layer& layer) { --layer.qweight.size; }),
                is_refused("qweight has 767 bytes, expected 768"));
    EXPECT_THAT(changed([](gptq_layer& layer) { layer.qzeros.size = 0; }), is_refused("qzeros has 0 bytes"));
    EXPECT_THAT(changed([](gptq_layer& layer) { layer.group_size = 128; }),
                is_refused("scales has 96 bytes, expected 48"));
    EXPECT_THAT(changed([](gptq_layer& layer) { layer.group_size = 0; }), is_refused("group size 0"));
    EXPECT_THAT(changed([](gptq_layer& layer) { layer.g_idx.size *= 2; }), is_refused("g_idx has 512 bytes"));
    EXPECT_THAT(changed([](gptq_layer& layer) { layer.bits = 3; }),
                is_refused("3 bits", epifuse_unimplemented));
    file.g_idx[5] = 2;
    EXPECT_THAT(changed([](gptq_layer&) {}), is_refused("g_idx[5] is 2, but there are 2 groups"));
    file.g_idx[5] = 1;
    EXPECT_THAT(changed([](gptq_layer&) {}), is_refused("gives group 1 too many channels"));
    EXPECT_THAT(([&] {
                    quantized_weights(cpu(), {32, Checkpoint::n}, file.awq());
                }),
                is_refused("qweight has 768 bytes, expected 384"));
}

TEST(QuantizedWeights, OfAGatedMatmulMustShareTheirOrder) {
    Checkpoint file(1, 64, 32, 4);
    const auto pack = [&] { return quantized_weights(cpu(), {64, Checkpoint::n}, file.gptq()); };
    std::swap(file.g_idx[0], file.g_idx[40]);
    Args args;
    EXPECT_THAT([&] { pack().add_to(args, EPIFUSE_ARG_WEIGHTS_1); }, is_refused("before the second"));
    pack().add_to(args);
    pack().add_to(args, EPIFUSE_ARG_WEIGHTS_1);
    EXPECT_TRUE(args.at(EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS_1));
    std::swap(file.g_idx[1], file.g_idx[41]);
    EXPECT_THAT([&] { pack().add_to(args, EPIFUSE_ARG_WEIGHTS_1); }, is_refused("different act-orders"));
}

}  // namespace
}  // namespace epifuse::test
