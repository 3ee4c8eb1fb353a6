// Takes the place of onednn_backend.cpp in a build without oneDNN.
#include "bench/backend/operation.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {

bool has_onednn() { return false; }

std::unique_ptr<Operation> create_in_onednn(const Problem& /*problem*/, int /*skipped*/) {
    throw NotCovered("this build has no oneDNN");
}

}  // namespace epifuse::bench
