/// @file
/// Tensors and their descriptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include <epifuse/engine.hpp>
#include <epifuse/format_tag.hpp>

/// The largest rank of a tensor.
#define EPIFUSE_MAX_NDIMS 12
/// In a descriptor for a matmul, a reorder or an epilogue: a size or a stride that the memories give at
/// execution.
#define EPIFUSE_RUNTIME_DIM_VAL INT64_MIN
/// What `get_size()` gives for such a descriptor.
#define EPIFUSE_RUNTIME_SIZE_VAL (static_cast<std::size_t>(EPIFUSE_RUNTIME_DIM_VAL))
/// As a memory's handle: no buffer yet.
#define EPIFUSE_MEMORY_NONE (nullptr)
/// As a memory's handle: the library allocates the buffer and owns it.
#define EPIFUSE_MEMORY_ALLOCATE (reinterpret_cast<void*>(~std::uintptr_t{0}))  // NOLINT(*-no-int-to-ptr)

namespace epifuse {

namespace detail {
struct access;
struct desc_state;
struct memory_state;
}  // namespace detail

/// A buffer with a description. Copies share the buffer.
class EPIFUSE_API memory {
public:
    using dim = std::int64_t;       ///< A size, or a stride in elements.
    using dims = std::vector<dim>;  ///< One `dim` for each axis.
    /// The name of a layout. They are listed in <epifuse/format_tag.hpp>.
    using format_tag = detail::format_tag;

    /// The type of an element. 4-bit element i is in byte i / 2, low nibble first; rows are not padded to
    /// bytes.
    enum class data_type {
        undef = 0,
        f16 = 1,
        bf16 = 2,
        f32 = 3,
        s32 = 4,
        s8 = 5,
        u8 = 6,
        f64 = 7,  ///< Only the name: a descriptor with it is refused as unimplemented.
        f8_e5m2 = 9,
        f8_e4m3 = 10,
        s4 = 11,
        u4 = 12,
        e8m0 = 13,  ///< A power of two, for scales.
        f4_e2m1 = 14,
    };

    /// How much a descriptor says about its layout.
    enum class format_kind {
        undef,        ///< An empty descriptor.
        any,          ///< Left to the primitive.
        blocked,      ///< Strides, and perhaps blocks.
        opaque,       ///< Packed weights: only `reorder` fills them, and they are valid only in this process.
        host_scalar,  ///< One value that the memory itself holds.
        sparse,       ///< Grouped memory.
    };

    /// How a `sparse` tensor is stored.
    enum class sparse_encoding { undef, grouped };

    /// The bytes in one element, rounded up.
    static std::size_t data_type_size(data_type adata_type);

    /// Sizes, element type and layout. An immutable value. Where a function takes `allow_empty`, true makes
    /// it give an empty descriptor in place of an error.
    class EPIFUSE_API desc {
    public:
        /// An empty descriptor, as for a missing bias.
        desc() = default;
        /// A dense tensor in a named layout. Empty if there are no sizes, or the tag is `undef`.
        desc(const dims& adims, data_type adata_type, format_tag aformat_tag, bool allow_empty = false);
        /// A tensor with strides, in elements. No strides means dense and row-major.
        desc(const dims& adims, data_type adata_type, const dims& strides, bool allow_empty = false);
        /// A dense tensor in the layout that a letter tag spells, such as "acdb" or "ABcd4b16a4b", or "any".
        static desc from_tag(const dims& adims, data_type adata_type, std::string_view tag);
        /// One value, for a scale, a zero point or a seed.
        static desc host_scalar(data_type adata_type);

        /// A row-major matrix whose rows come in `group_count` groups, for a matmul with weights for each
        /// group. Buffer 0 has the values. Buffer 1 has the offsets: for each group, the row at which it
        /// ends. The variable axis must be 0, and the offsets s32.
        static desc grouped(const dims& adims, data_type adata_type, int variable_dim_idx, dim group_count,
                            data_type offsets_dt = data_type::s32, bool allow_empty = false);

        /// A box of these sizes, that starts at `offsets`. Its memory takes the whole tensor's handle. It
        /// must cut no block, and no byte. On a GPU it must start at 0: make a sub-buffer for any other
        /// start.
        desc submemory_desc(const dims& adims, const dims& offsets, bool allow_empty = false) const;
        /// The same bytes under other sizes. Axes that are joined or split must be dense and unpadded. Packed
        /// weights keep their two axes of channels.
        desc reshape(const dims& adims, bool allow_empty = false) const;
        /// The same bytes with axis `i` renamed to `permutation[i]`.
        desc permute_axes(const std::vector<int>& permutation, bool allow_empty = false) const;

