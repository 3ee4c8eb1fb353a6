#include "gpu/tiled_kernel.hpp"

#include <algorithm>
#include <bit>

#include <epifuse/arguments.hpp>

#include "gpu/choose_tile.hpp"
#include "ir/lower.hpp"
#include "ir/operators.hpp"
#include "ir/post_op_context.hpp"
#include "ir/rewrite.hpp"
#include "ir/skip_sums.hpp"
#include "jit/opencl/epilogue_printer.hpp"
#include "jit/opencl/graph_printer.hpp"
#include "jit/opencl/matrix_sums.hpp"
#include "jit/opencl/needed_sums.hpp"
#include "jit/opencl/small_kernels.hpp"

namespace epifuse::gpu {
namespace {

/// The most partial results that one work-item combines.
constexpr Dim longest_fold = 256;

const char* name_of_form(opencl::Form form) {
    return std::array{"elementwise", "direct", "few_rows", "staged", "sub_groups", "matrix"}.at(
        static_cast<int>(form));
}

AxisSet padded_axes(const Layout& layout) {
    AxisSet axes = 0;
    for (int axis = 0; axis < layout.rank(); ++axis)
        if (layout.axes[axis].padded_size() != layout.axes[axis].size) axes |= axis_bit(axis);
    return axes;
}

/// Its lanes run along the axis where dst is densest, or along the last if they must share dynamic scales.
opencl::Space elementwise_space(const Layout& dst, bool has_dynamic_scales) {
    std::vector<int> order = axes_by_step(dst);
    if (has_dynamic_scales)
        std::stable_partition(order.begin(), order.end(), [&](int axis) { return axis + 1 < dst.rank(); });
    return {dst.dims(), order.back(), {order.begin(), order.end() - 1}};
}

bool stores_dst(const ir::Graph& graph) {
    return std::ranges::any_of(
        graph.nodes, [](const ir::Node& node) { return node.op == ir::Op::store && node.imm == 0; });
}

class TiledKernelPlanner {
public:
    TiledKernelPlanner(Sequence& sequence, const ir::BoundGraph& epilogue)
        : sequence_(sequence), target_(sequence.target()), epilogue_(epilogue), dst_(epilogue.dst().layout) {}

    /// `product` is null if there are no sums. Gives the kernel's description.
    std::string plan(opencl::Space space, const Product* product, int scale_block) {
        const Axis& columns = dst_.axes[space.column_axis];
        if (space.groups == 1 && stores_dst(epilogue_.graph))
            space.padding_columns = columns.padded_size() - columns.size;
        EpilogueNeeds needs{scale_block, is_nibble(dst_.type)};
        for (const Operand& output : epilogue_.extra_outputs)
            needs.has_nibbles |= is_nibble(output.layout.type);
        if (const Axis simple = columns.simplified(); !simple.blocks.empty() && simple.step() == 1)
            needs.run_of_columns = simple.blocks.front().size;
        const std::optional<ir::WithoutSums> shortcut = product ? ir::skip_sums(epilogue_) : std::nullopt;
        needs.skips_sums = shortcut.has_value();
        tiling_ = {space, choose_tile(target_, space, product, needs)};

        const ir::LoweredEpilogue lowered(epilogue_.graph, opencl::capabilities, space.padding_columns > 0);
        std::vector<opencl::View> views;
        views.reserve(epilogue_.bindings.size());
        for (int tensor = 0; tensor < std::ssize(epilogue_.bindings); ++tensor)
            views.push_back(place(tensor));
        const ir::Graph graph = with_clean_nibbles(lowered.graph());

        opencl::Kernel kernel = tiling_.begin_kernel();
        const std::string are_needed =
            shortcut ? print_need_for_sums(kernel, tiling_, shortcut->condition, views) : tiling_.has_rows();
        const opencl::Sums sums = !product          ? opencl::Sums()
                                  : product->matrix ? print_matrix_sums(kernel, tiling_, product->terms,
                                                                        *product->matrix, are_needed)
                                                    : print_sums(kernel, tiling_, product->terms, are_needed);
        opencl::print_epilogue(kernel, tiling_, {graph, epilogue_.bindings, std::move(views)}, sums);
        const opencl::Tile& tile = tiling_.tile;
        const char* const form = name_of_form(tile.form);
        if (product) sequence_.name_after(form);
        sequence_.add(form, std::move(kernel));
        for (const Output& output : outputs_) finish(output);
        for (const Reduction& reduction : reductions_) finish(reduction);
        return lowered.explain(dst_) +
               fmt::format("kernel: {} on {}\n  tile: {} by {} items, each with {} rows by {} columns\n{}",
                           form, target_.device_name, tile.down, tile.across, tile.rows, tile.width,
                           shortcut
                               ? "  sums: skipped in the work-groups whose results do not depend on them\n"
                               : "");
    }

private:
    struct Output {
        int tensor;
        Operand operand;
        AxisSet unwritten_padding;
        /// Where each element has a byte, if items would otherwise share bytes.
        std::optional<opencl::Storage> spread{};
    };
    struct Reduction {
        int tensor;
        opencl::Partials partials;
    };

