#include "cpu/finish/partials.hpp"

#include <algorithm>
#include <utility>

#include "cpu/tiles/views.hpp"
#include "ir/reduce.hpp"

namespace epifuse::cpu {
namespace {

// The engine needs AVX2 anyway, and SSE2 has no unsigned maximum.
template <class T>
[[gnu::target("avx2")]] void combine(T* __restrict into, const T* __restrict from, Range range) {
#pragma omp simd
    for (Dim i = range.begin; i < range.end; ++i)
        into[i] = std::is_integral_v<T> ? std::max(into[i], from[i]) : into[i] + from[i];
}

/// Folding one half of the copies onto the other is one contiguous loop, however small a copy is.
template <class T>
void fold_halves(T* data, Dim count, Dim size, int threads) {
    for (; count > 1; count -= count / 2) {
        const Dim length = count / 2 * size;
        const int parts = threads_for(static_cast<double>(length) / 4, threads);
        parallel_for(parts, [&](int part) {
            combine(data, data + count * size - length, share(length, parts, part));
        });
    }
}

/// Sums are added in double precision, so that the error of a long row is that of its pieces.
template <class T, class Total>
[[gnu::target("avx2")]] void fold_in_order(T* data, Dim count, Dim size, Range elements) {
    constexpr Dim together = 32;
    for (Dim first = elements.begin; first < elements.end; first += together) {
        const Dim length = std::min(together, elements.end - first);
        std::array<Total, together> totals{};
        for (const T* copy = data + first; copy < data + count * size; copy += size)
#pragma omp simd
            for (Dim i = 0; i < length; ++i)
                totals[i] = std::is_integral_v<T> ? std::max<Total>(totals[i], copy[i]) : totals[i] + copy[i];
        for (Dim i = 0; i < length; ++i) data[first + i] = static_cast<T>(totals[i]);
    }
}

}  // namespace

std::vector<Partials> place_partials(Executable& owner, const ir::BoundGraph& epilogue,
                                     const std::vector<int>& order, std::vector<View>& views, Cuts rows,
                                     Cuts lanes) {
    std::vector<Partials> all;
    for (std::size_t tensor = 0; tensor < epilogue.bindings.size(); ++tensor) {
        const auto* reduced = std::get_if<ir::Reduced>(&epilogue.bindings[tensor]);
        if (!reduced) continue;
        Operand one = partials_operand(*reduced, order);
        const Dim size = product(one.layout.dims());
        View& view = views[tensor];
        Dim stride = size;
        const auto spread = [&](const Axis& axis, Cuts cuts) {
            if (axis.stride != 0) return Cuts{};
            cuts.stride = std::exchange(stride, stride * (cuts.piece_of(axis.size - 1) + 1));
            return cuts;
        };
        view.row_pieces = spread(view.rows(), rows);
        view.lane_pieces = spread(view.lanes(), lanes);
        for (Axis& axis : std::span(view.layout.axes).first(view.layout.axes.size() - 2))
            if (axis.stride == 0) axis.stride = std::exchange(stride, stride * axis.size);
        owner.reserve_temporary(view.buffer, bytes_of(one.layout.type, stride));
        all.push_back({*reduced, std::move(one), stride / size, epilogue.graph.tensors[tensor].saturates});
    }
    return all;
}

void fold_part(const Partials& partials, std::byte* data, Range elements) {
    const Dim size = partials.one.layout.span_bytes() / 4;
    if (partials.reduced.kind == reduction::sum)
        fold_in_order<float, double>(reinterpret_cast<float*>(data), partials.count, size, elements);
    else
        fold_in_order<std::uint32_t, std::uint32_t>(reinterpret_cast<std::uint32_t*>(data), partials.count,
                                                    size, elements);
}

void fold(const Partials& partials, std::byte* data, int threads) {
    const Dim size = partials.one.layout.span_bytes() / 4;
    if (partials.reduced.kind == reduction::sum)
        fold_halves(reinterpret_cast<float*>(data), partials.count, size, threads);
    else
        fold_halves(reinterpret_cast<std::uint32_t*>(data), partials.count, size, threads);
}

}  // namespace epifuse::cpu
