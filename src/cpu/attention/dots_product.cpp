// For a few queries, as in decoding. Memory sets the pace, so keys and values stream past once, and are
// decoded in registers.
#include <cstring>

#include "cpu/attention/cache_reader.hpp"
#include "cpu/attention/product.hpp"
#include "cpu/product/operand_graphs.hpp"
#include "cpu/product/vectors/tile_kernels.hpp"

namespace epifuse::cpu {
namespace {

ir::Graph widening(const x64::Target& target, DataType type) {
    return decode_graph(target, in_f32, type, {1, bits_of(type)});
}

/// The elements of a value that one kernel sums, for that many queries.
Dim widest_strip(const x64::Target& target, Dim queries) {
    const auto vectors =
        static_cast<Dim>(std::bit_floor<std::uint64_t>((target.registers() - 2) / (queries + 1)));
    return target.lanes() * (queries == 1 ? 8 : std::min<Dim>(vectors, x64::vectors_decoded_together));
}

class DotsProduct final : public AttentionProduct {
public:
    DotsProduct(Executable& owner, const Attention& problem, const AttentionForm& form,
                const Sequences& sequences)
        : problem_(problem),
          form_(form),
          query_stride_(in_odd_lines(problem.key_size() * 4)),
          strip_(widest_strip(owner.target(), form.widths().full)),
          strips_(problem.value_size(), strip_),
          queries_(RowMover::reading(owner, EPIFUSE_ARG_QUERIES, problem.queries, form.order_of_rows(),
                                     DataType::f32)),
          keys_(owner, EPIFUSE_ARG_KEYS, problem.keys, sequences, form.block),
          values_(owner, EPIFUSE_ARG_VALUES, problem.values, sequences, form.block),
          decode_query_(widening(owner.target(), DataType::f32)),
          decode_key_(widening(owner.target(), keys_.type())),
          decode_value_(widening(owner.target(), values_.type())) {}

    void add_kernels(x64::Module& module) override {
        queries_.add_kernels(module);
        keys_.add_kernels(module);
        values_.add_kernels(module);
        const PanelWidths widths = form_.widths();
        for (int variant = 0; variant < widths.variants(); ++variant) {
            by_keys_[variant].add(module, scores_spec(widths.lanes(variant)), std::nullopt);
            for (int strip = 0; strip < strips_.variants(); ++strip)
                module.add(values_spec(widths.lanes(variant), strips_.lanes(strip)),
                           by_values_[variant][strip]);
        }
    }

    SumsShape sums_shape() const override {
        return {true, form_.panel, round_up(problem_.value_size(), cache_line / 4)};
    }
    Dim query_bytes() const override { return form_.panel * query_stride_; }

    void stage_queries(const QueryPanel& panel, std::byte* to, const Workspace& workspace) const override {
        queries_.run(panel.outer, {panel.lanes.begin, panel.lanes.begin + panel.live}, {to, query_stride_},
                     workspace);
        std::memset(to + panel.live * query_stride_, 0, (panel.lanes.size() - panel.live) * query_stride_);
    }

    void stage_block(const KeyRange& block, const Workspace& workspace) const override {
        keys_.stage(block, workspace);
        values_.stage(block, workspace);
    }

    void score(const QueryPanel& panel, const std::byte* queries, const KeyRange& keys, std::byte* products,
               const Workspace& workspace) const override {
        x64::TileCall call{
            .weights = queries, .taps = &x64::only_tap, .sums = products, .spills = workspace.spills};
        keys_.for_each_part(keys, workspace, [&](const CacheReader::Rows& rows) {
            call.src = rows.data;
            call.prefetch_distance = rows.to_prefetched;
            by_keys_[form_.widths().variant(panel.lanes.size())].run(call, rows.count);
        });
    }

    void add_values(const QueryPanel& panel, const std::byte* weights, const KeyRange& keys, float* sums,
                    const Workspace& workspace) const override {
        const auto& kernels = by_values_[form_.widths().variant(panel.lanes.size())];
        values_.for_each_part(keys, workspace, [&](const CacheReader::Rows& rows) {
            for (Dim column = 0; column < problem_.value_size(); column += strip_) {
                x64::TileCall call{.src = weights + rows.before * form_.score_row_bytes(),
                                   .weights = rows.data + bytes_of(values_.type(), column),
                                   .taps = &x64::only_tap,
                                   .taps_end = &x64::only_tap + 1,
                                   .steps = rows.count,
                                   .tiles = 1,
                                   .sums = reinterpret_cast<std::byte*>(sums + column),
                                   .resume = true,
                                   .prefetch_distance = rows.to_prefetched,
                                   .spills = workspace.spills};
                kernels[strips_.variant(std::min(strip_, problem_.value_size() - column))](&call);
            }
        });
    }

private:
    x64::TileSpec scores_spec(int queries) const {
        return {.product = x64::Product::f32,
                .form = x64::TileForm::dots,
                .rows = 4,
                .lanes = queries,
                .depth = problem_.key_size(),
                .src_row_stride = keys_.row_bytes(),
                .decode_src = &decode_key_,
                .decode = &decode_query_,
                .weights_step = query_stride_,
                .prefetch = {.follows_reads = keys_.is_in_place()},
                .sums_row_stride = form_.score_row_bytes()};
    }

    x64::TileSpec values_spec(int queries, int columns) const {
        return {.product = x64::Product::f32,
                .rows = queries,
                .lanes = columns,
                .src_row_stride = 4,
                .src_step = form_.score_row_bytes(),
                .decode = &decode_value_,
                .weights_step = values_.row_bytes(),
                .weights_are_padded = false,
                .steps_per_turn = 4,
                .prefetch = {.follows_reads = values_.is_in_place()},
                .sums_row_stride = sums_shape().row_floats * 4};
    }

    const Attention& problem_;
    const AttentionForm& form_;
    Dim query_stride_;
    Dim strip_;
    PanelWidths strips_;
    RowMover queries_;
    CacheReader keys_;
    CacheReader values_;
    ir::Graph decode_query_;
    ir::Graph decode_key_;
    ir::Graph decode_value_;
    std::array<TileKernels, 2> by_keys_;
    std::array<std::array<x64::TileKernel, 2>, 2> by_values_{};
};

}  // namespace

std::unique_ptr<AttentionProduct> make_dots_product(Executable& owner, const Attention& problem,
                                                    const AttentionForm& form, const Sequences& sequences) {
    return std::make_unique<DotsProduct>(owner, problem, form, sequences);
}

}  // namespace epifuse::cpu
