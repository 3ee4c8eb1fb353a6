#include "formats/unpacked.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace epifuse::formats {

Shape::Shape(std::string_view name, Dims given) : format(name), dims(std::move(given)) {
    if (dims.size() < 2 || std::ranges::min(dims) < 1)
        refuse_invalid(
            "{} weights have the sizes {}, expected K and N, perhaps after others, and none under 1", format,
            to_string(dims));
    // It checks the rank and the bytes against the limits.
    row_major_layout(dims, DataType::f32);
    k = dims.end()[-2];
    n = dims.back();
    matrices = product(dims) / k / n;
}

Dims Shape::with(Dim rows, Dim columns) const {
    Dims sizes = dims;
    sizes.end()[-2] = rows;
    sizes.back() = columns;
    return sizes;
}

Layout Shape::by_columns(Dim rows, DataType type) const {
    std::vector<int> order = natural_order(static_cast<int>(dims.size()));
    std::swap(order.end()[-2], order.back());
    return dense_layout(with(rows, n), type, order);
}

const std::byte* Shape::checked(std::string_view name, tensor_bytes tensor, Dim bytes_in_a_matrix) const {
    if (tensor.size != static_cast<std::size_t>(matrices * bytes_in_a_matrix))
        refuse_invalid("{} weights of {}: {} has {} bytes, expected {}", format, to_string(dims), name,
                       tensor.size, matrices * bytes_in_a_matrix);
    if (!tensor.data) refuse_invalid("{} weights of {}: {} is a null pointer", format, to_string(dims), name);
    return static_cast<const std::byte*>(tensor.data);
}

}  // namespace epifuse::formats
