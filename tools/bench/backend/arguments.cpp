#include "bench/backend/arguments.hpp"

#include <algorithm>

namespace epifuse::bench {

Arguments::Arguments(Operation& operation, const Problem& problem, const Inputs& inputs, Placement placement,
                     std::byte background, const Arguments* other) {
    for (const auto& [tensor, spec] : problem.arguments()) {
        const Storage storage = operation.storage(tensor);
        if (storage.packed) {
            const std::size_t size = (element_count(spec.dims) * info(spec.type).bits + 7) / 8;
            Tensor row_major(storage.layout, spec.type, size, placement, background);
            row_major.write(inputs.at(tensor));
            const Buffer& packed = packed_weights_.try_emplace(tensor, storage.size, placement).first->second;
            std::fill_n(packed.data(), storage.size, background);
            operation.pack_weights(row_major.buffer().data(), packed.data());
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
    return packed_weights_.contains(tensor) ? packed_weights_.at(tensor) : tensors_.at(tensor)->buffer();
}

}  // namespace epifuse::bench
