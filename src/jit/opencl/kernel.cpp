#include "jit/opencl/kernel.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace epifuse::opencl {
namespace {

/// A tensor's name is the user's, and must not be able to end its comment.
std::string as_comment(std::string name) {
    const auto is_harmless = [](char c) { return c >= ' ' && c <= 'z' && c != '\\' && c != '?'; };
    std::replace_if(name.begin(), name.end(), std::not_fn(is_harmless), '_');
    return name;
}

}  // namespace

std::string vector_of(std::string_view type, int width) {
    return width == 1 ? std::string(type) : fmt::format("{}{}", type, width);
}

std::string_view unsigned_type(DataType type) {
    return bytes_of(type) == 4 ? "uint" : bytes_of(type) == 2 ? "ushort" : "uchar";
}

std::string all_of(std::initializer_list<std::string_view> conditions) {
    std::string all;
    for (const std::string_view condition : conditions)
        if (!condition.empty()) all.append(all.empty() ? "" : " && ").append(condition);
    return all;
}

std::string in_any_lane(std::string_view comparison, int width) {
    // any() tests the top bit, which a scalar comparison never sets.
    return fmt::format("{}({})", width == 1 ? "" : "any", comparison);
}

std::string digit_of(std::string_view number, Dim inner, Dim size) {
    if (inner == 1 && size == 0) return std::string(number);
    // A signed division would take a branch or a correction for a sign that is never there.
    return fmt::format("(idx)((count){}{}{})", number, inner == 1 ? "" : fmt::format(" / {}", inner),
                       size == 0 ? "" : fmt::format(" % {}", size));
}

void Kernel::append(std::string_view text) { body_.append(4 * depth_, ' ').append(text).push_back('\n'); }

void Kernel::open_block(const std::string& head) {
    append(head.empty() ? "{" : head + " {");
    ++depth_;
}

void Kernel::open_else(const std::string& condition) {
    --depth_;
    open_block(condition.empty() ? "} else" : "} else if (" + condition + ")");
}

void Kernel::close() {
    --depth_;
    append("}");
}

std::string Kernel::constant(std::string_view type, std::string_view value) {
    return variable(fmt::format("const {}", type), value);
}

std::string Kernel::variable(std::string_view type, std::string_view value) {
    std::string name = fresh_name();
    line("{} {} = {};", type, name, value);
    return name;
}

std::string Kernel::open_value(std::string_view type) {
    std::string name = fresh_name();
    line("{} {};", type, name);
    open_if("");
    return name;
}

void Kernel::close_value(std::string_view name, std::string_view value) {
    line("{} = {};", name, value);
    close();
}

void Kernel::unravel(std::string_view number, std::span<const Digit> digits) {
    Dim inner = 1;
    for (const Digit& digit : digits) inner *= digit.size;
    reach(inner);
    bool is_outermost = true;
    for (const Digit& digit : digits) {
        inner /= digit.size;
        line("const idx {} = {};", digit.name,
             digit.size == 1 ? "0"
                             : digit_of(number, inner, std::exchange(is_outermost, false) ? 0 : digit.size));
    }
}

void Kernel::declare_local(std::string_view type, std::string_view name, Dim count) {
    locals_.insert(fmt::format("    local {} {}[{}] __attribute__((aligned(64)));\n", type, name, count));
}

std::string Kernel::pointer(const Storage& storage, DataType type, bool is_written) {
    auto known = std::find_if(pointers_.begin(), pointers_.end(), [&](const Pointer& other) {
        return other.storage.key == storage.key && other.type == unsigned_type(type);
    });
    if (known == pointers_.end()) known = pointers_.insert(known, {storage, unsigned_type(type), false});
    known->is_written |= is_written;
    return fmt::format("p{}", known - pointers_.begin());
}

std::string Kernel::print(std::string_view name, std::span<const int> keys,
                          std::span<const Place> places) const {
    // With room to spare for the tiles that reach past the end.
    const char* const index = largest_index_ < Dim{1} << 30 ? "int" : "long";
    std::string text;
    for (const std::string& prototype : prototypes_) text += prototype + '\n';
    text += fmt::format("__attribute__((reqd_work_group_size({}, 1, 1)))\n", items);
    if (sub_group != 0) text += fmt::format("__attribute__((intel_reqd_sub_group_size({})))\n", sub_group);
    text += fmt::format("kernel void {}(", name);
    for (std::size_t buffer = 0; buffer < keys.size(); ++buffer)
        text += fmt::format("{}global uint* buffer{}", buffer == 0 ? "" : ", ", buffer);
    text += fmt::format("{0}) {{\n    typedef {1} idx;\n    typedef u{1} count;\n{2}",
                        rows ? ", ulong row_count" : "", index, fmt::join(locals_, ""));
    for (std::size_t number = 0; number < pointers_.size(); ++number) {
        const Pointer& pointer = pointers_[number];
        const Place& place = places[number];
        const std::string type =
            fmt::format("global {}{}*", pointer.is_written ? "" : "const ", pointer.type);
        const auto buffer = std::find(keys.begin(), keys.end(), place.key) - keys.begin();
        const std::string start = place.byte == 0 ? fmt::format("buffer{}", buffer)
                                                  : fmt::format("(buffer{} + {})", buffer, place.byte / 4);
        text += fmt::format("    {0} p{1} = ({0}){2};  // {3}\n", type, number, start,
                            as_comment(pointer.storage.name));
    }
    return text + body_ + "}\n";
}

}  // namespace epifuse::opencl
