/// @file
/// What follows a primitive's sum: scales, zero points and post-ops.
#pragma once

#include <cstdint>
#include <memory>

#include <epifuse/algorithm.hpp>
#include <epifuse/memory.hpp>
#include <epifuse/primitive.hpp>
#include <epifuse/program.hpp>

namespace epifuse {

namespace detail {
struct post_ops_state;
struct attr_state;
}  // namespace detail

/// How far the inputs of a floating-point product may be rounded. It matters to matrix units, which
/// multiply narrow types. On AMX, each input is split into one to three bf16 terms, and more terms take
/// longer. Without `apply_to_int`, floating-point src cannot be multiplied by integer weights.
enum class fpmath_mode {
    strict,  ///< Not at all.
    bf16,    ///< To 8 bits: one term.
    f16,     ///< To 11 bits or more: two terms.
    any,     ///< Whatever is fastest, which is as `bf16`.
    tf32,    ///< To 11 bits or more: two terms.
    bf16x3,  ///< Three terms, which are as accurate as f32 but flush subnormals. oneDNN lacks this mode.
};

/// The type of the sum. Epifuse sums integers in s32 and all else in f32, and refuses a mode that
/// demands another type.
enum class accumulation_mode { strict, relaxed, any, s32, f32, f16 };

/// Who provides scratch memory. Either way `scratchpad_desc()` is empty and the library keeps its own.
enum class scratchpad_mode { library, user };

/// Where dst's scales come from. The dynamic ones are a matmul's outputs, for an fp8 or fp4 dst.
enum class quantization_mode {
    undef,        ///< None.
    static_sazp,  ///< The caller gives them.
    dynamic_mx,   ///< OCP Microscaling: an e8m0 scale for each 32 columns.
    dynamic_fp,   ///< An f8_e4m3 scale for each 16 columns: their largest magnitude over the type's.
};

/// How a result is rounded to a bf16, f16, fp8 or fp4 dst.
enum class rounding_mode {
    environment,  ///< To nearest, ties to even.
    /// Unbiased. The random bits follow from `EPIFUSE_ARG_ATTR_ROUNDING_SEED` and the element's logical
    /// index.
    stochastic,
};

/// What a value too large for an fp8 dst becomes.
enum class fp8_overflow {
    saturate,    ///< The largest finite value.
    non_finite,  ///< As in oneDNN: NaN in f8_e4m3, infinity in f8_e5m2.
};

/// What the CPU does with f32 values under 2^-126, which take some processors a hundred times as long.
enum class subnormal_mode {
    keep,       ///< They count, whatever the calling thread has set.
    flush,      ///< Arithmetic takes them as zero, and gives zero in their place.
    as_caller,  ///< As the calling thread's flush-to-zero and denormals-are-zero flags say, on all threads.
};

/// A chain of up to 256 operations, applied in order after scales and bias. Copies share the chain.
class EPIFUSE_API post_ops {
public:
    /// An empty chain.
    post_ops();

    /// The number of post-ops.
    int len() const;
    /// The kind of post-op `index`: `sum`, `eltwise`, `binary` or `prelu`.
    primitive::kind kind(int index) const;

    /// x + scale * (old dst - zero_point). Old dst is read as `data_type`, by default its own.
    void append_sum(float scale = 1.f, std::int32_t zero_point = 0,
                    memory::data_type data_type = memory::data_type::undef);
    /// An `eltwise_` function of x.
    void append_eltwise(algorithm aalgorithm, float alpha, float beta);
    /// A `binary_` function of x and an operand of any type and layout that broadcasts to dst.
    void append_binary(algorithm aalgorithm, const memory::desc& src1_desc);
    /// As above, with the condition that `binary_select` needs. Other algorithms ignore it.
    void append_binary(algorithm aalgorithm, const memory::desc& src1_desc, const memory::desc& src2_desc);
    /// x >= 0 ? x : x * w. The f32 slopes w vary along the axes in `mask`, and have axis 1 innermost.
    void append_prelu(int mask);

