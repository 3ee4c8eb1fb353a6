#include "bench/backend/arguments.hpp"

#include <algorithm>

namespace epifuse::bench {

Arguments::Arguments(Operation& operation, const Problem& problem, const Inputs& inputs, Placement placement,
                     std::byte background, const Arguments* other) {
    for (const auto& [tensor, spec] : problem.tensors) {
        const Storage storage = operation.storage(tensor);
        if (storage.packed) {
            const std::size_t size = (element_count(spec.dims) * info(spec.type).bits + 7) / 8;
            Tensor row_major(storage.layout, spec.type, size, placement, background);
            row_major.write(inputs.at(tensor));
            packed_weights_ = std::make_unique<Buffer>(storage.size, placement);
            std::fill_n(packed_weights_->data(), storage.size, background);
            operation.pack_weights(row_major.buffer().data(), packed_weights_->data());
        } else if (other != nullptr && other->tensors_.contains(tensor) &&
                   other->tensors_.at(tensor)->layout() == storage.layout &&
                   other->buffer(tensor).size() == storage.size) {
            tensors_[tensor] = other->tensors_.at(tensor);
        } else {
            tensors_[tensor] =
                std::make_shared<Tensor>(storage.layout, spec.type, storage.size, placement, background);
            if (inputs.contains(tensor)) {
                tensors_[tensor]->write(inputs.at(tensor),
                                        tensor == key::dst ? problem.old_dst_type() : spec.type);
            }
        }
        operation.bind(tensor, buffer(tensor).data());
    }
}

const Buffer& Arguments::buffer(int tensor) const {
    return tensor == key::weights && packed_weights_ ? *packed_weights_ : tensors_.at(tensor)->buffer();
}

}  // namespace epifuse::bench
