// For many queries. They fill the lanes of both multiplications, and keys and values are staged for them.
#include <cstring>

#include "cpu/attention/multiplier.hpp"
#include "cpu/attention/product.hpp"
#include "cpu/attention/row_mover.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

class WideProduct final : public AttentionProduct {
public:
    WideProduct(Executable& owner, const Attention& problem, const AttentionForm& form,
                const Sequences& sequences)
        : problem_(problem),
          form_(form),
          sequences_(sequences),
          type_(form.is_in_pairs() ? DataType::bf16 : DataType::f32),
          key_stride_(in_odd_lines(words_in(problem.key_size()) * 4)),
          value_stride_(in_odd_lines(bytes_of(type_, problem.value_size()))),
          column_stride_(in_odd_lines(bytes_of(type_, form.block))),
          queries_(
              RowMover::reading(owner, EPIFUSE_ARG_QUERIES, problem.queries, form.order_of_rows(), type_)),
          keys_(RowMover::reading(owner, EPIFUSE_ARG_KEYS, problem.keys, natural_order(4), type_)),
          values_(RowMover::reading(owner, EPIFUSE_ARG_VALUES, problem.values, natural_order(4), type_)),
          key_rows_(owner.reserve(form.block * key_stride_)),
          value_rows_(owner.reserve(form.block * value_stride_)),
          value_columns_(owner.reserve(form.is_in_pairs() ? sums_shape().rows * column_stride_ : 0)),
          by_keys_(make_multiplier(owner.target(), form, {key_stride_, 4}, std::nullopt)),
          by_values_(make_multiplier(
              owner.target(), form,
              form.is_in_pairs() ? StagedStrides{column_stride_, 4} : StagedStrides{4, value_stride_},
              problem.value_size())) {}

    void add_kernels(x64::Module& module) override {
        for (RowMover* mover : {&queries_, &keys_, &values_}) mover->add_kernels(module);
        by_keys_->add_kernels(module);
        by_values_->add_kernels(module);
    }

    SumsShape sums_shape() const override {
        return {false, round_up(problem_.value_size(), form_.depth), form_.panel};
    }
    Dim query_bytes() const override { return words_in(problem_.key_size()) * form_.score_row_bytes(); }

    void start(const Workspace& workspace) const override {
        // Nothing writes the zeros that fill up a key.
        if (problem_.key_size() % form_.depth != 0)
            std::memset(key_rows_.in(workspace.scratch), 0, form_.block * key_stride_);
        by_keys_->start();
    }
    void stop() const override { by_keys_->stop(); }

    void stage_queries(const QueryPanel& panel, std::byte* to, const Workspace& workspace) const override {
        // No block is staged yet, so its room is free.
        std::byte* const rows = key_rows_.in(workspace.scratch);
        queries_.run(panel.outer, {panel.lanes.begin, panel.lanes.begin + panel.live}, {rows, key_stride_},
                     workspace);
        std::memset(rows + panel.live * key_stride_, 0, (form_.panel - panel.live) * key_stride_);
        move_grid({rows, 4, key_stride_}, {to, form_.score_row_bytes(), 4}, words_in(problem_.key_size()),
                  form_.panel, 4, false);
    }

    void stage_block(const KeyRange& block, const Workspace& workspace) const override {
        std::byte* const values = value_rows_.in(workspace.scratch);
        sequences_.for_each_run(workspace.buffers, block, [&](const KeyRun& run) {
            const Dim row = run.first_key % form_.block;
            keys_.run(run.outer, run.rows, {key_rows_.in(workspace.scratch) + row * key_stride_, key_stride_},
                      workspace);
            values_.run(run.outer, run.rows, {values + row * value_stride_, value_stride_}, workspace);
        });
        if (!form_.is_in_pairs()) return;

        // A word holds the same element of two values. Those that fill up the last have no weight, but must
        // be finite.
        const Dim first = block.keys.begin % form_.block;
        const Dim count = block.keys.size();
        const Dim padded = round_up(count, form_.depth);
        std::memset(values + (first + count) * value_stride_, 0, (padded - count) * value_stride_);
        move_grid({values + first * value_stride_, 2, value_stride_},
                  {value_columns_.in(workspace.scratch) + first * 2, column_stride_, 2},
                  problem_.value_size(), padded, 2, false);
    }

    void score(const QueryPanel& panel, const std::byte* queries, const KeyRange& keys, std::byte* products,
               const Workspace& workspace) const override {
        const std::byte* const staged =
            key_rows_.in(workspace.scratch) + keys.keys.begin % form_.block * key_stride_;
        by_keys_->run({staged, keys.keys.size(), queries, panel.lanes.size(), words_in(problem_.key_size()),
                       products, false},
                      workspace.spills);
    }

    void add_values(const QueryPanel& panel, const std::byte* weights, const KeyRange& keys, float* sums,
                    const Workspace& workspace) const override {
        const Dim first = keys.keys.begin % form_.block;
        const std::byte* const staged = form_.is_in_pairs()
                                            ? value_columns_.in(workspace.scratch) + first * 2
                                            : value_rows_.in(workspace.scratch) + first * value_stride_;
        by_values_->run({staged, problem_.value_size(), weights, panel.lanes.size(),
                         words_in(keys.keys.size()), reinterpret_cast<std::byte*>(sums), true},
                        workspace.spills);
    }

private:
    Dim words_in(Dim elements) const { return bytes_of(type_, round_up(elements, form_.depth)) / 4; }

    const Attention& problem_;
    const AttentionForm& form_;
    const Sequences& sequences_;
    DataType type_;
    Dim key_stride_;
    Dim value_stride_;
    Dim column_stride_;
    RowMover queries_;
    RowMover keys_;
    RowMover values_;
    ScratchArea<> key_rows_;
    ScratchArea<> value_rows_;
    ScratchArea<> value_columns_;
    std::unique_ptr<Multiplier> by_keys_;
    std::unique_ptr<Multiplier> by_values_;
};

}  // namespace

std::unique_ptr<AttentionProduct> make_wide_product(Executable& owner, const Attention& problem,
                                                    const AttentionForm& form, const Sequences& sequences) {
    return std::make_unique<WideProduct>(owner, problem, form, sequences);
}

}  // namespace epifuse::cpu
