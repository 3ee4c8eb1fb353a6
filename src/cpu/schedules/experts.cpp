#include "cpu/schedules/experts.hpp"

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

}  // namespace

std::unique_ptr<Executable> plan_experts(const x64::Target& target, const Contraction& problem,
                                         const Epilogue& epilogue) {
    if (!reads_by_expert(epilogue.program) && !needs_all_rows(epilogue))
        return std::make_unique<ExpertProduct>(target, problem, epilogue);

    auto chain = std::make_unique<Chain>(target);
    if (reads_by_expert(epilogue.program)) {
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
        chain->reserve_temporary(chain->buffer_of(scaled_sums_keys.at(number)), sums.span_bytes());
    chain->add(std::make_unique<ExpertProduct>(target, problem, storing_scaled_sums(epilogue, sums)),
               {{EPIFUSE_ARG_DST, scaled_sums_keys[0]}});
    const Epilogue rest = reading_scaled_sums(epilogue, sums);
    chain->add(rest.program.reads_rows() ? plan_rows(target, nullptr, rest)
                                         : std::make_unique<Elementwise>(target, rest, std::nullopt));
    return chain;
}

}  // namespace epifuse::cpu
