/// @file
/// Epilogues as expressions, for what a chain of post-ops cannot say.
#pragma once

#include <memory>
#include <string_view>

#include <epifuse/algorithm.hpp>
#include <epifuse/memory.hpp>

namespace epifuse {

namespace detail {
struct program_state;
}  // namespace detail

class EPIFUSE_API expression;

/// Calls find this through their arguments. It cannot stand beside the primitive of the same name.
namespace detail::expression_functions {
struct associated {};
/// Any `binary_` algorithm but select.
inline expression binary(algorithm function, const expression& x, const expression& y);
}  // namespace detail::expression_functions

/// How the elements along some axes of dst become one. NaN passes through each.
enum class reduction { sum, max, min, absmax };

/// An f32 for each element of dst. It belongs to one program, and may be used any number of times.
/// Call its functions without a namespace: `tanh(x)`. Each needs one argument that is no plain number.
class EPIFUSE_API expression : detail::expression_functions::associated {
public:
    /// A number, which fits any program.
    expression(float number = 0) : number_(number) {}  // NOLINT(*-explicit-*)

    /// Any `eltwise_` algorithm.
    friend expression eltwise(algorithm function, const expression& x, float alpha = 0, float beta = 0) {
        return apply(function, x, alpha, beta);
    }
    /// condition != 0 ? x : y. The side that is not chosen has no effect, even if it is NaN.
    friend expression select(const expression& condition, const expression& x, const expression& y) {
        return choose(condition, x, y);
    }

    // clang-format off
    /// @name Arithmetic. Each operation is rounded by itself. NaN passes through min and max.
    /// @{
    friend expression operator-(const expression& x) { return x * -1; }
    friend expression operator+(const expression& x, const expression& y) { return apply(algorithm::binary_add, x, y); }
    friend expression operator-(const expression& x, const expression& y) { return apply(algorithm::binary_sub, x, y); }
    friend expression operator*(const expression& x, const expression& y) { return apply(algorithm::binary_mul, x, y); }
    friend expression operator/(const expression& x, const expression& y) { return apply(algorithm::binary_div, x, y); }
    friend expression min(const expression& x, const expression& y) { return apply(algorithm::binary_min, x, y); }
    friend expression max(const expression& x, const expression& y) { return apply(algorithm::binary_max, x, y); }
    /// @}

    /// @name Comparisons and logic, which give 1 or 0.
    /// @{
    friend expression operator<(const expression& x, const expression& y) { return apply(algorithm::binary_lt, x, y); }
    friend expression operator<=(const expression& x, const expression& y) { return apply(algorithm::binary_le, x, y); }
    friend expression operator>(const expression& x, const expression& y) { return apply(algorithm::binary_gt, x, y); }
    friend expression operator>=(const expression& x, const expression& y) { return apply(algorithm::binary_ge, x, y); }
    friend expression operator==(const expression& x, const expression& y) { return apply(algorithm::binary_eq, x, y); }
    friend expression operator!=(const expression& x, const expression& y) { return apply(algorithm::binary_ne, x, y); }
    friend expression operator!(const expression& x) { return x == 0; }
    friend expression operator&&(const expression& x, const expression& y) { return choose(x, choose(y, 1, 0), 0); }
    friend expression operator||(const expression& x, const expression& y) { return choose(x, 1, choose(y, 1, 0)); }
    /// @}

    /// @name The functions of <epifuse/algorithm.hpp>.
    /// @{
    friend expression abs(const expression& x) { return apply(algorithm::eltwise_abs, x, 0, 0); }
    friend expression clip(const expression& x, float low, float high) { return apply(algorithm::eltwise_clip, x, low, high); }
    friend expression cos(const expression& x) { return apply(algorithm::eltwise_cos, x, 0, 0); }
    friend expression elu(const expression& x, float alpha = 1) { return apply(algorithm::eltwise_elu, x, alpha, 0); }
    friend expression erf(const expression& x) { return apply(algorithm::eltwise_erf, x, 0, 0); }
    friend expression exp(const expression& x) { return apply(algorithm::eltwise_exp, x, 0, 0); }
    friend expression gelu_erf(const expression& x) { return apply(algorithm::eltwise_gelu_erf, x, 0, 0); }
    friend expression gelu_tanh(const expression& x) { return apply(algorithm::eltwise_gelu_tanh, x, 0, 0); }
    friend expression hardsigmoid(const expression& x, float alpha, float beta) { return apply(algorithm::eltwise_hardsigmoid, x, alpha, beta); }
    friend expression hardswish(const expression& x, float alpha, float beta) { return apply(algorithm::eltwise_hardswish, x, alpha, beta); }
    friend expression linear(const expression& x, float alpha, float beta) { return apply(algorithm::eltwise_linear, x, alpha, beta); }
    friend expression log(const expression& x) { return apply(algorithm::eltwise_log, x, 0, 0); }
    friend expression logistic(const expression& x) { return apply(algorithm::eltwise_logistic, x, 0, 0); }
    friend expression mish(const expression& x) { return apply(algorithm::eltwise_mish, x, 0, 0); }
    friend expression pow(const expression& x, float exponent) { return apply(algorithm::eltwise_pow, x, 1, exponent); }
    friend expression relu(const expression& x, float slope = 0) { return apply(algorithm::eltwise_relu, x, slope, 0); }
    friend expression round(const expression& x) { return apply(algorithm::eltwise_round, x, 0, 0); }
    friend expression rsqrt(const expression& x) { return 1 / sqrt(x); }
    friend expression sin(const expression& x) { return apply(algorithm::eltwise_sin, x, 0, 0); }
    friend expression soft_relu(const expression& x, float alpha = 1) { return apply(algorithm::eltwise_soft_relu, x, alpha, 0); }
    friend expression sqrt(const expression& x) { return apply(algorithm::eltwise_sqrt, x, 0, 0); }
    friend expression square(const expression& x) { return apply(algorithm::eltwise_square, x, 0, 0); }
    friend expression swish(const expression& x, float alpha = 1) { return apply(algorithm::eltwise_swish, x, alpha, 0); }
    friend expression tanh(const expression& x) { return apply(algorithm::eltwise_tanh, x, 0, 0); }
    /// @}

