#include "jit/x64/code_key.hpp"

#include <algorithm>

namespace epifuse::x64 {
namespace {

/// Structured bindings name every field, so a new one that is left out of the key fails to compile.
class KeyWriter {
public:
    std::string key{"x64"};

    template <class... Fields>
    void write(const Fields&... fields) {
        (put(fields), ...);
    }

private:
    template <class Scalar>
    requires std::is_arithmetic_v<Scalar> || std::is_enum_v<Scalar>
    void put(Scalar value) { key.append(reinterpret_cast<const char*>(&value), sizeof value); }

    template <class Item>
    void put(const std::vector<Item>& items) {
        put(items.size());
        for (const Item& item : items) put(item);
    }

    void put(const Target& target) {
        const auto& [avx512, vnni, bf16, multiplies_bf16_pairs, amx] = target;
        write(avx512, vnni, bf16, multiplies_bf16_pairs, amx);
    }
    void put(const ir::Node& node) {
        const auto& [op, type, rank, axes, args, imm] = node;
        write(op, type, rank, axes, args[0], args[1], args[2], imm);
    }
    void put(const ir::Tensor& tensor) {
        const auto& [name, type, rank, axes, saturates, keeps_largest] = tensor;
        write(type, rank, axes, saturates, keeps_largest);
    }
    /// Many kernels share a graph.
    void put(const ir::Graph* graph) {
        const auto number = std::find(graphs_.begin(), graphs_.end(), graph) - graphs_.begin();
        put(number);
        if (number < std::ssize(graphs_)) return;
        graphs_.push_back(graph);
        const auto& [rank, axes, nodes, tensors, tables, origins, origin_of] = *graph;
        write(rank, axes, nodes, tensors, tables);
    }
    void put(const LaneMap& map) {
        const auto& [vector_offsets, step, prefetch, prefetches_down] = map;
        write(vector_offsets, step, prefetch, prefetches_down);
    }
    void put(const TileGraph& spec) {
        const auto& [graph, row_axes, lane_axes, lanes, stored_lanes, lane_maps] = spec;
        write(graph, row_axes, lane_axes, lanes, stored_lanes, lane_maps);
    }
    void put(const Border& border) {
        const auto& [pixel, inside] = border;
        write(pixel, inside.begin, inside.end);
    }
    void put(const Prefetch& prefetch) {
        const auto& [lead, lines, lag, spacing, src_ahead, across, follows_reads] = prefetch;
        write(lead, lines, lag, spacing, src_ahead, across, follows_reads);
    }
    void put(const TileSpec& spec) {
        const auto& [product, form, rows, lanes, depth, lanes_in_a_group, src_row_stride, src_step,
                     src_vector_offsets, decode_src, borders, has_inner_runs, row_pixels, decode,
                     weights_step, weights_are_padded, factor_rows, scales_runs, steps_per_turn, prefetch,
                     sums_row_stride, epilogue] = spec;
        write(product, form, rows, lanes, depth, lanes_in_a_group, src_row_stride, src_step,
              src_vector_offsets, borders, has_inner_runs, row_pixels, decode, weights_step,
              weights_are_padded, factor_rows, scales_runs, steps_per_turn, prefetch, sums_row_stride,
              epilogue.has_value());
        if (form != TileForm::broadcast) put(decode_src);
        if (epilogue) put(*epilogue);
    }
    void put(const MoveSpec& spec) {
        const auto& [kind, bytes, side, from_stride, to_stride] = spec;
        write(kind, bytes, side, from_stride, to_stride);
    }
    void put(const ColumnFactor& factor) {
        const auto& [is_uniform, is_padded, is_prefetched] = factor;
        write(is_uniform, is_padded, is_prefetched);
    }
    void put(const RunSpec& spec) {
        const auto& [product, rows, lanes, src_row_stride, decode, fp8, weights_step, steps_per_turn, turns,
                     prefetches, scaling, column_factors, row_table_bytes, has_start, sums_weights,
                     totals_row_stride] = spec;
        write(product, rows, lanes, src_row_stride, fp8, weights_step, steps_per_turn, turns, prefetches,
              scaling, column_factors[0], column_factors[1], row_table_bytes, has_start, sums_weights,
              totals_row_stride);
        if (fp8 == DataType::undef) put(decode);
    }
    void put(const TermPair& pair) {
        const auto& [src, weights] = pair;
        write(src, weights);
    }
    void put(const Streamed& streamed) { write(streamed.src, streamed.weights); }
    void put(const AmxSpec& spec) {
        const auto& [product, terms, early, late, has_adjacent_weights, epilogue, most_rows_at_once, course] =
            spec;
        write(product, terms, early, late, has_adjacent_weights, epilogue, most_rows_at_once, course);
    }
    void put(const AmxControlSpec& /*spec*/) {}

    std::vector<const ir::Graph*> graphs_;
};

}  // namespace

std::string code_key(const Target& target, std::span<const KernelSpec> specs) {
    KeyWriter writer;
    writer.write(target);
    for (const KernelSpec& spec : specs)
        std::visit([&](const auto& kind) { writer.write(spec.index(), kind); }, spec);
    return std::move(writer.key);
}

}  // namespace epifuse::x64
