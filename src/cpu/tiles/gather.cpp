#include "cpu/tiles/gather.hpp"

#include <cstring>

#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

class PatchGatherer {
public:
    PatchGatherer(Buffers buffers, const View& table, const View& indices, const Tile& tile)
        : table_(table),
          indices_(indices),
          along_(table.gathered.value()),
          elements_(buffers[table.buffer]),
          plane_(table.layout.offset(tile.outer)),
          all_indices_(reinterpret_cast<const std::int32_t*>(buffers[indices.buffer]) +
                       indices.layout.offset(tile.outer)) {}

    /// For rows whose columns share an index, as in an embedding.
    void copy_rows(Range rows, Range columns, std::byte* to, Dim row_stride) const {
        for (Dim row = rows.begin; row < rows.end; ++row, to += row_stride) {
            const Dim index = all_indices_[indices_.rows().offset(row)];
            if (is_inside(index))
                read_patch(elements_,
                           {table_.layout.type,
                            plane_ + along_.offset(index),
                            table_.rows(),
                            table_.lanes(),
                            {row, row + 1},
                            columns},
                           to, row_stride);
            else
                std::memset(to, 0, columns.size() * bytes_of(table_.layout.type));
        }
    }

    /// `read(offset)` gives an element of the table.
    template <class Read>
    void pick_elements(Range rows, Range columns, std::byte* to, Dim row_stride, Read read) const {
        using Element = decltype(read(0));
        constexpr Dim together = 64;
        std::array<Dim, together> in_table;
        std::array<Dim, together> in_indices;
        for (Dim first = columns.begin; first < columns.end; first += together) {
            const Dim count = std::min(together, columns.end - first);
            for (Dim i = 0; i < count; ++i) {
                in_table[i] = table_.lanes().offset(first + i);
                in_indices[i] = indices_.lanes().offset(first + i);
            }
            for (Dim row = rows.begin; row < rows.end; ++row) {
                const std::int32_t* const indices = all_indices_ + indices_.rows().offset(row);
                const Dim line = plane_ + table_.rows().offset(row);
                Element* const staged = reinterpret_cast<Element*>(to + (row - rows.begin) * row_stride) +
                                        (first - columns.begin);
                for (Dim i = 0; i < count; ++i) {
                    const Dim index = indices[in_indices[i]];
                    staged[i] =
                        is_inside(index) ? read(line + in_table[i] + along_.offset(index)) : Element{};
                }
            }
        }
    }

    template <class Element>
    auto reader() const {
        return [data = reinterpret_cast<const Element*>(elements_)](Dim offset) { return data[offset]; };
    }

    auto nibble_reader() const {
        return
            [data = elements_](Dim offset) { return data[offset / 2] >> (offset % 2 * 4) & std::byte{0xf}; };
    }

private:
    bool is_inside(Dim index) const { return index >= 0 && index < along_.size; }

    const View& table_;
    const View& indices_;
    const Axis& along_;
    const std::byte* elements_;
    Dim plane_;
    const std::int32_t* all_indices_;
};

}  // namespace

void gather_patch(Buffers buffers, const View& table, const View& indices, const Tile& tile,
                  std::byte* staged, Dim staged_row_stride) {
    const PatchGatherer gatherer(buffers, table, indices, tile);
    // A call for each row costs as much as picking this many elements.
    constexpr Dim shortest_copy = 16;
    if (!indices.lanes().varies() && tile.columns.size() >= shortest_copy)
        return gatherer.copy_rows(tile.rows, tile.columns, staged, staged_row_stride);
    const auto pick = [&](auto read) {
        gatherer.pick_elements(tile.rows, tile.columns, staged, staged_row_stride, read);
    };
    switch (bits_of(table.layout.type)) {
        case 4: return pick(gatherer.nibble_reader());
        case 8: return pick(gatherer.reader<std::uint8_t>());
        case 16: return pick(gatherer.reader<std::uint16_t>());
        default: return pick(gatherer.reader<std::uint32_t>());
    }
}

}  // namespace epifuse::cpu
