#include "speed/onednn_only/cliffs.hpp"

namespace onednn_only {
namespace {

struct Types {
    dt src = dt::f32;
    dt weights = dt::f32;
    dt dst = dt::f32;
};

struct Epilogue {
    dnnl::primitive_attr attr{};
    Descs others{};

    Epilogue& scales(int tensor, int mask, memory::dim count) {
        attr.set_scales_mask(tensor, mask);
        return takes(DNNL_ARG_ATTR_SCALES | tensor, count, dt::f32);
    }
    Epilogue& zero_points(int tensor, int mask, memory::dim count) {
        attr.set_zero_points_mask(tensor, mask);
        return takes(DNNL_ARG_ATTR_ZERO_POINTS | tensor, count, dt::s32);
    }
    Epilogue& takes(int key, memory::dim count, dt type) {
        others[key] = {{count}, type, tag::a};
        return *this;
    }
};

constexpr memory::dim side = 256;
constexpr auto add = algorithm::binary_add;
constexpr auto multiply = algorithm::binary_mul;
constexpr auto divide = algorithm::binary_div;
constexpr Types int8{dt::u8, dt::s8, dt::u8};

Epilogue binary(algorithm function, const memory::dims& sizes, tag layout) {
    return {with_binary(function, {sizes, dt::f32, layout})};
}

Epilogue masked_fill() {
    return {
        with_binary(algorithm::binary_select, {{1, 1}, dt::f32, tag::any}, {{side, side}, dt::s8, tag::any})};
}

Epilogue stochastic() {
    Epilogue epilogue;
    epilogue.attr.set_rounding_mode(DNNL_ARG_DST, dnnl::rounding_mode::stochastic);
    return epilogue.takes(DNNL_ARG_ATTR_ROUNDING_SEED, 1, dt::s32);
}

Epilogue mx() {
    Epilogue epilogue;
    epilogue.attr.set_scales(DNNL_ARG_DST, 3, {1, 32}, dt::e8m0, false, dnnl::quantization_mode::dynamic_mx);
    return epilogue.takes(DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST, side * side / 32, dt::e8m0);
}

struct Shapes {
    memory::dim divisor;

    Cliff square(const char* name, const Epilogue& epilogue, Types types = {}, tag dst = tag::ab) const {
        const memory::dim k = side / divisor;
        return {name,
                dnnl::matmul::primitive_desc(cpu(), {{side, k}, types.src, tag::ab},
                                             {{k, side}, types.weights, tag::any},
                                             {{side, side}, types.dst, dst}, epilogue.attr, true),
                epilogue.others};
    }

    Cliff attention(const char* name, algorithm function, const memory::dims& operand) const {
        const memory::dim k = 128 / divisor;
        return {name,
                dnnl::matmul::primitive_desc(
                    cpu(), {{2, 4, 64, k}, dt::f32, tag::abcd}, {{2, 4, k, 128}, dt::f32, tag::abdc},
                    {{2, 4, 64, 128}, dt::f32, tag::abcd}, binary(function, operand, tag::abcd).attr, true),
                {}};
    }

    Cliff convolution(const char* name, tag layout, const Epilogue& epilogue, Types types = {}) const {
        const memory::dim channels = 32 / divisor;
        return {
            name,
            dnnl::convolution_forward::primitive_desc(
                cpu(), dnnl::prop_kind::forward_inference, algorithm::convolution_direct,
                {{2, channels, 28, 28}, types.src, layout}, {{40, channels, 3, 3}, types.weights, tag::any},
                {{2, 40, 28, 28}, types.dst, layout}, {1, 1}, {1, 1}, {1, 1}, epilogue.attr, true),
            epilogue.others};
    }
};

}  // namespace

std::vector<Cliff> cliffs(memory::dim divisor) {
    const Shapes as{divisor};
    return {
        as.square("row_scale", binary(multiply, {side, 1}, tag::ab)),
        as.square("row_divide", binary(divide, {side, 1}, tag::ab)),
        as.square("transposed_residual", binary(add, {side, side}, tag::ba)),
        as.square("masked_fill", masked_fill()),
        as.square("transposed_dst", {}, {}, tag::ba),
        as.attention("per_batch_and_head", multiply, {2, 4, 1, 1}),
        as.attention("softmax_denominator", divide, {2, 4, 64, 1}),
        as.attention("alibi", add, {1, 4, 1, 128}),
        as.square("narrow_dst_bf16", {}, {.dst = dt::bf16}),
        as.square("narrow_dst_u8", {}, {.dst = dt::u8}),
        as.square("narrow_dst_f8", {}, {dt::bf16, dt::bf16, dt::f8_e4m3}),
        as.square("unsigned_weights", {}, {dt::u8, dt::u8}),
        as.square("per_token_scales",
                  Epilogue().scales(DNNL_ARG_SRC, 1, side).scales(DNNL_ARG_WEIGHTS, 2, side),
                  {dt::s8, dt::s8}),
        as.square("per_channel_wei_zp", Epilogue().zero_points(DNNL_ARG_WEIGHTS, 2, side), {dt::u8, dt::s8}),
        as.square("per_channel_dst_zp", Epilogue().zero_points(DNNL_ARG_DST, 2, side), int8),
        as.square("stochastic", stochastic(), {dt::bf16, dt::bf16, dt::bf16}),
        as.square("mx_dst", mx(), {dt::bf16, dt::bf16, dt::f8_e4m3}),
        as.convolution("per_sample", tag::nhwc, binary(multiply, {2, 1, 1, 1}, tag::any)),
        as.convolution("spatial_attention", tag::nhwc, binary(multiply, {2, 1, 28, 28}, tag::any)),
        as.convolution("position_embedding", tag::nhwc, binary(add, {1, 40, 28, 28}, tag::any)),
        as.convolution("per_channel_zp", tag::nhwc,
                       Epilogue().zero_points(DNNL_ARG_SRC, 2, 32 / divisor).zero_points(DNNL_ARG_DST, 2, 40),
                       int8),
        as.convolution("squeeze_excite", tag::nChw16c, binary(multiply, {2, 40, 1, 1}, tag::any)),
        as.convolution("blocked_divide", tag::nChw16c, binary(divide, {2, 1, 28, 28}, tag::any)),
        as.convolution("blocked_int8", tag::nChw16c, {}, int8),
    };
}

}  // namespace onednn_only
