#include <utility>

#include <epifuse/arguments.hpp>

#include "gpu/choose_tile.hpp"
#include "gpu/plans.hpp"
#include "gpu/tiled_kernel.hpp"
#include "jit/opencl/row_kernels.hpp"

namespace epifuse::gpu {
namespace {

/// Each sub-group loads src for its own few columns. So one that is not stored as the operand is converted
/// first, unless that would take a new kernel for each number of rows.
bool repays_converting_src(const Sequence& sequence, const Contraction& problem,
                           const opencl::MatrixOperand& operand) {
    double bytes = real(bytes_of(operand.type, problem.src_channels.size));
    for (const Position& position : problem.positions)
        bytes *= position.src.varies() ? real(position.src.size) : 1;
    // The other temporaries must fit the same buffer.
    if (bytes > real(sequence.target().largest_buffer) / 4) return false;
    const bool is_stored_so = problem.src_type == operand.type &&
                              (problem.k.size == 1 || problem.src_channels.simplified().step() == 1);
    return !is_stored_so && !operand.has_scale && !operand.has_zero_point &&
           problem.n.size > 2 * opencl::matrix_columns && (!problem.rows_vary || problem.experts);
}

/// Gives the key of the copy, which `problem` then describes.
int convert_src(Sequence& sequence, Contraction& problem, DataType type) {
    std::vector<Axis*> axes;
    for (Position& position : problem.positions)
        if (position.src.varies()) axes.push_back(&position.src);
    axes.push_back(&problem.src_channels);
    Layout given{std::exchange(problem.src_type, type)};
    for (const Axis* axis : axes) given.axes.push_back(*axis);
    const Layout copy = row_major_layout(given.dims(), type);
    for (int axis = 0; axis < copy.rank(); ++axis) *axes[axis] = copy.axes[axis];

    const int key = sequence.add_temporary("converted src", copy.span_bytes()).key;
    if (copy.has_elements())
        sequence.with_keys({{EPIFUSE_ARG_DST, key}}, [&] {
            add_elementwise(sequence, {.dst = copy, .source = Operand{"src", EPIFUSE_ARG_SRC, given}});
        });
    return key;
}

void add_product(Sequence& sequence, const Contraction& problem, const Epilogue& epilogue) {
    if (epilogue.program.reads_rows())
        return add_row_stages(sequence, epilogue,
                              [&](const Epilogue& first) { add_product(sequence, problem, first); });
    std::optional<opencl::MatrixArithmetic> matrix;
    if (sequence.target().matrix_sub_group != 0 &&
        !has_few_rows(contraction_space(problem, epilogue.dst), problem))
        matrix = opencl::matrix_arithmetic(problem);
    if (matrix && !sequence.device().matrix_check.passes(sequence.device(), *matrix)) matrix.reset();
    Contraction converted = problem;
    Sequence::Keys keys;
    if (matrix && repays_converting_src(sequence, problem, matrix->src))
        keys[EPIFUSE_ARG_SRC] = convert_src(sequence, converted, matrix->src.type);
    sequence.with_keys(keys, [&] { add_product_kernel(sequence, converted, epilogue, matrix); });
}

/// Partial results are laid out by tiles, and here only the device knows where those lie.
void add_experts_in_two_passes(Sequence& sequence, const Contraction& problem, const Epilogue& epilogue) {
    const Layout sums = row_major_layout(epilogue.dst.dims(), DataType::f32);
    Sequence::Keys keys;
    for (const int key : std::span(scaled_sums_keys).first(epilogue.accumulators))
        keys[key] = sequence.add_temporary("scaled sums", sums.span_bytes(), 0).key;
    sequence.with_keys(keys, [&] {
        sequence.with_keys({{EPIFUSE_ARG_DST, scaled_sums_keys[0]}},
                           [&] { add_product(sequence, problem, storing_scaled_sums(epilogue, sums)); });
        add_elementwise(sequence, reading_scaled_sums(epilogue, sums));
    });
}

/// Adds the kernels that prepare src, and gives the keys under which the product finds what they wrote.
Sequence::Keys prepare_src(Sequence& sequence, const Contraction& problem, const Epilogue& epilogue) {
    const opencl::Target& target = sequence.target();
    const Dim rows = problem.rows().size;
    Sequence::Keys keys;
    const auto replace = [&](int key, Dim bytes, std::string_view kind, const auto& make_kernel) {
        const opencl::Storage copy = sequence.add_temporary("a copy of src or its factors", bytes);
        if (bytes > 0) sequence.with_keys(keys, [&] { sequence.add(kind, make_kernel(copy)); });
        keys[key] = copy.key;
    };

    if (problem.experts && (problem.src_order || reads_by_expert(epilogue.program))) {
        keys[row_groups_key] = sequence.add_temporary("row groups", bytes_of(DataType::s32, rows)).key;
        sequence.with_keys(keys, [&] {
            sequence.add("row_groups", opencl::row_groups_kernel(target, rows, problem.experts->count));
        });
    }
    if (const auto& order = problem.src_order)
        replace(EPIFUSE_ARG_SRC, bytes_of(order->from.type, product(order->sizes)), "order",
                [&](const opencl::Storage& copy) { return order_kernel(target, *order, copy); });
    if (const auto& copy = problem.src_unblocker) {
        Sequence::Keys own = keys;
        own[EPIFUSE_ARG_DST] = sequence.add_temporary("row-major src", copy->dst.span_bytes()).key;
        sequence.with_keys(own, [&] { add_elementwise(sequence, *copy); });
        keys[EPIFUSE_ARG_SRC] = own[EPIFUSE_ARG_DST];
    }
    if (const auto& quantizer = problem.src_quantizer) {
        const Program::Tensor& scales = quantizer->program.tensors.front();
        keys[scales.key] = sequence.add_temporary(scales.name, scales.layout.span_bytes()).key;
        Sequence::Keys own = keys;
        own[EPIFUSE_ARG_DST] = sequence.add_temporary("quantised src", quantizer->dst.span_bytes()).key;
        sequence.with_keys(own, [&] { add_elementwise(sequence, *quantizer); });
        keys[EPIFUSE_ARG_SRC] = own[EPIFUSE_ARG_DST];
    }
    if (problem.experts)
        for (const GatheredRows& picked : problem.experts->gathered)
            replace(picked.key, rows * picked.row_bytes, "gather",
                    [&](const opencl::Storage& copy) { return gather_kernel(target, picked, rows, copy); });
    return keys;
}

}  // namespace

void add_contraction(Sequence& sequence, const Contraction& problem, const Epilogue& epilogue) {
    sequence.with_keys(prepare_src(sequence, problem, epilogue), [&] {
        if (problem.experts && needs_all_rows(epilogue))
            add_experts_in_two_passes(sequence, problem, epilogue);
        else
            add_product(sequence, problem, epilogue);
    });
}

}  // namespace epifuse::gpu
