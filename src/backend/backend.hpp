// The one interface between the API and the CPU or a GPU: plan, generate, execute and explain.
#pragma once

#include "backend/storage.hpp"
#include "core/attention.hpp"
#include "core/code_source.hpp"
#include "core/contraction.hpp"
#include "core/error.hpp"

namespace epifuse::backend {

/// dst, src, a seed, two weights and biases, eight scales and zero points, and two operands for each post-op.
/// That also covers a program's tensors with a temporary each. Then come the temporaries of passes over rows,
/// and a few of the plans'.
inline constexpr std::size_t max_arguments =
    15 + 2 * std::max(max_post_ops, max_program_tensors) + 4 * max_row_values + 24;

/// Something that an execution must be given.
struct Argument {
    enum class Role {
        output,
        /// Read after its element's sum is finished, so it may be dst itself.
        epilogue_input,
        input,
    };

    int key;
    std::string name;
    Layout layout;
    Role role;
    /// Scales, zero points and slopes have no descriptor of the user's, so they may also come with their axes
    /// joined or split, if that is row-major.
    bool is_flat = false;
    bool is_unused = false;  ///< A dst that only gives a program its shape.
};

/// In the order of `Executable::arguments`. A tensor without elements is null.
using Storages = std::span<const Storage* const>;

/// Runs an epilogue on tiles of sums that the caller brings.
class Tiles {
public:
    /// What lasts from `begin` to `finish`.
    struct State {
        std::vector<std::byte*> buffers;
        std::vector<std::byte> temporaries;
    };
    virtual void begin(Storages arguments, State& state) const = 0;
    virtual void apply(const State& state, Dim matrix, Dim row, Dim column, const void* sums,
                       Dim row_bytes) const = 0;
    virtual void finish(const State& state) const = 0;

protected:
    ~Tiles() = default;
};

/// Runs a matmul on the first of the rows that it was planned for.
class FewerRows {
public:
    /// `Backend::rows_of_shared_plan(rows)` must be the planned number.
    virtual void execute_rows(const Stream* stream, Storages arguments, Dim rows) const = 0;

protected:
    ~FewerRows() = default;
};

/// In bytes.
struct ScratchSize {
    Dim shared;
    Dim for_each_thread;
};

/// Construction plans, `generate` makes the code, and from then on the object is immutable.
class Executable {
public:
    virtual ~Executable() = default;
    virtual void generate(const CodeSource& source) = 0;
    /// `stream` is of this back end, or null.
    virtual void execute(const Stream* stream, Storages arguments) const = 0;
    /// For an epilogue that was planned with a tile size.
    virtual const Tiles* tiles() const { return nullptr; }
    /// For a matmul whose rows vary, where nothing else follows from their number.
    virtual const FewerRows* fewer_rows() const { return nullptr; }
    /// The key of each buffer. A negative one is a temporary of its own.
    virtual const std::vector<int>& arguments() const = 0;
    /// Such as "jit:avx2" or "ocl:staged".
    virtual std::string name() const = 0;
    virtual ScratchSize scratch_size() const = 0;
    /// See core/listings.hpp.
    virtual std::string explain() const = 0;
};

/// Over dst's last two axes.
struct TileSize {
    Dim rows;
    Dim columns;
};

/// It outlives what it plans.
class Backend {
public:
    virtual ~Backend() = default;

    /// What `format_tag::any` gives such weights.
    virtual Layout weights_layout(const Layout& weights, const WeightsAxes& axes) const = 0;
    /// Unless 0, packed weights are to have a transform for Winograd tiles with that side.
    virtual int winograd_tile(const Contraction& /*problem*/) const { return 0; }
    /// dst must have elements.
    virtual std::unique_ptr<Executable> plan(const Contraction& problem, const Epilogue& epilogue) const = 0;
    /// A reorder, or a standalone epilogue.
    virtual std::unique_ptr<Executable> plan(const Epilogue& epilogue,
                                             std::optional<TileSize> tile) const = 0;
    virtual std::unique_ptr<Executable> plan(const Attention& problem) const = 0;
    /// Of a primitive whose dst has no elements.
    virtual std::string idle_name() const = 0;
    /// The sizes of M whose code serves all others, if generating that ahead is worth its time.
    virtual Dims rows_to_generate() const { return {}; }
    /// The M of a plan that may serve this one and its neighbours.
    virtual std::optional<Dim> rows_of_shared_plan(Dim /*rows*/) const { return std::nullopt; }

    virtual void allocate(Storage& storage, Dim bytes) const = 0;
    /// Refuses storage that the argument cannot be in.
    virtual Place locate(const Argument& argument, const Storage& storage) const = 0;
    /// Null where work is done when `execute` returns.
    virtual std::shared_ptr<const Queue> make_queue() const { return nullptr; }

    /// Equal where two back ends can share buffers and code, for as long as anything made by them lives.
    std::string identity;
    bool has_host_memory = false;
    /// It takes zero points out of finished sums. Otherwise they must all be factors.
    bool corrects_sums = false;
};

[[noreturn]] inline void refuse_foreign(const std::string& what) {
    refuse_invalid("{} is on another engine than the primitive", what);
}

}  // namespace epifuse::backend
