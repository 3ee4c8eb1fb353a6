// One request, described apart from any library's objects.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <epifuse/algorithm.hpp>
#include <epifuse/arguments.hpp>
#include <epifuse/attributes.hpp>

#include "bench/problem/data_type.hpp"
#include "bench/problem/dims.hpp"
#include "bench/problem/program.hpp"

namespace epifuse::bench {

enum class Driver { matmul, ip, reorder, conv, deconv, gated, standalone, attention };

/// Tensors go by their execution keys, which Epifuse and oneDNN share.
namespace key {
inline constexpr int src = EPIFUSE_ARG_SRC;
inline constexpr int weights = EPIFUSE_ARG_WEIGHTS;
inline constexpr int bias = EPIFUSE_ARG_BIAS;
inline constexpr int second_weights = EPIFUSE_ARG_WEIGHTS_1;
inline constexpr int second_bias = EPIFUSE_ARG_BIAS_1;
inline constexpr int dst = EPIFUSE_ARG_DST;
inline constexpr int queries = EPIFUSE_ARG_QUERIES;  ///< The same as `src`.
inline constexpr int keys = EPIFUSE_ARG_KEYS;
inline constexpr int values = EPIFUSE_ARG_VALUES;
inline constexpr int query_lengths = EPIFUSE_ARG_QUERY_LENGTHS;
inline constexpr int key_lengths = EPIFUSE_ARG_KEY_LENGTHS;
inline constexpr int page_table = EPIFUSE_ARG_PAGE_TABLE;
inline constexpr int src_rows = EPIFUSE_ARG_SRC_ROWS;
inline constexpr int src_order = EPIFUSE_ARG_SRC_ORDER;
inline constexpr int rounding_seed = EPIFUSE_ARG_ATTR_ROUNDING_SEED;
constexpr int scales(int tensor) { return EPIFUSE_ARG_ATTR_SCALES | tensor; }
constexpr int zero_points(int tensor) { return EPIFUSE_ARG_ATTR_ZERO_POINTS | tensor; }
constexpr int post_op(std::size_t index) {
    return EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP(static_cast<int>(index));
}
constexpr int operand(std::size_t index) { return post_op(index) | EPIFUSE_ARG_SRC_1; }
constexpr int condition(std::size_t index) { return post_op(index) | EPIFUSE_ARG_SRC_2; }
constexpr int slopes(std::size_t index) { return post_op(index) | EPIFUSE_ARG_WEIGHTS; }
constexpr bool is_weights(int tensor) { return tensor == weights || tensor == second_weights; }
/// Each tensor of a gated matmul's first product, with its like in the second.
inline constexpr std::array<std::pair<int, int>, 4> twins = {
    {{weights, second_weights},
     {scales(weights), scales(second_weights)},
     {zero_points(weights), zero_points(second_weights)},
     {bias, second_bias}}};
/// A program's tensor. This key is the driver's own: the library chooses one for each name.
constexpr int named(std::size_t index) { return -1 - static_cast<int>(index); }
}  // namespace key

struct TensorSpec {
    Dims dims;
    DataType type = DataType::f32;
    std::string tag = "any";  ///< A letter tag, or "any".
    Dims strides = {};        ///< If there are any, they replace the tag.
    bool is_host_scalar = false;
    std::optional<int> mask =
        {};                   ///< If it broadcasts to dst: the axes of dst that it was asked to vary along.
    int runtime_axes = 0;     ///< Its own axes whose sizes the request leaves open, as a mask.
    std::int64_t groups = 0;  ///< Unless 0, it is grouped memory.
    bool has_a_row_for_each_group = false;
    /// There are as many groups as rows, so the request tells them apart by a third axis.
    bool might_be_for_each_row = false;

    bool is_any() const { return strides.empty() && tag == "any" && groups == 0; }
};

/// The scales or the zero points of one tensor.
struct Quantization {
    int mask = 0;
    Dims groups;                  ///< For each of the tensor's last axes, how many neighbours share a value.
    Dims dims;                    ///< How many values there are along each axis of the tensor.
    std::optional<double> value;  ///< Given for mask 0. Otherwise the driver chooses the values.
    quantization_mode mode = quantization_mode::static_sazp;

    std::int64_t group_along(std::size_t axis) const {
        const std::size_t from_end = dims.size() - axis;
        return from_end <= groups.size() ? groups[groups.size() - from_end] : 1;
    }
};

/// A convolution's geometry, with one entry for each spatial axis.
struct Window {
    Dims strides;
    Dims dilations;
    Dims padding_before;
    Dims padding_after;
};

/// What attention's tensors do not say.
struct Sequences {
    std::int64_t most_keys = 0;  ///< Pages may have room for more.
    /// By key. A list repeats over the batch. If it is empty, the driver chooses the lengths.
    std::map<int, Dims> lengths;
};

struct Modes {
    fpmath_mode fpmath = fpmath_mode::strict;
    bool fpmath_applies_to_integers = false;
    accumulation_mode accumulation = accumulation_mode::strict;
    scratchpad_mode scratchpad = scratchpad_mode::library;
    bool deterministic = false;
    rounding_mode rounding = rounding_mode::environment;
    std::optional<std::int32_t> rounding_seed;  ///< If there is none, the driver chooses one.
    fp8_overflow overflow = fp8_overflow::saturate;
};

struct Problem {
    Driver driver = Driver::matmul;
    bool on_gpu = false;
    std::map<int, TensorSpec> tensors;         ///< Those of the request, by key.
    std::map<int, Quantization> quantization;  ///< By `key::scales` and `key::zero_points`.
    std::vector<PostOp> post_ops;
    Program program;
    Window window;
    Sequences sequences;
    std::vector<std::int32_t> group_ends;  ///< If dst is grouped: the row at which each group ends.
    /// If the library is to quantise src: how many neighbours along K share a scale, or 0 for a whole row.
    std::optional<std::int64_t> dynamic_src_group;
    Dims tile;  ///< Rows and columns, if a standalone epilogue takes its accumulator tile by tile.
    Modes modes;
    prop_kind direction = prop_kind::forward_inference;
    algorithm convolution_algorithm = algorithm::convolution_direct;

