#include "core/program.hpp"

#include <algorithm>

#include "core/attributes.hpp"
#include "core/error.hpp"
#include "core/overlap.hpp"
#include "core/views.hpp"

namespace epifuse {
namespace {

void check_step(const Program& program, int number, const Layout& dst, int accumulators) {
    const Program::Step& step = program.steps[number];
    if (step.kind == Program::Step::Kind::accumulator && step.number >= accumulators)
        refuse_invalid("the program reads {}, but {}", program.describe(number),
                       accumulators == 0 ? "the request has none" : "only a gated_matmul has two");
    if (step.kind != Program::Step::Kind::index) return;
    if (step.number < -dst.rank() || step.number >= dst.rank())
        refuse_invalid("the program reads {}, but dst {} has the axes {} to {}", program.describe(number),
                       to_string(dst.dims()), -dst.rank(), dst.rank() - 1);
    if (dst.axes[(step.number + dst.rank()) % dst.rank()].size > INT32_MAX)
        refuse_invalid("{} of dst {} is past the limit of 2^31", program.describe(number),
                       to_string(dst.dims()));
}

void check_output(const Program::Tensor& output, const Layout& dst) {
    if (!output.step) refuse_invalid("{} is never written", output.describe());
    if (output.layout.packing || dst.packing)
        refuse_invalid("{}: a program with outputs cannot write packed weights", output.describe());
    check_distinct_elements(output.describe(), output.layout);
    Dims sizes = output.layout.dims();
    sizes.insert(sizes.begin(), dst.axes.size() - sizes.size(), 1);
    if (!output.reduced_by && sizes != dst.dims())
        refuse_invalid(
            "{} {} is stored, so it needs the sizes of dst {}; a smaller one takes program::reduce",
            output.describe(), to_string(output.layout.dims()), to_string(dst.dims()));
}

}  // namespace

bool Program::reads_rows() const {
    return std::ranges::any_of(steps, [](const Step& step) {
        return step.kind == Step::Kind::row || step.kind == Step::Kind::rotation;
    });
}

bool Program::has_outputs() const { return std::ranges::any_of(tensors, &Tensor::is_output); }

std::string Program::describe(int number) const {
    const Step& step = steps[number];
    if (!step.label.empty()) return step.label;
    switch (step.kind) {
        case Step::Kind::constant: return fmt::format("the number {}", step.alpha);
        case Step::Kind::accumulator: return fmt::format("accumulator {}", step.number);
        case Step::Kind::input: return tensors[step.number].describe();
        case Step::Kind::index: return fmt::format("the index along axis {}", step.number);
        case Step::Kind::row: return fmt::format("step {} (a row value)", number);
        case Step::Kind::rotation: return fmt::format("step {} (rotate_half)", number);
        case Step::Kind::row_length: return "the length of a row";
        default: return fmt::format("step {} ({})", number, name_of(step.function));
    }
}

void check_program(const Program& program, const Layout& dst, int accumulators) {
    if (!program.dst_step && !program.has_outputs())
        refuse_invalid("output 'dst' is never written; set_program takes a copy, so call it after store");
    for (int step = 0; step < std::ssize(program.steps); ++step) check_step(program, step, dst, accumulators);
    for (const Program::Tensor& tensor : program.tensors) {
        Dims sizes = tensor.layout.dims();
        if (tensor.gather) sizes[tensor.gather->axis] = 1;
        check_broadcast(tensor.describe() + (tensor.gather ? ", without its gathered axis," : ""), sizes,
                        dst.dims());
        if (tensor.is_output) check_output(tensor, dst);
    }
}

}  // namespace epifuse
