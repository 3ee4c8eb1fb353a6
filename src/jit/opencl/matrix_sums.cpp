#include "jit/opencl/matrix_sums.hpp"

#include "jit/opencl/matrix_operands.hpp"

namespace epifuse::opencl {
namespace {

/// The most that one instruction takes.
constexpr int columns_at_once = 8;
constexpr const char* ones = "0x01010101";

class MatrixSumsPrinter {
public:
    MatrixSumsPrinter(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                      const MatrixArithmetic& arithmetic)
        : kernel_(kernel),
          tiling_(tiling),
          terms_(terms),
          arithmetic_(arithmetic),
          operands_(kernel, tiling, terms, arithmetic),
          rows_(tiling.tile.rows),
          sets_(terms.problem().weight_sets),
          sum_type_(arithmetic.is_integer() ? "uint" : "float") {}

    Sums print(const std::string& are_needed) {
        const Tile& tile = tiling_.tile;
        const Dim channels = terms_.problem().k.size;
        totals_ = sums_ = declare_sums(kernel_, "sum", terms_.type(), matrix_columns, sets_, rows_);
        terms_.taps().begin(kernel_);
        // All items of a sub-group must reach each instruction, so they stay or leave together.
        kernel_.open_if(all_of({are_needed, tiling_.column_lanes(tiling_.space.columns()).any(),
                                tiling_.has_row(fmt::format("first_row - member * {}", tile.rows))}));
        kernel_.open("for (idx tap = 0; tap < {}; ++tap)", terms_.taps().count());
        terms_.taps().define(kernel_, "tap");
        if (const std::string exists = terms_.taps().exists(); !exists.empty())
            kernel_.line("if (!({})) continue;", exists);
        kernel_.reach(channels);
        kernel_.open("for (idx run_begin = 0; run_begin < {}; run_begin += {})", channels, arithmetic_.run);
        print_run();
        kernel_.close();
        kernel_.close();
        kernel_.close();
        clear_padding();
        return totals_;
    }

private:
    void print_run() {
        if (arithmetic_.has_totals)
            sums_ = declare_sums(kernel_, "run", sum_type_, matrix_columns, sets_, rows_);
        if (arithmetic_.sums_weights)
            weights_sums_ = declare_sums(kernel_, "weights_sum", "uint", matrix_columns, sets_, 1);
        if (arithmetic_.sums_src) src_sums_ = declare_sums(kernel_, "src_sum", "uint", 1, 1, rows_).front();

        const Dim whole = round_down(arithmetic_.run, arithmetic_.step());
        if (whole > 0) {
            // More steps at once would have their operands loaded early, and spill.
            kernel_.line("#pragma unroll 1");
            kernel_.open(
                "for (idx first_channel = run_begin; first_channel < run_begin + {}; first_channel += {})",
                whole, arithmetic_.step());
            print_step(true);
            kernel_.close();
        }
        if (whole < arithmetic_.run) {
            kernel_.open_if("");
            kernel_.line("const idx first_channel = run_begin + {}, run_end = run_begin + {};", whole,
                         arithmetic_.run);
            print_step(false);
            kernel_.close();
        }
        if (arithmetic_.has_totals || arithmetic_.sums_weights || arithmetic_.sums_src) finish_run();
    }

    /// A row past the last repeats it, which takes no branch. The epilogue ignores its sums.
    void define_row(int row) const {
        const std::string wanted = fmt::format("first_row + {}", row);
        tiling_.define_row(kernel_, tiling_.has_row(wanted).empty()
                                        ? wanted
                                        : fmt::format("min({}, (idx)({} - 1))", wanted, tiling_.row_end()));
    }

    void print_step(bool is_whole) {
        std::vector<std::string> weights;
        for (int set = 0; set < sets_; ++set) {
            weights.push_back(kernel_.open_value(vector_of(operands_.word_type(), matrix_columns)));
            kernel_.close_value(weights.back(), operands_.load_weights(set, is_whole));
            if (arithmetic_.sums_weights)
                multiply(weights.back(), fmt::format("(uint8)({})", ones), weights_sums_[set].front());
        }
        for (int row = 0; row < rows_; ++row) {
            const std::string src = kernel_.open_value("uint8");
            define_row(row);
            kernel_.close_value(src, operands_.load_src(is_whole));
            for (int set = 0; set < sets_; ++set) multiply(weights[set], src, sums_[set][row]);
            if (arithmetic_.sums_src)
                print_instruction(1, fmt::format("({}){}", operands_.word_type(), ones), src, src_sums_[row]);
        }
    }

    void multiply(const std::string& weights, const std::string& src, const std::string& sum) {
        for (const char* half : {".lo", ".hi"})
            print_instruction(columns_at_once, weights + half, src, sum + half);
    }

