// A prompt and then single tokens pass through a decoder layer with random weights, beside plain loops.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>

#include "decoder_layer.hpp"
#include "plain_layer.hpp"

namespace {

using namespace llama;  // NOLINT(google-build-using-namespace)

std::vector<float> random_floats(std::mt19937& bits, Size count, float least, float most) {
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>(least, most)(bits);
    return values;
}

Q4Matrix random_matrix(std::mt19937& bits, Size inputs, Size outputs) {
    Q4Matrix matrix{
        inputs, outputs,
        std::vector<std::uint8_t>(inputs / Q4Matrix::block_weights * outputs * Q4Matrix::block_bytes)};
    for (std::uint8_t& byte : matrix.bytes) byte = static_cast<std::uint8_t>(bits());
    // Each scale keeps its sign and its mantissa, and gets the exponent of 1/128.
    for (std::size_t high = 1; high < matrix.bytes.size(); high += Q4Matrix::block_bytes)
        matrix.bytes[high] = (matrix.bytes[high] & 0x83) | 0x20;
    return matrix;
}

/// The largest error over the largest result.
double run_text(const Model& model, bool rounds_to_int8, std::mt19937& bits) {
    DecoderLayer layer(model, rounds_to_int8);
    PlainLayer plain(model);
    double error = 0;
    double largest = 0;
    for (const Size count : {19, 1, 1, 1, 3, 1}) {
        const std::vector<float> inputs = random_floats(bits, count * width, -1, 1);
        std::vector<float> results = inputs;
        layer.run(results);
        for (Size first = 0; first < count * width; first += width) {
            const PlainLayer::Vector expected =
                plain.run({inputs.begin() + first, inputs.begin() + first + width});
            for (Size i = 0; i < width; ++i) {
                if (std::isnan(results[first + i])) return INFINITY;
                error = std::max(error, std::abs(results[first + i] - expected[i]));
                largest = std::max(largest, std::abs(expected[i]));
            }
        }
    }
    return error / largest;
}

}  // namespace

int main() try {
    std::mt19937 bits;
    const Model model{random_floats(bits, width, 0.5f, 1.5f),   random_matrix(bits, width, width),
                      random_matrix(bits, width, key_width),    random_matrix(bits, width, key_width),
                      random_matrix(bits, width, width),        random_floats(bits, width, 0.5f, 1.5f),
                      random_matrix(bits, width, hidden_width), random_matrix(bits, width, hidden_width),
                      random_matrix(bits, hidden_width, width)};
    const double exact = run_text(model, false, bits);
    const double rounded = run_text(model, true, bits);
    std::cout << "the error is " << exact << " with f32 inputs, and " << rounded
              << " with inputs rounded to int8\n";
    // Rounding to int8 moves an input by up to 1/254 of its group's largest, and four matmuls follow each
    // other.
    return exact < 1e-5 && rounded < 4. / 254 * 2 ? 0 : 1;
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
