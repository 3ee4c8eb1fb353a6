#include "random_programs.hpp"

#include <vector>

#include <fmt/core.h>

namespace epifuse::bench {
namespace {

class ProgramWriter {
public:
    ProgramWriter(RandomChoices& random, const Dims& dst) : random_(random), dst_(dst) {}

    std::string write(int accumulators, Reach reach) {
        const bool has_rows = reach == Reach::rows;
        for (int number = 0; number < accumulators; ++number) values_.push_back(fmt::format("acc{}", number));
        for (int count = random_.between(accumulators == 0 ? 1 : 0, 4); count > 0; --count) declare_input();
        if (reach != Reach::element && random_.one_in(3)) declare_table();
        const std::vector<std::string> sources = values_;

        for (int count = random_.between(0, 6); count > 0; --count) assign(expression(2));
        if (random_.one_in(6)) crowd_registers();
        for (int count = has_rows ? random_.between(1, 3) : 0; count > 0; --count) {
            assign(fill_in(row_function(), expression(1)));
            if (random_.one_in(2)) assign(values_.back() + " - " + expression(1));
        }
        // Every source reaches dst, unless a mask drops it.
        std::string result = values_.back();
        for (const std::string& source : sources) result += random_.pick({" + ", " - 0.5 * "}) + source;
        if (random_.one_in(3)) result = fill_in(function(), result);
        if (random_.one_in(3)) result = masked_by_indices(result);
        const bool writes_dst = reach == Reach::element || !random_.one_in(8);
        values_.emplace_back(writes_dst ? "dst" : "result");
        text_ += values_.back() + " = " + result;
        for (int count = random_.between(writes_dst ? 0 : 1, 3); count > 0; --count) write_output();
        return text_;
    }

private:
    std::string new_name(char letter) { return letter + std::to_string(names_++); }
    std::string any_value() { return values_[random_.between(0, static_cast<int>(values_.size()) - 1)]; }

    void assign(const std::string& expression) {
        values_.push_back(new_name('v'));
        text_ += fmt::format("{} = {}; ", values_.back(), expression);
    }

    /// TYPE:MASK and perhaps more. Where the mask allows it, the tensor may have fewer axes than dst.
    std::string fields(int mask) {
        std::string text = fmt::format("{}:{}", random_.type(), mask);
        if (random_.one_in(3)) return text;
        Dims dims = masked(dst_, mask);
        for (; dims.size() > 1 && mask % 2 == 0 && random_.one_in(2); mask /= 2) dims.erase(dims.begin());
        const std::string tag = random_.tag(dims.size());
        return text + ':' + tag + (random_.one_in(6) ? ':' + random_.strides(dims) : "");
    }

    void declare_input() {
        values_.push_back(new_name('x'));
        const bool is_scalar = random_.one_in(5);
        text_ += fmt::format("{} {}:{}; ", is_scalar ? "scalar" : "input", values_.back(),
                             is_scalar ? random_.type() : fields(random_.mask(dst_.size())));
    }

    void declare_table() {
        const std::string indices = new_name('i');
        const int rank = static_cast<int>(dst_.size());
        const int indices_mask = random_.mask(rank);
        text_ += fmt::format("input {}:s32:{}:{}; ", indices, indices_mask, random_.tag(rank));
        values_.push_back(new_name('t'));
        const int axis = random_.between(-rank, rank - 1);
        const int size = random_.size(40);
        const std::string type = random_.type();
        // A table cannot have run-time sizes.
        const int mask = random_.avoids_blocks() ? 0 : random_.mask(rank);
        text_ += fmt::format("gather {}({}, {}, {}):{}:{}:{}; ", values_.back(), indices, axis, size, type,
                             mask, random_.tag(rank));
    }

    void write_output() {
        const std::string name = new_name('y');
        const bool is_stored = random_.one_in(3);
        text_ += fmt::format("; output {}:{}", name,
                             fields(is_stored ? (1 << dst_.size()) - 1 : random_.mask(dst_.size())));
        const std::string kind =
            is_stored ? "" : random_.pick({"reduce_sum", "reduce_max", "reduce_min", "reduce_absmax"});
        text_ += fmt::format("; {} = {}({})", name, kind, random_.one_in(3) ? values_.back() : expression(1));
    }

    /// Puts `argument` in the place of the $.
    static std::string fill_in(std::string pattern, const std::string& argument) {
        return pattern.replace(pattern.find('$'), 1, argument);
    }

