// What these examples share: random tensors, and a check of results against plain loops.
#pragma once

#include <cmath>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>

#include <epifuse/epifuse.hpp>

namespace example {

using epifuse::memory;

inline epifuse::engine cpu() { return {epifuse::engine::kind::cpu, 0}; }

/// Row-major.
inline memory::desc plain(const memory::dims& sizes, memory::data_type type = memory::data_type::f32) {
    return {sizes, type, memory::dims{}};
}

inline float* data(const memory& tensor) { return static_cast<float*>(tensor.get_data_handle()); }

inline memory random_tensor(const memory::dims& sizes) {
    static std::mt19937 bits;
    memory tensor(plain(sizes), cpu());
    for (std::size_t i = 0; i < tensor.get_desc().get_size() / sizeof(float); ++i)
        data(tensor)[i] = std::uniform_real_distribution<float>(-1, 1)(bits);
    return tensor;
}

/// Element (row, column) of a * b, for row-major matrices.
inline double product(const memory& a, const memory& b, memory::dim row, memory::dim column) {
    const memory::dims sizes = b.get_desc().get_dims();
    double sum = 0;
    for (memory::dim k = 0; k < sizes[0]; ++k)
        sum += double{data(a)[row * sizes[0] + k]} * data(b)[k * sizes[1] + column];
    return sum;
}

inline void expect_near(const std::string& what, double actual, double expected, double relative = 1e-5) {
    if (actual == expected ||
        (std::isfinite(expected) && std::abs(actual - expected) <= relative * (1 + std::abs(expected))))
        return;
    throw std::runtime_error(what + " is " + std::to_string(actual) + ", expected " +
                             std::to_string(expected));
}

/// The exit status.
inline int run(void (*example)()) try {
    example();
    std::cout << "all results agree with plain loops\n";
    return 0;
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}

}  // namespace example
