#include "bench/data/tensor.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <stdexcept>

#include <fmt/core.h>

namespace epifuse::bench {

Tensor::Tensor(Layout layout, DataType type, std::size_t size, Placement placement, std::byte background)
    : layout_(std::move(layout)), type_(type), background_(background), buffer_(size, placement) {
    if (element_count(layout_.dims) != 0) {
        std::int64_t last = 0;
        for (const Dims& offsets : axis_offsets(layout_, layout_.padded_dims)) last += offsets.back();
        if ((last + 1) * element_nibbles() > 2 * static_cast<std::int64_t>(size)) {
            throw std::runtime_error(fmt::format("a descriptor of {} bytes has an element at byte {}", size,
                                                 last * element_nibbles() / 2));
        }
    }
    for (const std::span<std::byte> pages : used_pages()) std::fill(pages.begin(), pages.end(), background);
}

std::vector<std::span<std::byte>> Tensor::used_pages() const {
    constexpr std::size_t cheap_to_fill = 16 << 20;
    const std::size_t dense_size = element_count(layout_.padded_dims) * element_nibbles() / 2;
    if (buffer_.size() <= cheap_to_fill + 2 * dense_size) return {buffer_.pages()};

    const std::size_t page = Buffer::page_size();
    const std::size_t start = buffer_.data() - buffer_.pages().data();
    std::set<std::size_t> numbers;
    for_each_offset(axis_offsets(layout_, layout_.padded_dims),
                    [&](std::int64_t /*index*/, std::int64_t offset) {
                        numbers.insert((start + offset * element_nibbles() / 2) / page);
                    });
    std::vector<std::span<std::byte>> pages;
    pages.reserve(numbers.size());
    for (const std::size_t number : numbers) pages.push_back(buffer_.pages().subspan(number * page, page));
    return pages;
}

void Tensor::write(const Values& values, DataType type) {
    const auto store = info(type).store;
    for_each_offset(axis_offsets(layout_, layout_.dims), [&](std::int64_t index, std::int64_t offset) {
        store(buffer_.data(), offset, values[index]);
    });
}

Values Tensor::read() const {
    const auto load = info(type_).load;
    Values values(element_count(layout_.dims));
    for_each_offset(axis_offsets(layout_, layout_.dims), [&](std::int64_t index, std::int64_t offset) {
        values[index] = load(buffer_.data(), offset);
    });
    return values;
}

std::vector<Dims> Tensor::dirty_padding() const {
    std::vector<Dims> dirty;
    if (layout_.padded_dims == layout_.dims) return dirty;
    const std::int64_t size = element_nibbles();
    const auto load_nibble = info(DataType::u4).load;
    for_each_offset(axis_offsets(layout_, layout_.padded_dims), [&](std::int64_t index, std::int64_t offset) {
        std::int64_t zeros = 0;
        while (zeros < size && load_nibble(buffer_.data(), offset * size + zeros) == 0) ++zeros;
        if (zeros == size) return;
        Dims at = coordinates(index, layout_.padded_dims);
        if (!std::equal(at.begin(), at.end(), layout_.dims.begin(), std::less()))
            dirty.push_back(std::move(at));
    });
    return dirty;
}

Dims Tensor::touched_gaps() const {
    const std::int64_t size = element_nibbles();
    Dims owned;
    for_each_offset(axis_offsets(layout_, layout_.padded_dims),
                    [&](std::int64_t /*index*/, std::int64_t offset) { owned.push_back(offset * size); });
    if (!std::is_sorted(owned.begin(), owned.end())) std::sort(owned.begin(), owned.end());

    Dims touched;
    auto next = owned.begin();
    const auto is_gap = [&](std::int64_t nibble) {
        while (next != owned.end() && *next + size <= nibble) ++next;
        return next == owned.end() || nibble < *next;
    };
    for (const std::span<std::byte> pages : used_pages()) {
        for (const std::byte& byte : pages) {
            const std::int64_t place = &byte - buffer_.data();
            const auto change = std::to_integer<unsigned>(byte ^ background_);
            if ((change % 16 != 0 && is_gap(2 * place)) || (change / 16 != 0 && is_gap(2 * place + 1)))
                touched.push_back(place);
        }
    }
    return touched;
}

}  // namespace epifuse::bench
