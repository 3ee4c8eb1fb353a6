#include "cpu/schedules/experts.hpp"

#include <utility>

#include "cpu/schedules/chain.hpp"
#include "cpu/schedules/elementwise.hpp"
#include "cpu/schedules/expert_product.hpp"
#include "cpu/schedules/rows.hpp"

namespace epifuse::cpu {
namespace {

/// Writes the group of each row.
class RowGroups final : public Executable {
public:
    RowGroups(const x64::Target& target, Dim groups)
        : Executable(target),
          groups_(groups),
          ends_(buffer_of(group_ends_key)),
          rows_(buffer_of(row_groups_key)) {}

    void generate(const CodeSource& /*source*/) override {}
    std::string explain() const override { return {}; }

private:
    void add_kernels(x64::Module& /*module*/) override {}
    void run(Buffers buffers) const override {
        const auto* const ends = reinterpret_cast<const std::int32_t*>(buffers[ends_]);
        auto* const rows = reinterpret_cast<std::int32_t*>(buffers[rows_]);
        for (int group = 0; group < groups_; ++group)
            std::fill(rows + (group == 0 ? 0 : ends[group - 1]), rows + ends[group], group);
    }

    Dim groups_;
    int ends_;
    int rows_;
};

constexpr std::array<int, 2> sums_keys{row_groups_key - 1, row_groups_key - 2};

/// It stores each accumulator, with its scales and bias.
Epilogue storing_scaled_sums(const Epilogue& whole, const Layout& sums) {
    using Kind = Program::Step::Kind;
    Epilogue first{.dst = sums,
                   .accumulators = whole.accumulators,
                   .src_zero_point = whole.src_zero_point,
                   .weights_zero_point = whole.weights_zero_point,
                   .src_scale = whole.src_scale,
                   .weights_scale = whole.weights_scale,
                   .bias = whole.bias};
    if (whole.accumulators == 2)
        first.program = {
            {{.name = "second sums", .layout = sums, .is_output = true, .step = 1, .key = sums_keys[1]}},
            {{.kind = Kind::accumulator}, {.kind = Kind::accumulator, .number = 1}},
            0};
    return first;
}

Epilogue reading_scaled_sums(Epilogue rest, const Layout& sums) {
    using Kind = Program::Step::Kind;
    rest.source = {"the sums", sums_keys[0], sums};
    rest.src_zero_point = rest.weights_zero_point = rest.src_scale = rest.weights_scale = rest.bias =
        std::nullopt;
    if (std::exchange(rest.accumulators, 1) == 1) return rest;
    Program& program = rest.program;
    for (Program::Step& step : program.steps)
        if (step.kind == Kind::accumulator && step.number == 1)
            step = {.kind = Kind::input, .number = static_cast<int>(program.tensors.size())};
    program.tensors.push_back({.name = "second sums", .layout = sums, .key = sums_keys[1]});
    return rest;
}

}  // namespace

std::unique_ptr<Executable> plan_experts(const x64::Target& target, const Contraction& problem,
                                         const Epilogue& epilogue) {
    const bool reads_by_expert =
        std::ranges::count(epilogue.program.tensors, row_groups_key, &Program::Tensor::key) > 0;
    if (!reads_by_expert && !needs_all_rows(epilogue))
        return std::make_unique<ExpertProduct>(target, problem, epilogue);

    auto chain = std::make_unique<Chain>(target);
    if (reads_by_expert) {
        chain->reserve_temporary(chain->buffer_of(row_groups_key),
                                 bytes_of(DataType::s32, problem.rows().size));
        chain->add(std::make_unique<RowGroups>(target, problem.experts->count));
    }
    if (!needs_all_rows(epilogue)) {
        chain->add(std::make_unique<ExpertProduct>(target, problem, epilogue));
        return chain;
    }
    const Layout sums = row_major_layout(epilogue.dst.dims(), DataType::f32);
    for (int number = 0; number < epilogue.accumulators; ++number)
        chain->reserve_temporary(chain->buffer_of(sums_keys.at(number)), sums.span_bytes());
    chain->add(std::make_unique<ExpertProduct>(target, problem, storing_scaled_sums(epilogue, sums)),
               {{EPIFUSE_ARG_DST, sums_keys[0]}});
    const Epilogue rest = reading_scaled_sums(epilogue, sums);
    chain->add(rest.program.reads_rows() ? plan_rows(target, nullptr, rest)
                                         : std::make_unique<Elementwise>(target, rest, std::nullopt));
    return chain;
}

}  // namespace epifuse::cpu
