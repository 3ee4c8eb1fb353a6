#include "core/tag.hpp"

#include <charconv>

#include "core/error.hpp"

namespace epifuse {
namespace {

constexpr Dim max_block_size = 1 << 20;

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_capital(c) || (c >= 'a' && c <= 'z'); }

}  // namespace

std::string tag_text(memory::format_tag tag) {
    using detail::tag_symbols;
    if (tag == memory::format_tag::any) return "any";

    std::string text;
    for (auto code = static_cast<std::uint64_t>(tag); code != 0; code >>= detail::tag_symbol_bits) {
        const std::size_t symbol = code % (1U << detail::tag_symbol_bits);
        if (symbol < tag_symbols.size())
            text.insert(text.begin(), tag_symbols[symbol]);
        else
            text.insert(0, std::to_string(detail::tag_block_sizes[symbol - tag_symbols.size()]));
    }
    return text;
}

Layout layout_from_tag(const Dims& dims, DataType type, std::string_view tag) {
    Layout unresolved = any_layout(dims, type);
    if (tag == "any") return unresolved;
    const auto refuse = [&](const std::string& reason) {
        refuse_invalid("tag '{}' does not describe tensor {}: {}", tag, to_string(dims), reason);
    };
    const auto axis_named = [&](char letter) {
        const int axis = letter - (is_capital(letter) ? 'A' : 'a');
        if (axis >= std::ssize(dims)) refuse(fmt::format("rank {} has no axis '{}'", dims.size(), letter));
        return axis;
    };

    std::string_view rest = tag;
    std::vector<int> order;
    AxisSet listed = 0;
    AxisSet capitals = 0;
    for (; !rest.empty() && is_letter(rest.front()); rest.remove_prefix(1)) {
        const int axis = axis_named(rest.front());
        if (contains(listed, axis)) refuse(fmt::format("axis '{}' comes twice", rest.front()));
        listed |= axis_bit(axis);
        if (is_capital(rest.front())) capitals |= axis_bit(axis);
        order.push_back(axis);
    }
    if (order.size() != dims.size())
        refuse(fmt::format("it has {} axes, expected {}", order.size(), dims.size()));

    std::vector<AxisBlock> blocks;
    AxisSet blocked = 0;
    while (!rest.empty()) {
        Dim size = 0;
        const auto digits = std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr - rest.data();
        if (size < 1 || size > max_block_size || digits == std::ssize(rest) || !is_letter(rest[digits]))
            refuse(fmt::format("expected a block such as '16b' at '{}'", rest));
        if (std::ssize(blocks) == max_rank) refuse(fmt::format("it has more than {} blocks", max_rank));
        blocks.push_back({axis_named(rest[digits]), size});
        blocked |= axis_bit(blocks.back().axis);
        rest.remove_prefix(digits + 1);
    }
    if (blocked != capitals) refuse("the capital letters must be exactly the axes that have blocks");
    return dense_layout(dims, type, order, blocks);
}

}  // namespace epifuse
