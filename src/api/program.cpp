#include <algorithm>
#include <bit>

#include <epifuse/arguments.hpp>

#include "api/state.hpp"

namespace epifuse {
namespace detail {
using Step = Program::Step;

int program_state::add(const Step& step) {
    // Asking for the same value again costs nothing of the limit.
    if (step.kind == Step::Kind::accumulator || step.kind == Step::Kind::index ||
        step.kind == Step::Kind::constant) {
        const auto known = std::ranges::find_if(program.steps, [&](const Step& other) {
            return other.kind == step.kind && other.number == step.number &&
                   std::bit_cast<std::uint32_t>(other.alpha) == std::bit_cast<std::uint32_t>(step.alpha);
        });
        if (known != program.steps.end()) return static_cast<int>(known - program.steps.begin());
    }
    if (std::ssize(program.steps) == max_program_steps)
        refuse_invalid("the program is past the limit of {} operations, numbers and inputs",
                       max_program_steps);
    guarded([&] { program.steps.push_back(step); });
    return static_cast<int>(program.steps.size()) - 1;
}

expression program_state::append(const Step& step) {
    expression value;
    value.node_ = add(step);
    value.owner_ = shared_from_this();
    return value;
}

int program_state::step_of(const expression& value, const std::function<std::string()>& use) {
    if (!value.owner_) return add({.kind = Step::Kind::constant, .alpha = value.number_});
    if (value.owner_.get() != this)
        refuse_invalid("{} is {} of another program", use(), value.owner_->program.describe(value.node_));
    return value.node_;
}

std::optional<int> program_state::input_of(const expression& value) const {
    if (value.owner_.get() != this) return std::nullopt;
    const Step& step = program.steps[value.node_];
    if (step.kind != Step::Kind::input || program.tensors[step.number].gather) return std::nullopt;
    return step.number;
}

expression program_state::apply(Step step, std::initializer_list<const expression*> args) {
    const auto* const bound =
        std::find_if(args.begin(), args.end(), [](const expression* x) { return x->owner_; });
    if (bound == args.end())
        refuse_invalid("{} has only plain numbers for arguments; make one with program::constant",
                       step.function == algorithm::undef ? "a function of a row" : name_of(step.function));
    program_state& owner = *(*bound)->owner_;
    int count = 0;
    for (const expression* arg : args) {
        step.args[count] = owner.step_of(
            *arg, [&] { return fmt::format("argument {} of {}", count, name_of(step.function)); });
        ++count;
    }
    return owner.append(step);
}

}  // namespace detail

namespace {

using Kind = Program::Step::Kind;

detail::program_state& state_of(const program& handle) {
    if (!detail::access::state(handle)) refuse_invalid("the program was moved from");
    return *detail::access::state(handle);
}

int find_tensor(const Program& program, std::string_view name) {
    const auto found = std::find_if(program.tensors.begin(), program.tensors.end(),
                                    [&](const Program::Tensor& tensor) { return tensor.name == name; });
    return found == program.tensors.end() ? -1 : static_cast<int>(found - program.tensors.begin());
}

/// It follows from the name, so the keys of another program mean the same tensors, or none.
int key_for(const Program& program, std::string_view name) {
    constexpr std::size_t keys = 1 << 29;
    int key = Program::first_named_key + static_cast<int>(std::hash<std::string_view>()(name) % keys);
    while (std::ranges::count(program.tensors, key, &Program::Tensor::key) > 0) ++key;
    return key;
}

int declare(Program& program, std::string_view name, const memory::desc& desc, bool is_output) {
    return detail::guarded([&] {
        Program::Tensor tensor{std::string(name), {}, is_output};
        if (name == "dst" || find_tensor(program, name) >= 0)
            refuse_invalid("{}: the program has a tensor of that name already", tensor.describe());
        if (std::ssize(program.tensors) == max_program_tensors)
            refuse_invalid("{} is past the limit of {} tensors in a program", tensor.describe(),
                           max_program_tensors);
        tensor.layout = detail::declared_layout_of(desc, tensor.describe());
        tensor.key = key_for(program, name);
        program.tensors.push_back(std::move(tensor));
        return static_cast<int>(program.tensors.size()) - 1;
    });
}

Program::Tensor& output_named(Program& program, std::string_view name) {
    const int tensor = find_tensor(program, name);
    if (tensor < 0 || !program.tensors[tensor].is_output)
        refuse_invalid("the program has no output '{}': declare it with program::output", name);
    return program.tensors[tensor];
}

void write(detail::program_state& state, std::string_view name, std::optional<int>& step,
           const expression& value) {
    if (step) refuse_invalid("output '{}' is written twice", name);
    step = state.step_of(value, [&] { return fmt::format("the value for output '{}'", name); });
}

}  // namespace

expression expression::apply(algorithm function, const expression& x, float alpha, float beta) {
    if (!is_eltwise(function)) refuse_invalid("algorithm {} is no eltwise algorithm", describe(function));
    return detail::program_state::apply(
        {.kind = Kind::eltwise, .function = function, .alpha = alpha, .beta = beta}, {&x});
}

expression expression::apply(algorithm function, const expression& x, const expression& y) {
    if (!is_binary(function) || function == algorithm::binary_select)
        refuse_invalid("algorithm {} is no binary algorithm of two arguments", describe(function));
    return detail::program_state::apply({.kind = Kind::binary, .function = function}, {&x, &y});
}

expression expression::along_row(reduction kind, const expression& x) {
    return detail::program_state::apply({.kind = Kind::row, .number = static_cast<int>(kind)}, {&x});
}

expression expression::rotate(const expression& x, memory::dim half) {
    if (half < 1 || half > longest_rotated_row)
        refuse_invalid("rotate_half has a half of {}, expected 1 to 2^22", half);
    return detail::program_state::apply({.kind = Kind::rotation, .number = static_cast<int>(half)}, {&x});
}

expression expression::mean_along_row(const expression& x) {
    const expression sum = row_sum(x);
    return sum / x.owner_->append({.kind = Kind::row_length});
}

expression expression::choose(const expression& condition, const expression& x, const expression& y) {
    if (!condition.owner_ && !x.owner_ && !y.owner_) return condition.number_ != 0 ? x : y;
    return detail::program_state::apply({.kind = Kind::select, .function = algorithm::binary_select},
                                        {&condition, &x, &y});
}

program::program() : state_(detail::guarded([] { return std::make_shared<detail::program_state>(); })) {}

expression program::accumulator(int number) {
    if (number != 0 && number != 1) refuse_invalid("there is no accumulator {}: expected 0 or 1", number);
    return state_of(*this).append({.kind = Kind::accumulator, .number = number});
}

expression program::input(std::string_view name, const memory::desc& desc) {
    detail::program_state& state = state_of(*this);
    const int tensor = declare(state.program, name, desc, false);
    try {
        return state.append({.kind = Kind::input, .number = tensor});
    } catch (...) {
        state.program.tensors.pop_back();
        throw;
    }
}

expression program::gather(std::string_view name, const memory::desc& desc, int axis,
                           const expression& indices) {
    detail::program_state& state = state_of(*this);
    Program::Tensor table = detail::guarded([&] {
        const std::string what = fmt::format("table '{}'", name);
        const Layout& layout = detail::declared_layout_of(desc, what);
        if (layout.is_runtime())
            refuse_unimplemented("{} {} must have known sizes and strides", what, to_string(layout));
        if (axis < -layout.rank() || axis >= layout.rank())
            refuse_invalid("{} {} has no axis {}", what, to_string(layout.dims()), axis);
        const std::optional<int> source = state.input_of(indices);
        if (!source || state.program.tensors[*source].layout.type != DataType::s32)
            refuse_invalid("the indices into {} must be an s32 input of this program", what);
        return Program::Tensor{
            .name = std::string(name),
            .layout = layout.is_any ? row_major_layout(layout.dims(), layout.type) : layout,
            .label = what,
            .gather = {{(axis + layout.rank()) % layout.rank(), *source}}};
    });
    expression element = input(name, desc);
    table.key = state.program.tensors.back().key;
    state.program.tensors.back() = std::move(table);
    return element;
}

expression program::index(int axis) { return state_of(*this).append({.kind = Kind::index, .number = axis}); }

expression program::constant(float number) {
    return state_of(*this).append({.kind = Kind::constant, .alpha = number});
}

void program::output(std::string_view name, const memory::desc& desc) {
    declare(state_of(*this).program, name, desc, true);
}

void program::store(std::string_view name, const expression& value) {
    detail::program_state& state = state_of(*this);
    write(state, name, name == "dst" ? state.program.dst_step : output_named(state.program, name).step,
          value);
}

void program::reduce(std::string_view name, reduction kind, const expression& value) {
    if (name == "dst") refuse_invalid("dst cannot be a reduction: declare another output for it");
    if (kind < reduction::sum || kind > reduction::absmax)
        refuse_invalid("output '{}': {} is no reduction", name, static_cast<int>(kind));
    Program::Tensor& output = output_named(state_of(*this).program, name);
    write(*state_, name, output.step, value);
    output.reduced_by = kind;
}

int program::key(std::string_view name) const {
    if (name == "dst") return EPIFUSE_ARG_DST;
    const int tensor = find_tensor(state_of(*this).program, name);
    if (tensor < 0) refuse_invalid("the program has no tensor '{}'", name);
    return state_->program.tensors[tensor].key;
}

void primitive_attr::set_program(const program& aprogram) {
    detail::attr_state& attr = detail::state_of(*this);
    detail::guarded([&] { attr.attributes.program = state_of(aprogram).program; });
    attr.empty_program = attr.attributes.program.empty() ? detail::access::state(aprogram) : nullptr;
}

program primitive_attr::get_program() const {
    program copy;
    detail::guarded([&] { state_of(copy).program = detail::state_of(*this).attributes.program; });
    return copy;
}

}  // namespace epifuse
