// An epilogue in two halves, for plans whose sums pass through a temporary.
#pragma once

#include "cpu/schedules/chain.hpp"
#include "cpu/schedules/elementwise.hpp"

namespace epifuse::cpu {

inline constexpr int stored_sums_argument = -EPIFUSE_ARG_SRC;

inline DataType type_of_sums(const Contraction& problem) {
    return problem.has_integer_sums() ? DataType::s32 : DataType::f32;
}

/// Takes the zero points out of the sums, which only a product can, and stores them as dst.
inline Epilogue storing_sums(const Epilogue& whole, const Layout& sums) {
    Epilogue first{.dst = sums};
    first.src_zero_point = whole.src_zero_point;
    first.weights_zero_point = whole.weights_zero_point;
    return first;
}

/// All the rest.
inline Epilogue reading_sums(Epilogue whole, const Layout& sums) {
    whole.source = {"the stored sums", stored_sums_argument, sums};
    whole.src_zero_point = whole.weights_zero_point = std::nullopt;
    return whole;
}

/// Runs a plan that stores its sums, and then the rest of `whole`.
inline std::unique_ptr<Executable> before_epilogue(std::unique_ptr<Executable> product, const Layout& sums,
                                                   const Epilogue& whole) {
    auto chain = std::make_unique<Chain>(product->target());
    chain->reserve_temporary(chain->buffer_of(stored_sums_argument), sums.span_bytes());
    chain->add(std::move(product), {{EPIFUSE_ARG_DST, stored_sums_argument}});
    chain->add(std::make_unique<Elementwise>(chain->target(), reading_sums(whole, sums), std::nullopt));
    return chain;
}

}  // namespace epifuse::cpu
