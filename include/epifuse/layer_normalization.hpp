/// @file
/// Layer norm and RMS norm by themselves.
#pragma once

#include <epifuse/arguments.hpp>
#include <epifuse/attributes.hpp>
#include <epifuse/primitive.hpp>

namespace epifuse {

/// The options of a norm, to be or-ed.
enum class normalization_flags : unsigned {
    none = 0,                   ///< None.
    use_global_stats = 0x1,     ///< The mean and the variance are inputs.
    use_scale = 0x2,            ///< There is a gain for each channel, under `EPIFUSE_ARG_SCALE`.
    use_shift = 0x4,            ///< There is a bias for each channel, under `EPIFUSE_ARG_SHIFT`.
    fuse_norm_relu = 0x8,       ///< Refused: it is for batch norm.
    fuse_norm_add_relu = 0x10,  ///< The same.
    rms_norm = 0x20,            ///< The mean is taken to be 0, and is no argument.
};

/// @name Sets of flags.
/// @{
constexpr normalization_flags operator|(normalization_flags a, normalization_flags b) {
    return static_cast<normalization_flags>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr normalization_flags operator&(normalization_flags a, normalization_flags b) {
    return static_cast<normalization_flags>(static_cast<unsigned>(a) & static_cast<unsigned>(b));
}
constexpr normalization_flags operator^(normalization_flags a, normalization_flags b) {
    return static_cast<normalization_flags>(static_cast<unsigned>(a) ^ static_cast<unsigned>(b));
}
constexpr normalization_flags operator~(normalization_flags a) {
    return static_cast<normalization_flags>(~static_cast<unsigned>(a));
}
constexpr normalization_flags& operator|=(normalization_flags& a, normalization_flags b) { return a = a | b; }
constexpr normalization_flags& operator&=(normalization_flags& a, normalization_flags b) { return a = a & b; }
constexpr normalization_flags& operator^=(normalization_flags& a, normalization_flags b) { return a = a ^ b; }
/// @}

/// dst = post-ops((gain (src - mean) / sqrt(variance + epsilon) + bias) times src's scales), along the last
/// axis. dst may be src itself. With `forward_training`, a mean and a variance that are no inputs are
/// outputs.
struct EPIFUSE_API layer_normalization_forward : primitive {
    /// A request. With `allow_empty`, a refusal gives an empty descriptor in place of an error.
    struct EPIFUSE_API primitive_desc : epifuse::primitive_desc {
        primitive_desc() = default;  ///< An empty descriptor.
        /// With an f32 gain and bias, and statistics in f32 and in src's order of axes.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, const memory::desc& src_desc,
                       const memory::desc& dst_desc, float epsilon, normalization_flags flags,
                       const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, src_desc, dst_desc, memory::desc(), epsilon, flags, attr,
                             allow_empty) {}
        /// With an f32 gain and bias.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, const memory::desc& src_desc,
                       const memory::desc& dst_desc, const memory::desc& stat_desc, float epsilon,
                       normalization_flags flags, const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, src_desc, dst_desc, stat_desc, memory::data_type::f32,
                             epsilon, flags, attr, allow_empty) {}
        /// With statistics in f32 and in src's order of axes.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, const memory::desc& src_desc,
                       const memory::desc& dst_desc, memory::data_type scale_shift_data_type, float epsilon,
                       normalization_flags flags, const primitive_attr& attr = {}, bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, src_desc, dst_desc, memory::desc(), scale_shift_data_type,
                             epsilon, flags, attr, allow_empty) {}
        /// `stat_desc` has src's sizes without the last. A dst of `any` gets src's layout.
        primitive_desc(const engine& aengine, prop_kind aprop_kind, const memory::desc& src_desc,
                       const memory::desc& dst_desc, const memory::desc& stat_desc,
                       memory::data_type scale_shift_data_type, float epsilon, normalization_flags flags,
                       const primitive_attr& attr = {}, bool allow_empty = false);

        /// Of the gain, and of the bias.
        memory::desc weights_desc() const {
            const memory::desc gain = query_md(query::exec_arg_md, EPIFUSE_ARG_SCALE);
            return gain ? gain : query_md(query::exec_arg_md, EPIFUSE_ARG_SHIFT);
        }
        /// @name Empty unless it is an argument.
        /// @{
        memory::desc mean_desc() const { return query_md(query::exec_arg_md, EPIFUSE_ARG_MEAN); }
        memory::desc variance_desc() const { return query_md(query::exec_arg_md, EPIFUSE_ARG_VARIANCE); }
        memory::desc workspace_desc() const { return query_md(query::exec_arg_md, EPIFUSE_ARG_WORKSPACE); }
        /// @}

        /// @name What the request was made with.
        /// @{
        prop_kind get_prop_kind() const { return direction_; }
        float get_epsilon() const { return epsilon_; }
        normalization_flags get_flags() const { return flags_; }
        /// @}

    private:
        prop_kind direction_{};
        float epsilon_ = 0;
        normalization_flags flags_{};
    };

    layer_normalization_forward() = default;  ///< An empty primitive.
    /// Generates the code for `pd`.
    layer_normalization_forward(const primitive_desc& pd) : primitive(pd) {}  // NOLINT(*-explicit-*)
};

}  // namespace epifuse
