#include "core/row_stages.hpp"

#include <algorithm>
#include <map>

#include <epifuse/arguments.hpp>

#include "core/error.hpp"
#include "core/step_plans.hpp"

namespace epifuse {
namespace {

using StepKind = Program::Step::Kind;

/// Kernels need an axis to count rows along, even if there is one row.
Epilogue with_two_axes(Epilogue epilogue) {
    if (epilogue.dst.rank() > 1) return epilogue;
    const auto widen = [](Layout& layout) { layout.axes.insert(layout.axes.begin(), Axis{}); };
    widen(epilogue.dst);
    epilogue.row_axis = 1;
    for (Program::Tensor& tensor : epilogue.program.tensors)
        if (tensor.is_output) widen(tensor.layout);
    for (Program::Step& step : epilogue.program.steps)
        if (step.kind == StepKind::index) step.number = 1;
    return epilogue;
}

class StageWriter {
public:
    StageWriter(const Epilogue& whole, CarriedOrder order)
        : whole_(whole),
          order_(order == CarriedOrder::natural ? natural_order(whole.dst.rank()) : order_of_rows(whole)),
          plans_(plan_steps(whole)),
          last_stage_(last_stage_of(plans_)) {}

    RowStages write() {
        RowStages stages{
            .product = {}, .passes = {}, .first_carried = carried_key(0), .temporaries = {}, .shifted = {}};
        for (stage_ = 0; stage_ <= last_stage_; ++stage_) {
            Epilogue epilogue = write_stage();
            if (stage_ > 0)
                stages.passes.push_back(std::move(epilogue));
            else if (!epilogue.program.empty())
                stages.product = std::move(epilogue);
        }
        stages.shifted = shifted_;
        const bool uses_dst = whole_.program.dst_step && shifted_.empty() && can_carry_in_dst(stages);
        if (uses_dst) stages.first_carried = EPIFUSE_ARG_DST;
        for (int slot = uses_dst ? 1 : 0; slot < slots_; ++slot)
            stages.temporaries.push_back({"a carried value", carried_key(slot), carried_layout()});
        for (Epilogue& pass : stages.passes)
            for (Program::Tensor& tensor : pass.program.tensors)
                if (tensor.key == carried_key(0)) tensor.key = stages.first_carried;
        return stages;
    }

private:
    static int row_key(int number) { return Program::first_unnamed_key + number; }
    static int carried_key(int slot) { return -row_key(max_row_values + slot); }
    Dim row_length() const { return whole_.dst.axes[whole_.row_axis].size; }
    Layout carried_layout() const { return dense_layout(whole_.dst.dims(), DataType::f32, order_); }

    Epilogue write_stage() {
        program_ = {};
        copies_.clear();
        for (int step = 0; step < std::ssize(plans_); ++step) {
            const StepPlan& plan = plans_[step];
            if (plan.last_use < 0) continue;
            if (whole_.program.steps[step].kind == StepKind::row && plan.ready == stage_ + 1) reduce(step);
            if (plan.is_kept && plan.ready == stage_ && plan.last_use > stage_) carry(step);
        }
        Epilogue stage = stage_ == last_stage_ ? with_outputs() : without_outputs();
        stage.program = std::move(program_);
        return stage;
    }

    Epilogue with_outputs() {
        if (whole_.program.dst_step) program_.dst_step = copy_of(*whole_.program.dst_step);
        for (Program::Tensor output : whole_.program.tensors) {
            if (!output.step) continue;
            output.step = copy_of(*output.step);
            program_.tensors.push_back(std::move(output));
        }
        return whole_;
    }

    Epilogue without_outputs() const {
        Epilogue stage = whole_;
        stage.dst = carried_layout();
        stage.dst_scale = stage.dst_zero_point = stage.seed = std::nullopt;
        stage.dst_scale_mode = quantization_mode::static_sazp;
        stage.scale_block = 1;
        return stage;
    }