    opencl::View place(int tensor) {
        const ir::Binding& binding = epilogue_.bindings[tensor];
        if (const auto* reduced = std::get_if<ir::Reduced>(&binding)) {
            const ir::Tensor& declared = epilogue_.graph.tensors[tensor];
            opencl::Partials partials = partials_of(tiling_, declared.axes, declared.type);
            partials.view.storage = sequence_.add_temporary("partial results of " + reduced->output.name,
                                                            partials.count * partials.first.span_bytes());
            return reductions_.emplace_back(Reduction{tensor, std::move(partials)}).partials.view;
        }
        opencl::View view = view_of_binding(sequence_, binding, tiling_.space);
        const auto* operand = std::get_if<Operand>(&binding);
        if (!operand || (tensor == 0 && !stores_dst(epilogue_.graph))) return view;
        const auto is_it = [&](const Operand& output) { return output.argument == operand->argument; };
        const bool is_extra =
            std::any_of(epilogue_.extra_outputs.begin(), epilogue_.extra_outputs.end(), is_it);
        return tensor == 0 || is_extra ? place_output(tensor, *operand, view) : view;
    }

    opencl::View place_output(int tensor, const Operand& operand, opencl::View view) {
        const opencl::Space& space = tiling_.space;
        Output& output = outputs_.emplace_back(Output{tensor, operand, padded_axes(operand.layout)});
        const Dim columns = tensor == 0 ? space.stored_columns() : space.columns();
        if (columns > space.columns()) output.unwritten_padding &= ~axis_bit(space.column_axis);
        if (!is_nibble(view.type) || (output.unwritten_padding == 0 && columns % 2 == 0 &&
                                      in_whole_bytes(view, tiling_.column_lanes(columns))))
            return view;
        output.spread = sequence_.add_temporary("nibbles of " + operand.name, 2 * operand.layout.span_bytes(),
                                                opencl::unwritten_nibble);
        return {*output.spread, DataType::u8, std::move(view.walks)};
    }

    /// A store of 4 bits may leave anything above them, which would look like a byte that nothing wrote.
    ir::Graph with_clean_nibbles(const ir::Graph& graph) const {
        return ir::rewrite(graph, [&](ir::Builder& b, const ir::Node& node, std::span<ir::Value> args) {
            const auto is_spread = [&](const Output& output) {
                return output.spread && output.tensor == static_cast<int>(node.imm);
            };
            if (node.op == ir::Op::store && std::any_of(outputs_.begin(), outputs_.end(), is_spread))
                args[0] = args[0] & 15;
            return copy(b, node, args);
        });
    }

