// Any request gives a primitive or a refusal: never an internal error, an overflow, a hang or a huge
// allocation. Most of these have shapes that fit together, so that hostile sizes get past the first checks.
#include <fuzzer/FuzzedDataProvider.h>

#include <bit>
#include <cstdio>
#include <cstdlib>

#include <epifuse/epifuse.hpp>

namespace {

using namespace epifuse;
using dim = memory::dim;
using dims = memory::dims;
using dt = memory::data_type;

class RequestReader {
public:
    RequestReader(const std::uint8_t* data, std::size_t size) : bytes_(data, size) {}

    primitive_desc request() {
        switch (below(6)) {
            case 0: return product<matmul>();
            case 1: return product<gated_matmul>();
            case 2: return convolution();
            case 3: return inner_product();
            case 4: return elementwise(true);
            default: return elementwise(false);
        }
    }

private:
    int below(int count) { return bytes_.ConsumeIntegralInRange(0, count - 1); }
    /// False once the bytes have run out.
    bool one_in(int count) { return below(count) == count - 1; }

    dim size() {
        if (!one_in(4)) return one_in(32) ? 0 : 1 + below(70);
        if (one_in(16)) return one_in(2) ? bytes_.ConsumeIntegral<dim>() : EPIFUSE_RUNTIME_DIM_VAL;
        const dim power = dim{1} << below(50);
        return power + below(3) - 1;
    }
    dims sizes(int count) {
        dims all(count);
        for (dim& each : all) each = one_in(2) ? size() : 1;
        return all;
    }
    dims broadcast(dims all) {
        for (dim& each : all) each = one_in(2) ? 1 : each;
        if (one_in(8)) all.erase(all.begin(), all.begin() + below(static_cast<int>(all.size()) + 1));
        return all;
    }
    dt type(dt usual = dt::f32) { return one_in(2) ? static_cast<dt>(below(16)) : usual; }
    int mask() { return one_in(16) ? bytes_.ConsumeIntegral<int>() : below(32); }
    float number() { return one_in(2) ? std::bit_cast<float>(bytes_.ConsumeIntegral<std::uint32_t>()) : 1; }

    std::string tag(int rank) {
        std::string text("abcdefghijklmn", rank);
        for (int place = 1; place < rank; ++place) std::swap(text[place], text[place - below(place + 1)]);
        while (rank > 0 && one_in(3)) {
            char& letter = text[below(rank)];
            letter = static_cast<char>(std::toupper(letter));
            const auto axis = static_cast<char>(std::tolower(letter));
            text += std::to_string(size()) + axis;
        }
        return one_in(32) ? bytes_.ConsumeRandomLengthString(16) : text;
    }

    memory::desc tensor(dims all, dt usual = dt::f32) {
        if (one_in(64)) all = sizes(below(14));
        const int rank = static_cast<int>(all.size());
        const dt element = type(usual);
        const int kind = below(4);
        memory::desc desc = kind == 0   ? memory::desc(all, element, dims{})
                            : kind == 1 ? memory::desc(all, element, memory::format_tag::any)
                            : kind == 2 ? memory::desc::from_tag(all, element, tag(rank))
                                        : memory::desc(all, element, sizes(rank));
        if (one_in(32)) desc = desc.reshape(sizes(below(6)));
        if (one_in(32)) desc = desc.permute_axes({below(3), below(3)});
        desc.get_size(), desc.get_strides(), desc.get_padded_dims();
        return desc;
    }

    /// A tensor, or none.
    memory::desc bias(const dims& all) { return one_in(2) ? tensor(all) : memory::desc(); }

    algorithm function(algorithm first, int count) {
        return static_cast<algorithm>(static_cast<int>(first) + below(count));
    }
    algorithm unary() { return function(algorithm::eltwise_relu, 22); }
    algorithm dyadic() { return function(algorithm::binary_add, 14); }

    post_ops chain(const dims& dst) {
        post_ops ops;
        while (one_in(2)) {
            const int kind = below(4);
            const float alpha = number();
            if (kind == 0) ops.append_sum(alpha, mask());
            if (kind == 1) ops.append_prelu(mask());
            if (kind == 2) ops.append_eltwise(unary(), alpha, number());
            if (kind == 3) ops.append_binary(dyadic(), tensor(broadcast(dst)), bias(broadcast(dst)));
        }
        return ops;
    }

    program expressions(const dims& dst) {
        program p;
        std::vector values{p.accumulator()};
        const auto any = [&] { return values[values.size() - 1 - below(static_cast<int>(values.size()))]; };
        for (std::string name = "t"; one_in(2) || one_in(2); name += 't') {
            switch (below(8)) {
                case 0: values.push_back(p.input(name, tensor(broadcast(dst)))); break;
                case 1: values.push_back(one_in(2) ? p.accumulator(below(2)) : p.constant(number())); break;
                case 2: values.push_back(one_in(4) ? p.scalar(name, type()) : p.index(below(10) - 5)); break;
                case 3: values.push_back(eltwise(unary(), any(), number(), number())); break;
                case 4: values.push_back(binary(dyadic(), any(), any())); break;
                case 5: values.push_back(select(any(), any(), any())); break;
                case 6:
                    p.output(name, tensor(dst));
                    p.store(name, any());
                    break;
                default:
                    p.output(name, tensor(broadcast(dst)));
                    p.reduce(name, static_cast<reduction>(below(4)), any());
            }
        }
        p.store("dst", values.back());
        return p;
    }

