#include "cpu/schedules/strided_rows.hpp"

#include <fmt/core.h>

namespace epifuse::cpu {
namespace {

constexpr Dim rows_in_a_piece = TileMap::piece_width;
/// A lane adds that many elements one after the other, which bounds the error of a sum.
constexpr Dim elements_in_a_call = 64;

/// Few enough for the level-2 cache.
Dim pieces_in_a_strip(Dim row_length) { return std::max<Dim>(16384 / (row_length * rows_in_a_piece), 1); }

}  // namespace

bool StridedRows::suits(const x64::Target& target, const Epilogue& epilogue) {
    const Dims sizes = epilogue.dst.dims();
    const Axis last = epilogue.dst.axes.back().simplified();
    // A rotation reads its neighbours in memory, and dynamic scales belong to blocks of lanes.
    return product(Dims(sizes.begin() + epilogue.row_axis + 1, sizes.end())) >= target.lanes() / 2 &&
           last.size > 1 && last.blocks.empty() && last.stride == 1 &&
           epilogue.dst_scale_mode == quantization_mode::static_sazp &&
           std::ranges::count(epilogue.program.steps, Program::Step::Kind::rotation, &Program::Step::kind) ==
               0;
}

StridedRows::StridedRows(const x64::Target& target, const RowStages& stages)
    : Executable(target), dst_(stages.passes.back().dst) {
    const int row_axis = stages.passes.back().row_axis;
    const std::vector<int> order = natural_order(dst_.rank());
    PassViews all(*this, stages, order);
    AxisSet lane_axes = axis_bit(order.back());
    for (int axis = dst_.rank() - 2; axis > row_axis && all.join(axis); --axis) lane_axes |= axis_bit(axis);
    // The kernels' rows walk along the program's, so the axes that did not join the lanes become outer ones.
    for (std::vector<View>& views : all.views)
        for (View& view : views)
            if (auto& axes = view.layout.axes; !view.is_local())
                std::rotate(axes.begin() + row_axis, axes.begin() + row_axis + 1, axes.end() - 1);
    outer_ = all.sizes();
    side_by_side_ = outer_.back();
    row_length_ = outer_.end()[-2];
    outer_.resize(outer_.size() - 2);

    for (std::size_t pass = 0; pass < all.graphs.size(); ++pass) {
        std::vector<Partials> partials =
            place_partials(*this, all.graphs[pass], order, all.views[pass], {row_length_, elements_in_a_call},
                           {side_by_side_, rows_in_a_piece});
        passes_.emplace_back(*this, all.graphs[pass], std::move(partials), std::move(all.views[pass]),
                             TileMap::Shape{axis_bit(row_axis),
                                            lane_axes,
                                            {{side_by_side_, side_by_side_}},
                                            rows_in_a_piece,
                                            elements_in_a_call * rows_in_a_piece,
                                            elements_in_a_call});
    }
    padding_.emplace(*this, all.graphs.back(), order.back(), 0);
    reductions_.emplace(*this, passes_.back().partials);
}

void StridedRows::add_kernels(x64::Module& module) {
    for (RowPass& pass : passes_) pass.map.add_kernels(module);
    reductions_.value().add_kernels(module);
}

std::string StridedRows::explain() const {
    return explain_passes(passes_, dst_, fmt::format("rows of {}, one in each lane", row_length_));
}

int StridedRows::threads_worth_waking() const {
    return threads_for_passes(
        passes_, real(product(outer_) * row_length_) * real(ceil_div(side_by_side_, target().lanes())));
}

void StridedRows::run_strip(Dim matrix, Range rows, const Workspace& workspace) const {
    const auto outer = unravel(matrix, outer_);
    const Dim first = matrix * side_by_side_;
    for (const RowPass& pass : passes_) {
        pass.map.run(workspace.buffers, std::span(outer).first(outer_.size()), {0, row_length_}, rows,
                     workspace);
        if (&pass != &passes_.back()) pass.fold(workspace.buffers, {first + rows.begin, first + rows.end});
    }
}

void StridedRows::run(Buffers buffers) const {
    const int threads = threads_worth_waking();
    // The reductions may take more threads than the passes.
    get_scratch(threads);
    const Dim across = ceil_div(side_by_side_, rows_in_a_piece);
    const Dim pieces = product(outer_) * across;
    const auto parts = static_cast<int>(std::min<Dim>(threads, pieces));
    run_parts(buffers, parts, [&](int part, const Workspace& workspace) {
        for (Range left = share(pieces, parts, part); !left.empty();) {
            const Dim first = left.begin % across;
            const Dim count = std::min({pieces_in_a_strip(row_length_), left.size(), across - first});
            run_strip(left.begin / across,
                      {first * rows_in_a_piece, std::min((first + count) * rows_in_a_piece, side_by_side_)},
                      workspace);
            left.begin += count;
        }
        padding_.value().run(buffers, part, parts);
    });
    reductions_.value().finish(buffers, threads);
}

}  // namespace epifuse::cpu
