#include "cpu/product/column_sums.hpp"

namespace epifuse::cpu {
namespace {

template <std::uint32_t word>
constexpr auto repeated = [] {
    std::array<std::uint32_t, 64> row{};
    row.fill(word);
    return row;
}();

}  // namespace

const std::byte* operand_of_ones(const Arithmetic& arithmetic) {
    const int depth = arithmetic.operand.depth;
    const auto& row = depth == 4 ? repeated<0x01010101> : depth == 2 ? repeated<0x00010001> : repeated<1>;
    return reinterpret_cast<const std::byte*>(row.data());
}

ColumnSums::ColumnSums(const x64::Target& target, const Arithmetic& arithmetic, DataType weights, Word stored,
                       Dim columns, Dim panel, std::optional<Factors> factors)
    : arithmetic_(arithmetic),
      stored_(stored),
      panel_(panel),
      widths_(columns, panel),
      factors_(factors),
      decode_(decode_graph(target, arithmetic, weights, stored)) {}

void ColumnSums::add_kernels(x64::Module& module) {
    for (int variant = 0; variant < widths_.variants(); ++variant)
        module.add(x64::TileSpec{.product = arithmetic_.product,
                                 .rows = factors_ ? factors_->rows : 1,
                                 .lanes = widths_.lanes(variant),
                                 .src_row_stride = factors_ ? factors_->row_stride : 0,
                                 .src_step = factors_ ? arithmetic_.operand.bytes() : 0,
                                 .decode = &decode_,
                                 .weights_step = panel_ * stored_.bytes(),
                                 .steps_per_turn = std::max(4 * arithmetic_.operand.depth / stored_.depth, 1),
                                 .sums_row_stride = panel_ * bytes_of(DataType::s32)},
                   kernels_[variant]);
}

void ColumnSums::run(const std::byte* strip, Dim depth, Dim width, const std::byte* factors,
                     std::int32_t* sums, bool resume, std::byte* spills) const {
    const x64::Tap tap{};
    x64::TileCall call{.src = factors_ ? factors : operand_of_ones(arithmetic_),
                       .weights = strip,
                       .taps = &tap,
                       .taps_end = &tap + 1,
                       .steps = ceil_div(depth, stored_.depth),
                       .tiles = 1,
                       .sums = reinterpret_cast<std::byte*>(sums),
                       .resume = resume,
                       .spills = spills};
    kernels_[widths_.variant(width)](&call);
}

}  // namespace epifuse::cpu
