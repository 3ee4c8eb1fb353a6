// Sets a fused matmul on GPU 0 against CLBlast's GEMM followed by one elementwise kernel, and against
// Epifuse's own bare matmul.
#include <clblast.h>
#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include <epifuse/ocl.hpp>

#include "speed/benchmarks.hpp"
#include "speed/clblast_tuning.hpp"
#include "speed/race.hpp"

namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)

double largest_difference(const memory& a, const memory& b) {
    auto* const x = a.map_data<float>();
    auto* const y = b.map_data<float>();
    double largest = 0;
    for (std::size_t i = 0; i < a.get_desc().get_size() / sizeof(float); ++i)
        if (const double difference = std::abs(x[i] - y[i]); std::isnan(difference) || difference > largest)
            largest = difference;
    a.unmap_data(x);
    b.unmap_data(y);
    return largest;
}

void compare(const engine& gpu, memory::dim m, memory::dim k, memory::dim n,
             const std::vector<speed::Tuning>& tunings) {
    stream queue(gpu);
    const auto tensor = [&](const memory::dims& sizes) { return speed::random_tensor(sizes, gpu); };
    const memory src = tensor({m, k}), weights = tensor({k, n}), bias = tensor({1, n}),
                 residual = tensor({m, n});
    const memory ours = tensor({m, n}), theirs = tensor({m, n}), sums = tensor({m, n});

    post_ops ops;
    ops.append_eltwise(algorithm::eltwise_gelu_erf, 0, 0);
    ops.append_binary(algorithm::binary_add, residual.get_desc());
    primitive_attr attr;
    attr.set_post_ops(ops);
    const matmul::primitive_desc pd(gpu, src.get_desc(), weights.get_desc(), bias.get_desc(), ours.get_desc(),
                                    attr);
    const matmul fused(pd);
    const matmul bare({gpu, src.get_desc(), weights.get_desc(), sums.get_desc()});
    // The same math as in the fused kernel, in place.
    const epilogue after_gemm({gpu, theirs.get_desc(), bias.get_desc(), theirs.get_desc(), attr});

    const auto run = [&](const primitive& work, const memory& from, const memory& to) {
        work.execute(queue, {{EPIFUSE_ARG_SRC, from},
                             {EPIFUSE_ARG_WEIGHTS, weights},
                             {EPIFUSE_ARG_BIAS, bias},
                             {EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP(1) | EPIFUSE_ARG_SRC_1, residual},
                             {EPIFUSE_ARG_DST, to}});
        queue.wait();
    };
    const auto run_clblast = [&] {
        cl_command_queue handle = ocl_interop::get_command_queue(queue);
        const clblast::StatusCode status = clblast::Gemm<float>(
            clblast::Layout::kRowMajor, clblast::Transpose::kNo, clblast::Transpose::kNo, m, n, k, 1,
            ocl_interop::get_mem_object(src), 0, k, ocl_interop::get_mem_object(weights), 0, n, 0,
            ocl_interop::get_mem_object(theirs), 0, n, &handle, nullptr);
        if (status != clblast::StatusCode::kSuccess)
            throw std::runtime_error(fmt::format("CLBlast's GEMM failed with {}", static_cast<int>(status)));
        run(after_gemm, theirs, theirs);
    };
    speed::choose_fastest(ocl_interop::get_device(gpu), tunings, run_clblast);
    const std::vector<double> best =
        speed::race({[&] { run(fused, src, ours); }, [&] { run(bare, src, sums); }, run_clblast}, 5, 2);
    if (const double difference = largest_difference(ours, theirs); !(difference < 1e-4))
        throw std::runtime_error(fmt::format("the results differ by {}", difference));
    fmt::print("{:>18} {:<14} {:8.2f} {:8.2f} {:10.2f} {:11.2f} {:13.2f}\n",
               fmt::format("{0}x{1}:{1}x{2}", m, k, n), pd.impl_info_str(), best[0] * 1e3, best[1] * 1e3,
               best[2] * 1e3, best[0] / best[1], best[2] / best[0]);
    std::fflush(stdout);
}

void compare_all(const std::vector<speed::Tuning>& tunings) {
    const engine gpu(engine::kind::gpu, 0);
    std::array<char, 256> name{};
    clGetDeviceInfo(ocl_interop::get_device(gpu), CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
    fmt::print(
        "f32 matmul with bias, GELU and a residual on {}\n{:>18} {:<14} {:>8} {:>8} {:>10} {:>11} {:>13}\n",
        name.data(), "shape", "kernel", "fused ms", "bare ms", "CLBlast ms", "fused/bare", "CLBlast/fused");
    compare(gpu, 384, 768, 768, tunings);
    compare(gpu, 384, 768, 3072, tunings);
    compare(gpu, 384, 3072, 768, tunings);
    compare(gpu, 4, 768, 3072, tunings);
}

}  // namespace

void speed::default_clblast() { compare_all({}); }

void speed::tuned_clblast(const Arguments& files) { compare_all(read_tunings(files)); }
