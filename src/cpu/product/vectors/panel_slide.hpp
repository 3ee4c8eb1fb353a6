// Where a block has few rows or a short K, preparing a panel's call takes longer than the kernel does. If
// neighbouring panels differ only by fixed distances, each call is instead made from the one before.
#pragma once

#include "cpu/finish/finisher.hpp"
#include "cpu/product/vectors/tiling.hpp"

namespace epifuse::cpu {

class PanelSlide {
public:
    /// Of one thread's last call: which panel it leads to, and what the kernel moves.
    struct Memory {
        Dim next_panel = -1;
        Dim depth = 0;
        const std::byte* src = nullptr;
        std::byte* sums = nullptr;
        Dim pixel = 0;
        Dim prefetch_distance = 0;

        bool leads_to(const PanelBlock& panel) const {
            return panel.index == next_panel && panel.depth.begin == depth;
        }
    };

    /// `piece_rows` go through the epilogue together.
    PanelSlide(Executable& owner, const Contraction& p, const VectorTiling& t, const Finisher& finisher,
               Dim piece_rows) {
        if (!may_slide(p, t) || t.block_rows > piece_rows || finisher.needs_anything()) return;
        cursor_steps_ = finisher.steps_to_next_panel().value_or(Dims{});
        if (cursor_steps_.empty()) return;
        weights_step_ = p.n.offset(t.panel) * bits_of(p.weights_type) / 8;
        // The last cursor is that of the sums.
        cursor_steps_.back() = t.depth_blocks(p.k.size) > 1 ? t.block_rows * t.panel * 4 : 0;
        cursors_ = owner.reserve<x64::Cursor>(std::ssize(cursor_steps_));
    }

    /// Before the kernel moves the call and its cursors down the rows.
    void remember(const x64::TileCall& call, const PanelBlock& panel, Memory& memory,
                  const Workspace& workspace) const {
        if (cursor_steps_.empty()) return;
        memory = {panel.index + 1, panel.depth.begin, call.src,
                  call.sums,       call.pixel,        call.prefetch_distance};
        if (call.finish) std::copy_n(call.cursors, cursor_steps_.size(), cursors_.in(workspace.scratch));
    }

    /// Makes the last call into that for the next panel, which is as wide.
    void advance(x64::TileCall& call, Memory& memory, const Workspace& workspace) const {
        ++memory.next_panel;
        call.weights += weights_step_;
        call.src = memory.src;
        call.sums = memory.sums += cursor_steps_.back();
        call.pixel = memory.pixel;
        call.prefetch_distance = memory.prefetch_distance;
        for (std::size_t tensor = 0; call.finish && tensor < cursor_steps_.size(); ++tensor) {
            // The cursor of an index holds no address, so this is no pointer arithmetic.
            const std::byte*& data = cursors_.in(workspace.scratch)[tensor].data;
            data = std::bit_cast<const std::byte*>(std::bit_cast<Dim>(data) + cursor_steps_[tensor]);
            call.cursors[tensor].data = data;
        }
    }

private:
    Dims cursor_steps_;  ///< Empty if panels do not slide.
    Dim weights_step_ = 0;
    ScratchArea<x64::Cursor> cursors_;
};

}  // namespace epifuse::cpu