    void finish(const Output& output) {
        const opencl::Storage own{output.operand.argument, output.operand.name};
        Layout layout = output.operand.layout;
        if (output.spread) layout.type = DataType::u8;
        if (output.unwritten_padding != 0)
            sequence_.add("padding", padding_kernel(target_, output.spread.value_or(own), layout,
                                                    output.unwritten_padding));
        if (output.spread)
            sequence_.add("nibbles",
                          nibble_kernel(target_, *output.spread, own, output.operand.layout.span_bytes()));
    }

    /// The order of the folds follows from the shape and the tile, so the same inputs give the same bits.
    void finish(const Reduction& reduction) {
        const opencl::Partials& partials = reduction.partials;
        const opencl::Storage& storage = partials.view.storage;
        const Dim outputs = product(partials.first.dims());
        for (Dim count = partials.count; count > 1; count = ceil_div(count, longest_fold))
            sequence_.add("fold", fold_kernel(target_, storage, partials.first.type, count * outputs,
                                              ceil_div(count, longest_fold) * outputs));
        const auto& reduced = std::get<ir::Reduced>(epilogue_.bindings[reduction.tensor]);
        const ir::BoundGraph result =
            ir::build_reduction_result(reduced, {storage.name, storage.key, partials.first},
                                       epilogue_.graph.tensors[reduction.tensor].saturates);
        TiledKernelPlanner(sequence_, result)
            .plan(elementwise_space(reduced.output.layout, false), nullptr, 1);
    }

    Sequence& sequence_;
    const opencl::Target& target_;
    const ir::BoundGraph& epilogue_;
    const Layout& dst_;
    opencl::Tiling tiling_{};
    std::vector<Output> outputs_;
    std::vector<Reduction> reductions_;
};

}  // namespace

opencl::Space contraction_space(const Contraction& problem, const Layout& dst) {
    opencl::Space space{dst.dims(), problem.dst_channel_axis};
    space.groups = problem.groups.size;
    space.experts = problem.experts;
    space.rows_vary = problem.rows_vary && !problem.experts;
    for (const Position& position : problem.positions) {
        if (position.dst_axes == 0) continue;
        const int axis = std::countr_zero(position.dst_axes);
        (position.weights_vary ? space.batch_axes : space.row_axes).push_back(axis);
        if (problem.is_transposed && position.window.stride > 1)
            space.phase_steps[axis] = position.window.stride;
    }
    return space;
}

void add_product_kernel(Sequence& sequence, const Contraction& problem, const Epilogue& epilogue,
                        const std::optional<opencl::MatrixArithmetic>& matrix) {
    const opencl::Space space = contraction_space(problem, epilogue.dst);
    const Product product{{problem, space}, matrix};
    const ir::BoundGraph graph = ir::build_epilogue(
        epilogue, problem.has_integer_sums() ? std::optional(ir::IntegerSums{}) : std::nullopt);
    sequence.describe(TiledKernelPlanner(sequence, graph).plan(space, &product, epilogue.scale_block));
}

void add_elementwise_kernel(Sequence& sequence, const Epilogue& epilogue) {
    const ir::BoundGraph graph = ir::build_epilogue(epilogue, std::nullopt);
    sequence.describe(TiledKernelPlanner(sequence, graph)
                          .plan(elementwise_space(epilogue.dst, epilogue.has_dynamic_scales()), nullptr,
                                epilogue.scale_block));
}

opencl::View view_of_binding(Sequence& sequence, const ir::Binding& binding, const opencl::Space& space) {
    if (const auto* index = std::get_if<ir::Index>(&binding)) return view_of({}, index->layout, space);
    const auto* table = std::get_if<ir::Gathered>(&binding);
    const auto* operand = table ? &table->table : std::get_if<Operand>(&binding);
    if (!operand) return {};
    opencl::View view = view_of({operand->argument, operand->name}, operand->layout, space);
    if (table) view.along("picked", table->along).entries = table->along.size;

    Layout whole = operand->layout;
    whole.axes.push_back(table ? table->along : view.axis_of("expert"));
    if (whole.has_elements()) sequence.allow_copy(operand->argument, whole);
    return view;
}

}  // namespace epifuse::gpu
