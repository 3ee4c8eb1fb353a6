#include "bench/check/compare.hpp"

#include <bit>

#include <fmt/core.h>

#include "bench/reference/conversion.hpp"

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

void find_wrong_values(Faults& faults, std::string_view name, const Tensor& output,
                       const Expected& expected) {
    const Values values = output.read();
    for (std::int64_t index = 0; index < std::ssize(values); ++index) {
        if (may_hold(expected[index], output.type(), values[index]) || ++faults.count > faults_shown)
            continue;
        faults.first.push_back(fmt::format("{}[{}]: got {:.10g}, expected {}", name,
                                           to_text(coordinates(index, output.layout().dims), ','),
                                           values[index], describe(expected[index])));
    }
}

void find_changed_values(Faults& faults, std::string_view name, const Tensor& first, const Tensor& second,
                         std::string_view difference) {
    const Values before = first.read();
    const Values after = second.read();
    for (std::int64_t index = 0; index < std::ssize(before); ++index) {
        const auto bits = [&](const Values& values) { return std::bit_cast<std::uint64_t>(values[index]); };
        if (bits(before) == bits(after) || ++faults.count > faults_shown) continue;
        faults.first.push_back(fmt::format("{}[{}]: got {:.10g}, but {:.10g} with {}", name,
                                           to_text(coordinates(index, first.layout().dims), ','),
                                           before[index], after[index], difference));
    }
}

void find_stray_bytes(Faults& faults, std::string_view name, const Tensor& output) {
    for (const Dims& at : output.dirty_padding()) {
        if (++faults.count > faults_shown) continue;
        faults.first.push_back(fmt::format("{}[{}]: padding is not zero", name, to_text(at, ',')));
    }
    for (const std::int64_t place : output.touched_gaps()) {
        if (++faults.count > faults_shown) continue;
        faults.first.push_back(
            fmt::format("byte {} from {}'s start: written, but in no element", place, name));
    }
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
