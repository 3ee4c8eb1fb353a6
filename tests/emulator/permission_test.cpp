// When the library asks for tiles, and what it does without them.
#include <csignal>
#include <thread>

#include "counts.hpp"
#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::Each;
using testing::HasSubstr;

int set_small_signal_stack() {
    static std::array<char, 8 << 10> bytes;
    const stack_t stack{bytes.data(), 0, bytes.size()};
    return sigaltstack(&stack, nullptr) == 0 ? 0 : errno;
}

/// Its weights are ones, and packed.
struct OnesLayer {
    OnesLayer(memory::dim rows, dt type)
        : pd(cpu(), plain({rows, 96}, type), {{96, 64}, type, tag::any}, plain({rows, 64})) {}

    memory ones(const memory::desc& desc) const {
        return reordered(filled(plain(desc.get_dims()), {1.f}), desc);
    }
    /// What one call with those weights executes.
    emulator::Counts run_with(const memory& weights) const {
        const memory src = ones(pd.src_desc()), dst = poisoned(pd.dst_desc());
        emulator::take_counts();
        run(pd, Chain().with(src, weights, dst));
        EXPECT_THAT(contents<float>(dst), Each(96));
        return emulator::take_counts();
    }
    emulator::Counts run_once() const { return run_with(ones(pd.weights_desc())); }

    matmul::primitive_desc pd;
};

TEST(Permission, IsNotRequestedByPrimitivesOnVectors) {
    EXPECT_EQ(OnesLayer(64, dt::f32).run_once().tile_products, 0);
    EXPECT_EQ(OnesLayer(1, dt::bf16).run_once().tile_products, 0);
    EXPECT_THAT(OnesLayer(64, dt::f32).pd.explain(),
                HasSubstr("no AMX tiles: f32 and f16 need another fpmath mode"));
    EXPECT_EQ(set_small_signal_stack(), 0);
}

TEST(Permission, IsRequestedByTheFirstPrimitiveOnTiles) {
    const OnesLayer layer(64, dt::bf16);
    EXPECT_STREQ(layer.pd.impl_info_str(), "jit:avx512_core_amx:tiles");
    EXPECT_EQ(set_small_signal_stack(), ENOMEM);
}

TEST(Permission, IfRefusedVectorsRunAndExplainSaysWhy) {
    ASSERT_EQ(set_small_signal_stack(), 0);
    for (const dt type : {dt::bf16, dt::s8}) {
        const OnesLayer layer(64, type);
        EXPECT_EQ(layer.run_once().tile_products, 0);
        EXPECT_STREQ(layer.pd.impl_info_str(), "jit:avx512_core_amx");
        EXPECT_THAT(layer.pd.explain(), HasSubstr("sigaltstack is too small"));
    }
}

TEST(Configuration, IsLoadedInEachCallAndOnEachThread) {
    const OnesLayer wide(40, dt::bf16), narrow(9, dt::bf16);
    const auto alternate = [&] {
        for (const OnesLayer* layer : {&wide, &wide, &narrow, &wide})
            EXPECT_EQ(layer->run_once().configurations, 1);
    };
    alternate();
    std::thread(alternate).join();
}

TEST(Packing, ServesEveryNumberOfRows) {
    for (const dt type : {dt::bf16, dt::s8}) {
        const OnesLayer first(1, type);
        const memory weights = first.ones(first.pd.weights_desc());
        for (const memory::dim rows : {1, 2, 16, 17, 33, 600}) {
            const bool used_tiles = OnesLayer(rows, type).run_with(weights).tile_products > 0;
            // In so small a layer, VNNI keeps up with the tiles for a few dozen rows.
            const bool is_close = rows > 1 && rows < (type == dt::s8 ? 600 : 16);
            EXPECT_TRUE(is_close || used_tiles == (rows > 1)) << rows;
        }
    }
}

}  // namespace
}  // namespace epifuse::test
