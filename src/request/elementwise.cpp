#include <epifuse/arguments.hpp>

#include "request/primitives.hpp"

namespace epifuse::request {

Request reorder(const Setting& setting, const Layout& src, const Layout& dst) {
    if (src.dims() != dst.dims())
        refuse_invalid("a reorder keeps sizes, but src is {} and dst is {}", to_string(src.dims()),
                       to_string(dst.dims()));
    Request request(setting, dst);
    request.set_source(src);
    add_epilogue(request);
    return request;
}

Request epilogue(const Setting& setting, const Layout* accumulator, const Layout* bias,
                 const Layout& given_dst, std::optional<backend::TileSize> tile) {
    const Layout dst = resolved(given_dst, row_major_layout);
    Request request(setting, dst);
    const Attributes& attributes = setting.attributes;
    if (attributes.src.zero_points || attributes.weights.zero_points)
        refuse_invalid(
            "zero points of src and weights belong inside the sum, which an epilogue does not compute");
    if (accumulator) {
        if (accumulator->dims() != dst.dims())
            refuse_invalid("the accumulator {} must have the sizes of dst {}", to_string(accumulator->dims()),
                           to_string(dst.dims()));
        request.set_finished_sums(resolved(*accumulator, row_major_layout));
        request.set_bias(bias);
    } else {
        if (attributes.src.scales || attributes.weights.scales || bias)
            refuse_invalid(
                "a bias and the scales of src and weights need an accumulator, and its descriptor is empty");
        request.epilogue.accumulators = 0;
    }
    add_epilogue(request);
    if (!tile) return request;

    if (request.epilogue.program.reads_rows())
        refuse_invalid(
            "the program has row values or rotate_half, which need whole rows, not tiles: use an epilogue");
    const int block = request.epilogue.scale_block;
    if (tile->columns % block != 0 && tile->columns < dst.axes.back().size)
        refuse_invalid("tiles of {} columns would split the blocks of {} that share a dynamic scale",
                       tile->columns, block);
    std::erase_if(request.arguments,
                  [](const Argument& argument) { return argument.key == EPIFUSE_ARG_SRC; });
    request.tile = tile;
    return request;
}

}  // namespace epifuse::request
