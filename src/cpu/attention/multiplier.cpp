#include "cpu/attention/multiplier.hpp"

#include "cpu/product/operand_graphs.hpp"
#include "cpu/product/panel_writer.hpp"
#include "cpu/product/vectors/tile_kernels.hpp"

namespace epifuse::cpu {
namespace {

class VectorMultiplier final : public Multiplier {
public:
    VectorMultiplier(const x64::Target& target, const AttentionForm& form, StagedStrides strides,
                     std::optional<Dim> rows)
        : form_(form),
          strides_(strides),
          rows_(rows),
          decode_(decode_graph(target, in_f32, DataType::f32, in_f32.operand)) {}

    void add_kernels(x64::Module& module) override {
        const PanelWidths widths = form_.widths();
        for (int variant = 0; variant < widths.variants(); ++variant)
            kernels_[variant].add(
                module,
                {.product = form_.is_in_pairs() ? x64::Product::bf16_pairs : x64::Product::f32,
                 .rows = module.target().registers() * 3 / 8,
                 .lanes = widths.lanes(variant),
                 .src_row_stride = strides_.row,
                 .src_step = strides_.word,
                 .decode = &decode_,
                 .weights_step = form_.score_row_bytes(),
                 .steps_per_turn = 4,
                 .sums_row_stride = form_.score_row_bytes()},
                rows_);
    }

    void run(const Multiplication& work, std::byte* spills) const override {
        x64::TileCall call{.src = work.staged,
                           .weights = work.panel,
                           .taps = &x64::only_tap,
                           .taps_end = &x64::only_tap + 1,
                           .steps = work.words,
                           .sums = work.sums,
                           .resume = work.adds,
                           .spills = spills};
        kernels_[form_.widths().variant(work.lanes)].run(call, work.rows);
    }

private:
    const AttentionForm& form_;
    StagedStrides strides_;
    std::optional<Dim> rows_;
    ir::Graph decode_;
    std::array<TileKernels, 2> kernels_;
};

class TileMultiplier final : public Multiplier {
public:
    explicit TileMultiplier(Dim row_stride) : row_stride_(row_stride) {
        for (Dim word = 0; word <= longest_attention_row / 2; word += x64::amx_tile_side)
            steps_.push_back({word * 4, word * x64::amx_sums_row_bytes, 0, false});
    }

    void add_kernels(x64::Module& module) override {
        module.add(x64::AmxControlSpec{}, control_);
        constexpr int lanes = x64::amx_unit_side;
        module.add(x64::AmxSpec{.product = x64::AmxProduct::bf16,
                                .terms = {{0, 0}},
                                // The panel stays in level 1, while the staged rows pass once.
                                .early = {true, false},
                                .late = {true, false},
                                .has_adjacent_weights = true,
                                .epilogue = {&no_epilogue_, staging_rows, staging_lanes, lanes, lanes},
                                .most_rows_at_once = 1,
                                .course = x64::AmxCourse::down},
                   kernel_);
    }

    void start() const override { control_(&config_); }
    void stop() const override { control_(nullptr); }

    void run(const Multiplication& work, std::byte* spills) const override {
        const Dim steps = work.words / x64::amx_tile_side;
        x64::Cursor unused{};
        x64::AmxCall call{.src = work.staged,
                          .src_row_stride = row_stride_,
                          .src_unit_stride = x64::amx_unit_side * row_stride_,
                          .weights = work.panel,
                          .weights_row_stride = x64::amx_sums_row_bytes,
                          .steps = steps_.data(),
                          .steps_end = steps_.data() + steps,
                          .units = ceil_div(work.rows, x64::amx_unit_side),
                          .is_tall = true,
                          .is_wide = work.lanes > x64::amx_tile_side,
                          .starts = true,
                          .stores = true,
                          .resume = work.adds ? work.sums : nullptr,
                          .sums = work.sums,
                          .sums_unit_stride = x64::amx_unit_bytes,
                          .steps_in_a_unit = steps,
                          .cursors = &unused,
                          .spills = spills};
        kernel_(&call);
    }

private:
    Dim row_stride_;
    std::vector<x64::AmxStep> steps_;
    ir::Graph no_epilogue_{2, staging_axes};
    x64::AmxConfig config_{x64::amx_unit_side, x64::amx_tile_side};
    x64::AmxControlKernel control_ = nullptr;
    x64::AmxKernel kernel_ = nullptr;
};

}  // namespace

std::unique_ptr<Multiplier> make_multiplier(const x64::Target& target, const AttentionForm& form,
                                            StagedStrides strides, std::optional<Dim> rows) {
    if (form.kind == AttentionForm::Kind::tiles) return std::make_unique<TileMultiplier>(strides.row);
    return std::make_unique<VectorMultiplier>(target, form, strides, rows);
}

}  // namespace epifuse::cpu
