// Small tensors and one-line primitives for tests of the public API.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include <epifuse/epifuse.hpp>

namespace epifuse::test {

using Args = std::unordered_map<int, memory>;
using dims = memory::dims;
using dt = memory::data_type;
using tag = memory::format_tag;

inline engine cpu() { return {engine::kind::cpu, 0}; }

/// Row-major.
inline memory::desc plain(const dims& sizes, dt type = dt::f32) { return {sizes, type, dims{}}; }

/// The whole buffer, padding included.
template <class T>
std::vector<T> contents(const memory& tensor) {
    const auto* first = static_cast<const T*>(tensor.get_data_handle());
    return {first, first + tensor.get_desc().get_size() / sizeof(T)};
}

/// A buffer that repeats `pattern`, through its padding too.
template <class T = float>
memory filled(const memory::desc& desc, const std::vector<T>& pattern) {
    memory tensor(desc, cpu());
    for (std::size_t i = 0; i < desc.get_size() / sizeof(T); ++i)
        static_cast<T*>(tensor.get_data_handle())[i] = pattern[i % pattern.size()];
    return tensor;
}

inline memory poisoned(const memory::desc& desc) { return filled<std::uint8_t>(desc, {0xff}); }

inline void run(const primitive& work, const Args& args) { work.execute(stream(cpu()), args); }

inline memory reordered(const memory& from, const memory::desc& desc) {
    memory to = poisoned(desc);
    reorder(from, to).execute(stream(cpu()), from, to);
    return to;
}

/// The elements as row-major f32.
inline std::vector<float> values(const memory& tensor) {
    return contents<float>(reordered(tensor, plain(tensor.get_desc().get_dims())));
}

constexpr int operand_key(int post_op, int which = EPIFUSE_ARG_SRC_1) {
    return EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP(post_op) | which;
}

/// Attributes and the arguments that go with them.
struct Chain {
    post_ops ops;
    primitive_attr attr;
    Args args;

    Chain& eltwise(algorithm function, float alpha = 0, float beta = 0) {
        ops.append_eltwise(function, alpha, beta);
        return commit();
    }
    Chain& binary(algorithm function, const memory& operand) {
        args[operand_key(ops.len())] = operand;
        ops.append_binary(function, operand.get_desc());
        return commit();
    }
    Chain& select(const memory& otherwise, const memory& condition) {
        args[operand_key(ops.len())] = otherwise;
        args[operand_key(ops.len(), EPIFUSE_ARG_SRC_2)] = condition;
        ops.append_binary(algorithm::binary_select, otherwise.get_desc(), condition.get_desc());
        return commit();
    }
    Chain& scale(int arg, float value) {
        attr.set_scales_mask(arg, 0);
        args[EPIFUSE_ARG_ATTR_SCALES | arg] = filled(plain({1}), {value});
        return *this;
    }
    Chain& zero_point(int arg, std::int32_t value) {
        attr.set_zero_points_mask(arg, 0);
        args[EPIFUSE_ARG_ATTR_ZERO_POINTS | arg] = filled<std::int32_t>(plain({1}, dt::s32), {value});
        return *this;
    }

    Args with(const memory& src, const memory& weights, const memory& dst, const memory& bias = {}) const {
        Args all = args;
        all.insert({{EPIFUSE_ARG_SRC, src},
                    {EPIFUSE_ARG_WEIGHTS, weights},
                    {EPIFUSE_ARG_DST, dst},
                    {EPIFUSE_ARG_BIAS, bias}});
        return all;
    }

private:
    Chain& commit() {
        attr.set_post_ops(ops);
        return *this;
    }
};

inline memory multiply(const memory& src, const memory& weights, const memory& dst, const Chain& chain = {},
                       const memory& bias = {}) {
    const matmul::primitive_desc pd(cpu(), src.get_desc(), weights.get_desc(),
                                    bias ? bias.get_desc() : memory::desc(), dst.get_desc(), chain.attr);
    run(pd, chain.with(src, weights, dst, bias));
    return dst;
}

/// A 2D convolution with strides of 1 and equal padding all round.
inline convolution_forward::primitive_desc convolution_of(const memory::desc& src,
                                                          const memory::desc& weights,
                                                          const memory::desc& dst, memory::dim padding,
                                                          const primitive_attr& attr = {}) {
    return {cpu(),
            prop_kind::forward_inference,
            algorithm::convolution_direct,
            src,
            weights,
            dst,
            {1, 1},
            {padding, padding},
            {padding, padding},
            attr};
}

/// Matches a callable that throws `epifuse::error` with that status and a message that contains `text`.
inline auto is_refused(const std::string& text, epifuse_status_t status = epifuse_invalid_arguments) {
    return testing::Throws<error>(testing::AllOf(testing::Property(&error::what, testing::HasSubstr(text)),
                                                 testing::Field(&error::status, status)));
}

}  // namespace epifuse::test
