#include "bench/reference/attention.hpp"

#include <numeric>
#include <span>

#include "bench/data/sequences.hpp"
#include "bench/problem/attention.hpp"
#include "bench/reference/epilogue.hpp"

namespace epifuse::bench {
namespace {

using std::int64_t;

constexpr double f32_rounding = 0x1p-24;
constexpr double bf16_rounding = 0x1p-8;
/// A weight that becomes a bf16 comes from a cheaper exp and is cut off, which the total follows. So only the
/// spread of those errors counts, around their middle.
constexpr double bf16_weight_error = 0x1p-8 / (1 - 0x1p-8) + 1e-4;
constexpr double exp_error = 1e-6;
/// A key whose score is this far under the largest may be left out.
constexpr double droppable_distance = 64;
/// A library that meets a larger score rescales what it has summed, at most once for so many keys.
constexpr double keys_per_rescaling = 16;

/// Calls `visit(query, rows)` for each query within its sequence's length. Queries are counted over their
/// first three axes, and `rows` are those of its keys and values.
template <class Visit>
void for_each_query(const Problem& problem, const Inputs& inputs, Visit visit) {
    const SequenceView sequences(problem, inputs);
    const Dims& dims = problem.dst().dims;
    for (int64_t head = 0; head < dims[0] * dims[1]; ++head) {
        const int64_t sequence = head / dims[1];
        Dims rows(sequences.keys(sequence));
        for (int64_t key = 0; key < std::ssize(rows); ++key)
            rows[key] = sequences.row(sequence, sequences.key_head(head % dims[1]), key);
        for (int64_t query = 0; query < sequences.queries(sequence); ++query)
            visit(head * dims[2] + query, rows);
    }
}

/// The relative error that rounding to bf16 may give a weight and its value together. Queries and keys have
/// so few bits that it leaves them as they are.
double narrowing_error(const Problem& problem) {
    const auto fits_bf16 = [&](int tensor) {
        return info(problem.tensors.at(tensor).type).precision <= info(DataType::bf16).precision;
    };
    const bool may_narrow = problem.modes.fpmath == fpmath_mode::bf16 ||
                            problem.modes.fpmath == fpmath_mode::any ||
                            (fits_bf16(key::queries) && fits_bf16(key::keys) && fits_bf16(key::values));
    return !may_narrow ? 0 : (1 + bf16_weight_error) * (fits_bf16(key::values) ? 1 : 1 + bf16_rounding) - 1;
}

/// One query's softmax, with every weight that a correct library may use.
class Softmax {
public:
    /// No score may be NaN or +infinity.
    Softmax(std::span<const Interval> scores, const Dims& rows, double narrowing) {
        double top = -infinity;
        for (const Interval& score : scores) top = std::max(top, score.high);
        // One more exp gives the weight itself, and one joins the parts that threads have summed.
        const double exps = std::ceil(static_cast<double>(scores.size()) / keys_per_rescaling) + 2;
        for (std::size_t key = 0; key < scores.size(); ++key) {
            const Interval& score = scores[key];
            if (score.high == -infinity) continue;
            may_be_empty_ &= score.low == -infinity;
            // The arguments of a weight's exps add up to its distance from the top, and each is rounded.
            const double far = (top - score.low) * (1 + f32_rounding) + exps * exp_error;
            const double near = (top - score.high) * (1 - f32_rounding) - exps * exp_error;
            const double low = far > droppable_distance ? 0 : std::exp(-far);
            const double high = std::exp(-near);
            weights_.push_back({rows[key], (high + low) / 2, (high - low) / 2});
            total_ += weights_.back().middle;
            least_total_ += low;
        }
        // A term meets a product, the additions, the rescalings, a reciprocal and a last product.
        const double roundings = (static_cast<double>(weights_.size()) + exps + 3) * f32_rounding;
        term_error_ = (1 + narrowing) * std::exp(roundings) - 1;
    }