    void print_instruction(int columns, const std::string& weights, const std::string& src,
                           const std::string& sum) {
        // The functions take signed words, but for unsigned bytes.
        const auto words = [](std::string_view type, const MatrixOperand& operand, int width) {
            return vector_of(operand.type == DataType::u8 ? type : type.substr(1), width);
        };
        const std::string a = words(operands_.word_type(), arithmetic_.weights, columns);
        const std::string b = words("uint", arithmetic_.src, 8);
        const std::string c = vector_of(arithmetic_.is_integer() ? "int" : "float", columns);
        // Some versions of Intel's compiler have the functions, but leave them undeclared.
        kernel_.declare_function(
            fmt::format("{0} __attribute__((overloadable, convergent)) {1}({2}, {3}, {0});", c,
                        arithmetic_.function(), a, b));
        kernel_.line("{0} = as_{1}({2}(as_{3}({4}), as_{5}({6}), as_{7}({0})));", sum,
                     vector_of(sum_type_, columns), arithmetic_.function(), a, weights, b, src, c);
    }

    /// As a term of the totals, unless it is null or was applied to the operand.
    std::optional<Vector> load_factor(const std::optional<View>& factor, bool is_in_operand,
                                      const Lanes& lanes) const {
        if (!factor || is_in_operand) return std::nullopt;
        return decoding({*factor}, terms_.type() == "uint" ? DataType::s32 : DataType::f32)
            .value(kernel_, lanes);
    }

    std::string as_term(const std::string& sum, int width) const {
        if (sum_type_ == terms_.type()) return sum;
        return fmt::format("convert_{}(as_{}({}))", vector_of("float", width), vector_of("int", width), sum);
    }

    /// sum (a - za)(b - zb) = sum ab - za sum b - zb (sum a - za sum 1). Outside the image a and za are 0.
    void finish_run() {
        const MatrixArithmetic& how = arithmetic_;
        const std::string vector = vector_of(terms_.type(), matrix_columns);
        terms_.define_channel(kernel_, "run_begin");
        for (int set = 0; set < sets_; ++set) {
            const Quantized& weights = terms_.weights(set);
            const auto zb =
                load_factor(weights.zero_point, how.weights.has_zero_point, operands_.column_lanes());
            const auto sb = load_factor(weights.scale, how.weights.has_scale, operands_.column_lanes());
            for (int row = 0; row < rows_; ++row) {
                kernel_.open_if("");
                define_row(row);
                const Lanes inside{.guard = terms_.taps().define_inputs(kernel_)};
                const auto za = load_factor(terms_.src().zero_point, how.src.has_zero_point, inside);
                const auto sa = load_factor(terms_.src().scale, how.src.has_scale, inside);
                const std::string x = kernel_.variable(vector, as_term(sums_[set][row], matrix_columns));
                if (za)
                    kernel_.line("{} -= {} * {};", x, za->text,
                                 as_term(weights_sums_[set].front(), matrix_columns));
                if (zb)
                    kernel_.line("{} -= {} * ({} - {} * {});", x, zb->text, as_term(src_sums_[row], 1),
                                 za ? za->text : "0", how.run);
                if (sa && sb) kernel_.line("{} *= {};", x, sa->text);
                const std::string& total = totals_[set][row];
                if (const std::optional<Vector>& scale = sb ? sb : sa)
                    kernel_.line("{0} = fma({1}, {2}, {0});", total, x,
                                 scale->widened("float", matrix_columns));
                else
                    kernel_.line("{} {} {};", total, how.has_totals ? "+=" : "=", x);
                kernel_.close();
            }
        }
    }

    /// The epilogue counts on sums of zero in dst's padding.
    void clear_padding() {
        if (tiling_.space.padding_columns == 0) return;
        const Lanes lanes = tiling_.column_lanes(tiling_.space.columns());
        for (const std::vector<std::string>& set : totals_)
            for (const std::string& total : set)
                kernel_.line("{} = {};", total,
                             cleared_outside(kernel_, lanes, terms_.type(), {total, matrix_columns}).text);
    }

    Kernel& kernel_;
    const Tiling& tiling_;
    const Terms& terms_;
    const MatrixArithmetic& arithmetic_;
    MatrixOperands operands_;
    int rows_;
    int sets_;
    std::string_view sum_type_;
    Sums totals_;
    /// What the instructions add to. They are the totals, unless each run has its own.
    Sums sums_;
    Sums weights_sums_;
    std::vector<std::string> src_sums_;
};

}  // namespace

Sums print_matrix_sums(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                       const MatrixArithmetic& arithmetic, const std::string& are_needed) {
    return MatrixSumsPrinter(kernel, tiling, terms, arithmetic).print(are_needed);
}

}  // namespace epifuse::opencl
