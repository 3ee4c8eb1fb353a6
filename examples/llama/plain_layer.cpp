#include "plain_layer.hpp"

#include <cmath>
#include <numeric>

namespace llama {
namespace {

using Vector = PlainLayer::Vector;

double weight(const Q4Matrix& matrix, Size input, Size output) {
    const std::uint8_t* const block =
        &matrix.bytes[(output * matrix.inputs + input) / Q4Matrix::block_weights * Q4Matrix::block_bytes];
    // The scales here are normal numbers of f16.
    const int bits = block[0] | block[1] << 8;
    const double scale =
        std::ldexp((bits >> 15 != 0 ? -1 : 1) * (1024 + bits % 1024), (bits >> 10) % 32 - 25);
    const int code = block[2 + input % 16] >> (input % 32 < 16 ? 0 : 4) & 15;
    return scale * (code - 8);
}

Vector multiply(const Vector& x, const Q4Matrix& matrix) {
    Vector y(matrix.outputs);
    for (Size output = 0; output < matrix.outputs; ++output)
        for (Size input = 0; input < matrix.inputs; ++input)
            y[output] += x[input] * weight(matrix, input, output);
    return y;
}

Vector normalise(Vector x, const std::vector<float>& gain) {
    const double root =
        std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.) / width + norm_epsilon);
    for (Size i = 0; i < width; ++i) x[i] *= gain[i] / root;
    return x;
}

Vector rotate(Vector x, std::size_t position) {
    for (std::size_t i = 0; i < x.size(); i += 2) {
        const double angle = static_cast<double>(position) *
                             std::pow(rope_base, -static_cast<double>(i % head_size) / head_size);
        const double even = x[i];
        x[i] = even * std::cos(angle) - x[i + 1] * std::sin(angle);
        x[i + 1] = even * std::sin(angle) + x[i + 1] * std::cos(angle);
    }
    return x;
}

void add(Vector& x, const Vector& y) {
    for (Size i = 0; i < width; ++i) x[i] += y[i];
}

}  // namespace

Vector PlainLayer::attend(const Vector& queries) const {
    Vector result(width);
    for (Size head = 0; head < heads; ++head) {
        const Size own = head * head_size;
        const Size shared = head / (heads / key_heads) * head_size;
        double total = 0;
        for (std::size_t token = 0; token < keys_.size(); ++token) {
            double score = 0;
            for (Size i = 0; i < head_size; ++i) score += queries[own + i] * keys_[token][shared + i];
            const double share = std::exp(score / std::sqrt(head_size));
            total += share;
            for (Size i = 0; i < head_size; ++i) result[own + i] += share * values_[token][shared + i];
        }
        for (Size i = 0; i < head_size; ++i) result[own + i] /= total;
    }
    return result;
}

Vector PlainLayer::run(Vector token) {
    const std::size_t position = keys_.size();
    Vector normed = normalise(token, model_.attention_norm);
    keys_.push_back(rotate(multiply(normed, model_.key), position));
    values_.push_back(multiply(normed, model_.value));
    add(token, multiply(attend(rotate(multiply(normed, model_.query), position)), model_.output));

    normed = normalise(token, model_.feed_forward_norm);
    Vector hidden = multiply(normed, model_.gate);
    const Vector up = multiply(normed, model_.up);
    for (Size i = 0; i < hidden_width; ++i) hidden[i] *= up[i] / (1 + std::exp(-hidden[i]));
    add(token, multiply(hidden, model_.down));
    return token;
}

}  // namespace llama
