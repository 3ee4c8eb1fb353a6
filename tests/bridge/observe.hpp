// These tests know only oneDNN. They run with the bridge preloaded, EPIFUSE_BRIDGE=all and EPIFUSE_VERBOSE=1.
#pragma once

#include <gmock/gmock.h>

#include "speed/onednn_only/layer.hpp"

namespace onednn_only {

inline constexpr int src_scales = DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC;
inline constexpr int weights_scales = DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS;
inline constexpr int dst_scales = DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST;
inline constexpr int weights_zero_points = DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_WEIGHTS;
inline constexpr int first_operand = DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1;

inline memory::desc matrix(memory::dim rows, memory::dim columns, dt type = dt::f32) {
    return {{rows, columns}, type, tag::ab};
}

/// 6x64 by 64x32.
dnnl::matmul::primitive_desc product(const dnnl::primitive_attr& attr = {}, dt src = dt::f32,
                                     dt weights = dt::f32, dt dst = dt::f32);

/// The outputs of oneDNN's own `execute`, reached behind the bridge's back. dst is then as it was before.
std::string outputs_of_onednn(const Layer& layer);

/// Runs the layer, expects oneDNN's own outputs, and gives what the run printed.
std::string observe(const Layer& layer);

inline auto taken() { return testing::MatchesRegex("epifuse_verbose,exec,[^\n]*\n"); }
inline auto left_since(const std::string& reason) {
    return testing::MatchesRegex("epifuse_verbose,bridge,[^\n]*" + reason + "[^\n]*\n");
}

}  // namespace onednn_only