        int get_ndims() const;                ///< The rank.
        dims get_dims() const;                ///< The sizes.
        dims get_padded_dims() const;         ///< The sizes, rounded up to whole blocks.
        dims get_padded_offsets() const;      ///< Zeros: padding is always at an axis's end.
        dim get_submemory_offset() const;     ///< The elements between the handle and the first one.
        data_type get_data_type() const;      ///< The element type.
        format_kind get_format_kind() const;  ///< The kind of layout.
        dims get_strides() const;             ///< Strides between outermost blocks; empty unless `blocked`.
        int get_inner_nblks() const;          ///< The number of blocks.
        dims get_inner_blks() const;          ///< The size of each block, outermost first.
        dims get_inner_idxs() const;          ///< The axis of each block, outermost first.
        std::size_t get_size() const;         ///< The bytes that a buffer needs, padding included.

        int get_num_handles() const;            ///< The number of buffers: 2 for grouped memory, or else 1.
        std::size_t get_size(int index) const;  ///< The bytes that one of them needs.
        data_type get_data_type(int index) const;     ///< The type of its elements.
        sparse_encoding get_sparse_encoding() const;  ///< `undef` unless it is grouped.

        /// True if empty.
        bool is_zero() const { return !state_; }
        /// False if empty.
        explicit operator bool() const { return !is_zero(); }
        /// Whether both describe the same elements at the same places.
        bool operator==(const desc& other) const;
        /// Whether they do not.
        bool operator!=(const desc& other) const { return !(*this == other); }

    private:
        friend detail::access;
        std::shared_ptr<const detail::desc_state> state_;
    };

    /// An empty memory.
    memory() = default;
    /// A tensor in a new buffer, whose content is undefined.
    memory(const desc& md, const engine& aengine);
    /// A tensor in the caller's buffer, which needs only the alignment of its elements.
    /// `handle` may also be `EPIFUSE_MEMORY_NONE` or `EPIFUSE_MEMORY_ALLOCATE`, and on a GPU must be: see
    /// <epifuse/ocl.hpp> for its buffers.
    memory(const desc& md, const engine& aengine, void* handle);
    /// A tensor with a handle for each of its buffers.
    memory(const desc& md, const engine& aengine, const std::vector<void*>& handles);
    /// A host scalar. `T` must have the size of the descriptor's type, and an unsigned one gives its bits. An
    /// int for an f32, or a float for an s32, is refused.
    template <class T,
              class = std::enable_if_t<std::is_trivially_copyable_v<T> && !std::is_same_v<T, engine>>>
    memory(const desc& md, T value) : memory(md, engine(engine::kind::cpu, 0)) {
        set_host_scalar_value(value);
    }

    desc get_desc() const;                     ///< The description.
    engine get_engine() const;                 ///< The engine that holds the buffer.
    void* get_data_handle() const;             ///< The buffer, which must be the host's.
    void set_data_handle(void* handle) const;  ///< Points this memory, and its copies, at another buffer.
    /// @name The same for one of several buffers.
    /// @{
    void* get_data_handle(int index) const { return part(index).get_data_handle(); }
    void set_data_handle(void* handle, int index) const { part(index).set_data_handle(handle); }
    template <class T = void>
    T* map_data(int index) const {
        return part(index).map_data<T>();
    }
    void unmap_data(void* mapped, int index) const { part(index).unmap_data(mapped); }
    /// @}

    /// The buffer as the host can read and write it, until `unmap_data`. On the CPU it is the buffer itself.
    /// It does not wait for any stream.
    template <class T = void>
    T* map_data() const {
        return static_cast<T*>(map());
    }
    /// Gives back what `map_data` returned.
    void unmap_data(void* mapped) const;

    /// The value of a host scalar.
    template <class T>
    T get_host_scalar_value() const {
        return *static_cast<const T*>(host_scalar_data(sizeof(T), type_of<T>));
    }
    /// Changes the value of a host scalar.
    template <class T>
    void set_host_scalar_value(T value) const {
        *static_cast<T*>(host_scalar_data(sizeof(T), type_of<T>)) = value;
    }

    /// False if empty.
    explicit operator bool() const { return static_cast<bool>(state_); }
    /// Whether one is a copy of the other.
    bool operator==(const memory& other) const { return state_ == other.state_; }
    /// Whether it is not.
    bool operator!=(const memory& other) const { return !(*this == other); }

private:
    friend detail::access;
    const memory& part(int index) const;
    void* map() const;
    /// `undef` for one that may hold any bits.
    template <class T>
    static constexpr data_type type_of = std::is_same_v<T, float>          ? data_type::f32
                                         : std::is_same_v<T, std::int32_t> ? data_type::s32
                                                                           : data_type::undef;
    void* host_scalar_data(std::size_t size, data_type type) const;
    /// Programs that were compiled against an earlier header call this.
    void* host_scalar_data(std::size_t size) const;

    std::shared_ptr<detail::memory_state> state_;
};

}  // namespace epifuse
