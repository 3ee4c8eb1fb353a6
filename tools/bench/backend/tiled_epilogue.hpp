// A standalone epilogue, fed tile by tile as another library's GEMM would feed it.
#pragma once

#include <epifuse/epilogue.hpp>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

class TiledEpilogue {
public:
    /// `descriptor` is that of an `epilogue`.
    TiledEpilogue(const Problem& problem, const primitive_desc& descriptor);

    /// The tiles are read from the whole accumulator, which is among the arguments.
    void execute(const std::unordered_map<int, memory>& arguments);

private:
    Dims dims_;
    Dims tile_;
    tile_epilogue epilogue_;
};

}  // namespace epifuse::bench
