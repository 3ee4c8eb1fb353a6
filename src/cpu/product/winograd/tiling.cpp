#include "cpu/product/winograd/tiling.hpp"

#include "cpu/product/amx/amx_arithmetic.hpp"
#include "cpu/product/packed_layout.hpp"
#include "cpu/product/vectors/tiling.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

namespace winograd_cycles {
constexpr double product = 0.5;
constexpr double kernel = 25;  ///< Starting and ending a granule's sums.
/// For each point of a vector.
constexpr double patch = 3;
constexpr double output = 2.5;
constexpr double window = 12;
constexpr double call = 60;
/// In a model, weights come from memory.
constexpr double weights_byte = 1. / 5;
}  // namespace winograd_cycles

/// Prefetches hide most of the shorter of the two.
double beside_weights(double products, double bytes) {
    const double waiting = bytes * winograd_cycles::weights_byte;
    return std::max(products, waiting) + std::min(products, waiting) / 4;
}

double column_vectors(const x64::Target& target, const Contraction& p) {
    return real(p.groups.size * ceil_div(p.n.size, target.lanes()));
}

double weights_bytes(const x64::Target& target, const Contraction& p, Dim values) {
    return real(values) * real(p.k.size) * column_vectors(target, p) * target.vector_bytes();
}

double direct_cycles(const x64::Target& target, const Contraction& p) {
    // The products with the padding are left out.
    const auto terms = [](const Position& each) {
        const Range read = each.window.inputs({0, each.size});
        return real(each.size * each.window.taps) - (read.begin < 0 ? 1 : 0) -
               (read.end > each.src.size ? 1 : 0);
    };
    double products = real(p.k.size) * column_vectors(target, p) * winograd_cycles::product;
    for (const Position& position : p.positions) products *= terms(position);
    return beside_weights(products, weights_bytes(target, p, p.taps()));
}

double cycles_with_tiles_of(const x64::Target& target, const Contraction& p, int side,
                            bool transforms_weights) {
    const WinogradTiling tiling(target, x64::host_caches(), p, side);
    const WinogradCosts costs(target, p, tiling);
    const double vectors = real(tiling.points) * real(p.k.size) * column_vectors(target, p);
    return costs.patches + beside_weights(costs.products, weights_bytes(target, p, tiling.points)) +
           costs.outputs + (transforms_weights ? vectors * winograd_cycles::window : 0);
}

}  // namespace

WinogradTiling::WinogradTiling(const x64::Target& target, const x64::Caches& caches, const Contraction& p,
                               int tile_side)
    : side(tile_side),
      patch_side(side + static_cast<int>(patch_margin)),
      points(Dim{patch_side} * patch_side),
      outer_rank(p.outer_rank()),
      tiles_across(ceil_div(p.rows().size, side)),
      tiles_down(ceil_div(p.lines().size, side)),
      tiles(p.line_count() / p.lines().size * tiles_down * tiles_across),
      panel(panel_width(target, p.n.size)) {
    const Dim vectors = panel / target.lanes();
    granule = std::min({(target.registers() - 1 - vectors) / vectors, tallest_tile, tiles});
    // Each block reads all weights, from beyond level 2. With fewer tiles it would wait for them.
    constexpr Dim fewest_tiles = 24;
    const Dim patch_bytes = points * p.k.size * 4;
    const Dim sums_bytes = points * panel * 4;
    const Dim room = caches.level2_bytes / 2;
    block_tiles = even_block(
        tiles, std::clamp(room / (patch_bytes + sums_bytes), fewest_tiles, 4 * fewest_tiles), granule);
    // Patches that outgrow level 2 are read once for several panels.
    pass_panels = block_tiles * patch_bytes <= room ? 1 : std::max<Dim>(room / (block_tiles * sums_bytes), 1);
}

WinogradCosts::WinogradCosts(const x64::Target& target, const Contraction& p, const WinogradTiling& t) {
    // Fewer rows than this wait for the latency of their sums, or for their loads.
    constexpr Dim fewest_rows = 4;
    const double points = real(t.points);
    const double tiles = real(t.tiles);
    const double panels = real(p.groups.size * ceil_div(p.n.size, t.panel));
    const double strips = tiles / real(std::min<Dim>(t.tiles_across, 4));
    const Dim rest = t.tiles % t.granule;
    const double rows = tiles + (rest == 0 ? 0 : real(std::max<Dim>(fewest_rows - rest, 0)));
    patches = real(p.groups.size) *
              (tiles * points * real(ceil_div(p.k.size, target.lanes())) * winograd_cycles::patch +
               strips * t.patch_side * winograd_cycles::call);
    products = points * (rows * real(p.k.size) * column_vectors(target, p) * winograd_cycles::product +
                         real(ceil_div(t.tiles, t.granule)) * panels * winograd_cycles::kernel);
    outputs = tiles * points * column_vectors(target, p) * winograd_cycles::output +
              strips * panels * t.side * winograd_cycles::call;
}

int choose_winograd_tile(const x64::Target& target, const Contraction& p, bool are_to_be_packed) {
    const bool is_asked_for = p.convolution == algorithm::convolution_winograd;
    const bool may_use_amx = target.amx && obstacle_to_tiles(p).empty();
    if (p.convolution == algorithm::convolution_direct || !p.has_winograd_windows() || p.is_depthwise ||
        p.rows().window.spacing > 1 || p.lines().window.spacing > 1 || p.src_factors.any() ||
        p.weights_factors.any() || p.k.size == 0 || p.n.size == 0 || p.line_count() == 0 ||
        p.rows().size == 0 || (may_use_amx && !is_asked_for))
        return 0;
    // The estimate is rough, and the direct algorithm is the more accurate.
    constexpr double doubt = 1.1;
    double least =
        is_asked_for ? std::numeric_limits<double>::infinity() : rank(direct_cycles(target, p) / doubt, {});
    int best = 0;
    for (const auto& [side, form] : {std::pair(2, Form::winograd2), {4, Form::winograd4}}) {
        const int packed = p.packed ? p.packed->winograd_tile : 0;
        if (packed != 0 && packed != side) continue;
        const double place =
            rank(cycles_with_tiles_of(target, p, side, packed == 0 && !are_to_be_packed), {form});
        if (place >= least) continue;
        least = place;
        best = side;
    }
    return best;
}

}  // namespace epifuse::cpu
