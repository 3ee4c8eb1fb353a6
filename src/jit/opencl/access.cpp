#include "jit/opencl/access.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/views.hpp"

namespace epifuse::opencl {
namespace {

enum class Spread { uniform, contiguous, scattered };

bool grows(const Lanes& lanes, const View::Walk& walk) {
    return std::count(lanes.coordinates.begin(), lanes.coordinates.end(), walk.coordinate) > 0;
}

Spread spread_of(const View& view, const Lanes& lanes) {
    Dim step = 0;
    for (const View::Walk& walk : view.walks) {
        if (!grows(lanes, walk)) continue;
        const std::vector<Block>& blocks = walk.axis.blocks;
        if (!blocks.empty() && (!lanes.are_aligned || blocks.front().size % lanes.span() != 0))
            return Spread::scattered;
        step += walk.axis.step();
    }
    return step == 0 ? Spread::uniform : step == 1 ? Spread::contiguous : Spread::scattered;
}

/// What divides the offset of each span of a contiguous view.
Dim alignment_of(const View& view, const Lanes& lanes) {
    Dim divisor = lanes.are_aligned ? lanes.span() : 1;
    for (const View::Walk& walk : view.walks) {
        std::vector<Block> digits = walk.axis.blocks;
        digits.push_back({0, walk.axis.stride});
        for (std::size_t digit = grows(lanes, walk) ? 1 : 0; digit < digits.size(); ++digit)
            divisor = std::gcd(divisor, digits[digit].stride);
    }
    return divisor;
}

/// `shift`, such as " + lane", is applied to the coordinates that grow along the lanes.
std::string offset_of(Kernel& kernel, const View& view, const Lanes& lanes, std::string_view shift = "") {
    std::vector<std::string> terms;
    Dim last = 0;
    for (const View::Walk& walk : view.walks) {
        const bool is_shifted = !shift.empty() && grows(lanes, walk);
        const std::string x = is_shifted ? fmt::format("({}{})", walk.coordinate, shift) : walk.coordinate;
        Dim inner = 1;
        const auto add = [&](Dim size, Dim stride) {
            if (stride != 0)
                terms.push_back(digit_of(x, inner, size) + (stride == 1 ? "" : fmt::format(" * {}", stride)));
        };
        for (const Block& block : walk.axis.blocks) {
            add(block.size, block.stride);
            inner *= block.size;
        }
        add(0, walk.axis.stride);
        last +=
            walk.axis.offset(std::max<Dim>(walk.axis.padded_size() - 1, 0)) + walk.axis.step() * lanes.span();
    }
    kernel.reach(last);
    return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
}

std::string lane_distance(const Lanes& lanes) {
    return lanes.spacing == 1 ? "lane" : fmt::format("lane * {}", lanes.spacing);
}

/// Such as "(int4)(0, 1, 2, 3)".
std::string ramp(std::string_view type, int width, Dim step) {
    Dims values(width);
    for (int lane = 0; lane < width; ++lane) values[lane] = static_cast<std::uint32_t>(lane * step);
    return fmt::format("({})({})", vector_of(type, width), fmt::join(values, ", "));
}

std::string all_lanes(const Lanes& lanes) {
    if (!lanes.are_ragged) return lanes.any();
    return all_of({lanes.guard, fmt::format("{}{} >= {}", lanes.room, lanes.spacing > 1 ? " + across" : "",
                                            lanes.span())});
}

std::string element(Kernel& kernel, const View& view, const Lanes& lanes, std::string_view shift = "") {
    const std::string pointer = kernel.pointer(view.storage, view.type, false);
    const std::string offset = offset_of(kernel, view, lanes, shift);
    return is_nibble(view.type) ? fmt::format("{0}[({1}) >> 1] >> (({1}) & 1) * 4 & 15", pointer, offset)
                                : fmt::format("{}[{}]", pointer, offset);
}

/// An expression for all lanes, if one access gets them.
std::optional<std::string> whole_vector(Kernel& kernel, const View& view, const Lanes& lanes) {
    if (spread_of(view, lanes) != Spread::contiguous) return std::nullopt;
    const std::string pointer = kernel.pointer(view.storage, view.type, false);
    const int bytes = bytes_of(view.type);
    if (lanes.spacing > 1) {
        // A block must start at a multiple of 4 bytes.
        if (!lanes.are_in_step || is_nibble(view.type) || alignment_of(view, lanes) * bytes % 4 != 0)
            return std::nullopt;
        return fmt::format("intel_sub_group_block_read{}({} + ({}))",
                           vector_of(bytes == 4   ? ""
                                     : bytes == 2 ? "_us"
                                                  : "_uc",
                                     lanes.width),
                           pointer, offset_of(kernel, view, lanes, " - across"));
    }
    if (lanes.width == 1 || (is_nibble(view.type) && !in_whole_bytes(view, lanes))) return std::nullopt;
    const std::string offset = offset_of(kernel, view, lanes);
    if (!is_nibble(view.type)) return fmt::format("vload{}(0, {} + ({}))", lanes.width, pointer, offset);
    const std::string pairs = lanes.width == 2
                                  ? fmt::format("(uchar2)({}[({}) >> 1])", pointer, offset)
                                  : fmt::format("vload{}(0, {} + (({}) >> 1)).s{}", lanes.width / 2, pointer,
                                                offset, std::string_view("0011223344556677", lanes.width));
    return fmt::format("{} >> ({} & (uchar)4) & (uchar)15", pairs, ramp("uchar", lanes.width, 4));
}

void load_each_lane(Kernel& kernel, const View& view, const Lanes& lanes, const std::string& result) {
    if (lanes.width == 1) return kernel.line("{} = {};", result, element(kernel, view, lanes));
    const std::string distance = lane_distance(lanes);
    const std::string value = element(kernel, view, lanes, " + " + distance);
    kernel.line("{} lanes[{}];", unsigned_type(view.type), lanes.width);
    kernel.line("for (int lane = 0; lane < {}; ++lane) lanes[lane] = {};", lanes.width,
                lanes.are_ragged ? fmt::format("{} < {} ? {} : 0", distance, lanes.room, value) : value);
    kernel.line("{} = vload{}(0, lanes);", result, lanes.width);
}

/// The same elements of a 4-bit tensor, as its bytes.
void store_pairs(Kernel& kernel, const View& view, const Lanes& lanes, const std::string& bits) {
    ensure(in_whole_bytes(view, lanes), "two work-items would write the same byte");
    const int width = lanes.width / 2;
    const std::string nibbles = kernel.constant(vector_of("uchar", lanes.width), bits);
    const std::string pairs = kernel.constant(
        vector_of("uchar", width), fmt::format("({0}.even & (uchar)15) | {0}.odd << (uchar)4", nibbles));
    kernel.open_if(lanes.any());
    kernel.line("const idx pair = ({}) >> 1;", offset_of(kernel, view, lanes));
    Lanes halved{width, 1, {"pair"}};
    halved.are_ragged = lanes.are_ragged;
    if (lanes.are_ragged) halved.room = fmt::format("({}) / 2", lanes.room);
    store(kernel, View{view.storage, DataType::u8}.along("pair", {width + 1, 1}), halved, {pairs, width});
    kernel.close();
}

}  // namespace

View& View::along(std::string coordinate, const Axis& axis) {
    if (Axis simple = axis.simplified(); simple.varies())
        walks.push_back({std::move(coordinate), std::move(simple)});
    return *this;
}

bool View::follows(std::string_view coordinate) const {
    return std::any_of(walks.begin(), walks.end(),
                       [&](const Walk& walk) { return walk.coordinate == coordinate; });
}

Axis View::axis_of(std::string_view coordinate) const {
    const auto walk = std::ranges::find(walks, coordinate, &Walk::coordinate);
    return walk == walks.end() ? Axis{} : walk->axis;
}

std::optional<View> View::in_words(std::string_view coordinate, Dim count, DataType word_type) const {
    const auto joined =
        static_cast<int>(std::ranges::find(walks, coordinate, &Walk::coordinate) - walks.begin());
    if (joined == std::ssize(walks)) return std::nullopt;
    Layout layout{type};
    for (const Walk& walk : walks) layout.axes.push_back(walk.axis);
    // The caller keeps away from a last word that is not whole.
    layout.axes[joined].size = round_up(layout.axes[joined].size, count);
    const std::optional<Layout> words = epifuse::in_words(layout, joined, count, word_type);
    if (!words) return std::nullopt;
    View view{storage, word_type};
    for (int axis = 0; axis < words->rank(); ++axis)
        view.along(axis == joined ? "word" : walks[axis].coordinate, words->axes[axis]);
    return view;
}

void Lanes::limit(std::string_view coordinate, Dim size, Dim tile) {
    room = size % tile == 0 ? "" : fmt::format("{} - {}", size, coordinate);
    are_ragged = size % span() != 0;
}

std::string Lanes::any() const { return all_of({guard, room.empty() ? "" : room + " > 0"}); }

std::string Vector::widened(std::string_view type, int lanes) const {
    return width == lanes ? text : fmt::format("({})({})", vector_of(type, lanes), text);
}

bool in_whole_bytes(const View& view, const Lanes& lanes) {
    return lanes.spacing == 1 && spread_of(view, lanes) == Spread::contiguous &&
           alignment_of(view, lanes) % 2 == 0;
}

Vector load(Kernel& kernel, const View& view, const Lanes& lanes) {
    const int width = spread_of(view, lanes) == Spread::uniform ? 1 : lanes.width;
    const std::string type = vector_of(unsigned_type(view.type), width);
    const std::string any = lanes.any();
    std::optional<std::string> whole = whole_vector(kernel, view, lanes);
    const bool has_rest = whole ? lanes.are_ragged : width > 1;
    if (!whole && width == 1) whole = element(kernel, view, lanes);
    if (!has_rest && any.empty()) return {kernel.constant(type, whole.value()), width};

    Vector result{kernel.variable(type, "0"), width};
    kernel.open_if(whole && has_rest ? all_lanes(lanes) : any);
    if (whole) kernel.line("{} = {};", result.text, *whole);
    if (whole && has_rest) kernel.open_else(any);
    if (has_rest) load_each_lane(kernel, view, lanes, result.text);
    kernel.close();
    return result;
}

Vector load_picked(Kernel& kernel, const View& table, const Lanes& lanes, const Vector& indices) {
    const std::string_view type = unsigned_type(table.type);
    const Dim entries = std::min(table.entries.value(), Dim{1} << 31);
    const int width = indices.width == 1 && spread_of(table, lanes) == Spread::uniform ? 1 : lanes.width;
    Vector result{kernel.variable(vector_of(type, width), "0"), width};
    if (indices.width == 1) {
        kernel.open("if ({} < {}u)", indices.text, entries);
        kernel.line("const idx picked = {};", indices.text);
        kernel.close_value(result.text, load(kernel, table, lanes).text);
        return result;
    }
    const std::string distance = lane_distance(lanes);
    kernel.open_if(lanes.any());
    kernel.line("uint indices[{}];", width);
    kernel.line("vstore{}({}, 0, indices);", width, indices.text);
    kernel.line("{} lanes[{}];", type, width);
    kernel.open("for (int lane = 0; lane < {}; ++lane)", width);
    kernel.line("const idx picked = indices[lane];");
    kernel.line("lanes[lane] = {} ? {} : 0;",
                all_of({fmt::format("indices[lane] < {}u", entries),
                        lanes.are_ragged ? fmt::format("{} < {}", distance, lanes.room) : ""}),
                element(kernel, table, lanes, " + " + distance));
    kernel.close();
    kernel.close_value(result.text, fmt::format("vload{}(0, lanes)", width));
    return result;
}

std::string address_of(Kernel& kernel, const View& view) {
    const std::string pointer = kernel.pointer(view.storage, view.type, false);
    return fmt::format("{} + ({})", pointer, offset_of(kernel, view, {}));
}

Vector load_offsets(Kernel& kernel, const View& view, const Lanes& lanes) {
    Dim step = 0;
    for (const View::Walk& walk : view.walks) {
        ensure(walk.axis.blocks.empty(), "an index has blocks");
        if (grows(lanes, walk)) step += walk.axis.stride * lanes.spacing;
    }
    const std::string first = fmt::format("(uint)({})", offset_of(kernel, view, lanes));
    if (step == 0 || lanes.width == 1) return {kernel.constant("uint", first)};
    return {kernel.constant(vector_of("uint", lanes.width), first + " + " + ramp("uint", lanes.width, step)),
            lanes.width};
}

void store(Kernel& kernel, const View& view, const Lanes& lanes, const Vector& bits) {
    const std::string_view type = unsigned_type(view.type);
    const std::string value = bits.widened(type, lanes.width);
    if (is_nibble(view.type)) return store_pairs(kernel, view, lanes, value);
    const std::string pointer = kernel.pointer(view.storage, view.type, true);
    const std::string offset = offset_of(kernel, view, lanes);
    const bool is_whole =
        lanes.width > 1 && lanes.spacing == 1 && spread_of(view, lanes) == Spread::contiguous;
    kernel.open_if(is_whole ? all_lanes(lanes) : lanes.any());
    if (lanes.width == 1) kernel.line("{}[{}] = {};", pointer, offset, value);
    if (is_whole) kernel.line("vstore{}({}, 0, {} + ({}));", lanes.width, value, pointer, offset);
    if (is_whole && lanes.are_ragged) kernel.open_else(lanes.any());
    if (is_whole ? lanes.are_ragged : lanes.width > 1) {
        const std::string distance = lane_distance(lanes);
        kernel.line("{} lanes[{}];", type, lanes.width);
        kernel.line("vstore{}({}, 0, lanes);", lanes.width, value);
        kernel.line("for (int lane = 0; lane < {}; ++lane) {}{}[{}] = lanes[lane];", lanes.width,
                    lanes.are_ragged ? fmt::format("if ({} < {}) ", distance, lanes.room) : "", pointer,
                    offset_of(kernel, view, lanes, " + " + distance));
    }
    kernel.close();
}

Vector cleared_outside(Kernel& kernel, const Lanes& lanes, std::string_view type, const Vector& value) {
    const std::string any = lanes.any();
    if (any.empty()) return value;
    if (!lanes.are_ragged || lanes.width == 1) {
        const std::string own = vector_of(type, value.width);
        return {kernel.constant(own, fmt::format("{} ? {} : ({})(0)", any, value.text, own)), value.width};
    }
    const std::string room = kernel.constant(
        "int", fmt::format("{} ? (int)min((idx)({}), (idx){}) : 0", any, lanes.room, lanes.span()));
    const std::string wide = vector_of(type, lanes.width);
    return {
        kernel.constant(wide, fmt::format("{} < {} ? {} : ({})(0)", ramp("int", lanes.width, lanes.spacing),
                                          room, value.widened(type, lanes.width), wide)),
        lanes.width};
}

}  // namespace epifuse::opencl
