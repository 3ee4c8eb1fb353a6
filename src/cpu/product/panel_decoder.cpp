#include "cpu/product/panel_decoder.hpp"

#include "cpu/product/panel_writer.hpp"

namespace epifuse::cpu {

PanelDecoder::PanelDecoder(const x64::Target& target, const Arithmetic& arithmetic, Dim panel, Dim factor_run,
                           DataType weights, Word stored, FactorRows factors)
    : panel_(panel),
      factor_run_(factor_run),
      stored_(stored),
      factor_rows_(factors.count()),
      graph_(decode_graph(target, arithmetic, weights, stored, factors)) {}

void PanelDecoder::add_kernel(x64::Module& module) {
    std::vector maps(graph_.tensors.size(), contiguous_lanes(module.target(), panel_, 4));
    maps[0] = contiguous_lanes(module.target(), panel_, stored_.bytes());
    const auto lanes = static_cast<int>(panel_);
    module.add(x64::TileGraph{&graph_, staging_rows, staging_lanes, lanes, lanes, maps}, kernel_);
}

void PanelDecoder::run(const std::byte* from, Dim depth, std::byte* to, x64::Cursor factors,
                       std::byte* spills) const {
    const Dim row_bytes = panel_ * 4;
    const Dim outputs = std::ssize(graph_.tensors) - 1 - factor_rows_;
    std::array<x64::Cursor, 1 + 2 + deepest_word> cursors{{{from, panel_ * stored_.bytes()}}};
    for (Dim output = 0; output < outputs; ++output)
        cursors[1 + factor_rows_ + output] = {to + output * row_bytes, outputs * row_bytes};

    // Where each word has its own factors, the kernel walks the table itself.
    const bool is_one_call = factor_rows_ == 0 || factor_run_ == stored_.depth;
    const Dim run = is_one_call ? depth : factor_run_;
    for (Dim done = 0; done < depth; done += run, factors.data += factors.row_stride) {
        for (int row = 0; row < factor_rows_; ++row)
            cursors[1 + row] = {factors.data + row * row_bytes, is_one_call ? factors.row_stride : 0};
        kernel_(cursors.data(), ceil_div(std::min(run, depth - done), stored_.depth), spills);
    }
}

}  // namespace epifuse::cpu
