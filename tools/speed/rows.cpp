// What whole rows cost: softmax and layer norm beside the bare matmul, and a dynamic int8 layer beside one
// whose src is int8 already.
#include <fmt/core.h>

#include "speed/benchmarks.hpp"
#include "speed/race.hpp"

namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)
using speed::cpu;
using speed::random_tensor;
using speed::reordered;
using Args = std::unordered_map<int, memory>;
using dt = memory::data_type;

speed::Work layer(const memory& src, const memory& weights, const memory& dst,
                  const primitive_attr& attr = {}, Args args = {}) {
    const memory::desc open(weights.get_desc().get_dims(), weights.get_desc().get_data_type(),
                            memory::format_tag::any);
    const matmul::primitive_desc pd(cpu(), src.get_desc(), open, dst.get_desc(), attr);
    args.insert({{EPIFUSE_ARG_SRC, src},
                 {EPIFUSE_ARG_WEIGHTS, reordered(weights, pd.weights_desc())},
                 {EPIFUSE_ARG_DST, dst}});
    return [work = matmul(pd), args, queue = stream(cpu())] { work.execute(queue, args); };
}

primitive_attr with(const program& code) {
    primitive_attr attr;
    attr.set_program(code);
    return attr;
}

memory as_int8(const memory::dims& sizes) {
    return reordered(random_tensor(sizes, cpu(), 127), {sizes, dt::s8, memory::dims{}});
}

void compare_rows(memory::dim m, memory::dim k, memory::dim n) {
    const memory src = random_tensor({m, k}), weights = random_tensor({k, n}), dst = random_tensor({m, n});
    program chances;
    chances.store("dst", softmax(chances.accumulator()));

    const memory residual = random_tensor({m, n}), row = random_tensor({1, n}),
                 column = random_tensor({m, 1});
    program norm;
    const expression normal =
        layer_norm(norm.accumulator() + norm.input("residual", residual.get_desc()), 1e-5f);
    norm.store("dst", normal * norm.input("gain", row.get_desc()) + norm.input("bias", row.get_desc()));

    primitive_attr dynamic, scaled;
    for (primitive_attr* attr : {&dynamic, &scaled}) attr->set_scales_mask(EPIFUSE_ARG_WEIGHTS, 2);
    dynamic.set_dynamic_src_quantization();
    scaled.set_scales_mask(EPIFUSE_ARG_SRC, 1);
    const Args scales{{EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS, row},
                      {EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_SRC, column}};
    const memory narrow_weights = as_int8({k, n});

    const std::vector<double> best = speed::race(
        {layer(src, weights, dst), layer(src, weights, dst, with(chances)),
         layer(src, weights, dst, with(norm),
               {{norm.key("residual"), residual}, {norm.key("gain"), row}, {norm.key("bias"), row}}),
         layer(as_int8({m, k}), narrow_weights, dst, scaled, scales),
         layer(src, narrow_weights, dst, dynamic, scales)},
        30);
    fmt::print("{0}x{1}:{1}x{2} softmax {3:.3f} layer_norm {4:.3f} dynamic_int8 {5:.3f}\n", m, k, n,
               best[1] / best[0], best[2] / best[0], best[4] / best[3]);
}

}  // namespace

void speed::rows() {
    for (const auto& [m, k, n] : std::vector<std::array<memory::dim, 3>>{{128, 384, 384},
                                                                         {2048, 384, 384},
                                                                         {512, 384, 1536},
                                                                         {512, 1536, 384},
                                                                         {384, 768, 768},
                                                                         {384, 768, 3072},
                                                                         {384, 3072, 768},
                                                                         {16, 768, 768},
                                                                         {1, 768, 32000}})
        compare_rows(m, k, n);
}
