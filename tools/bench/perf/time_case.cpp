#include "bench/perf/time_case.hpp"

#include <x86gprintrin.h>

#include <list>

#include "bench/check/child_process.hpp"
#include "bench/parse/tags.hpp"
#include "bench/perf/contender.hpp"
#include "bench/perf/pinned_threads.hpp"
#include "bench/perf/stopwatch.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

/// Short enough that a change of clock speed, or a busy neighbour, meets every contender alike.
constexpr double longest_burst_milliseconds = 20;
constexpr double least_bursts = 8;
/// Scalar code that takes less gets a second run, since its first pays for touching every page.
constexpr double slow_run_milliseconds = 1000;

struct Entry {
    std::unique_ptr<Operation> owned;
    Contender contender;
    bool is_scalar = false;
};

bool is_scalar_code(const Operation& operation) {
    return operation.implementation().find("ref") != std::string::npos;
}

/// A child process tries first, since oneDNN crashes while it creates some primitives.
std::unique_ptr<Operation> create_peer(const Problem& problem) {
    const auto create_and_drop = [&] {
        try {
            create_in_onednn(problem);
        } catch (const NotCovered&) {
            // The caller hears of it below.
        }
        return std::string();
    };
    if (!run_in_child_process(create_and_drop)) throw NotCovered("it crashes while creating the primitive");
    return create_in_onednn(problem);
}

/// Gives each contender a burst in turn, until the time or the number of runs is used up.
void alternate(std::list<Entry>& entries, const RunOptions& options) {
    const PinnedThreads pinned;
    std::vector<Contender*> contenders;
    for (Entry& entry : entries) {
        if (entry.is_scalar) {
            entry.contender.measure_burst(0, 1);
            if (entry.contender.times().best < slow_run_milliseconds) entry.contender.measure_burst(0, 2);
        } else {
            entry.contender.warm_up();
            contenders.push_back(&entry.contender);
        }
    }
    const bool fixed = options.fixed_runs != 0;
    const std::int64_t most_runs = fixed ? options.fixed_runs : std::numeric_limits<std::int64_t>::max();
    const double share = options.max_milliseconds / static_cast<double>(contenders.size());
    const double burst = std::min(longest_burst_milliseconds, share / least_bursts);
    const Stopwatch stopwatch;
    for (bool finished = false; !finished;) {
        finished = true;
        for (Contender* contender : contenders) {
            // One that is far slower than the others must not take their time.
            if (!fixed && contender->times().total > share) continue;
            contender->measure_burst(burst, most_runs);
            finished = finished && contender->times().runs == most_runs;
        }
        if (!fixed && stopwatch.milliseconds() > options.max_milliseconds) finished = true;
    }
}

}  // namespace

Problem tax_baseline(const Problem& problem) {
    Problem baseline;
    baseline.driver = problem.driver;
    baseline.window = problem.window;
    if (problem.driver == Driver::deconv) baseline.convolution_algorithm = algorithm::deconvolution_direct;
    const bool is_integer = info(problem.src_type()).is_integer;
    const DataType float_type = problem.src_type() == DataType::bf16 ? DataType::bf16 : DataType::f32;
    for (const int tensor : {key::src, key::dst}) {
        if (!problem.has(tensor)) continue;
        const Dims& dims = problem.tensors.at(tensor).dims;
        baseline.tensors[tensor] = {dims, is_integer ? DataType::u8 : float_type,
                                    letter_tag(problem.has_windows() ? "axb" : "abx", dims.size())};
    }
    if (problem.has(key::weights)) {
        TensorSpec& weights = baseline.tensors[key::weights];
        weights = {problem.weights().dims, is_integer ? DataType::s8 : float_type};
        // Where a matmul's weights are activations, oneDNN does not get to pack them ahead either.
        if (problem.driver == Driver::matmul) {
            weights.tag = problem.weights().tag;
            weights.strides = problem.weights().strides;
        }
    }
    return baseline;
}

Timing time_case(const Case& timed, Operation& operation, const RunOptions& options) {
    const Problem& problem = timed.problem;
    const FillOptions fill = {.seed = timed.seed(), .for_timing = true};
    // The copies that make a cache cold are in the host's memory, and counted for the host's cache.
    if (problem.on_gpu && options.cold_cache != ColdCache::none) throw NotCovered("a cold cache on a GPU");

    Timing timing;
    std::list<Entry> entries;
    const auto enter_onednn = [&](const Problem& request, const Inputs& inputs,
                                  const Contender* other) -> Entry* {
        try {
            std::unique_ptr<Operation> peer = create_peer(request);
            Contender contender(*peer, request, inputs, options.cold_cache, other);
            return &entries.emplace_back(Entry{std::move(peer), std::move(contender)});
        } catch (const NotCovered& refusal) {
            timing.refusal = refusal.what();
            return nullptr;
        }
    };

    const Inputs inputs = make_inputs(problem, fill);
    entries.push_back({nullptr, Contender(operation, problem, inputs, options.cold_cache, nullptr)});
    const Contender& epifuse = entries.front().contender;
    Entry* onednn =
        options.versus_onednn && !options.only_tax ? enter_onednn(problem, inputs, &epifuse) : nullptr;
    if (onednn != nullptr) onednn->is_scalar = is_scalar_code(*onednn->owned);
    Entry* baseline = nullptr;
    if (options.versus_onednn && options.tax && problem.driver != Driver::attention) {
        Problem plain = tax_baseline(problem);
        baseline = enter_onednn(plain, make_inputs(plain, fill), nullptr);
        // Before AVX-512 oneDNN has no bf16, and its users run such a layer in f32.
        if (baseline == nullptr && plain.src_type() == DataType::bf16) {
            for (auto& [tensor, spec] : plain.tensors) spec.type = DataType::f32;
            baseline = enter_onednn(plain, make_inputs(plain, fill), nullptr);
        }
    }

    const Stopwatch stopwatch;
    const std::uint64_t first_tick = __rdtsc();
    alternate(entries, options);
    timing.ticks_per_millisecond = static_cast<double>(__rdtsc() - first_tick) / stopwatch.milliseconds();

    timing.epifuse = epifuse.times();
    if (onednn != nullptr) timing.onednn = onednn->contender.times();
    if (baseline != nullptr) timing.baseline = baseline->contender.times();
    timing.creation = operation.creation_times();
    for (const auto& [tensor, spec] : problem.arguments()) {
        const auto size = static_cast<double>(epifuse.arguments().buffer(tensor).size());
        if (tensor == key::dst || !inputs.contains(tensor)) timing.output_bytes += size;
        if (inputs.contains(tensor)) timing.input_bytes += size;
    }
    return timing;
}

}  // namespace epifuse::bench
