#include "cpu/schedules/pack.hpp"

#include <fmt/core.h>

#include <cstring>

#include "core/error.hpp"
#include "core/views.hpp"
#include "cpu/product/column_sums.hpp"
#include "cpu/runtime/lower.hpp"
#include "cpu/tiles/move.hpp"
#include "cpu/tiles/tile_map.hpp"
#include "cpu/tiles/views.hpp"

namespace epifuse::cpu {
namespace {

/// Runs the reorder's epilogue into a tile, and writes the tile as part of a strip.
class Pack : public Executable {
public:
    Pack(const x64::Target& target, const Layout& dst, const Packing& packing, const ir::BoundGraph& epilogue,
         const Operand* copied)
        : Executable(target),
          dst_(dst),
          k_(dst.axes[packing.k_axis]),
          n_(dst.axes[packing.n_axis]),
          word_{static_cast<int>(k_.blocks.front().size), bits_of(dst.type)},
          widths_(n_.size, n_.block_size()),
          epilogue_(epilogue.graph, target, false),
          map_(*this, epilogue_.graph(), views(epilogue, packing),
               {axis_bit(packing.k_axis),
                axis_bit(packing.n_axis),
                {{widths_.full, widths_.full}, {widths_.last, widths_.last}},
                n_.block_size()}),
          writer_(target, dst.type, word_, nullptr, n_.size, n_.block_size()),
          tile_(reserve(tile_rows * tile_row_bytes())) {
        if (copied && word_.depth > 1) {
            words_ = in_words(copied->layout, packing.k_axis, word_.depth, raw_type(word_.bytes()));
            words_buffer_ = buffer_of(copied->argument);
        }
        if (!is_int8(dst.type)) return;
        const Arithmetic arithmetic = choose_arithmetic(target, dst.type, dst.type, word_.depth == 1);
        ensure(arithmetic.packed == word_, "weights were laid out for another instruction set");
        sums_.emplace(target, arithmetic, dst.type, word_, n_.size, n_.block_size());
    }

    void run(Buffers buffers) const override {
        const Dim panels = ceil_div(n_.size, n_.block_size());
        const Dim strips = product(outer_.dims) * panels;
        const double cycles = static_cast<double>(dst_.span_bytes()) / 8;
        const int parts = static_cast<int>(std::min<Dim>(strips, threads_for(cycles, available_threads())));
        run_parts(buffers, parts, [&](int part, const Workspace& workspace) {
            const Range mine = share(strips, parts, part);
            for (Dim strip = mine.begin; strip < mine.end; ++strip) {
                const auto outer = unravel(strip / panels, outer_.dims);
                pack_strip(buffers, std::span(outer).first(outer_.dims.size()),
                           strip % panels * n_.block_size(), workspace);
            }
        });
    }

    std::string explain() const override {
        return epilogue_.explain({}) +
               fmt::format("kernel: {} packing into {}\n", target().name(), to_string(dst_)) +
               explain_staging(map_.operands(), epilogue_.graph());
    }

private:
    static constexpr Dim tile_rows = 48;
    static constexpr int words_together = 64;

    Dim tile_row_bytes() const { return n_.block_size() * bytes_of(dst_.type); }

    std::vector<View> views(const ir::BoundGraph& epilogue, const Packing& packing) {
        std::vector<int> order;
        for (int axis = 0; axis < dst_.rank(); ++axis) {
            if (axis == packing.k_axis || axis == packing.n_axis) continue;
            order.push_back(axis);
            outer_.dims.push_back(dst_.axes[axis].size);
            outer_.layout.axes.push_back(dst_.axes[axis]);
        }
        order.insert(order.end(), {packing.k_axis, packing.n_axis});
        std::vector<View> all = views_of(*this, epilogue, order);
        all.front() = local_view(dst_.type);
        return all;
    }

    void add_kernels(x64::Module& module) override {
        map_.add_kernels(module);
        writer_.add_kernels(module);
        if (sums_) sums_->add_kernels(module);
    }

    void copy_words(Buffers buffers, std::span<const Dim> outer, Range rows, Range columns,
                    std::byte* to) const {
        const Layout& words = words_.value();
        const Packing& packing = dst_.packing.value();
        Dim offset = 0;
        for (int axis = 0, next = 0; axis < words.rank(); ++axis)
            if (axis != packing.k_axis && axis != packing.n_axis)
                offset += words.axes[axis].offset(outer[next++]);
        read_patch(buffers[words_buffer_],
                   {words.type,
                    offset,
                    words.axes[packing.k_axis],
                    words.axes[packing.n_axis],
                    {rows.begin / word_.depth, rows.end / word_.depth},
                    columns},
                   to, n_.block_size() * word_.bytes());
    }

    void pack_strip(Buffers buffers, std::span<const Dim> outer, Dim column,
                    const Workspace& workspace) const {
        const Range columns{column, std::min(column + n_.block_size(), n_.size)};
        const bool is_narrow = columns.size() < n_.block_size();
        const Dim first = outer_.layout.offset(outer) + n_.offset(column);
        std::byte* const strip = buffers[0] + word_.bytes(first);
        const x64::Cursor tile{tile_.in(workspace.scratch), tile_row_bytes()};
        const Dim most_rows = words_ ? Dim{words_together} * word_.depth : tile_rows;
        for (Dim row = 0; row < k_.size; row += most_rows) {
            const Dim rows = std::min(most_rows, k_.size - row);
            std::byte* const words = strip + word_.bytes(row * n_.block_size());
            if (is_narrow) std::memset(words, 0, word_.bytes(round_up(rows, word_.depth) * n_.block_size()));
            if (words_) {
                copy_words(buffers, outer, {row, row + rows}, columns, words);
                continue;
            }
            map_.run(buffers, outer, {row, row + rows}, columns, workspace, tile);
            writer_.write(tile, rows, columns.size(), words, workspace.spills);
        }
        const Dim written = round_up(k_.size, word_.depth);
        std::memset(strip + word_.bytes(written * n_.block_size()), 0,
                    word_.bytes((k_.padded_size() - written) * n_.block_size()));
        if (!sums_) return;
        auto* const sums = reinterpret_cast<std::int32_t*>(
            buffers[0] + dst_.appendix_offset() + first / k_.padded_size() * bytes_of(DataType::s32));
        if (is_narrow) std::memset(sums, 0, n_.block_size() * sizeof *sums);
        sums_->run(strip, k_.size, columns.size(), nullptr, sums, false, workspace.spills);
    }

    Layout dst_;
    Axis k_;
    Axis n_;
    Word word_;
    PanelWidths widths_;
    /// The other axes of dst.
    struct {
        Dims dims;
        Layout layout;
    } outer_;
    LoweredEpilogue epilogue_;
    TileMap map_;
    PanelWriter writer_;
    ScratchArea<> tile_;
    std::optional<ColumnSums> sums_;
    /// A src that only needs its words moved.
    std::optional<Layout> words_;
    int words_buffer_ = 0;
};

}  // namespace

std::unique_ptr<Executable> plan_packing(const x64::Target& target, const Epilogue& epilogue) {
    return std::make_unique<Pack>(target, epilogue.dst, epilogue.dst.packing.value(),
                                  ir::build_epilogue(epilogue, std::nullopt),
                                  epilogue.only_copies() ? &epilogue.source.value() : nullptr);
}

}  // namespace epifuse::cpu
