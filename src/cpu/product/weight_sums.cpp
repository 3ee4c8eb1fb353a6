#include "cpu/product/weight_sums.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <epifuse/arguments.hpp>

#include "cpu/product/taps.hpp"

namespace epifuse::cpu {
namespace {

constexpr auto no_offset = [](int, Dim) { return Dim{0}; };

template <class Word>
void add_row(std::uint32_t* __restrict sum, const Word* __restrict row, Dim columns) {
#pragma omp simd
    for (Dim column = 0; column < columns; ++column) sum[column] += row[column];
}

const std::byte* bytes(const void* data) { return static_cast<const std::byte*>(data); }

}  // namespace

WeightSums::WeightSums(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
                       const Blocking& blocking, const WeightsReader& weights, const Finisher& finisher)
    : problem_(problem),
      arithmetic_(arithmetic),
      blocking_(blocking),
      weights_(weights),
      finisher_(finisher),
      is_needed_(finisher.needs(ir::Provided::sum_of_weights) ||
                 finisher.needs(ir::Provided::sum_of_gate_weights)),
      digits_(problem.has_zero_point_per_k ? 4 : 1),
      digit_row_bytes_(arithmetic.operand.bytes(round_up(blocking.block_depth, weights.form().word.depth))) {
    if (!is_needed_) return;
    tap_columns_ = owner.reserve<std::uint32_t>(problem.rows().window.taps * blocking.panel);
    table_ = owner.reserve<std::uint32_t>((problem.rows().has_borders() ? blocking.block_rows : 1) *
                                          blocking.panel);
    table_key_ = owner.reserve<TableKey>(1);
    counts_ = owner.reserve<std::uint32_t>(blocking.block_rows);
    std::optional<ColumnSums::Factors> factors;
    if (problem.has_zero_point_per_k) {
        zero_points_buffer_ = owner.buffer_of(EPIFUSE_ARG_ATTR_ZERO_POINTS | EPIFUSE_ARG_SRC);
        digit_rows_ = owner.reserve(digits_ * digit_row_bytes_);
        factors = {digits_, digit_row_bytes_};
    } else if (problem.packed && problem.packed->sums_offset && is_int8(problem.weights_type)) {
        return;
    }
    column_sums_.emplace(owner.target(), arithmetic, problem.weights_type, weights.form().word,
                         problem.n.size, blocking.panel, factors);
    // A product may still be finishing the panel before a pass.
    slot_count_ = (blocking.pass_panels + 1) * problem.weight_sets;
    slots_ = owner.reserve<std::int32_t>(slot_count_ * problem.taps() * digits_ * blocking.panel);
    keys_ = owner.reserve<PanelKey>(slot_count_);
}

void WeightSums::add_kernels(x64::Module& module) {
    if (column_sums_) column_sums_->add_kernels(module);
}

void WeightSums::start(const Workspace& workspace) const {
    if (is_needed_) *table_key_.in(workspace.scratch) = {};
    if (column_sums_) std::fill_n(keys_.in(workspace.scratch), slot_count_, PanelKey{});
}

std::uint32_t WeightSums::factor(Buffers buffers, Dim channel) const {
    return reinterpret_cast<const std::uint32_t*>(buffers[zero_points_buffer_])[channel] +
           arithmetic_.src_shift;
}

void WeightSums::write_digits(const PanelBlock& panel, std::byte* digits) const {
    const Dim field_bytes = arithmetic_.operand.bytes(1);
    const bool are_signed = arithmetic_.product != x64::Product::u8_by_s8_quads;
    std::memset(digits, 0, digits_ * digit_row_bytes_);
    for (Dim k = 0; k < panel.depth.size(); ++k) {
        std::uint32_t rest = factor(panel.buffers, panel.group * problem_.k.size + panel.depth.begin + k);
        for (std::byte* field = digits + k * field_bytes;
             rest != 0 && field < digits + digits_ * digit_row_bytes_; field += digit_row_bytes_) {
            const auto digit = static_cast<std::uint32_t>(are_signed ? static_cast<std::int8_t>(rest)
                                                                     : static_cast<std::uint8_t>(rest));
            std::memcpy(field, &digit, field_bytes);
            rest = (rest - digit) >> 8;
        }
    }
}

const std::int32_t* WeightSums::add(const RowBlock& block, const PanelBlock& panel, const std::byte* weights,
                                    const Workspace& workspace) const {
    if (!column_sums_) return is_needed_ ? weights_.source().packed_sums(block, panel) : nullptr;
    const Dim taps = problem_.taps();
    const Dim tap_size = digits_ * blocking_.panel;
    const Dim slot = panel.index % slot_count_;
    std::int32_t* const sums = slots_.in(workspace.scratch) + slot * taps * tap_size;
    PanelKey& held = keys_.in(workspace.scratch)[slot];
    const PanelKey key{weights_.source().matrix_number(block), panel.index};
    if (held == key) return sums;

    const bool is_finished = panel.depth.end == problem_.k.size;
    held = is_finished ? key : PanelKey{};
    std::byte* const digits = digit_rows_.in(workspace.scratch);
    if (digits_ > 1) write_digits(panel, digits);
    for (Dim tap = 0; tap < taps; ++tap) {
        column_sums_->run(weights + weights_.tap_offset(tap), panel.depth.size(), panel.columns.size(),
                          digits, sums + tap * tap_size, panel.depth.begin > 0, workspace.spills);
        auto* const lowest = reinterpret_cast<std::uint32_t*>(sums + tap * tap_size);
        for (int digit = 1; is_finished && digit < digits_; ++digit)
            for (Dim column = 0; column < panel.columns.size(); ++column)
                lowest[column] += lowest[digit * blocking_.panel + column] << (8 * digit);
    }
    return sums;
}

void WeightSums::provide(const Piece& piece, const std::int32_t* tap_sums, const std::int32_t* gate_tap_sums,
                         const Workspace& workspace) const {
    using enum ir::Provided;
    if (!is_needed_) return;
    const Line line = piece.block.line(piece.line);
    for (const auto& [what, sums] :
         {std::pair(sum_of_weights, tap_sums), {sum_of_gate_weights, gate_tap_sums}})
        if (finisher_.needs(what))
            finisher_.provided(what, workspace) = of_weights(sums, piece, line, workspace);
    if (finisher_.needs(sum_of_ones))
        finisher_.provided(sum_of_ones, workspace) =
            of_ones(piece.panel.group, line, {piece.rows.begin, piece.block.rows.end}, workspace);
}

x64::Cursor WeightSums::of_weights(const std::int32_t* tap_sums, const Piece& piece,
                                   std::span<const Dim> line, const Workspace& workspace) const {
    const bool varies_by_row = problem_.rows().has_borders();
    const Range rows = piece.block.rows;
    TableKey key{piece.panel.index, {}, varies_by_row ? rows : Range{}};
    for_each_tap_row(problem_, line, no_offset, [&](Dim tap, Dim) {
        key.taps = {key.taps.empty() ? tap : key.taps.begin, tap + 1};
    });
    if (problem_.taps() == 1 && !key.taps.empty() && !varies_by_row) return {bytes(tap_sums), 0};
    if (std::exchange(*table_key_.in(workspace.scratch), key) != key)
        fill_table(tap_sums, line, varies_by_row ? rows : Range{rows.begin, rows.begin + 1}, workspace);
    const Dim row_bytes = varies_by_row ? blocking_.panel * 4 : 0;
    return {bytes(table_.in(workspace.scratch)) + (piece.rows.begin - rows.begin) * row_bytes, row_bytes};
}

void WeightSums::fill_table(const std::int32_t* tap_sums, std::span<const Dim> line, Range rows,
                            const Workspace& workspace) const {
    const Dim width = blocking_.panel;
    const Window& window = problem_.rows().window;
    std::uint32_t* const columns = tap_columns_.in(workspace.scratch);
    std::fill_n(columns, window.taps * width, 0);
    for_each_tap_row(problem_, line, no_offset, [&](Dim first, Dim) {
        for (Dim tap = 0; tap < window.taps; ++tap)
            add_row(columns + tap * width, tap_sums + (first + tap) * digits_ * width, width);
    });

    std::uint32_t* sums = table_.in(workspace.scratch);
    Range previous{-1, -1};
    for (Dim row = rows.begin; row < rows.end; ++row, sums += width) {
        const Range inside = window.taps_inside(row, problem_.rows().src.size);
        if (std::exchange(previous, inside) == inside) {
            std::copy_n(sums - width, width, sums);
            continue;
        }
        std::fill_n(sums, width, 0);
        for (Dim tap = inside.begin; tap < inside.end; ++tap) add_row(sums, columns + tap * width, width);
    }
}

x64::Cursor WeightSums::of_ones(Dim group, std::span<const Dim> line, Range rows,
                                const Workspace& workspace) const {
    auto per_tap = static_cast<std::uint32_t>(digits_ > 1 ? 0 : problem_.k.size);
    for (Dim k = 0; digits_ > 1 && k < problem_.k.size; ++k)
        per_tap += factor(workspace.buffers, group * problem_.k.size + k);
    std::uint32_t per_column = 0;
    for_each_tap_row(problem_, line, no_offset, [&](Dim, Dim) { per_column += per_tap; });

    const bool varies_by_row = problem_.rows().has_borders();
    std::uint32_t* const counts = counts_.in(workspace.scratch);
    for (Dim row = 0; row < (varies_by_row ? rows.size() : 1); ++row)
        counts[row] =
            per_column *
            static_cast<std::uint32_t>(
                problem_.rows().window.taps_inside(rows.begin + row, problem_.rows().src.size).size());
    return {bytes(counts), varies_by_row ? 4 : 0};
}

}  // namespace epifuse::cpu
