#include "cpu/schedules/rows.hpp"

#include "cpu/schedules/chain.hpp"
#include "cpu/schedules/contraction.hpp"
#include "cpu/schedules/row_passes.hpp"
#include "cpu/schedules/strided_rows.hpp"

namespace epifuse::cpu {
namespace {

void reserve_carried_values(Chain& chain, const RowStages& stages) {
    constexpr Dim element = sizeof(float);
    Dim margin = 0;
    for (const ShiftedBuffer& shifted : stages.shifted)
        margin = std::max(margin, round_up(shifted.distance * element, cache_line));
    for (const Operand& carried : stages.temporaries) {
        const Dim start = chain.reserve_shared(carried.layout.span_bytes() + 2 * margin).offset + margin;
        chain.place_temporary(chain.buffer_of(carried.argument), {start});
        for (const ShiftedBuffer& shifted : stages.shifted)
            if (shifted.original == carried.argument)
                chain.place_temporary(chain.buffer_of(shifted.key), {start + shifted.distance * element});
    }
}

}  // namespace

std::unique_ptr<Executable> plan_rows(const x64::Target& target, const Contraction* problem,
                                      const Epilogue& epilogue) {
    const bool is_strided = StridedRows::suits(target, epilogue);
    const RowStages stages =
        split_into_row_stages(epilogue, is_strided ? CarriedOrder::natural : CarriedOrder::rows_last);
    auto chain = std::make_unique<Chain>(target);
    reserve_carried_values(*chain, stages);
    if (stages.product)
        chain->add(plan_contraction(target, *problem, *stages.product),
                   {{EPIFUSE_ARG_DST, stages.first_carried}});
    if (is_strided)
        chain->add(std::make_unique<StridedRows>(target, stages));
    else
        chain->add(std::make_unique<RowPasses>(target, stages));
    return chain;
}

std::unique_ptr<Executable> after_quantizing_src(const Epilogue& quantizer,
                                                 std::unique_ptr<Executable> contraction) {
    constexpr int quantized = -EPIFUSE_ARG_SRC_1;
    constexpr int scales = -EPIFUSE_ARG_SRC_2;
    const Program::Tensor& scales_output = quantizer.program.tensors.front();
    auto chain = std::make_unique<Chain>(contraction->target());
    chain->reserve_temporary(chain->buffer_of(quantized), quantizer.dst.span_bytes());
    chain->reserve_temporary(chain->buffer_of(scales), scales_output.layout.span_bytes());
    chain->add(plan_rows(chain->target(), nullptr, quantizer),
               {{EPIFUSE_ARG_DST, quantized}, {scales_output.key, scales}});
    chain->add(std::move(contraction), {{EPIFUSE_ARG_SRC, quantized}, {scales_output.key, scales}});
    return chain;
}

}  // namespace epifuse::cpu
