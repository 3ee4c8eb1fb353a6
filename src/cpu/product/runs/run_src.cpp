#include "cpu/product/runs/run_src.hpp"

#include <immintrin.h>

#include "cpu/product/operand_graphs.hpp"
#include "cpu/product/weights_factors.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

using x64::RunTensor;

/// A run's sum in two parts: of the elements that the low half of a lane multiplies, and of the others.
struct HalfSums {
    std::int16_t low;
    std::int16_t high;
};

// The engine needs AVX2 anyway.
[[gnu::target("avx2")]] void sum_runs_of_bytes(const std::byte* row, bool is_signed, Dim run,
                                               std::span<std::int32_t> sums) {
    const __m128i ones = _mm_set1_epi8(1);
    for (std::int32_t& sum : sums) {
        __m128i pairs = _mm_setzero_si128();
        for (const std::byte* const end = row + run; row < end; row += 8) {
            const __m128i bytes = _mm_loadu_si64(row);
            pairs = _mm_add_epi16(
                pairs, is_signed ? _mm_maddubs_epi16(ones, bytes) : _mm_maddubs_epi16(bytes, ones));
        }
        sum = _mm_cvtsi128_si32(_mm_add_epi16(pairs, _mm_srli_epi64(pairs, 32)));
    }
}

int whole_sum(std::int32_t half_sums) {
    const auto [low, high] = std::bit_cast<HalfSums>(half_sums);
    return low + high;
}

std::int32_t times(std::int32_t half_sums, int factor) {
    const auto [low, high] = std::bit_cast<HalfSums>(half_sums);
    return std::bit_cast<std::int32_t>(
        HalfSums{static_cast<std::int16_t>(low * factor), static_cast<std::int16_t>(high * factor)});
}

[[gnu::target("avx2")]] void sum_runs_of_s16(const std::byte* row, Dim run, std::span<std::int32_t> sums) {
    const auto* values = reinterpret_cast<const std::int16_t*>(row);
    for (std::int32_t& sum : sums) {
        int total = 0;
#pragma omp simd reduction(+ : total)
        for (Dim i = 0; i < run; ++i) total += values[i];
        sum = total;
        values += run;
    }
}

/// In each eight bytes. It goes on to the end of a vector.
[[gnu::target("avx2")]] void put_even_before_odd(std::byte* row, Dim bytes) {
    const __m256i order =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15));
    for (auto* vector = reinterpret_cast<__m256i*>(row); bytes > 0; bytes -= sizeof *vector, ++vector)
        *vector = _mm256_shuffle_epi8(*vector, order);
}

template <class T>
std::span<T> values_at(std::byte* table, Dim count) {
    return {reinterpret_cast<T*>(table), static_cast<std::size_t>(count)};
}

}  // namespace

RunSrc::RunSrc(Executable& owner, const CanonicalContraction& canonical, const RunArithmetic& arithmetic,
               const RunTiling& tiling)
    : problem_(canonical.problem),
      arithmetic_(arithmetic),
      buffer_(canonical.src_views.front().buffer),
      // An odd number of lines spreads the rows over the sets of the cache.
      row_stride_((ceil_div(arithmetic.words.operand.bytes(tiling.block_depth), cache_line) | 1) *
                  cache_line),
      runs_in_a_block_(tiling.block_depth / arithmetic.run),
      slab_(owner.reserve(tiling.block_rows * row_stride_)),
      tables_(owner.reserve(tiling.block_rows * x64::row_tables * table_bytes())) {
    const Contraction& p = problem_;
    const Arithmetic& words = arithmetic.words;
    const Factors applied = words.is_integer() ? Factors{} : p.src_factors;
    if (applied.any() || bits_of(p.src_type) != words.operand.field_bits) {
        std::vector views = canonical.src_views;
        if (!applied.any()) views.resize(1);
        views.insert(views.begin(), local_view(raw_type(words.operand.bytes(1))));
        staging_.emplace(owner, src_graph(owner.target(), words, p.src_type, applied), std::move(views),
                         src_staging_shape(p, p.k.size, tiling.block_depth, words.operand.depth));
    }
    if (!words.is_integer()) return;

    const PanelWidths widths(p.k.size / arithmetic.run, runs_in_a_block_);
    const auto table_reader = [&](const Factor& factor, View view, const Arithmetic& type) {
        view.layout.axes.back() = in_runs(factor, p.k.size, arithmetic.run);
        return TileMap(owner, factor_graph(owner.target(), type, {factor, std::nullopt}, 0),
                       {local_view(DataType::s32), view},
                       {staging_rows,
                        staging_lanes,
                        {{widths.full, widths.full}, {widths.last, widths.last}},
                        runs_in_a_block_});
    };
    if (p.src_factors.scale)
        scales_.emplace(table_reader(*p.src_factors.scale, canonical.src_views[1], in_f32));
    if (p.src_factors.zero_point)
        zero_points_.emplace(table_reader(*p.src_factors.zero_point, canonical.src_views.back(), in_s32));
}

