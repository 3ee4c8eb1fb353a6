#include "gpu/choose_tile.hpp"

#include <bit>

#include "core/error.hpp"
#include "jit/opencl/matrix_operands.hpp"
#include "jit/opencl/sums.hpp"

namespace epifuse::gpu {
namespace {

using opencl::Form;

constexpr int most_few_rows = 8;

/// A device that likes wide vectors is a CPU.
bool is_cpu(const opencl::Target& target) { return target.vector_width >= 8; }

/// No tile asks for more, so all devices that offer this much get the same kernels. A CPU's is only its
/// cache.
Dim most_local_bytes(const opencl::Target& target) {
    return std::min<Dim>(target.local_bytes, is_cpu(target) ? 128 << 10 : 32 << 10);
}

/// The least power of two that covers `count`, but no more than `most`.
int covering(Dim count, Dim most) {
    const auto wanted = static_cast<std::uint64_t>(std::clamp<Dim>(count, 1, std::max<Dim>(most, 1)));
    return static_cast<int>(
        std::min(std::bit_ceil(wanted), std::bit_floor<std::uint64_t>(std::max<Dim>(most, 1))));
}

bool shares_nothing(Form form) { return form == Form::elementwise || form == Form::direct; }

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

Form choose_form(const opencl::Target& target, const opencl::Space& space, const Product* product,
                 const EpilogueNeeds& needs) {
    if (!product) return Form::elementwise;
    if (product->matrix) return Form::matrix;
    const opencl::Terms& terms = product->terms;
    if (terms.problem().is_depthwise || terms.depth() == 0) return Form::direct;
    if (has_few_rows(space, terms.problem())) return Form::few_rows;
    return suits_sub_groups(target, space, terms, needs) ? Form::sub_groups : Form::staged;
}

/// The tile for a large problem. A CPU's registers hold 8 or 16 vectors of sums beside the terms. On a GPU an
/// item has room for about 32 sums.
opencl::Tile ideal_tile(Form form, const opencl::Target& target) {
    const bool is_wide = is_cpu(target);
    const int width = is_wide ? covering(target.vector_width, 16) : 4;
    switch (form) {
        case Form::few_rows: return {form, most_few_rows, width, is_wide ? 4 : 16, is_wide ? 4 : 8};
        // Intel's compiler starts the loads of a whole step early, and would spill with 32 sums.
        case Form::sub_groups:
            return {
                form, 8, 2, 8, opencl::sub_group_size, opencl::sub_group_size, false, opencl::sub_group_size};
        case Form::staged:
            // A CPU puts its sums aside at each barrier, so its steps are long.
            if (is_wide)
                return width == 8 ? opencl::Tile{form, 4, 16, 32, 4, 128}
                                  : opencl::Tile{form, 16, 16, 8, 4, 128};
            return {form, 8, width, 8, 16, 16};
        default: return {form, 4, width, 1, 64};
    }
}

/// An item has registers for four vectors of sums beside the operands.
opencl::Tile matrix_tile(const opencl::Target& target, const opencl::Space& space, const Product& product,
                         Dim columns) {
    const opencl::MatrixArithmetic& arithmetic = product.matrix.value();
    const int sub_group = target.matrix_sub_group;
    const bool has_blocks = has_weights_in_blocks(product.terms, arithmetic, sub_group);
    const bool has_edges = columns % opencl::matrix_columns != 0 || arithmetic.run % arithmetic.step() != 0;
    // Totals, a zero point's sums, and weights that are loaded lane by lane each need registers too.
    const bool is_crowded = arithmetic.has_totals || arithmetic.sums_weights || (has_edges && !has_blocks);
    const int vectors = (is_crowded ? 2 : 4) / product.terms.problem().weight_sets;
    const int rows = covering(ceil_div(space.typical_rows(), sub_group), vectors);
    const int sub_groups =
        covering(ceil_div(space.typical_rows(), Dim{sub_group} * rows), has_blocks ? 2 : 8);
    return {.form = Form::matrix,
            .rows = rows,
            .width = opencl::matrix_columns,
            .down = sub_group * sub_groups,
            .across = covering(ceil_div(columns, opencl::matrix_columns), 4),
            .sub_group = sub_group,
            .shares_weights = !has_blocks && sub_groups > 1};
}

void fit_device(opencl::Tile& tile, const opencl::Target& target, int weight_sets,
                const EpilogueNeeds& needs) {
    const int scale_block = needs.scale_block;
    const int least_across = std::max(tile.spacing(), scale_block / tile.width);
    const int least_down = tile.form == Form::matrix ? tile.sub_group : 1;
    const auto halve = [](int& size, int least) { return size > least && (size /= 2) > 0; };
    const auto shrink_group = [&] {
        return (tile.down >= tile.across && halve(tile.down, least_down)) ||
               halve(tile.across, least_across) || halve(tile.down, least_down);
    };
    const auto local_bytes = [&] {
        // Each array may be padded to a cache line.
        return opencl::local_bytes_of_sums(tile, weight_sets) + (needs.skips_sums ? 2 * cache_line : 0) +
               (scale_block > 1 ? 4 * tile.items() + 3 * cache_line : 0);
    };
    while (tile.items() > target.most_items)
        if (!shrink_group())
            refuse_unimplemented(
                "dynamic scales need work-groups of {} items, and those of {} have at most {}", tile.items(),
                target.device_name, target.most_items);
    while (local_bytes() > most_local_bytes(target))
        if (!halve(tile.depth, 4) && !shrink_group())
            refuse_unimplemented("the smallest tile needs {} bytes of local memory, and {} has {}",
                                 local_bytes(), target.device_name, target.local_bytes);
}

/// The ideal one, no larger than the problem.
opencl::Tile vector_tile(Form form, const opencl::Target& target, const opencl::Space& space,
                         const opencl::Terms* terms, Dim columns) {
    opencl::Tile tile = ideal_tile(form, target);
    const int sets = terms ? terms->problem().weight_sets : 1;
    const int items = tile.items();
    const Dim rows = space.typical_rows();
    tile.width = covering(ceil_div(columns, tile.spacing()), tile.width);
    if (form != Form::sub_groups) tile.across = covering(ceil_div(columns, tile.width), tile.across);

    if (form == Form::few_rows) {
        // Some experts get more than their share, and a second tile would read their weights again.
        tile.rows = space.has_fixed_rows() ? static_cast<int>(rows)
                                           : covering(space.experts ? 2 * rows : rows, tile.rows / sets);
        // A share of fewer terms is not worth its exchange.
        tile.down = covering(terms->depth() / 16, tile.down);
        tile.counts_downward = terms->weights_are_contiguous_in_k();
    } else {
        tile.rows = covering(rows, tile.rows / sets);
        tile.down =
            covering(ceil_div(rows, tile.rows), shares_nothing(form) ? items / tile.across : tile.down);
        if (form == Form::staged) tile.depth = covering(terms->depth(), tile.depth);
    }
    return tile;
}

}  // namespace

bool has_few_rows(const opencl::Space& space, const Contraction& problem) {
    return space.typical_rows() * problem.weight_sets <= most_few_rows;
}

opencl::Tile choose_tile(const opencl::Target& target, const opencl::Space& space, const Product* product,
                         const EpilogueNeeds& needs) {
    const Form form = choose_form(target, space, product, needs);
    Dim columns = space.stored_columns();
    if (shares_nothing(form) && needs.run_of_columns > 0) columns = std::min(columns, needs.run_of_columns);
    columns = std::max<Dim>(columns, needs.scale_block);
    opencl::Tile tile = form == Form::matrix
                            ? matrix_tile(target, space, *product, columns)
                            : vector_tile(form, target, space, product ? &product->terms : nullptr, columns);
    fit_device(tile, target, product ? product->terms.problem().weight_sets : 1, needs);
    return tile;
}

opencl::AttentionTile choose_tile(const opencl::Target& target, const Attention& problem) {
    const bool along_heads = problem.heads_in_a_group() > problem.most_queries();
    opencl::AttentionTile tile{along_heads ? Attention::head_axis : Attention::query_axis,
                               covering(std::max(problem.heads_in_a_group(), problem.most_queries()), 8),
                               covering(64, target.most_items), 1};
    while (tile.local_bytes(problem) > most_local_bytes(target)) {
        if (tile.lanes == 1)
            refuse_unimplemented("attention needs {} bytes of local memory, and {} has {}",
                                 tile.local_bytes(problem), target.device_name, target.local_bytes);
        tile.lanes /= 2;
    }
    // Further columns go to other work-groups, which compute the same scores.
    tile.columns = covering(ceil_div(problem.value_size(), tile.items), std::min(32 / tile.lanes, 8));
    return tile;
}

}  // namespace epifuse::gpu
