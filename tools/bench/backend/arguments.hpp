// The buffers of one operation.
#pragma once

#include <map>
#include <memory>

#include "bench/backend/operation.hpp"
#include "bench/data/inputs.hpp"

namespace epifuse::bench {

class Arguments {
public:
    /// Lays `inputs` out as `operation` wants them, and binds them to it. Where `other` has the same
    /// inputs in the same layout, its buffer is shared.
    Arguments(Operation& operation, const Problem& problem, const Inputs& inputs, Placement placement,
              std::byte background, const Arguments* other = nullptr);

    /// Any but packed weights.
    const Tensor& tensor(int which) const { return *tensors_.at(which); }
    const Tensor& dst() const { return tensor(key::dst); }
    const Buffer& buffer(int tensor) const;

private:
    std::map<int, std::shared_ptr<Tensor>> tensors_;
    std::map<int, Buffer> packed_weights_;
};

}  // namespace epifuse::bench
