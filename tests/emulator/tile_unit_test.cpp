// The emulator's tiles against what Emerald Rapids was seen to compute, and to refuse.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <xbyak/xbyak.h>
#include <xmmintrin.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <thread>

#include "bench/data/buffer.hpp"
#include "interpreter.hpp"
#include "permission.hpp"

namespace epifuse::emulator {
namespace {

using Xbyak::CodeGenerator;
using namespace Xbyak::util;

// Xbyak gives its own names for these the wrong type.
const Xbyak::Tmm sums(0), left(1), right(2);

using Emit = std::function<void(CodeGenerator&)>;
using Config = std::array<std::uint8_t, 64>;

/// Runs what `emit` writes, with `data` in rdi and `stride` in rsi.
void on_tiles(const void* data, std::int64_t stride, const Emit& emit,
              const x64::Target& processor = {.avx512 = true, .amx = true}) {
    CodeGenerator code;
    emit(code);
    code.ret();
    interpret(decode(std::as_bytes(std::span(code.getCode(), code.getSize())), processor),
              {reinterpret_cast<std::uint64_t>(data), static_cast<std::uint64_t>(stride)});
}

/// Each tile as its rows and bytes.
Config config_of(std::initializer_list<std::pair<std::uint8_t, std::uint8_t>> tiles) {
    Config config{1};
    for (int number = 0; const auto& [rows, bytes] : tiles) {
        config[48 + number] = rows;
        config[16 + 2 * number++] = bytes;
    }
    return config;
}

void configure(const Config& config) {
    on_tiles(config.data(), 0, [](CodeGenerator& a) { a.ldtilecfg(ptr[rdi]); });
}
void load(const Xbyak::Tmm& tile, const void* data, std::int64_t stride) {
    on_tiles(data, stride, [&](CodeGenerator& a) { a.tileloadd(tile, ptr[rdi + rsi]); });
}
void store(const Xbyak::Tmm& tile, void* data, std::int64_t stride) {
    on_tiles(data, stride, [&](CodeGenerator& a) { a.tilestored(ptr[rdi + rsi], tile); });
}
void zero(const Xbyak::Tmm& tile) {
    on_tiles(nullptr, 0, [&](CodeGenerator& a) { a.tilezero(tile); });
}
void multiply_floats(CodeGenerator& a) { a.tdpbf16ps(sums, left, right); }

/// One sum, of a row of `a` by a column of `b`.
template <class Sum, class Field>
Sum one_sum(Sum c, std::vector<Field> a, std::vector<Field> b, const Emit& multiply) {
    const auto words = static_cast<std::uint8_t>((a.size() * sizeof(Field) + 3) / 4);
    a.resize(words * 4 / sizeof(Field));
    b.resize(a.size());
    configure(config_of({{1, 4}, {1, 4 * words}, {words, 4}}));
    load(sums, &c, 0);
    load(left, a.data(), 0);
    load(right, b.data(), 4);
    on_tiles(nullptr, 0, multiply);
    store(sums, &c, 0);
    return c;
}

float float_sum(float c, const std::vector<float>& a, const std::vector<float>& b) {
    const auto halves = [](const std::vector<float>& values) {
        std::vector<std::uint16_t> upper;
        upper.reserve(values.size());
        for (const float value : values) upper.push_back(std::bit_cast<std::uint32_t>(value) >> 16);
        return upper;
    };
    return one_sum(c, halves(a), halves(b), multiply_floats);
}

#define EXPECT_FAULT(statement, signal, reason) \
    EXPECT_EXIT(statement, testing::KilledBySignal(signal), reason)

// Death tests run first, so nothing has asked yet.
TEST(TilePermissionDeathTest, IsNeededAndCoversOlderThreadsAndChildren) {
    configure(config_of({{1, 4}}));
    EXPECT_FAULT(zero(sums), SIGILL, "without the permission");
    std::atomic<bool> is_granted = false;
    std::thread older([&] {
        is_granted.wait(false);
        configure(config_of({{1, 4}}));
        zero(sums);
    });
    EXPECT_EQ(request_permission(), 0);
    is_granted = true;
    is_granted.notify_all();
    older.join();
    EXPECT_EXIT((zero(sums), _exit(0)), testing::ExitedWithCode(0), "");
}

class Tiles : public testing::Test {
protected:
    Tiles() { request_permission(); }
};

TEST_F(Tiles, SumAsTheHardwareDoes) {
    const std::vector<float> ones(6, 1);
    EXPECT_EQ(float_sum(0, {0x1p24, 1, 0, 1}, ones), 16777218);
    EXPECT_EQ(float_sum(0, {0x1p24, 0, 1, 0, 1, 0}, ones), 16777216);
    EXPECT_EQ(float_sum(0x1p24, {1, 0, 1, 0}, ones), 16777218);
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    const float whatever_mxcsr_says = float_sum(0x1p24, {1}, {1});
    _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
    EXPECT_EQ(whatever_mxcsr_says, 16777216);
    EXPECT_EQ(float_sum(0, {0x1p-127}, {0x1p100}), 0);
    EXPECT_EQ(float_sum(0, {0x1p-100}, {0x1p-30}), 0);
    EXPECT_EQ(float_sum(0x1p-130, {0}, {0}), 0);
    EXPECT_TRUE(std::isnan(float_sum(0, {INFINITY}, {0})));
    const std::vector<std::int8_t> largest(64, 127);
    EXPECT_EQ(one_sum(INT32_MAX, largest, largest, [](CodeGenerator& a) { a.tdpbssd(sums, left, right); }),
              -2146451393);
}

TEST_F(Tiles, HaveAnInstructionForEachMixOfSigns) {
    const auto product = [](const Emit& multiply) {
        return one_sum<int, std::uint8_t>(0, {0xff}, {0xfe}, multiply);
    };
    EXPECT_EQ(product([](CodeGenerator& a) { a.tdpbssd(sums, left, right); }), -1 * -2);
    EXPECT_EQ(product([](CodeGenerator& a) { a.tdpbsud(sums, left, right); }), -1 * 254);
    EXPECT_EQ(product([](CodeGenerator& a) { a.tdpbusd(sums, left, right); }), 255 * -2);
    EXPECT_EQ(product([](CodeGenerator& a) { a.tdpbuud(sums, left, right); }), 255 * 254);
}

TEST_F(Tiles, NeedAConfigurationOfTheirOwnThread) {
    configure(config_of({{1, 4}}));
    EXPECT_FAULT(std::thread([] { zero(sums); }).join(), SIGILL, "without a configuration");
    EXPECT_FAULT(zero(left), SIGILL, "tile 1 is not configured");
    on_tiles(nullptr, 0, [](CodeGenerator& a) { a.tilerelease(); });
    EXPECT_FAULT(zero(sums), SIGILL, "without a configuration");
    EXPECT_DEATH(on_tiles(nullptr, 0, multiply_floats, {.avx512 = true}), "lacks this form of tdpbf16ps");
}

TEST_F(Tiles, MustFitEachOther) {
    for (const Config& config : {config_of({{2, 8}, {3, 16}, {4, 8}}), config_of({{2, 8}, {2, 12}, {4, 8}}),
                                 config_of({{2, 8}, {2, 16}, {4, 12}})}) {
        configure(config);
        EXPECT_FAULT(on_tiles(nullptr, 0, multiply_floats), SIGILL, "do not fit");
    }
    configure(config_of({{1, 6}}));
    EXPECT_FAULT(load(sums, "123456", 0), SIGILL, "no multiple of 4");
}

TEST_F(Tiles, RefuseABadConfiguration) {
    for (const int reserved : {2, 15, 32, 56}) {
        Config config = config_of({{1, 4}});
        config[reserved] = 1;
        EXPECT_FAULT(configure(config), SIGSEGV, "reserved byte");
    }
    EXPECT_FAULT(configure(config_of({{17, 4}})), SIGSEGV, "too large");
    EXPECT_FAULT(configure(config_of({{0, 4}})), SIGSEGV, "bytes without rows");
}

TEST_F(Tiles, AreZeroedByAConfiguration) {
    int word = 7;
    configure(config_of({{1, 4}}));
    load(sums, &word, 0);
    configure(config_of({{1, 4}}));
    store(sums, &word, 0);
    EXPECT_EQ(word, 0);
}

TEST_F(Tiles, TouchExactlyTheirRowsAtAnyStride) {
    const bench::Buffer guarded(10, bench::Placement::ends_at_guard);
    std::memcpy(guarded.data(), "0123456789", 10);
    configure(config_of({{3, 4}}));
    const auto rows_from = [&](int first, int stride) {
        std::string rows(13, '.');
        load(sums, guarded.data() + first, stride);
        store(sums, rows.data(), 4);
        return rows;
    };
    EXPECT_EQ(rows_from(0, 3), "012334566789.");
    EXPECT_EQ(rows_from(6, 0), "678967896789.");
    EXPECT_EQ(rows_from(6, -1), "678956784567.");
    EXPECT_FAULT(rows_from(1, 3), SIGSEGV, "");
    EXPECT_FAULT(store(sums, guarded.data(), 4), SIGSEGV, "");
}

}  // namespace
}  // namespace epifuse::emulator