    primitive_attr attributes(const dims& dst) {
        primitive_attr attr;
        attr.set_fpmath_mode(fpmath_mode::strict, true);
        const auto groups = [&] { return sizes(one_in(2) ? 2 : one_in(8) ? below(4) : 0); };
        for (const int arg : {EPIFUSE_ARG_SRC, EPIFUSE_ARG_WEIGHTS, EPIFUSE_ARG_DST}) {
            if (one_in(4)) attr.set_scales(arg, mask(), groups(), type());
            if (one_in(4)) attr.set_zero_points(arg, mask(), groups(), type(dt::s32));
        }
        if (one_in(8)) {
            const bool is_mx = one_in(2);
            attr.set_scales(EPIFUSE_ARG_DST, (1 << dst.size()) - 1, {1, is_mx ? 32 : 16},
                            is_mx ? dt::e8m0 : dt::f8_e4m3, false,
                            is_mx ? quantization_mode::dynamic_mx : quantization_mode::dynamic_fp);
        }
        if (one_in(8)) attr.set_rounding_mode(EPIFUSE_ARG_DST, rounding_mode::stochastic);
        if (one_in(2))
            attr.set_program(expressions(dst));
        else
            attr.set_post_ops(chain(dst));
        return attr;
    }

    template <class Primitive>
    primitive_desc product() {
        dims dst = sizes(one_in(2) ? below(11) : 0), src = dst, weights = dst;
        for (dim& each : one_in(2) ? src : weights) each = one_in(2) ? 1 : each;
        const dim m = size(), n = size(), k = size();
        src.insert(src.end(), {m, k});
        weights.insert(weights.end(), {k, n});
        dst.insert(dst.end(), {m, n});
        return typename Primitive::primitive_desc(cpu_, tensor(src, inputs_), tensor(weights, inputs_),
                                                  bias(broadcast(dst)), tensor(dst), attributes(dst));
    }

    primitive_desc inner_product() {
        dims src = sizes(2 + below(4)), weights = src;
        weights[0] = size();
        const dims dst{src[0], weights[0]};
        return inner_product_forward::primitive_desc(cpu_, prop_kind::forward, tensor(src, inputs_),
                                                     tensor(weights, inputs_), bias({dst[1]}), tensor(dst),
                                                     attributes(dst));
    }

    primitive_desc convolution() {
        // Sums and products wrap, which is one more hostile size.
        using wrapping = std::uint64_t;
        const dims channels = sizes(3);
        const auto times_groups = [&](dim count) { return static_cast<dim>(wrapping(channels[0]) * count); };
        dims src{size(), times_groups(channels[2])}, dst{src[0], times_groups(channels[1])},
            weights = channels;
        if (channels[0] == 1) weights.erase(weights.begin());
        const int rank = 1 + below(3);
        const dims kernel = sizes(rank), strides = sizes(rank);
        dims dilates, before, after;
        for (int axis = 0; axis < rank; ++axis) {
            for (dims* list : {&dilates, &before, &after}) list->push_back(one_in(3) ? size() : 0);
            src.push_back(size());
            weights.push_back(kernel[axis]);
            const wrapping reach = (wrapping(kernel[axis]) - 1) * (wrapping(dilates[axis]) + 1) + 1;
            const wrapping room = wrapping(src.back()) + before[axis] + after[axis] - reach;
            dst.push_back(static_cast<dim>(room / std::max<wrapping>(strides[axis], 1) + 1));
        }
        if (one_in(3)) {
            std::swap_ranges(src.begin() + 2, src.end(), dst.begin() + 2);
            return deconvolution_forward::primitive_desc(
                cpu_, prop_kind::forward, algorithm::deconvolution_direct, tensor(src, inputs_),
                tensor(weights, inputs_), bias({dst[1]}), tensor(dst), strides, dilates, before, after,
                attributes(dst));
        }
        return convolution_forward::primitive_desc(
            cpu_, prop_kind::forward, one_in(2) ? algorithm::convolution_direct : algorithm::convolution_auto,
            tensor(src, inputs_), tensor(weights, inputs_), bias({dst[1]}), tensor(dst), strides, dilates,
            before, after, attributes(dst));
    }

    primitive_desc elementwise(bool is_reorder) {
        const dims dst = sizes(1 + below(12));
        if (is_reorder) return reorder::primitive_desc(cpu_, tensor(dst), cpu_, tensor(dst), attributes(dst));
        epilogue::primitive_desc pd(cpu_, tensor(dst), bias(broadcast(dst)), tensor(dst), attributes(dst));
        if (one_in(4)) tile_epilogue(pd, size(), size());
        return pd;
    }

    FuzzedDataProvider bytes_;
    engine cpu_{engine::kind::cpu, 0};
    dt inputs_ = one_in(2) ? dt::s8 : dt::f32;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    const primitive_desc pd = RequestReader(data, size).request();
    const primitive generated(pd);
    if (size % 8 == 0) pd.explain();
    const memory::desc packed = pd.weights_desc();
    if (packed.get_format_kind() == memory::format_kind::opaque) {
        const memory::desc plain(packed.get_dims(), packed.get_data_type(), dims{});
        const reorder packing({pd.get_engine(), plain, pd.get_engine(), packed});
    }
    return 0;
} catch (const error& failure) {
    if (failure.status == epifuse_invalid_arguments || failure.status == epifuse_unimplemented) return 0;
    std::fprintf(stderr, "%s\n", failure.what());
    std::abort();
}