    Program::Tensor row_tensor(int step) {
        const auto number =
            static_cast<int>(row_numbers_.try_emplace(step, row_numbers_.size()).first->second);
        if (number >= max_row_values)
            refuse_invalid("the program is past the limit of {} row values", max_row_values);
        const auto kind = static_cast<reduction>(whole_.program.steps[step].number);
        const Dims dims = masked(whole_.dst.dims(), ~axis_bit(whole_.row_axis));
        return {.name = {},
                .layout = dense_layout(dims, kind == reduction::sum ? DataType::f32 : DataType::s32, order_),
                .reduced_by = kind,
                .key = row_key(number),
                .label = whole_.program.describe(step)};
    }

    void reduce(int step) {
        Program::Tensor output = row_tensor(step);
        output.is_output = true;
        output.step = copy_of(whole_.program.steps[step].args[0]);
        program_.tensors.push_back(std::move(output));
    }

    Program::Tensor carried_tensor(int step) const {
        return {.name = {},
                .layout = carried_layout(),
                .key = carried_key(slot_of_.at(step)),
                .label = whole_.program.describe(step)};
    }

    void carry(int step) {
        const int value = copy_of(step);
        // Only dst is stored after all loads, so only it can take the place of a value that this stage reads.
        if (first_slot_is_needed_until_ <= stage_) {
            // Its partner may be stored before an element is read.
            first_slot_is_needed_until_ = plans_[step].last_use + (plans_[step].is_rotated ? 1 : 0);
            slot_of_[step] = 0;
            slots_ = std::max(slots_, 1);
            program_.dst_step = value;
            return;
        }
        if (slots_ == max_row_values)
            refuse_invalid(
                "the program is past the limit of {} values that are used both before and after a row value",
                max_row_values);
        slot_of_[step] = slots_++;
        Program::Tensor output = carried_tensor(step);
        output.is_output = true;
        output.step = value;
        program_.tensors.push_back(std::move(output));
    }

    int add(Program::Step step) {
        program_.steps.push_back(std::move(step));
        return static_cast<int>(program_.steps.size()) - 1;
    }

    int add_constant(Dim number) {
        return add({.kind = StepKind::constant, .alpha = static_cast<float>(number)});
    }

    int add_binary(algorithm function, int x, int y) {
        return add({.kind = StepKind::binary, .args = {x, y, -1}, .function = function});
    }

    int add_select(int condition, int x, int y) {
        return add(
            {.kind = StepKind::select, .args = {condition, x, y}, .function = algorithm::binary_select});
    }

    int add_shifted(int step, Dim distance) {
        Program::Tensor tensor = carried_tensor(step);
        const auto is_it = [&](const ShiftedBuffer& each) {
            return each.original == tensor.key && each.distance == distance;
        };
        const auto number = static_cast<int>(std::ranges::find_if(shifted_, is_it) - shifted_.begin());
        if (number == 2 * max_row_values)
            refuse_invalid("the program is past the limit of {} rotations", max_row_values);
        if (number == std::ssize(shifted_))
            shifted_.push_back({carried_key(max_row_values + number), tensor.key, distance});
        tensor.key = shifted_[number].key;
        return add_input(std::move(tensor));
    }

    /// Both neighbours are loaded, and the column's number picks one.
    int add_rotation(int step, Dim half) {
        using enum algorithm;
        if (half >= row_length()) return add_constant(0);
        const int column = add({.kind = StepKind::index, .number = whole_.row_axis});
        // The middle of the column, in pairs of halves. In a first half, the nearest whole number is below
        // it.
        const int middle = add({.kind = StepKind::eltwise,
                                .args = {column, -1, -1},
                                .function = eltwise_linear,
                                .alpha = 2,
                                .beta = 1});
        const int pairs = add_binary(binary_div, middle, add_constant(4 * half));
        const int nearest =
            add({.kind = StepKind::eltwise, .args = {pairs, -1, -1}, .function = eltwise_round});
        const int has_partner = add_binary(binary_lt, column, add_constant(row_length() - half));
        const int later = add_select(
            has_partner, add_binary(binary_mul, add_shifted(step, half), add_constant(-1)), add_constant(0));
        return add_select(add_binary(binary_lt, nearest, pairs), later, add_shifted(step, -half));
    }

