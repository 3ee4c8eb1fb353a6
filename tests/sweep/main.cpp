// Every f32 through each eltwise function, against double precision.
#include <fmt/core.h>

#include <epifuse/epifuse.hpp>

#include "screen.hpp"

namespace epifuse::test {
namespace {

constexpr const char* usage = R"(Usage: epifuse-sweep STEP [FUNCTION]...

Prints the largest error of each function over every STEP-th block of 4,096 floats; 1 takes all 2^32.
Fails if one is past its bound. EPIFUSE_MAX_CPU_ISA chooses the instruction set.
)";

constexpr std::uint32_t block_size = 4096;
constexpr std::int64_t blocks = (std::int64_t{1} << 32) / block_size;

std::vector<EltwiseCase> usual_cases() {
    using enum algorithm;
    return {{"exp", eltwise_exp},
            {"log", eltwise_log},
            {"tanh", eltwise_tanh},
            {"logistic", eltwise_logistic},
            {"pow", eltwise_pow, 1, 1.7f},
            {"gelu_erf", eltwise_gelu_erf},
            {"gelu_tanh", eltwise_gelu_tanh},
            {"soft_relu", eltwise_soft_relu, 1},
            {"swish", eltwise_swish, 1},
            {"mish", eltwise_mish},
            {"erf", eltwise_erf},
            {"sin", eltwise_sin},
            {"cos", eltwise_cos},
            {"elu", eltwise_elu, 1},
            {"hardswish", eltwise_hardswish, 1.f / 6, 0.5f},
            {"hardsigmoid", eltwise_hardsigmoid, 1.f / 6, 0.5f},
            {"linear", eltwise_linear, 3, 7},
            {"relu", eltwise_relu, 0.1f},
            {"sqrt", eltwise_sqrt},
            {"square", eltwise_square},
            {"abs", eltwise_abs},
            {"clip", eltwise_clip, 0, 6},
            {"round", eltwise_round}};
}

/// One function into one type, with the worst that it has given so far.
class Subject {
public:
    Subject(const EltwiseCase& c, Tolerance bound, std::vector<float>& inputs)
        : case_(c), bound_(bound), inputs_(inputs) {
        const engine cpu(engine::kind::cpu, 0);
        const auto block = [&](memory::data_type type, void* data) {
            return memory({{block_size}, type, memory::format_tag::a}, cpu, data);
        };
        const memory src = block(memory::data_type::f32, inputs.data());
        const memory dst = bound == Tolerance::f32 ? block(memory::data_type::f32, results_.data())
                                                   : block(memory::data_type::bf16, halves_.data());
        post_ops ops;
        ops.append_eltwise(c.function, c.alpha, c.beta);
        primitive_attr attr;
        attr.set_post_ops(ops);
        work_ = reorder(src, dst, attr);
        queue_ = stream(cpu);
        args_ = {{EPIFUSE_ARG_SRC, src}, {EPIFUSE_ARG_DST, dst}};
    }

    /// Without `values`, the reference sees every input.
    void check_block(const double* values) {
        work_.execute(queue_, args_);
        if (bound_ == Tolerance::bf16) {
#pragma omp simd
            for (std::size_t i = 0; i < block_size; ++i)
                results_[i] = std::bit_cast<float>(std::uint32_t{halves_[i]} << 16);
        }
        // Without the margin, each of a billion ties would go to the reference.
        const auto to_beat = [&] {
            return std::min(worst_.share + 1e-4, worst_.share > 1 ? INFINITY : 0.9999);
        };
        if (values && estimate_shares(case_.function, bound_, values, results_, shares_.data()) <= to_beat())
            return;
        for (std::size_t i = 0; i < block_size; ++i) {
            if (values && shares_[i] <= to_beat()) continue;
            const double share = share_of_bound(case_, inputs_[i], results_[i], bound_);
            if (share > worst_.share) worst_ = {share, inputs_[i], results_[i]};
        }
    }

    const WorstError& worst() const { return worst_; }

private:
    const EltwiseCase& case_;
    Tolerance bound_;
    const std::vector<float>& inputs_;
    std::vector<float> results_ = std::vector<float>(block_size);
    std::vector<std::uint16_t> halves_ = std::vector<std::uint16_t>(block_size);
    std::vector<float> shares_ = std::vector<float>(block_size);
    primitive work_;
    stream queue_;
    std::unordered_map<int, memory> args_;
    WorstError worst_;
};

/// Returns whether the function keeps its bounds.
bool sweep_all(const EltwiseCase& c, std::int64_t step) {
    WorstError wide;
    WorstError narrow;
#pragma omp parallel
    {
        std::vector<float> inputs(block_size);
        std::vector<double> values(block_size);
        Subject f32(c, Tolerance::f32, inputs);
        Subject bf16(c, Tolerance::bf16, inputs);
#pragma omp for schedule(dynamic, 256)
        for (std::int64_t block = 0; block < blocks; block += step) {
            const auto first = static_cast<std::uint32_t>(block * block_size);
#pragma omp simd
            for (std::uint32_t i = 0; i < block_size; ++i) inputs[i] = std::bit_cast<float>(first + i);
            // Zeros, infinities and NaN have rules of their own.
            const bool is_ordinary = std::isfinite(inputs[0]) && inputs[0] != 0;
            if (is_ordinary) estimate_values(c, inputs, values.data());
            for (Subject* subject : {&f32, &bf16})
                subject->check_block(is_ordinary ? values.data() : nullptr);
        }
#pragma omp critical
        {
            if (f32.worst().share > wide.share) wide = f32.worst();
            if (bf16.worst().share > narrow.share) narrow = bf16.worst();
        }
    }
    const double exact = exact_eltwise(c, wide.x);
    const double error = wide.share == 0 ? 0 : std::abs(wide.result - exact);
    fmt::print("{:<12} f32: {:.3f} of the bound at {} ({:.2f} ulp, {:.2e} absolute); bf16: {:.3f} at {}\n",
               c.name, wide.share, wide.x, error / step_at(exact, 24), error, narrow.share, narrow.x);
    std::fflush(stdout);
    return wide.share <= 1 && narrow.share <= 1;
}

}  // namespace
}  // namespace epifuse::test

int main(int argc, char** argv) try {
    using namespace epifuse::test;
    const std::int64_t step = argc > 1 ? std::atoll(argv[1]) : 0;
    if (step < 1) throw std::invalid_argument("STEP must be 1 or more");
    const std::vector<EltwiseCase> known = usual_cases();
    std::vector<EltwiseCase> chosen = argc > 2 ? std::vector<EltwiseCase>() : known;
    for (const std::string name : std::span(argv + 2, argv + argc)) {
        const auto found =
            std::find_if(known.begin(), known.end(), [&](const auto& c) { return c.name == name; });
        if (found == known.end()) throw std::invalid_argument("no function is named " + name);
        chosen.push_back(*found);
    }
    bool all_hold = true;
    for (const EltwiseCase& c : chosen) all_hold &= sweep_all(c, step);
    return all_hold ? 0 : 1;
} catch (const std::exception& mistake) {
    std::fprintf(stderr, "epifuse-sweep: %s\n\n%s", mistake.what(), epifuse::test::usage);
    return 2;
}