    /// @name Row values, which are the same for a whole row. A row is the last axis of dst, or the channels of
    /// a convolution. A program may have 64.
    /// @{
    friend expression row_sum(const expression& x) { return along_row(reduction::sum, x); }
    friend expression row_mean(const expression& x) { return mean_along_row(x); }
    friend expression row_max(const expression& x) { return along_row(reduction::max, x); }
    friend expression row_min(const expression& x) { return along_row(reduction::min, x); }
    friend expression row_absmax(const expression& x) { return along_row(reduction::absmax, x); }
    /// @}
    // clang-format on

    /// @name Functions of a row. The norms have no gain or bias of their own: multiply and add those.
    /// @{
    friend expression softmax(const expression& x) {
        const expression powers = exp(x - row_max(x));
        return powers * (1 / row_sum(powers));
    }
    friend expression log_softmax(const expression& x) {
        const expression shifted = x - row_max(x);
        return shifted - log(row_sum(exp(shifted)));
    }
    friend expression rms_norm(const expression& x, float epsilon) {
        return x * rsqrt(row_mean(x * x) + epsilon);
    }
    friend expression layer_norm(const expression& x, float epsilon) {
        return rms_norm(x - row_mean(x), epsilon);
    }
    /// Cuts the row into pairs of runs (a, b), each run `half` long, and gives (-b, a) for each. An element
    /// whose partner would lie past the row gives 0. A rotary embedding is `x * cosines + rotate_half(x,
    /// half) * sines`.
    friend expression rotate_half(const expression& x, memory::dim half) { return rotate(x, half); }
    /// @}

private:
    friend detail::program_state;
    friend expression detail::expression_functions::binary(algorithm, const expression&, const expression&);
    static expression apply(algorithm function, const expression& x, float alpha, float beta);
    static expression apply(algorithm function, const expression& x, const expression& y);
    static expression along_row(reduction kind, const expression& x);
    static expression mean_along_row(const expression& x);
    static expression rotate(const expression& x, memory::dim half);
    static expression choose(const expression& condition, const expression& x, const expression& y);

    std::shared_ptr<detail::program_state> owner_;
    int node_ = 0;
    float number_;
};

inline expression detail::expression_functions::binary(algorithm function, const expression& x,
                                                       const expression& y) {
    return expression::apply(function, x, y);
}

/// An epilogue of up to 4,096 operations on up to 256 tensors, for `primitive_attr::set_program`.
/// Its tensors have names, and "dst" is the primitive's own. A program that has other outputs may leave dst
/// unwritten, which then needs no memory. Copies share the program.
class EPIFUSE_API program {
public:
    /// An empty program.
    program();

    /// The sum, after its zero points, scales and bias. A `gated_matmul` also has number 1.
    expression accumulator(int number = 0);
    /// A tensor of any type and layout that broadcasts to dst. At execution it may be dst itself.
    expression input(std::string_view name, const memory::desc& desc);
    /// One value, which arrives at execution as a host scalar.
    expression scalar(std::string_view name, memory::data_type type = memory::data_type::f32) {
        return input(name, memory::desc::host_scalar(type));
    }
    /// An element of a table, whose coordinate along the table's `axis` is `indices`: an s32 `input` of this
    /// program. The table's other axes broadcast to dst. An index outside the table gives 0.
    expression gather(std::string_view name, const memory::desc& desc, int axis, const expression& indices);
    /// An element's coordinate along an axis of dst, exact up to 2^24. Axis -1 is the last.
    expression index(int axis);
    /// A number, for an operation that has no other argument of this program.
    expression constant(float number);

    /// Declares an output beside dst, of any type and layout. It must be written once.
    void output(std::string_view name, const memory::desc& desc);
    /// Writes "dst", or an output of dst's sizes. Only dst takes dst's scales, zero points and rounding mode.
    void store(std::string_view name, const expression& value);
    /// Writes an output that broadcasts to dst: `value`, reduced along the axes where the output has size 1.
    void reduce(std::string_view name, reduction kind, const expression& value);

    /// The key of a tensor in the arguments of `primitive::execute`. It follows from the name.
    int key(std::string_view name) const;

private:
    friend detail::access;
    std::shared_ptr<detail::program_state> state_;
};

}  // namespace epifuse
