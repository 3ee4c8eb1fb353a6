#include "gpu/choose_tile.hpp"

#include <bit>

#include "core/error.hpp"
#include "jit/opencl/sums.hpp"

namespace epifuse::gpu {
namespace {

using opencl::Form;

/// No tile asks for more, so all devices that offer this much get the same kernels.
constexpr Dim most_local_bytes = 32 << 10;
constexpr int most_few_rows = 8;

/// The least power of two that covers `count`, but no more than `most`.
int covering(Dim count, Dim most) {
    const auto wanted = static_cast<std::uint64_t>(std::clamp<Dim>(count, 1, std::max<Dim>(most, 1)));
    return static_cast<int>(
        std::min(std::bit_ceil(wanted), std::bit_floor<std::uint64_t>(std::max<Dim>(most, 1))));
}

/// A sub-group reads its blocks along K of src and along the weights' columns. Its few rows would not repay
/// the work of dequantising weights.
bool suits_sub_groups(const opencl::Target& target, const opencl::Space& space, const opencl::Terms& terms,
                      const EpilogueNeeds& needs) {
    const Contraction& problem = terms.problem();
    return target.has_sub_groups && target.most_items >= opencl::sub_group_size && needs.scale_block == 1 &&
           !needs.has_nibbles && space.columns() >= opencl::sub_group_size &&
           terms.src_is_contiguous_in_k() && problem.n.simplified().step() == 1 &&
           bits_of(problem.weights_type) >= 8 && !problem.weights_factors.scale;
}

Form choose_form(const opencl::Target& target, const opencl::Space& space, const opencl::Terms* terms,
                 const EpilogueNeeds& needs) {
    if (!terms) return Form::elementwise;
    if (terms->problem().is_depthwise || terms->depth() == 0) return Form::direct;
    if (space.rows() * terms->problem().weight_sets <= most_few_rows) return Form::few_rows;
    return suits_sub_groups(target, space, *terms, needs) ? Form::sub_groups : Form::staged;
}

/// The tile for a large problem. A device that likes wide vectors is a CPU, whose registers hold 16 of
/// them beside the terms; on a GPU an item has room for about 32 sums.
opencl::Tile ideal_tile(Form form, int vector_width) {
    const bool is_wide = vector_width >= 8;
    const int width = is_wide ? covering(vector_width, 16) : 4;
    switch (form) {
        case Form::few_rows: return {form, most_few_rows, width, is_wide ? 4 : 16, is_wide ? 4 : 8};
        // Intel's compiler starts the loads of a whole step early, and would spill with 32 sums.
        case Form::sub_groups: return {form, 8, 2, 8, opencl::sub_group_size, opencl::sub_group_size};
        case Form::staged:
            return is_wide ? opencl::Tile{form, width, width, 8, 8, 32}
                           : opencl::Tile{form, 8, width, 8, 16, 16};
        default: return {form, 4, width, 1, 64};
    }
}

void fit_device(opencl::Tile& tile, const opencl::Target& target, int weight_sets, int scale_block) {
    const int least_across = std::max(tile.spacing(), scale_block / tile.width);
    const auto halve = [](int& size, int least) { return size > least && (size /= 2) > 0; };
    const auto shrink_group = [&] {
        return (tile.down >= tile.across && halve(tile.down, 1)) || halve(tile.across, least_across) ||
               halve(tile.down, 1);
    };
    const auto local_bytes = [&] {
        // Each array may be padded to a cache line.
        return opencl::local_bytes_of_sums(tile, weight_sets) +
               (scale_block > 1 ? 4 * tile.items() + 3 * cache_line : 0);
    };
    while (tile.items() > target.most_items)
        if (!shrink_group())
            refuse_unimplemented(
                "dynamic scales need work-groups of {} items, and those of {} have at most {}", tile.items(),
                target.device_name, target.most_items);
    while (local_bytes() > std::min(target.local_bytes, most_local_bytes))
        if (!halve(tile.depth, 4) && !shrink_group())
            refuse_unimplemented("the smallest tile needs {} bytes of local memory, and {} has {}",
                                 local_bytes(), target.device_name, target.local_bytes);
}

}  // namespace

opencl::Tile choose_tile(const opencl::Target& target, const opencl::Space& space, const opencl::Terms* terms,
                         const EpilogueNeeds& needs) {
    opencl::Tile tile = ideal_tile(choose_form(target, space, terms, needs), target.vector_width);
    const int sets = terms ? terms->problem().weight_sets : 1;
    const bool shares_nothing = tile.form == Form::elementwise || tile.form == Form::direct;
    const int items = tile.items();

    Dim columns = space.stored_columns();
    if (shares_nothing && needs.run_of_columns > 0) columns = std::min(columns, needs.run_of_columns);
    columns = std::max<Dim>(columns, needs.scale_block);
    tile.width = covering(ceil_div(columns, tile.spacing()), tile.width);
    if (tile.form != Form::sub_groups) tile.across = covering(ceil_div(columns, tile.width), tile.across);

    if (tile.form == Form::few_rows) {
        tile.rows = space.rows_vary ? covering(space.rows(), tile.rows) : static_cast<int>(space.rows());
        // A share of fewer terms is not worth its exchange.
        tile.down = covering(terms->depth() / 16, tile.down);
        tile.counts_downward = terms->weights_are_contiguous_in_k();
    } else {
        tile.rows = covering(space.rows(), tile.rows / sets);
        tile.down =
            covering(ceil_div(space.rows(), tile.rows), shares_nothing ? items / tile.across : tile.down);
        if (tile.form == Form::staged) tile.depth = covering(terms->depth(), tile.depth);
    }
    fit_device(tile, target, sets, needs.scale_block);
    return tile;
}

}  // namespace epifuse::gpu
