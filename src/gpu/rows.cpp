#include <epifuse/arguments.hpp>

#include "core/row_stages.hpp"
#include "gpu/plans.hpp"
#include "gpu/tiled_kernel.hpp"

namespace epifuse::gpu {
namespace {

/// Gives each value that waits between stages a temporary.
Sequence::Keys place_carried_values(Sequence& sequence, const RowStages& stages) {
    Dim margin = 0;
    for (const ShiftedBuffer& shifted : stages.shifted)
        margin = std::max(margin, round_up(bytes_of(DataType::f32, shifted.distance), cache_line));
    Sequence::Keys keys;
    for (const Operand& carried : stages.temporaries) {
        const opencl::Storage room =
            sequence.add_temporary(carried.name, carried.layout.span_bytes() + 2 * margin);
        keys[carried.argument] = sequence.add_alias(room, margin);
        for (const ShiftedBuffer& shifted : stages.shifted)
            if (shifted.original == carried.argument)
                keys[shifted.key] = sequence.add_alias(room, margin + shifted.distance * Dim{sizeof(float)});
    }
    return keys;
}

/// Here a row value is an ordinary reduction, so later stages read its result and not its partial results.
void place_row_values(Sequence& sequence, Program& stage, bool is_last, Sequence::Keys& keys) {
    for (Program::Tensor& tensor : stage.tensors) {
        if (!tensor.reduced_by || (tensor.is_output && is_last)) continue;
        tensor.layout.type = DataType::f32;
        if (tensor.is_output)
            keys[tensor.key] = keys[-tensor.key] =
                sequence.add_temporary(tensor.label, tensor.layout.span_bytes()).key;
        else
            tensor.reduced_by.reset();
    }
}

}  // namespace

void add_row_stages(Sequence& sequence, const Epilogue& epilogue,
                    const std::function<void(const Epilogue&)>& add_product) {
    RowStages stages = split_into_row_stages(epilogue);
    Sequence::Keys keys = place_carried_values(sequence, stages);
    const auto add_stage = [&](Epilogue& stage, const auto& add) {
        const bool is_last = &stage == &stages.passes.back();
        place_row_values(sequence, stage.program, is_last, keys);
        Sequence::Keys own = keys;
        if (!is_last && keys.contains(stages.first_carried))
            own[EPIFUSE_ARG_DST] = keys.at(stages.first_carried);
        sequence.with_keys(own, [&] { add(stage); });
    };
    if (stages.product) add_stage(*stages.product, add_product);
    for (Epilogue& pass : stages.passes)
        add_stage(pass, [&](const Epilogue& stage) { add_elementwise_kernel(sequence, stage); });
}

void add_elementwise(Sequence& sequence, const Epilogue& epilogue) {
    if (epilogue.program.reads_rows())
        add_row_stages(sequence, epilogue, nullptr);
    else
        add_elementwise_kernel(sequence, epilogue);
}

}  // namespace epifuse::gpu
