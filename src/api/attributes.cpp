#include <epifuse/arguments.hpp>

#include "api/state.hpp"

namespace epifuse {
namespace {

using detail::access;
using detail::state_of;

std::vector<PostOp>& ops_of(const post_ops& handle) {
    if (!access::state(handle)) refuse_invalid("the post_ops were moved from");
    return access::state(handle)->ops;
}

void append(const post_ops& handle, PostOp op) {
    if (handle.len() == max_post_ops)
        refuse_invalid("post-op {} is past the limit of {} post-ops", handle.len(), max_post_ops);
    detail::guarded([&] { ops_of(handle).push_back(std::move(op)); });
}

const PostOp& op_at(const post_ops& handle, int index) {
    if (index < 0 || index >= handle.len())
        refuse_invalid("there is no post-op {} in a chain of {}", index, handle.len());
    return ops_of(handle)[index];
}

template <class Op>
const Op& op_at(const post_ops& handle, int index, std::string_view expected) {
    const Op* op = std::get_if<Op>(&op_at(handle, index));
    if (!op) refuse_invalid("{} is no {} post-op", describe(op_at(handle, index), index), expected);
    return *op;
}

[[noreturn]] void refuse_algorithm(const post_ops& handle, algorithm function, std::string_view expected) {
    refuse_invalid("post-op {}: algorithm {} is no {} algorithm", handle.len(), describe(function), expected);
}

AxisSet checked_mask(int mask, std::string_view what) {
    if (mask < 0) refuse_invalid("the mask {} of {} is negative", mask, what);
    return static_cast<AxisSet>(mask);
}

Quantization& quantization_of(const primitive_attr& handle, int arg, std::string_view what) {
    Attributes& attributes = state_of(handle).attributes;
    switch (arg) {
        case EPIFUSE_ARG_SRC: return attributes.src;
        case EPIFUSE_ARG_SRC_1: return attributes.second_src;
        case EPIFUSE_ARG_WEIGHTS: return attributes.weights;
        case EPIFUSE_ARG_DST: return attributes.dst;
        default:
            refuse_invalid("argument {} cannot have {}: only EPIFUSE_ARG_SRC, _SRC_1, _WEIGHTS and _DST can",
                           arg, what);
    }
}

QuantizationParameter checked_parameter(std::string_view what, int mask, const Dims& groups, DataType type,
                                        bool is_right_kind, bool is_on_host) {
    if (bits_of(type) == 0 || !is_right_kind)
        refuse_invalid("{} cannot have the type {}", what, name_of(type));
    if (is_on_host && (mask != 0 || !groups.empty()))
        refuse_invalid("{} on the host are one value, but have the mask {} or groups", what, mask);
    for (const Dim group : groups)
        if (group < 1 || group > max_tensor_bytes)
            refuse_invalid("{} have the group size {}, expected 1 to 2^48", what, group);
    return {checked_mask(mask, what), detail::guarded([&] { return groups; }), type};
}

void check_rounded(int arg) {
    if (arg != EPIFUSE_ARG_DST)
        refuse_invalid("argument {} has no rounding mode: only EPIFUSE_ARG_DST has", arg);
}

}  // namespace

detail::attr_state& detail::state_of(const primitive_attr& handle) {
    if (!access::state(handle)) refuse_invalid("the primitive_attr was moved from");
    return *access::state(handle);
}

post_ops::post_ops() : state_(detail::guarded([] { return std::make_shared<detail::post_ops_state>(); })) {}

int post_ops::len() const { return static_cast<int>(ops_of(*this).size()); }

primitive::kind post_ops::kind(int index) const {
    // In the order of `PostOp`.
    constexpr std::array kinds{primitive::kind::sum, primitive::kind::eltwise, primitive::kind::binary,
                               primitive::kind::prelu};
    return kinds.at(op_at(*this, index).index());
}

void post_ops::append_sum(float scale, std::int32_t zero_point, memory::data_type data_type) {
    if (data_type != DataType::undef && bytes_of(data_type) == 0)
        refuse_invalid("post-op {} (sum): {} is no data type", len(), static_cast<int>(data_type));
    append(*this, SumOp{scale, zero_point, data_type});
}

void post_ops::append_eltwise(algorithm aalgorithm, float alpha, float beta) {
    if (!is_eltwise(aalgorithm)) refuse_algorithm(*this, aalgorithm, "eltwise");
    append(*this, EltwiseOp{aalgorithm, alpha, beta});
}

void post_ops::append_binary(algorithm aalgorithm, const memory::desc& src1_desc) {
    append_binary(aalgorithm, src1_desc, {});
}

void post_ops::append_binary(algorithm aalgorithm, const memory::desc& src1_desc,
                             const memory::desc& src2_desc) {
    if (!is_binary(aalgorithm)) refuse_algorithm(*this, aalgorithm, "binary");
    detail::guarded([&] {
        const std::string name = describe(BinaryOp{aalgorithm, {}, {}}, len());
        BinaryOp op{aalgorithm, detail::declared_layout_of(src1_desc, name + ": operand"), std::nullopt};
        if (aalgorithm == algorithm::binary_select)
            op.condition = detail::declared_layout_of(src2_desc, name + ": condition");
        append(*this, std::move(op));
    });
}

void post_ops::append_prelu(int mask) { append(*this, PreluOp{checked_mask(mask, "a prelu")}); }

void post_ops::get_params_sum(int index, float& scale) const {
    scale = op_at<SumOp>(*this, index, "sum").scale;
}

void post_ops::get_params_sum(int index, float& scale, memory::data_type& data_type) const {
    std::int32_t zero_point = 0;
    get_params_sum(index, scale, zero_point, data_type);
}

void post_ops::get_params_sum(int index, float& scale, std::int32_t& zero_point,
                              memory::data_type& data_type) const {
    const auto& op = op_at<SumOp>(*this, index, "sum");
    scale = op.scale;
    zero_point = op.zero_point;
    data_type = op.type;
}

void post_ops::get_params_eltwise(int index, algorithm& aalgorithm, float& alpha, float& beta) const {
    const auto& op = op_at<EltwiseOp>(*this, index, "eltwise");
    aalgorithm = op.function;
    alpha = op.alpha;
    beta = op.beta;
}

void post_ops::get_params_binary(int index, algorithm& aalgorithm, memory::desc& src1_desc) const {
    memory::desc condition;
    get_params_binary(index, aalgorithm, src1_desc, condition);
}

void post_ops::get_params_binary(int index, algorithm& aalgorithm, memory::desc& src1_desc,
                                 memory::desc& src2_desc) const {
    const auto& op = op_at<BinaryOp>(*this, index, "binary");
    aalgorithm = op.function;
    detail::guarded([&] {
        src1_desc = detail::desc_of(op.operand);
        src2_desc = op.condition ? detail::desc_of(*op.condition) : memory::desc();
    });
}

void post_ops::get_params_prelu(int index, int& mask) const {
    mask = static_cast<int>(op_at<PreluOp>(*this, index, "prelu").mask);
}

primitive_attr::primitive_attr()
    : state_(detail::guarded([] { return std::make_shared<detail::attr_state>(); })) {}

void primitive_attr::set_scales_mask(int arg, int mask) { set_scales(arg, mask, {}); }
void primitive_attr::set_zero_points_mask(int arg, int mask) { set_zero_points(arg, mask, {}); }

void primitive_attr::set_scales(int arg, int mask, const memory::dims& groups, memory::data_type data_type,
                                bool is_on_host, quantization_mode qmode) {
    QuantizationParameter scales =
        checked_parameter("scales", mask, groups, data_type, !is_integer(data_type), is_on_host);
    const bool is_dynamic = qmode == quantization_mode::dynamic_mx || qmode == quantization_mode::dynamic_fp;
    if (is_dynamic ? arg != EPIFUSE_ARG_DST : qmode != quantization_mode::static_sazp)
        refuse_invalid(
            "argument {} cannot have quantization mode {}: scales are static_sazp, or for dst dynamic", arg,
            static_cast<int>(qmode));
    scales.mode = qmode;
    quantization_of(*this, arg, "scales").scales = std::move(scales);
}

void primitive_attr::set_zero_points(int arg, int mask, const memory::dims& groups,
                                     memory::data_type data_type, bool is_on_host) {
    const bool is_right_kind =
        is_integer(data_type) || (arg == EPIFUSE_ARG_WEIGHTS && bits_of(data_type) >= 16);
    quantization_of(*this, arg, "zero points").zero_points =
        checked_parameter("zero points", mask, groups, data_type, is_right_kind, is_on_host);
}

void primitive_attr::set_dynamic_src_quantization(memory::dim group) {
    if (group < 0)
        refuse_invalid("dynamic src quantization has the group size {}, expected 0 or more", group);
    state_of(*this).attributes.dynamic_src_group = group;
}

void primitive_attr::set_src_row_indices(bool value) { state_of(*this).attributes.gathers_src_rows = value; }
void primitive_attr::set_src_channel_order(bool value) { state_of(*this).attributes.orders_src = value; }

void primitive_attr::set_rounding_mode(int arg, rounding_mode mode) {
    check_rounded(arg);
    state_of(*this).attributes.rounding = mode;
}

rounding_mode primitive_attr::get_rounding_mode(int arg) const {
    check_rounded(arg);
    return state_of(*this).attributes.rounding;
}

void primitive_attr::set_fp8_overflow(fp8_overflow overflow) {
    state_of(*this).attributes.overflow = overflow;
}

void primitive_attr::set_post_ops(const post_ops& ops) {
    detail::guarded([&] { state_of(*this).attributes.post_ops = ops_of(ops); });
}

post_ops primitive_attr::get_post_ops() const {
    post_ops copy;
    detail::guarded([&] { ops_of(copy) = state_of(*this).attributes.post_ops; });
    return copy;
}

void primitive_attr::set_fpmath_mode(fpmath_mode mode, bool apply_to_int) {
    state_of(*this).attributes.fpmath = mode;
    state_of(*this).attributes.fpmath_applies_to_int = apply_to_int;
}

fpmath_mode primitive_attr::get_fpmath_mode() const { return state_of(*this).attributes.fpmath; }

void primitive_attr::get_fpmath_mode(fpmath_mode& mode, bool& apply_to_int) const {
    mode = state_of(*this).attributes.fpmath;
    apply_to_int = state_of(*this).attributes.fpmath_applies_to_int;
}

void primitive_attr::set_accumulation_mode(accumulation_mode mode) {
    state_of(*this).attributes.accumulation = mode;
}
accumulation_mode primitive_attr::get_accumulation_mode() const {
    return state_of(*this).attributes.accumulation;
}
void primitive_attr::set_subnormal_mode(subnormal_mode mode) { state_of(*this).attributes.subnormals = mode; }
subnormal_mode primitive_attr::get_subnormal_mode() const { return state_of(*this).attributes.subnormals; }
void primitive_attr::set_deterministic(bool value) { state_of(*this).attributes.deterministic = value; }
bool primitive_attr::get_deterministic() const { return state_of(*this).attributes.deterministic; }
void primitive_attr::set_scratchpad_mode(scratchpad_mode mode) {
    state_of(*this).attributes.scratchpad = mode;
}
scratchpad_mode primitive_attr::get_scratchpad_mode() const { return state_of(*this).attributes.scratchpad; }

}  // namespace epifuse
