// The ways in which a case can stop before it has a result.
#pragma once

#include <stdexcept>

namespace epifuse::bench {

/// A mistake on the command line or in a batch file. It ends the run.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A valid request that the driver, a library or this machine lacks. It skips the case.
struct NotCovered : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A request that a library calls meaningless. It fails the case.
struct InvalidArguments : std::runtime_error {
    using std::runtime_error::runtime_error;
};

}  // namespace epifuse::bench