    bool has(int tensor) const { return tensors.contains(tensor); }
    const TensorSpec& src() const { return tensors.at(key::src); }
    const TensorSpec& weights() const { return tensors.at(key::weights); }
    const TensorSpec& dst() const { return tensors.at(key::dst); }

    /// The sizes that post-ops and programs work on: dst's, or those of attention's scores.
    Dims epilogue_dims() const {
        Dims dims = dst().dims;
        if (driver != Driver::attention) return dims;
        dims.back() = tensors.at(key::keys).dims[2];
        if (has(key::page_table)) dims.back() *= tensors.at(key::page_table).dims[1];
        return dims;
    }

    bool writes_dst() const { return program.empty() || program.result >= 0; }

    /// The tensors that an execution reads or writes.
    std::map<int, TensorSpec> arguments() const {
        std::map<int, TensorSpec> used = tensors;
        if (!writes_dst()) used.erase(key::dst);
        return used;
    }

    /// A standalone epilogue may have no src, which is like an f32 one of zeros.
    DataType src_type() const { return has(key::src) ? src().type : DataType::f32; }
    bool multiplies_matrices() const { return driver == Driver::matmul || driver == Driver::gated; }
    /// Whether the masks of scales and the bias mean what they do in a matmul.
    bool has_matmul_axes() const { return multiplies_matrices() || driver == Driver::standalone; }

    bool has_windows() const { return driver == Driver::conv || driver == Driver::deconv; }
    /// Whether the weights have a leading axis of groups.
    bool has_groups() const { return has_windows() && weights().dims.size() > src().dims.size(); }

    /// Whether dst's scales are an output.
    bool has_dynamic_scales() const {
        const auto found = quantization.find(key::scales(key::dst));
        return found != quantization.end() && found->second.mode != quantization_mode::static_sazp;
    }

    /// All that a run writes: the names, by key.
    std::map<int, std::string> outputs() const {
        std::map<int, std::string> names;
        if (writes_dst()) names[key::dst] = "dst";
        if (has_dynamic_scales()) names[key::scales(key::dst)] = "dst_scales";
        for (std::size_t index = 0; index < program.tensors.size(); ++index) {
            if (program.tensors[index].is_output) names[key::named(index)] = program.tensors[index].name;
        }
        return names;
    }

    bool is_table(int tensor) const {
        return std::any_of(program.nodes.begin(), program.nodes.end(), [&](const Node& node) {
            return node.kind == Node::Kind::gather && key::named(node.which) == tensor;
        });
    }

    /// Whether the scales of a tensor apply inside the sum. A layer's K is its input channels.
    bool scales_vary_along_k(int tensor) const {
        if (!has(key::weights) || tensor == key::dst || !has(key::scales(tensor))) return false;
        const Dims& counts = quantization.at(key::scales(tensor)).dims;
        if (multiplies_matrices()) return counts[counts.size() - (tensor == key::src ? 1 : 2)] > 1;
        return counts[tensor == key::weights && has_groups() ? 2 : 1] > 1;
    }

    bool has_float_zero_points(int tensor) const {
        return has(key::zero_points(tensor)) && !info(tensors.at(key::zero_points(tensor)).type).is_integer;
    }

    template <class Predicate>
    bool any_post_op(Predicate predicate) const {
        return std::any_of(post_ops.begin(), post_ops.end(), predicate);
    }

    bool has_operations() const { return !post_ops.empty() || !program.empty(); }

    bool has_sum() const {
        return any_post_op([](const PostOp& op) { return op.kind == PostOp::Kind::sum; });
    }

    /// The type that `sum` reads the old dst as.
    DataType type_read_by(const PostOp& sum) const {
        return sum.sum_type == DataType::undef ? dst().type : sum.sum_type;
    }

    /// The type that dst is filled in before the run: the one that the first sum reads.
    DataType old_dst_type() const {
        for (const PostOp& op : post_ops) {
            if (op.kind == PostOp::Kind::sum) return type_read_by(op);
        }
        return dst().type;
    }

    /// The number of products in each sum.
    std::int64_t reduction_length() const {
        if (!has(key::weights)) return 1;
        if (multiplies_matrices()) return src().dims.back();
        const Dims& dims = weights().dims;
        return element_count(Dims(dims.begin() + (has_groups() ? 2 : 1), dims.end()));
    }

    /// How many neighbours along K share a scale, if the library quantises src.
    std::int64_t dynamic_src_length() const {
        return dynamic_src_group.value_or(0) == 0 ? reduction_length() : *dynamic_src_group;
    }
};

}  // namespace epifuse::bench