    /// The weighted mean of one column of the values, whose rows are `size` long.
    Interval mean(const Values& values, int64_t column, int64_t size) const {
        if (weights_.empty()) return Interval::of(0);
        double centre = 0;
        Interval range;
        for (const Weight& weight : weights_) {
            const double value = values[weight.row * size + column];
            centre += weight.middle * value;
            range = range.with(value);
        }
        centre /= total_;

        // Weights that move by d shift a mean by the sum of d (value - mean), over their new total.
        double shift = 0;
        double magnitude = 0;
        for (const Weight& weight : weights_) {
            const double value = values[weight.row * size + column];
            shift += weight.radius * std::abs(value - centre);
            magnitude += (weight.middle + weight.radius) * std::abs(value);
        }
        // Whatever the weights are, a mean stays among its values.
        Interval exact = range;
        double mean_magnitude = std::max(-range.low, range.high);
        if (least_total_ > 0) {
            exact = {std::max(range.low, centre - shift / least_total_),
                     std::min(range.high, centre + shift / least_total_)};
            mean_magnitude = std::min(mean_magnitude, magnitude / least_total_);
        }
        // The sum of the products and the sum of the weights are each off by so much of their terms.
        const double error =
            term_error_ / (1 - term_error_) * (mean_magnitude + std::max(-exact.low, exact.high));
        const Interval result{exact.low - error, exact.high + error};
        return may_be_empty_ ? result.with(0) : result;
    }

private:
    struct Weight {
        int64_t row;
        double middle;
        double radius;
    };

    std::vector<Weight> weights_;
    double total_ = 0;
    double least_total_ = 0;
    double term_error_ = 0;
    bool may_be_empty_ = true;
};

/// What a whole row of dst holds if a score may be NaN or +infinity.
std::optional<Interval> spoiled_result(std::span<const Interval> scores) {
    std::optional<Interval> result;
    for (const Interval& score : scores) {
        // An interval without numbers has this lower end too.
        if (score.low == infinity) return Interval{.nan = true};
        if (score.nan || score.high == infinity) result = Interval::anything();
    }
    return result;
}

}  // namespace

Values attention_sums(const Problem& problem, const Inputs& inputs) {
    const Dims scores = problem.epilogue_dims();
    const int64_t size = problem.src().dims[3];
    const double* const queries = inputs.at(key::queries).data();
    const double* const keys = inputs.at(key::keys).data();
    Values sums(element_count(scores));
    for_each_query(problem, inputs, [&](int64_t query, const Dims& rows) {
        const double* const own = queries + query * size;
        for (int64_t key = 0; key < std::ssize(rows); ++key)
            sums[query * scores[3] + key] =
                std::transform_reduce(own, own + size, keys + rows[key] * size, 0.0);
    });
    return sums;
}

Expected attend(const Problem& problem, const Inputs& inputs, const Values& sums, const Accuracy& accuracy) {
    const Expected all_scores = run_epilogue(scores_of(problem), inputs, sums, accuracy).unscaled;
    const int64_t most_keys = problem.epilogue_dims()[3];
    const int64_t size = problem.dst().dims[3];
    const double narrowing = narrowing_error(problem);
    const Values& values = inputs.at(key::values);
    Expected dst(element_count(problem.dst().dims), Interval::of(0));
    for_each_query(problem, inputs, [&](int64_t query, const Dims& rows) {
        const auto scores = std::span(all_scores).subspan(query * most_keys, rows.size());
        if (const std::optional<Interval> spoiled = spoiled_result(scores)) {
            std::fill_n(dst.begin() + query * size, size, *spoiled);
            return;
        }
        const Softmax softmax(scores, rows, narrowing);
        for (int64_t column = 0; column < size; ++column)
            dst[query * size + column] = softmax.mean(values, column, size);
    });
    return dst;
}

}  // namespace epifuse::bench
