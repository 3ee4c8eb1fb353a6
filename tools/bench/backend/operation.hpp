// A problem's primitive, in Epifuse or in oneDNN.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "bench/data/layout.hpp"
#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// How a primitive wants an argument.
struct Storage {
    Layout layout;  ///< For packed weights: that of the row-major weights that `pack_weights` takes.
    std::size_t size = 0;
    bool packed = false;
};

struct CreationTimes {
    double descriptor_milliseconds = 0;
    double primitive_milliseconds = 0;
};

/// A library's refusal comes out as `NotCovered` or `InvalidArguments`, any other error as itself.
class Operation {
public:
    virtual ~Operation() = default;

    virtual std::string implementation() const = 0;
    virtual std::string explain() const = 0;
    virtual CreationTimes creation_times() const = 0;

    virtual Storage storage(int tensor) const = 0;
    virtual void pack_weights(void* row_major, void* packed) = 0;
    /// A GPU gets a copy of the whole buffer, as it is now.
    virtual void bind(int tensor, void* data) = 0;
    /// Returns when the work is done.
    virtual void execute() = 0;
    /// Copies a GPU's outputs, with their padding and gaps, back to the buffers that were bound.
    virtual void fetch_outputs() = 0;
};

std::unique_ptr<Operation> create_in_epifuse(const Problem& problem);

/// Thrown while the command line is read, if another program must run it.
struct NeedsOnednn {};

/// Whether this build has oneDNN.
bool has_onednn();
/// Passes over the first `skipped` of oneDNN's implementations, and gives null if that leaves none.
std::unique_ptr<Operation> create_in_onednn(const Problem& problem, int skipped = 0);

}  // namespace epifuse::bench