void RunSrc::add_kernels(x64::Module& module) {
    for (std::optional<TileMap>* map : {&staging_, &scales_, &zero_points_})
        if (*map) (*map)->add_kernels(module);
}

void RunSrc::read(const RowBlock& block, Range depth, const Workspace& workspace) const {
    const Contraction& p = problem_;
    std::byte* const slab = slab_.in(workspace.scratch);
    if (staging_) {
        staging_->run(workspace.buffers, block.first, block.rows, depth, workspace, {slab, row_stride_});
    } else {
        Dim offset = 0;
        for (int axis = 0; axis < p.outer_rank(); ++axis)
            offset += p.positions[axis].src.offset(block.first.at[axis]);
        read_patch(workspace.buffers[buffer_],
                   {p.src_type, offset, p.rows().src, p.src_channels, block.rows, depth}, slab, row_stride_);
    }
    if (!arithmetic_.words.is_integer()) return;

    const Range runs{depth.begin / arithmetic_.run, depth.end / arithmetic_.run};
    const auto fill = [&](const std::optional<TileMap>& reader, RunTensor tensor) {
        if (reader)
            reader->run(workspace.buffers, block.first, block.rows, runs, workspace,
                        {table(tensor, 0, workspace), x64::row_tables * table_bytes()});
    };
    fill(scales_, RunTensor::src_scale);
    fill(zero_points_, RunTensor::src_zero_point);
    for (Dim row = 0; row < block.rows.size(); ++row) finish_row(row, runs.size(), workspace);
}

void RunSrc::finish_row(Dim row, Dim runs, const Workspace& workspace) const {
    const RunArithmetic& a = arithmetic_;
    std::byte* const elements = slab_.in(workspace.scratch) + row * row_stride_;
    const auto integers = [&](RunTensor tensor) {
        return values_at<std::int32_t>(table(tensor, row, workspace), runs);
    };
    const std::span starts = integers(RunTensor::start);
    const std::span zero_points = integers(RunTensor::src_zero_point);
    const bool is_exact = problem_.has_integer_sums();
    const auto as_summand = [&](Dim x) {
        return is_exact ? static_cast<std::int32_t>(x) : std::bit_cast<std::int32_t>(static_cast<float>(x));
    };

    if (a.splits_even_from_odd()) put_even_before_odd(elements, runs * a.run);
    const bool has_bytes = a.words.operand.field_bits == 8;
    if (a.shift != 0 || problem_.weights_factors.zero_point)
        has_bytes ? sum_runs_of_bytes(elements, is_signed_integer(problem_.src_type), a.run, starts)
                  : sum_runs_of_s16(elements, a.run, starts);
    if (problem_.weights_factors.zero_point)
        for (Dim run = 0; std::int32_t & sum : integers(RunTensor::src_sum)) {
            sum = as_summand((zero_points_ ? zero_points[run] * a.run : 0) -
                             (has_bytes ? whole_sum(starts[run]) : starts[run]));
            ++run;
        }
    if (zero_points_) std::ranges::transform(zero_points, zero_points.begin(), as_summand);
    if (a.shift != 0)
        for (std::int32_t& start : starts)
            start = sums_in_halves(a.words.product) ? times(start, -a.shift) : -a.shift * whole_sum(start);
    if (scales_ && a.unit != 1)
        for (float& scale : values_at<float>(table(RunTensor::src_scale, row, workspace), runs))
            scale *= a.unit;
}

}  // namespace epifuse::cpu
