#include "bench/check/compare.hpp"

#include <fmt/core.h>

namespace epifuse::bench {
namespace {

constexpr std::int64_t faults_shown = 8;

std::string describe(const Interval& expected) {
    if (!expected.has_numbers()) return "nan";
    std::string text = fmt::format("{:.10g}", expected.low);
    if (expected.high != expected.low) text += fmt::format(" to {:.10g}", expected.high);
    return expected.nan ? text + " or nan" : text;
}

}  // namespace

Faults find_wrong_values(const Tensor& dst, const Expected& expected) {
    Faults faults;
    const Values values = dst.read();
    for (std::int64_t index = 0; index < std::ssize(values); ++index) {
        if (expected[index].contains(values[index]) || ++faults.count > faults_shown) continue;
        faults.first.push_back(fmt::format("dst[{}]: got {:.10g}, expected {}",
                                           to_text(coordinates(index, dst.layout().dims), ','), values[index],
                                           describe(expected[index])));
    }
    return faults;
}

Faults find_stray_bytes(const Tensor& dst) {
    Faults faults;
    for (const Dims& at : dst.dirty_padding()) {
        if (++faults.count > faults_shown) continue;
        faults.first.push_back(fmt::format("dst[{}]: padding is not zero", to_text(at, ',')));
    }
    for (const std::int64_t place : dst.touched_gaps()) {
        if (++faults.count > faults_shown) continue;
        faults.first.push_back(fmt::format("byte {} from dst's start: written, but in no element", place));
    }
    return faults;
}

std::string reason_to_mistrust(const Expected& expected, DataType type) {
    // With fewer outputs, a large share can be chance.
    constexpr std::size_t least_outputs = 64;
    constexpr std::size_t most_percent = 90;
    if (expected.size() < least_outputs) return {};

    const TypeInfo& limits = info(type);
    std::size_t nan = 0;
    std::size_t zero = 0;
    std::size_t saturated = 0;
    for (const Interval& output : expected) {
        if (output.nan) {
            ++nan;
        } else if (output.low == 0 && output.high == 0) {
            ++zero;
        } else if (output.high <= limits.lowest || output.low >= limits.highest) {
            ++saturated;
        }
    }
    const auto percent = [&](std::size_t count) { return 100 * count / expected.size(); };
    if (percent(nan + zero + saturated) <= most_percent) return {};
    return fmt::format("outputs are {}% NaN, {}% zero, {}% saturated", percent(nan), percent(zero),
                       percent(saturated));
}

}  // namespace epifuse::bench
