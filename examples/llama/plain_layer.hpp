// The same layer as plain loops in double precision, one token at a time.
#pragma once

#include "model.hpp"

namespace llama {

class PlainLayer {
public:
    using Vector = std::vector<double>;

    explicit PlainLayer(const Model& model) : model_(model) {}
    Vector run(Vector token);

private:
    Vector attend(const Vector& queries) const;

    const Model& model_;
    std::vector<Vector> keys_;
    std::vector<Vector> values_;
};

}  // namespace llama
