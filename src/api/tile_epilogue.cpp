#include <epifuse/epilogue.hpp>

#include "api/kernel_cache.hpp"
#include "api/runtime_plans.hpp"
#include "core/float_control.hpp"

namespace epifuse {
namespace detail {

struct tile_epilogue_state {
    std::shared_ptr<const plan_state> declared;
    backend::TileSize tile;
    int accumulator_bytes;
    /// With run-time sizes, these follow the arguments of `begin`.
    std::shared_ptr<const plan_state> plan{};
    Dim matrices = 0;
    backend::TileSize size{};  ///< Of one matrix.
    backend::Tiles::State work{};
    bool has_begun = false;

    void take_plan(std::shared_ptr<const plan_state> next) {
        const auto& axes = layout_of(next->arguments.front().desc, "dst").axes;
        size = {axes.end()[-2].size, axes.back().size};
        matrices = 1;
        for (std::size_t axis = 0; axis + 2 < axes.size(); ++axis) matrices *= axes[axis].size;
        plan = std::move(next);
    }

    const backend::Tiles* kernels() const { return plan->executable ? plan->executable->tiles() : nullptr; }
};

}  // namespace detail

namespace {

using State = detail::tile_epilogue_state;

State plan_tiles(const epilogue::primitive_desc& pd, backend::TileSize tile) {
    const detail::plan_state& whole = detail::plan_of(pd);
    if (!detail::backend_of(whole.owner).has_host_memory)
        refuse_invalid("a tile_epilogue needs the CPU engine");
    const Dims dst = pd.dst_desc().get_dims();
    if (dst.size() < 2) refuse_invalid("tiles need two axes, but dst is {}", to_string(dst));
    if (tile.rows < 1 || tile.columns < 1)
        refuse_invalid("a tile of {}x{} has no elements", tile.rows, tile.columns);
    const DataType type = pd.src_desc().get_data_type();
    if (is_nibble(type)) refuse_invalid("a tile of {} may start within a byte", name_of(type));

    // The accumulator is no argument here, so it has no sizes of its own.
    const auto planner = [tile, type](const detail::Description& d) {
        const Dims sizes = d.dst.get_dims();
        const memory::desc sums =
            type == DataType::undef ? memory::desc() : memory::desc(sizes, type, Dims{});
        return plan_epilogue(d, sums,
                             {{std::min(tile.rows, sizes.end()[-2]), std::min(tile.columns, sizes.back())}});
    };
    const auto plan = detail::plan_now_or_later(
        {planner, whole.kind, whole.owner, {}, {}, pd.bias_desc(), pd.dst_desc(), whole.attr});
    plan->generate(detail::cached_code);
    State state{plan, tile, bytes_of(type)};
    if (!plan->runtime) state.take_plan(plan);
    return state;
}

State& begun(const std::shared_ptr<State>& state) {
    if (!state || !state->has_begun) refuse_invalid("the tile_epilogue has no arguments: call begin first");
    return *state;
}

}  // namespace

tile_epilogue::tile_epilogue(const epilogue::primitive_desc& pd, memory::dim tile_rows,
                             memory::dim tile_columns)
    : state_(detail::guarded([&] {
          return std::make_shared<State>(plan_tiles(pd, {tile_rows, tile_columns}));
      })) {}

void tile_epilogue::begin(const std::unordered_map<int, memory>& args) {
    if (!state_) refuse_invalid("the tile_epilogue is empty");
    state_->has_begun = false;
    detail::guarded([&, &state = *state_] {
        if (state.declared->runtime) state.take_plan(state.declared->runtime->plan_for(args));
        if (!state.kernels()) return;
        detail::StorageList room;
        state.kernels()->begin(collect_storages(*state.plan, args, room), state.work);
    });
    state_->has_begun = true;
}

void tile_epilogue::apply(memory::dim matrix, memory::dim row, memory::dim column, const void* accumulator,
                          memory::dim row_stride) const {
    const State& state = begun(state_);
    const auto starts_tile = [](Dim index, Dim size, Dim step) {
        return index >= 0 && index < size && index % step == 0;
    };
    if (!starts_tile(matrix, state.matrices, 1) || !starts_tile(row, state.size.rows, state.tile.rows) ||
        !starts_tile(column, state.size.columns, state.tile.columns))
        refuse_invalid(
            "no tile of {}x{} starts at row {} and column {} of matrix {}, in {} matrices of {}x{}",
            state.tile.rows, state.tile.columns, row, column, matrix, state.matrices, state.size.rows,
            state.size.columns);
    if (!accumulator && state.accumulator_bytes > 0) refuse_invalid("the tile's accumulator is null");
    if (row_stride < 0 || row_stride > max_tensor_bytes)
        refuse_invalid("the tile's row stride is {}, expected 0 to 2^48", row_stride);
    const FloatControl control(state.plan->flushing());
    detail::guarded([&] {
        state.kernels()->apply(state.work, matrix, row, column, accumulator,
                               row_stride * state.accumulator_bytes);
    });
}

void tile_epilogue::finish() {
    State& state = begun(state_);
    state.has_begun = false;
    const FloatControl control(state.plan->flushing());
    if (state.kernels()) detail::guarded([&] { state.kernels()->finish(state.work); });
}

}  // namespace epifuse