    /// @name What post-op `index` was appended with.
    /// @{
    void get_params_sum(int index, float& scale) const;
    void get_params_sum(int index, float& scale, memory::data_type& data_type) const;
    void get_params_sum(int index, float& scale, std::int32_t& zero_point,
                        memory::data_type& data_type) const;
    void get_params_eltwise(int index, algorithm& aalgorithm, float& alpha, float& beta) const;
    void get_params_binary(int index, algorithm& aalgorithm, memory::desc& src1_desc) const;
    void get_params_binary(int index, algorithm& aalgorithm, memory::desc& src1_desc,
                           memory::desc& src2_desc) const;
    void get_params_prelu(int index, int& mask) const;
    /// @}

private:
    friend detail::access;
    std::shared_ptr<detail::post_ops_state> state_;
};

/// The attributes of a request. Copies share them; a primitive descriptor takes its own copy.
class EPIFUSE_API primitive_attr {
public:
    /// No scales, zero points or post-ops.
    primitive_attr();

    /// Gives `arg` (src, weights, dst, or a `binary`'s src 1) f32 scales that vary along the axes in `mask`.
    /// They arrive at execution, dense and row-major, under `EPIFUSE_ARG_ATTR_SCALES | arg`.
    void set_scales_mask(int arg, int mask);
    /// The same for s32 zero points, under `EPIFUSE_ARG_ATTR_ZERO_POINTS | arg`.
    void set_zero_points_mask(int arg, int mask);

    /// Scales of any floating-point type. `groups` is empty, or says for each of the tensor's last two axes
    /// how many neighbours share a scale.
    void set_scales(int arg, int mask, const memory::dims& groups,
                    memory::data_type data_type = memory::data_type::f32, bool is_on_host = false,
                    quantization_mode qmode = quantization_mode::static_sazp);
    /// The same for zero points of any integer type. The weights' may also be f32, f16 or bf16.
    void set_zero_points(int arg, int mask, const memory::dims& groups,
                         memory::data_type data_type = memory::data_type::s32, bool is_on_host = false);
    /// One scale, which arrives as a host scalar.
    void set_host_scale(int arg, memory::data_type data_type = memory::data_type::f32) {
        set_scales(arg, 0, {}, data_type, true);
    }
    /// One zero point, which arrives as a host scalar.
    void set_host_zero_point(int arg, memory::data_type data_type = memory::data_type::s32) {
        set_zero_points(arg, 0, {}, data_type, true);
    }

    /// A matmul or gated matmul rounds its floating-point src to s8, and multiplies that by integer or fp4
    /// weights. Each `group` neighbours along K share a scale: their largest magnitude over 127. With 0, a
    /// whole row does.
    void set_dynamic_src_quantization(memory::dim group = 0);
    /// Row i of a matmul's grouped dst multiplies row `indices[i]` of an ordinary src. The s32 indices arrive
    /// under `EPIFUSE_ARG_SRC_ROWS`.
    void set_src_row_indices(bool value = true);
    /// Row k of a matmul's weights multiplies channel `order[k]` of src, or a stored 0 if there is none. The
    /// s32 order arrives under `EPIFUSE_ARG_SRC_ORDER`. With grouped memory, each group has an order of its
    /// own.
    void set_src_channel_order(bool value = true);

    /// How dst is rounded. `arg` must be `EPIFUSE_ARG_DST`.
    void set_rounding_mode(int arg, rounding_mode mode);
    /// That mode, `environment` at first.
    rounding_mode get_rounding_mode(int arg) const;
    /// What an fp8 dst overflows to. It saturates unless this is called.
    void set_fp8_overflow(fp8_overflow overflow);

    void set_post_ops(const post_ops& ops);  ///< Takes a copy of the chain.
    post_ops get_post_ops() const;           ///< A copy of the chain.

    /// Takes a copy of a program, which runs in the place of post-ops. A request cannot have both.
    void set_program(const program& aprogram);
    /// A copy of the program; empty if none was set.
    program get_program() const;

    /// @name Modes, which are described with their types. Results are deterministic whatever is set here.
    /// @{
    void set_fpmath_mode(fpmath_mode mode, bool apply_to_int = false);
    fpmath_mode get_fpmath_mode() const;
    void get_fpmath_mode(fpmath_mode& mode, bool& apply_to_int) const;
    void set_accumulation_mode(accumulation_mode mode);
    accumulation_mode get_accumulation_mode() const;
    void set_subnormal_mode(subnormal_mode mode);
    subnormal_mode get_subnormal_mode() const;
    void set_deterministic(bool value);
    bool get_deterministic() const;
    void set_scratchpad_mode(scratchpad_mode mode);
    scratchpad_mode get_scratchpad_mode() const;
    /// @}

private:
    friend detail::access;
    std::shared_ptr<detail::attr_state> state_;
};

}  // namespace epifuse