    std::string function() {
        if (random_.one_in(30)) return random_.pick({"log($)", "sqrt($)", "exp($)", "1 / ($)"});
        return random_.pick({"abs($)",
                             "clip($, -1, 2)",
                             "cos($)",
                             "sin($)",
                             "erf($)",
                             "rsqrt(abs($) + 0.5)",
                             "elu($)",
                             "elu($, 0.5)",
                             "exp(min($, 2))",
                             "gelu_erf($)",
                             "gelu_tanh($)",
                             "hardsigmoid($, 0.25, 0.5)",
                             "hardswish($, 0.1667, 0.5)",
                             "linear($, 0.7, 0.3)",
                             "log(abs($) + 0.5)",
                             "logistic($)",
                             "mish($)",
                             "pow(abs($), 0.7)",
                             "relu($)",
                             "relu($, 0.25)",
                             "round($)",
                             "soft_relu($)",
                             "sqrt(abs($))",
                             "square($)",
                             "swish($)",
                             "tanh($)",
                             "-($)"});
    }

    std::string row_function() {
        return random_.pick({"row_sum($)", "row_mean($)", "row_max($)", "row_min($)", "row_absmax($)",
                             "softmax($)", "log_softmax($)", "layer_norm($, 0.01)", "rms_norm($, 0.01)",
                             "rotate_half($, 1)", "rotate_half($, 3)", "rotate_half($, 16)"});
    }

    std::string index() {
        const int rank = static_cast<int>(dst_.size());
        return fmt::format("index({})", random_.between(-rank, rank - 1));
    }

    std::string comparison() { return random_.pick({" < ", " <= ", " > ", " >= ", " == ", " != "}); }

    std::string expression(int depth) {
        if (depth == 0) {
            if (random_.one_in(12)) return index();
            return random_.one_in(6) ? random_.pick({"0", "1", "-1", "2", "0.3", "-1.5"}) : any_value();
        }
        const auto part = [&] { return expression(random_.between(0, depth - 1)); };
        const std::string x = part();
        if (random_.one_in(3)) return fill_in(function(), x);
        const std::string y = part();
        if (compares_ && random_.one_in(3)) {
            const std::string z = part();
            const std::string condition =
                x + (random_.one_in(4) ? random_.pick({" && ", " || !"}) : comparison()) + y;
            return random_.one_in(3) ? '(' + condition + ')'
                                     : fmt::format("select({}, {}, {})", condition, z, part());
        }
        const std::string pattern = random_.pick({"($ + $)", "($ - $)", "$ * $", "$ / (abs($) + 0.5)",
                                                  "min($, $)", "max($, $)", "select($, 1, $)"});
        return fill_in(fill_in(pattern, x), y);
    }

    std::string index_comparison() {
        std::string text = random_.one_in(2) ? "index(-1)" : index();
        text += comparison();
        text += dst_.size() > 1 && random_.one_in(2) ? "index(-2)" : random_.one_in(4) ? "4" : index();
        if (random_.one_in(2)) return text;
        const std::string offset = std::to_string(random_.between(-20, 20));
        if (random_.one_in(2)) return text + " + " + offset;
        const std::string name = new_name('s');
        text_ += fmt::format("scalar {}:{} = {}; ", name, random_.pick({"s32", "f32"}), offset);
        return text + " - " + name;
    }

    std::string masked_by_indices(const std::string& value) {
        std::string condition = index_comparison();
        if (random_.one_in(3)) {
            condition += random_.pick({" && ", " || "});
            condition += index_comparison();
        }
        const std::string other = random_.one_in(3) ? any_value() : random_.pick({"-inf", "0", "-3"});
        return random_.one_in(2) ? fmt::format("select({}, {}, {})", condition, value, other)
                                 : fmt::format("select({}, {}, {})", condition, other, value);
    }

    /// Each value is needed again after the mean of them all, so no order of evaluation frees it sooner.
    void crowd_registers() {
        std::vector<std::string> crowd;
        std::string sum = "0";
        for (int left = random_.between(40, 100); left > 0; --left) {
            const std::string own = fmt::format("{} * {} + {}", values_.front(), left / 32.0, any_value());
            const std::string value = random_.one_in(8) ? fill_in(function(), own) : own;
            crowd.push_back(new_name('c'));
            text_ += fmt::format("{} = {}; ", crowd.back(), value);
            sum += " + " + crowd.back();
        }
        assign(fmt::format("({}) / {}", sum, crowd.size()));
        sum = "0";
        for (const std::string& value : crowd) sum += fmt::format(" + max({}, {})", value, values_.back());
        assign(fmt::format("({}) / {}", sum, crowd.size()));
    }

    RandomChoices& random_;
    const Dims& dst_;
    /// Comparisons make the driver choose whole numbers, which most programs should do without.
    bool compares_ = random_.one_in(3);
    std::vector<std::string> values_;
    std::string text_;
    int names_ = 0;
};

}  // namespace

std::string random_program(RandomChoices& random, const Dims& dst, int accumulators, Reach reach) {
    return ProgramWriter(random, dst).write(accumulators, reach);
}

}  // namespace epifuse::bench
