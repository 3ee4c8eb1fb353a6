#include "bench/backend/tiled_epilogue.hpp"

#include <exception>

#include "bench/problem/errors.hpp"

namespace epifuse::bench {

TiledEpilogue::TiledEpilogue(const Problem& problem, const primitive_desc& descriptor)
    : dims_(problem.dst().dims), tile_(problem.tile) {
    if (problem.on_gpu) throw NotCovered("tiles are taken on the CPU only");
    // A kind of descriptor adds only constructors, so the common part is all of it.
    epilogue::primitive_desc request;
    static_cast<primitive_desc&>(request) = descriptor;
    epilogue_ = tile_epilogue(request, tile_[0], tile_[1]);
}

void TiledEpilogue::execute(const std::unordered_map<int, memory>& arguments) {
    const auto found = arguments.find(key::src);
    const std::byte* accumulator = nullptr;
    Dims strides(dims_.size());
    if (found != arguments.end()) {
        const memory::desc desc = found->second.get_desc();
        strides = desc.get_strides();
        if (desc.get_inner_nblks() != 0 || (strides.back() != 1 && dims_.back() > 1))
            throw NotCovered("a tile's columns must be contiguous, and this accumulator's are not");
        accumulator = static_cast<const std::byte*>(found->second.get_data_handle());
    }

    const std::size_t row_axis = dims_.size() - 2;
    const auto tiles_along = [&](std::size_t side) {
        return dims_[row_axis + side] == 0 ? 0 : (dims_[row_axis + side] - 1) / tile_[side] + 1;
    };
    const std::int64_t across = tiles_along(1);
    const std::int64_t in_matrix = tiles_along(0) * across;
    const std::int64_t count = element_count(Dims(dims_.begin(), dims_.end() - 2)) * in_matrix;
    std::exception_ptr failure;
    epilogue_.begin(arguments);
    // Backwards, since the library may count on no order.
#pragma omp parallel for schedule(static)
    for (std::int64_t tile = count - 1; tile >= 0; --tile) {
        const std::int64_t matrix = tile / in_matrix;
        const std::int64_t row = tile % in_matrix / across * tile_[0];
        const std::int64_t column = tile % across * tile_[1];
        std::int64_t offset = row * strides[row_axis] + column * strides.back();
        std::int64_t rest = matrix;
        for (std::size_t axis = row_axis; axis-- > 0; rest /= dims_[axis])
            offset += rest % dims_[axis] * strides[axis];
        try {
            // f32 and s32 have the same size.
            epilogue_.apply(matrix, row, column, accumulator + offset * sizeof(float), strides[row_axis]);
        } catch (const error&) {
#pragma omp critical
            failure = std::current_exception();
        }
    }
    if (failure) std::rethrow_exception(failure);
    epilogue_.finish();
}

}  // namespace epifuse::bench
