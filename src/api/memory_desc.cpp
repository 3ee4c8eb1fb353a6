#include <functional>

#include "api/state.hpp"
#include "core/runtime_layout.hpp"
#include "core/tag.hpp"
#include "core/views.hpp"

namespace epifuse {
namespace detail {

const Layout& declared_layout_of(const memory::desc& desc, std::string_view what) {
    if (desc.is_zero()) refuse_invalid("{} has an empty descriptor", what);
    return access::state(desc)->layout;
}

const Layout& layout_of(const memory::desc& desc, std::string_view what) {
    const Layout& layout = declared_layout_of(desc, what);
    check_known(layout, what);
    return layout;
}

memory::desc desc_of(Layout layout) {
    memory::desc desc;
    const Dim span_bytes = layout.span_bytes();
    access::state(desc) = std::make_shared<const desc_state>(desc_state{std::move(layout), span_bytes});
    return desc;
}

void check_buffer_index(const memory::desc& desc, int index) {
    if (index < 0 || index >= desc.get_num_handles())
        refuse_invalid("there is no buffer {}: the memory has {}", index, desc.get_num_handles());
}

}  // namespace detail

namespace {

using detail::desc_of;
using detail::guarded;

const Layout& layout_or_nothing(const memory::desc& desc) {
    static const Layout nothing;
    return desc ? detail::access::state(desc)->layout : nothing;
}

const Layout& ungrouped(const memory::desc& desc, std::string_view what) {
    const Layout& layout = detail::layout_of(desc, what);
    if (layout.groups != 0) refuse_invalid("{} is grouped: {}", what, to_string(layout));
    return layout;
}

template <class List, class Get>
Dims collect(const List& list, Get get) {
    Dims values;
    values.reserve(list.size());
    for (const auto& entry : list) values.push_back(std::invoke(get, entry));
    return values;
}

/// Empty unless the layout is open to view.
template <class Get>
Dims if_blocked(const memory::desc& desc, Get get) {
    if (desc.get_format_kind() != memory::format_kind::blocked) return {};
    return guarded([&] { return get(layout_or_nothing(desc)); });
}

}  // namespace

memory::desc::desc(const dims& adims, data_type adata_type, format_tag aformat_tag, bool allow_empty)
    : desc(guarded(
          [&] {
              return aformat_tag == format_tag::undef ? desc()
                                                      : from_tag(adims, adata_type, tag_text(aformat_tag));
          },
          allow_empty)) {}

memory::desc::desc(const dims& adims, data_type adata_type, const dims& strides, bool allow_empty)
    : desc(guarded(
          [&] {
              if (adims.empty()) return desc();
              if (!strides.empty()) return desc_of(layout_of_runtime_strides(adims, adata_type, strides));
              return desc_of(layout_of_runtime_sizes(
                  adims, [&](const Dims& sizes) { return row_major_layout(sizes, adata_type); }));
          },
          allow_empty)) {}

memory::desc memory::desc::from_tag(const dims& adims, data_type adata_type, std::string_view tag) {
    const auto lay_out = [&](const Dims& sizes) { return layout_from_tag(sizes, adata_type, tag); };
    return guarded([&] { return adims.empty() ? desc() : desc_of(layout_of_runtime_sizes(adims, lay_out)); });
}

memory::desc memory::desc::host_scalar(data_type adata_type) {
    return guarded([&] {
        Layout layout = row_major_layout({1}, adata_type);
        layout.is_host_scalar = true;
        return desc_of(std::move(layout));
    });
}

memory::desc memory::desc::grouped(const dims& adims, data_type adata_type, int variable_dim_idx,
                                   dim group_count, data_type offsets_dt, bool allow_empty) {
    return guarded(
        [&] {
            if (adims.size() != 2 || adims[0] == runtime_dim || adims[1] == runtime_dim ||
                adims[0] > INT32_MAX)
                refuse_invalid("grouped memory is a matrix of known sizes with under 2^31 rows, not {}",
                               to_string(adims));
            if (group_count < 1 || group_count > INT32_MAX)
                refuse_invalid("grouped memory has {} groups, expected 1 to 2^31 - 1", group_count);
            if (variable_dim_idx != 0 || offsets_dt != data_type::s32)
                refuse_unimplemented("groups lie along axis 0 and have s32 offsets, not along {} with {}",
                                     variable_dim_idx, name_of(offsets_dt));
            Layout layout = row_major_layout(adims, adata_type);
            layout.groups = group_count;
            return desc_of(std::move(layout));
        },
        allow_empty);
}

memory::desc memory::desc::submemory_desc(const dims& adims, const dims& offsets, bool allow_empty) const {
    return guarded(
        [&] { return desc_of(box_of(ungrouped(*this, "the tensor to take a box of"), adims, offsets)); },
        allow_empty);
}

memory::desc memory::desc::reshape(const dims& adims, bool allow_empty) const {
    return guarded(
        [&] {
            if (adims.empty()) refuse_invalid("cannot reshape to rank 0; one element has the sizes {{1}}");
            return desc_of(reshaped(ungrouped(*this, "the tensor to reshape"), adims));
        },
        allow_empty);
}

memory::desc memory::desc::permute_axes(const std::vector<int>& permutation, bool allow_empty) const {
    return guarded([&] { return desc_of(permuted(ungrouped(*this, "the tensor to permute"), permutation)); },
                   allow_empty);
}

int memory::desc::get_ndims() const { return layout_or_nothing(*this).rank(); }
memory::dims memory::desc::get_dims() const {
    return guarded([&] { return declared_sizes(layout_or_nothing(*this)); });
}
memory::dims memory::desc::get_padded_dims() const {
    const Layout& layout = layout_or_nothing(*this);
    return layout.is_runtime() ? get_dims()
                               : guarded([&] { return collect(layout.axes, &Axis::padded_size); });
}
memory::dims memory::desc::get_padded_offsets() const {
    return guarded([&] { return Dims(get_ndims()); });
}
memory::dim memory::desc::get_submemory_offset() const { return layout_or_nothing(*this).start; }
memory::data_type memory::desc::get_data_type() const { return layout_or_nothing(*this).type; }
std::size_t memory::desc::get_size() const {
    if (!state_) return 0;
    const Layout& layout = state_->layout;
    if (layout.is_runtime()) return EPIFUSE_RUNTIME_SIZE_VAL;
    // The gap after a box's last row may lie past the whole tensor.
    return layout.start == 0 ? layout.buffer_bytes()
                             : bytes_of(layout.type, layout.start) + layout.span_bytes();
}

int memory::desc::get_num_handles() const { return layout_or_nothing(*this).groups == 0 ? 1 : 2; }

std::size_t memory::desc::get_size(int index) const {
    detail::check_buffer_index(*this, index);
    return index == 0 ? get_size() : bytes_of(data_type::s32, state_->layout.groups);
}

memory::data_type memory::desc::get_data_type(int index) const {
    detail::check_buffer_index(*this, index);
    return index == 0 ? get_data_type() : data_type::s32;
}

memory::sparse_encoding memory::desc::get_sparse_encoding() const {
    return get_num_handles() == 1 ? sparse_encoding::undef : sparse_encoding::grouped;
}

memory::format_kind memory::desc::get_format_kind() const {
    if (!state_) return format_kind::undef;
    if (state_->layout.is_any) return format_kind::any;
    if (state_->layout.is_host_scalar) return format_kind::host_scalar;
    if (state_->layout.groups != 0) return format_kind::sparse;
    return state_->layout.packing ? format_kind::opaque : format_kind::blocked;
}

memory::dims memory::desc::get_strides() const { return if_blocked(*this, declared_strides); }

int memory::desc::get_inner_nblks() const { return static_cast<int>(get_inner_blks().size()); }

memory::dims memory::desc::get_inner_blks() const {
    return if_blocked(*this,
                      [](const Layout& layout) { return collect(blocks_of(layout), &AxisBlock::size); });
}

memory::dims memory::desc::get_inner_idxs() const {
    return if_blocked(*this,
                      [](const Layout& layout) { return collect(blocks_of(layout), &AxisBlock::axis); });
}

bool memory::desc::operator==(const desc& other) const {
    return state_ == other.state_ || layout_or_nothing(*this) == layout_or_nothing(other);
}

}  // namespace epifuse
