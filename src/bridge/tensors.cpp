#include "bridge/tensors.hpp"

#include <algorithm>
#include <numeric>

namespace epifuse::bridge {
namespace {

// Types, and the other enumerations that the bridge casts, have oneDNN's values.
static_assert(static_cast<int>(memory::data_type::f4_e2m1) == dnnl_f4_e2m1);
static_assert(EPIFUSE_RUNTIME_DIM_VAL == DNNL_RUNTIME_DIM_VAL);  // NOLINT(misc-redundant-expression)

/// Epifuse takes blocks only as a tag, which is dense.
memory::desc blocked(const TensorQueries& tensor, std::string_view name, const memory::dims& sizes,
                     memory::data_type type, const memory::dims& strides) {
    const memory::dims blocks = tensor.list(dnnl_query_inner_blks, dnnl_query_inner_nblks_s32);
    const memory::dims axes = tensor.list(dnnl_query_inner_idxs, dnnl_query_inner_nblks_s32);
    memory::dims block_of(sizes.size(), 1);
    for (std::size_t index = 0; index < blocks.size(); ++index) block_of[axes[index]] *= blocks[index];

    std::vector<int> order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return strides[a] > strides[b]; });
    std::string tag;
    for (const int axis : order)
        tag += static_cast<char>((std::count(axes.begin(), axes.end(), axis) > 0 ? 'A' : 'a') + axis);
    for (std::size_t index = 0; index < blocks.size(); ++index)
        tag += fmt::format("{}{}", blocks[index], static_cast<char>('a' + axes[index]));

    memory::desc desc = memory::desc::from_tag(sizes, type, tag);
    const memory::dims dense = desc.get_strides();
    for (const int axis : order)
        if (sizes[axis] > block_of[axis] && strides[axis] != dense[axis])
            leave("{}: there are gaps between the blocks of {}", name, tag);
    return desc;
}

}  // namespace

memory::desc translate(const TensorQueries& tensor, std::string_view name) {
    if (tensor.get<int>(dnnl_query_ndims_s32) == 0) return {};
    if (tensor.get<dnnl_format_kind_t>(dnnl_query_format_kind) != dnnl_blocked)
        leave("{}: the layout is sparse or opaque", name);
    const auto given_type = tensor.get<dnnl_data_type_t>(dnnl_query_data_type);
    const auto type = static_cast<memory::data_type>(given_type);
    if (memory::data_type_size(type) == 0)
        leave("{}: Epifuse has no {}", name, tensor.onednn.dt2str(given_type));
    const memory::dims sizes = tensor.list(dnnl_query_dims);
    // Where K is 0, oneDNN leaves dst as it is, and Epifuse would write it.
    if (std::count(sizes.begin(), sizes.end(), 0) > 0) leave("{}: there are no elements", name);

    const memory::dims strides = tensor.list(dnnl_query_strides);
    memory::desc desc = tensor.get<int>(dnnl_query_inner_nblks_s32) == 0
                            ? memory::desc(sizes, type, strides)
                            : blocked(tensor, name, sizes, type, strides);
    if (tensor.list(dnnl_query_padded_dims) != desc.get_padded_dims() ||
        tensor.list(dnnl_query_padded_offsets) != desc.get_padded_offsets())
        leave("{}: the padding is not what the blocks imply", name);
    // Such weights may also have been halved, and no query tells.
    if (tensor.onednn.memory_desc_get_size(tensor.md) > desc.get_size())
        leave("{}: the buffer hides compensation", name);
    return desc;
}

std::size_t offset_of(const TensorQueries& tensor) {
    const auto elements = tensor.get<dnnl_dim_t>(dnnl_query_submemory_offset_s64);
    const auto type = tensor.get<dnnl_data_type_t>(dnnl_query_data_type);
    if (type != dnnl_s4 && type != dnnl_u4 && type != dnnl_f4_e2m1)
        return elements * memory::data_type_size(static_cast<memory::data_type>(type));
    if (elements % 2 != 0) leave("a submemory starts in the middle of a byte");
    return elements / 2;
}

}  // namespace epifuse::bridge
