#include "cpu/attention/softmax.hpp"

#include "cpu/product/panel_writer.hpp"
#include "cpu/tiles/views.hpp"
#include "ir/softmax.hpp"

namespace epifuse::cpu {
namespace {

/// The scores come first. After the program's tensors come the largest scores, and then the products.
std::vector<View> score_views(Executable& owner, const ir::BoundGraph& scores, const AttentionForm& form) {
    std::vector<int> order = form.order_of_rows();
    std::swap(order[2], order[3]);
    std::vector<View> views = views_of(owner, scores, order);
    views.front() = local_view(DataType::f32);
    views.insert(views.end(), 2, local_view(DataType::f32));
    return views;
}

x64::Cursor one_row(const float* values) { return {reinterpret_cast<const std::byte*>(values), 0}; }

}  // namespace

BlockSoftmax::BlockSoftmax(Executable& owner, const ir::BoundGraph& scores, const AttentionForm& form)
    : form_(form),
      keys_side_by_side_(std::max<Dim>(owner.target().lanes() / form.panel, 1)),
      scores_(ir::with_largest(scores.graph, Attention::key_axis), owner.target(), false),
      weights_(lower(ir::softmax_weights(form.is_in_pairs()), owner.target())),
      views_(score_views(owner, scores, form)),
      operands_(owner, views_, form.panel, 1, form.block * round_up(form.panel, owner.target().lanes())) {
    if (std::optional<ir::Graph> condition = ir::is_masked(scores.graph))
        is_masked_.emplace(owner, std::move(*condition), views_);
}

void BlockSoftmax::add_kernels(x64::Module& module) {
    const PanelWidths widths = form_.widths();
    const std::vector contiguous(weights_.tensors.size(),
                                 contiguous_lanes(module.target(), widest_query_panel, 4));
    for (int variant = 0; variant < widths.variants(); ++variant) {
        const int lanes = widths.lanes(variant);
        module.add(x64::TileGraph{&scores_.graph(), axis_bit(Attention::key_axis), axis_bit(form_.lane_axis),
                                  lanes, lanes, operands_.lane_maps()},
                   score_kernels_[variant]);
        const int all_lanes = keys_side_by_side_ > 1 ? module.target().lanes() : lanes;
        module.add(x64::TileGraph{&weights_, staging_rows, staging_lanes, all_lanes, all_lanes, contiguous},
                   weight_kernels_[variant]);
    }
}

std::string BlockSoftmax::explain() const {
    return (is_masked_ ? "  masked keys are skipped\n" : "") + explain_staging(operands_, scores_.graph()) +
           scores_.explain({});
}

Range BlockSoftmax::unmasked(const QueryPanel& panel, Range keys, const Workspace& workspace) const {
    if (!is_masked_ || keys.empty()) return keys;
    return is_masked_->trim(workspace.buffers,
                            {panel.outer, keys, {panel.lanes.begin, panel.lanes.begin + panel.live}, 0},
                            form_.granule, workspace);
}

PerQuery BlockSoftmax::score(const QueryPanel& panel, Range keys, std::byte* products,
                             const Workspace& workspace) const {
    PerQuery largest;
    x64::Cursor* const cursors = operands_.cursors(workspace);
    cursors[0] = cursors[views_.size() - 1] = {products, form_.score_row_bytes()};
    cursors[views_.size() - 2] = one_row(largest.data());
    operands_.open(workspace.buffers, {panel.outer, keys, panel.lanes, panel.lanes.size(), keys.size()},
                   workspace);
    score_kernels_[form_.widths().variant(panel.lanes.size())](cursors, keys.size(), workspace.spills);
    return largest;
}

PerQuery BlockSoftmax::weigh(const QueryPanel& panel, Dim keys, std::byte* scores, const float* references,
                             const Workspace& workspace) const {
    const Dim together = form_.is_in_pairs() ? 2 : keys_side_by_side_;
    const Dim padded = round_up(keys, std::max(together, form_.depth));
    std::fill_n(reinterpret_cast<float*>(scores) + keys * form_.panel, (padded - keys) * form_.panel,
                -INFINITY);
    PerQuery repeated;
    for (Dim key = 0; key < keys_side_by_side_; ++key)
        std::copy_n(references, form_.panel, &repeated[key * form_.panel]);

    const Dim row_bytes = form_.score_row_bytes();
    PerQuery totals;
    std::array<x64::Cursor, ir::second_scores_tensor + 1> cursors;
    cursors[ir::weights_tensor] = {scores, keys_side_by_side_ * row_bytes};
    cursors[ir::largest_tensor] = one_row(repeated.data());
    cursors[ir::total_tensor] = one_row(totals.data());
    cursors[ir::scores_tensor] = {scores, together * row_bytes};
    cursors[ir::second_scores_tensor] = {scores + row_bytes, together * row_bytes};
    weight_kernels_[form_.widths().variant(panel.lanes.size())](cursors.data(), padded / together,
                                                                workspace.spills);
    for (Dim key = 1; key < keys_side_by_side_; ++key)
        for (Dim lane = 0; lane < form_.panel; ++lane) totals[lane] += totals[key * form_.panel + lane];
    return totals;
}

}  // namespace epifuse::cpu
