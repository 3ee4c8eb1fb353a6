// Gives kernels the rows of keys, or of values: in place if they are contiguous, and otherwise staged in f32.
#pragma once

#include "cpu/attention/row_mover.hpp"
#include "cpu/attention/sequences.hpp"

namespace epifuse::cpu {

class CacheReader {
public:
    struct Rows {
        const std::byte* data;
        Dim count;
        Dim before;         ///< The rows of the range that came earlier.
        Dim to_prefetched;  ///< In bytes.
    };

    /// `tensor` and `sequences` outlive this.
    CacheReader(Executable& owner, int argument, const Layout& tensor, const Sequences& sequences, Dim block)
        : tensor_(tensor), sequences_(sequences), buffer_(owner.buffer_of(argument)), block_(block) {
        // A kernel reaches a few rows with 32-bit offsets.
        constexpr Dim longest_stride = 1 << 24;
        if (tensor.axes[3].stride == 1 && tensor.axes[2].stride <= longest_stride &&
            tensor.axes[2].stride != 0)
            return;
        mover_.emplace(RowMover::reading(owner, argument, tensor, natural_order(4), DataType::f32));
        staged_ = owner.reserve(block * row_bytes());
    }

    void add_kernels(x64::Module& module) {
        if (mover_) mover_->add_kernels(module);
    }
    bool is_in_place() const { return !mover_; }
    DataType type() const { return mover_ ? DataType::f32 : tensor_.type; }
    Dim row_bytes() const {
        return mover_ ? in_odd_lines(tensor_.axes[3].size * 4) : bytes_of(type(), tensor_.axes[2].stride);
    }

    void stage(const KeyRange& block, const Workspace& workspace) const {
        if (!mover_) return;
        sequences_.for_each_run(workspace.buffers, block, [&](const KeyRun& run) {
            mover_->run(run.outer, run.rows, {staged(run.first_key, workspace), row_bytes()}, workspace);
        });
    }

    /// Calls `visit(rows)` for evenly spaced parts, each of which fits in level 1.
    template <class Visit>
    void for_each_part(const KeyRange& range, const Workspace& workspace, Visit visit) const {
        if (mover_) return visit(Rows{staged(range.keys.begin, workspace), range.keys.size(), 0, 0});
        const Buffers buffers = workspace.buffers;
        const Dim length = sequences_.keys(buffers, range.sequence);
        const Dim lead = rows_in_flight();
        const auto run_from = [&](Dim key, Dim end) {
            return sequences_.first_run(buffers, {range.sequence, range.key_head, {key, end}});
        };
        for (Dim key = range.keys.begin; key < range.keys.end;) {
            const KeyRun run = run_from(key, std::min(key + lead, range.keys.end));
            const Dim here = offset(run);
            // Past the end, the next head is the best guess.
            const Dim distance =
                key + lead < length ? offset(run_from(key + lead, length)) - here : lead * row_bytes();
            visit(Rows{buffers[buffer_] + here, run.rows.size(), key - range.keys.begin, distance});
            key += run.rows.size();
        }
    }

private:
    /// They cover the latency of memory, and fit in level 1. Pages mostly have a power of two too.
    Dim rows_in_flight() const {
        constexpr Dim bytes = 16384;
        return static_cast<Dim>(std::bit_floor<std::uint64_t>(
            std::clamp<Dim>(bytes / bytes_of(type(), tensor_.axes[3].size), 16, 128)));
    }
    std::byte* staged(Dim key, const Workspace& workspace) const {
        return staged_.in(workspace.scratch) + key % block_ * row_bytes();
    }
    Dim offset(const KeyRun& run) const {
        return bytes_of(tensor_.type, tensor_.offset(run.outer) + run.rows.begin * tensor_.axes[2].stride);
    }

    const Layout& tensor_;
    const Sequences& sequences_;
    int buffer_;
    Dim block_;
    std::optional<RowMover> mover_;
    ScratchArea<> staged_;
};

}  // namespace epifuse::cpu
