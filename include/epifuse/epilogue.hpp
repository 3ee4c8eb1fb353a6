/// @file
/// An epilogue by itself: for the sums of another library's GEMM, or as a fused elementwise kernel.
#pragma once

#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

namespace detail {
struct tile_epilogue_state;
}  // namespace detail

/// What a matmul does after its sum, to an accumulator of dst's sizes under `EPIFUSE_ARG_SRC`, which may be
/// dst itself. The masks of src and weights scales are a matmul's. What belongs inside the sum is refused:
/// their zero points, and scales along K.
struct EPIFUSE_API epilogue : primitive {
    /// A request. With an empty `accumulator_desc` a program has only its inputs, and post-ops start from 0.
    /// With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// Without a bias.
        primitive_desc(const engine& aengine, const memory::desc& accumulator_desc,
                       const memory::desc& dst_desc, const primitive_attr& attr, bool allow_empty = false)
            : primitive_desc(aengine, accumulator_desc, memory::desc(), dst_desc, attr, allow_empty) {}
        /// With a bias that broadcasts to dst, unless its descriptor is empty.
        primitive_desc(const engine& aengine, const memory::desc& accumulator_desc,
                       const memory::desc& bias_desc, const memory::desc& dst_desc,
                       const primitive_attr& attr, bool allow_empty = false);
    };

    epilogue() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    epilogue(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

/// An `epilogue` on the CPU that takes the accumulator one tile at a time, as a GEMM finishes it.
/// For each GEMM call `begin`, `apply` once for each tile in any order, and `finish`. Copies share that
/// state.
class EPIFUSE_API tile_epilogue {
public:
    /// An empty one.
    tile_epilogue() = default;
    /// Generates the code for tiles of that size over dst's last two axes; those at the edges are smaller.
    /// Of the accumulator's descriptor only the type counts.
    tile_epilogue(const epilogue::primitive_desc& pd, memory::dim tile_rows, memory::dim tile_columns);

    /// Checks the arguments of `primitive::execute`, less the accumulator. Their buffers must outlive
    /// `finish`. Run-time sizes and strides are taken from them.
    void begin(const std::unordered_map<int, memory>& args);
    /// Runs on the calling thread, and any number of threads may call it at once. `matrix` counts through
    /// dst's leading axes. `row` and `column` are where the tile starts. `accumulator` is the tile's first
    /// sum; its columns are contiguous, and its rows `row_stride` elements apart.
    void apply(memory::dim matrix, memory::dim row, memory::dim column, const void* accumulator,
               memory::dim row_stride) const;
    /// Writes the reductions and the outputs' padding, on the calling thread.
    void finish();

private:
    std::shared_ptr<detail::tile_epilogue_state> state_;
};

}  // namespace epifuse
