// The sums that take src's zero point out of an integer accumulator. A tap that falls in the spatial padding
// has no term in the accumulator, so it has none here: that makes borders right for any zero point.
#pragma once

#include "cpu/finish/finisher.hpp"
#include "cpu/product/column_sums.hpp"
#include "cpu/product/weights_reader.hpp"

namespace epifuse::cpu {

class WeightSums {
public:
    /// It does nothing unless `finisher` needs such sums.
    WeightSums(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
               const Blocking& blocking, const WeightsReader& weights, const Finisher& finisher);

    void add_kernels(x64::Module& module);
    void start(const Workspace& workspace) const;
    /// Into scratch memory, and not ahead by the packing.
    bool are_computed() const { return column_sums_.has_value(); }

    /// Takes in one block of a panel's depth, and returns each tap's sums so far.
    const std::int32_t* add(const RowBlock& block, const PanelBlock& panel, const std::byte* weights,
                            const Workspace& workspace) const;

    /// Gives the finisher the sums of weights and of ones, from the start of a piece to the end of its line.
    /// `add` returned the sums of the taps at the end of K.
    void provide(const Piece& piece, const std::int32_t* tap_sums, const std::int32_t* gate_tap_sums,
                 const Workspace& workspace) const;

private:
    /// Most lines of an image have the same taps, and so the same table.
    struct TableKey {
        Dim panel = -1;
        Range taps{};
        Range rows{};

        bool operator==(const TableKey&) const = default;
    };

    x64::Cursor of_weights(const std::int32_t* tap_sums, const Piece& piece, std::span<const Dim> line,
                           const Workspace& workspace) const;
    x64::Cursor of_ones(Dim group, std::span<const Dim> line, Range rows, const Workspace& workspace) const;
    /// src's zero point and shift, for a channel.
    std::uint32_t factor(Buffers buffers, Dim channel) const;
    void write_digits(const PanelBlock& panel, std::byte* digits) const;
    void fill_table(const std::int32_t* tap_sums, std::span<const Dim> line, Range rows,
                    const Workspace& workspace) const;

    const Contraction& problem_;
    Arithmetic arithmetic_;
    const Blocking& blocking_;
    const WeightsReader& weights_;
    const Finisher& finisher_;
    bool is_needed_;

    /// A zero point for each k is an s32, so it goes through the 8-bit kernel as four digits.
    int digits_;
    int zero_points_buffer_ = 0;
    Dim digit_row_bytes_;
    ScratchArea<> digit_rows_;

    std::optional<ColumnSums> column_sums_;  ///< Unless packed weights have them.
    Dim slot_count_ = 0;
    ScratchArea<std::int32_t> slots_;
    ScratchArea<PanelKey> keys_;

    ScratchArea<std::uint32_t> tap_columns_;
    ScratchArea<std::uint32_t> table_;
    ScratchArea<TableKey> table_key_;
    ScratchArea<std::uint32_t> counts_;
};

}  // namespace epifuse::cpu
