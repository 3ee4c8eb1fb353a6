// Each primitive's own checks, from layouts and attributes to a request.
#pragma once

#include "request/request.hpp"

namespace epifuse::request {

/// As the user described them, so any may still be `any`.
struct Tensors {
    const Layout& src;
    const Layout& weights;
    const Layout* bias;  ///< Null if there is none.
    const Layout& dst;
};

/// For each spatial axis.
struct Geometry {
    const Dims& strides;
    const Dims& dilates;
    const Dims& padding_l;
    const Dims& padding_r;
};

/// Plain or gated. `rows_vary` says that other sizes of M will follow.
Request matmul(const Setting& setting, const Tensors& tensors, bool rows_vary);
Request inner_product(const Setting& setting, const Tensors& tensors);
Request convolution(const Setting& setting, const Tensors& tensors, const Geometry& geometry, algorithm how);
Request deconvolution(const Setting& setting, const Tensors& tensors, const Geometry& geometry,
                      algorithm how);
/// `given` lacks its scores, and its layouts may still be `any`.
Request attention(const Setting& setting, Attention given);
Request reorder(const Setting& setting, const Layout& src, const Layout& dst);
/// With a tile size, the caller brings the accumulator tile by tile.
Request epilogue(const Setting& setting, const Layout* accumulator, const Layout* bias, const Layout& dst,
                 std::optional<backend::TileSize> tile);

}  // namespace epifuse::request