    int add_input(Program::Tensor tensor) {
        if (tensor.gather) {
            program_.tensors.push_back(whole_.program.tensors[tensor.gather->indices]);
            tensor.gather->indices = static_cast<int>(program_.tensors.size()) - 1;
        }
        program_.tensors.push_back(std::move(tensor));
        return add({.kind = StepKind::input, .number = static_cast<int>(program_.tensors.size()) - 1});
    }

    bool is_loaded(int step) const {
        return whole_.program.steps[step].kind == StepKind::row ||
               (plans_[step].is_kept && plans_[step].ready < stage_);
    }

    /// Adds a step to this stage, after those that it takes. A loop finds them, since chains can be long.
    int copy_of(int last) {
        std::map<int, bool> missing{{last, true}};
        for (auto step = missing.rbegin(); step != missing.rend(); ++step) {
            step->second = !copies_.contains(step->first);
            for (const int arg : whole_.program.steps[step->first].args)
                if (arg >= 0 && step->second && !is_loaded(step->first)) missing.try_emplace(arg);
        }
        for (const auto& [step, is_missing] : missing)
            if (is_missing) copies_[step] = copy_alone(step);
        return copies_.at(last);
    }

    int copy_alone(int number) {
        Program::Step step = whole_.program.steps[number];
        if (step.kind == StepKind::row) {
            Program::Tensor partials = row_tensor(number);
            partials.key = -partials.key;
            return add_input(std::move(partials));
        }
        if (is_loaded(number)) return add_input(carried_tensor(number));
        if (step.kind == StepKind::input) return add_input(whole_.program.tensors[step.number]);
        if (step.kind == StepKind::row_length) return add_constant(row_length());
        if (step.kind == StepKind::rotation) return add_rotation(step.args[0], step.number);
        step.label = whole_.program.describe(number);
        for (int& arg : step.args)
            if (arg >= 0) arg = copies_.at(arg);
        return add(std::move(step));
    }

    /// Not if anything that may be dst is still read after the first value went there.
    bool can_carry_in_dst(const RowStages& stages) const {
        const auto may_be_dst = [&](const Layout& layout) { return same_places(layout, whole_.dst); };
        const auto reads_dst = [&](const Program& program) {
            const bool has_sums =
                std::ranges::count(program.steps, StepKind::accumulator, &Program::Step::kind) > 0;
            if (has_sums && (may_be_dst(whole_.source.value().layout) ||
                             (whole_.bias && may_be_dst(whole_.bias->layout))))
                return true;
            return std::ranges::any_of(program.tensors, [&](const Program::Tensor& tensor) {
                return !tensor.is_output && tensor.key > 0 && may_be_dst(tensor.layout);
            });
        };
        bool is_written = stages.product.has_value();
        for (const Epilogue& pass : stages.passes) {
            if (is_written && reads_dst(pass.program)) return false;
            is_written |= pass.program.dst_step.has_value();
        }
        return same_elements(carried_layout(), whole_.dst);
    }

    const Epilogue& whole_;
    std::vector<int> order_;
    std::vector<StepPlan> plans_;
    int last_stage_;
    std::vector<ShiftedBuffer> shifted_;
    std::map<int, std::size_t> row_numbers_;
    std::map<int, int> slot_of_;
    int slots_ = 0;
    int first_slot_is_needed_until_ = 0;

    /// The stage being written, and where the whole program's steps are in it.
    int stage_ = 0;
    Program program_;
    std::map<int, int> copies_;
};

}  // namespace

std::vector<int> order_of_rows(const Epilogue& epilogue) {
    std::vector<int> order = natural_order(epilogue.dst.rank());
    std::rotate(order.begin() + epilogue.row_axis, order.begin() + epilogue.row_axis + 1, order.end());
    return order;
}

RowStages split_into_row_stages(const Epilogue& epilogue, CarriedOrder order) {
    return StageWriter(with_two_axes(epilogue), order).write();
}

}  // namespace epifuse
