// Takes the place of onednn_backend.cpp in the driver that users start, which must not need oneDNN. Loading
// it later would fail where it needs a newer C++ library than the process has, so its twin links it.
#include "bench/backend/operation.hpp"

namespace epifuse::bench {

bool has_onednn() { throw NeedsOnednn(); }

std::unique_ptr<Operation> create_in_onednn(const Problem& /*problem*/, int /*skipped*/) {
    throw NeedsOnednn();
}

}  // namespace epifuse::bench
