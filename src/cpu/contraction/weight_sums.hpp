// The sums that take src's zero point out of an integer accumulator. A tap that falls in the spatial padding
// has no term in the accumulator, so it has none here: that makes borders right for any zero point.
#pragma once

#include "cpu/column_sums.hpp"
#include "cpu/contraction/weights_reader.hpp"

namespace epifuse::cpu {

class WeightSums {
public:
    WeightSums(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
               const Blocking& blocking, const WeightsReader& weights);

    void add_kernels(x64::Module& module);
    void start(const Workspace& workspace) const;

    /// Takes in one block of a panel's depth, and returns each tap's sums so far.
    const std::int32_t* add(Buffers buffers, const RowBlock& block, const PanelBlock& panel,
                            const std::byte* weights, const Workspace& workspace) const;

    /// `ir::Provided::sum_of_weights` for rows of a line, from a panel's finished sums.
    x64::Cursor of_weights(const std::int32_t* tap_sums, const PanelBlock& panel, std::span<const Dim> line,
                           Range rows, const Workspace& workspace) const;
    /// `ir::Provided::sum_of_ones`.
    x64::Cursor of_ones(Buffers buffers, Dim group, std::span<const Dim> line, Range rows,
                        const Workspace& workspace) const;

private:
    /// Most lines of an image have the same taps, and so the same table.
    struct TableKey {
        Dim panel = -1;
        Range taps{};
        Range rows{};

        bool operator==(const TableKey&) const = default;
    };

    /// src's zero point and shift, for a channel.
    std::uint32_t factor(Buffers buffers, Dim channel) const;
    void write_digits(Buffers buffers, const PanelBlock& panel, std::byte* digits) const;
    void fill_table(const std::int32_t* tap_sums, std::span<const Dim> line, Range rows,
                    const Workspace& workspace) const;

    const Contraction& problem_;
    const Arithmetic& arithmetic_;
    const Blocking& blocking_;
    const WeightsReader& weights_;

    /// A zero point for each k is an s32, so it goes through the 8-bit kernel as four digits.
    int digits_;
    int zero_points_buffer_ = 0;
    Dim digit_row_bytes_;
    ScratchArea<> digit_rows_;

    std::optional<ColumnSums> column_sums_;  ///< Unless packed weights have them.
    ScratchArea<std::int32_t> slots_;
    ScratchArea<PanelKey> keys_;

    ScratchArea<std::uint32_t> tap_columns_;
    ScratchArea<std::uint32_t> table_;
    ScratchArea<TableKey> table_key_;
    ScratchArea<std::uint32_t> counts_;
};

}  // namespace epifuse::cpu
