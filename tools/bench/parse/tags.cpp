#include "bench/parse/tags.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <vector>

#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

constexpr std::string_view axis_letters = "abcdefghijkl";

struct Block {
    std::string size;
    char axis;
};

/// A tag in lower case: capitals only repeat what the blocks say.
struct Tag {
    std::string order;
    std::vector<Block> blocks;

    std::string text() const {
        std::string spelled = order;
        for (const Block& block : blocks) {
            std::replace(spelled.begin(), spelled.begin() + std::ssize(order), block.axis,
                         static_cast<char>(std::toupper(block.axis)));
            spelled += block.size + block.axis;
        }
        return spelled;
    }
};

bool has(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

std::optional<Tag> read_tag(std::string_view text) {
    Tag tag;
    std::string digits;
    for (const char c : lower_case(text)) {
        if (c >= '0' && c <= '9') {
            digits += c;
        } else if (!digits.empty() && has(tag.order, c) && c != 'x') {
            tag.blocks.push_back({std::exchange(digits, {}), c});
        } else if (digits.empty() && tag.blocks.empty() && c >= 'a' && c <= 'z' && !has(tag.order, c)) {
            tag.order += c;
        } else {
            return std::nullopt;
        }
    }
    const bool typed_in_capitals = text.find_first_of("abcdefghijklnotwx") == std::string_view::npos;
    if (tag.order.empty() || (tag.text() != text && !(typed_in_capitals && digits.empty()))) {
        return std::nullopt;
    }
    return tag;
}

/// Renames the letters of an alias: those that it uses become a, b, c in the order of their family.
void rename_alias(Tag& tag) {
    for (const std::string_view family : {"ncdhw", "goidhw", "tnc", "ldnc", "ldigo"}) {
        if (tag.order.find_first_not_of(family) != std::string::npos) continue;
        std::string used(family);
        std::erase_if(used, [&](char letter) { return !has(tag.order, letter); });
        for (char& letter : tag.order) letter = axis_letters[used.find(letter)];
        for (Block& block : tag.blocks) block.axis = axis_letters[used.find(block.axis)];
        return;
    }
}

/// Whether the tag names each axis from a onwards once, with at most an x for the rest.
bool names_leading_axes(const Tag& tag) {
    std::string named = tag.order;
    std::erase(named, 'x');
    std::sort(named.begin(), named.end());
    return axis_letters.starts_with(named);
}

void expand_meta_tag(Tag& tag, std::size_t rank) {
    const std::string_view axes = axis_letters.substr(0, rank);
    tag.order.replace(tag.order.find('x'), 1, axes.substr(std::min(axes.size(), tag.order.size() - 1)));
    std::erase_if(tag.order, [&](char letter) { return !has(axes, letter); });
    std::erase_if(tag.blocks, [&](const Block& block) { return !has(axes, block.axis); });
}

}  // namespace

std::string letter_tag(std::string_view text, std::size_t rank) {
    if (lower_case(text) == "any") return "any";
    if (lower_case(text) == "undef") throw NotCovered("the tag undef");
    std::optional<Tag> tag = read_tag(text);
    if (tag && !has(tag->order, 'a')) rename_alias(*tag);
    if (!tag || !names_leading_axes(*tag)) {
        refuse_word("tag", text, {"any",      "ab",   "ba",   "abc",    "acb",     "abcd",   "abdc",
                                  "acdb",     "abx",  "axb",  "xba",    "aBx8b",   "aBx16b", "ABx16a16b",
                                  "AB32a32b", "nchw", "nhwc", "nChw8c", "nChw16c", "oihw",   "goihw"});
    }
    if (has(tag->order, 'x')) expand_meta_tag(*tag, rank);
    return tag->text();
}

}  // namespace epifuse::bench
