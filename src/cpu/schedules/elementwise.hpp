// A reorder, or a standalone epilogue.
#pragma once

#include "cpu/finish/reductions.hpp"

namespace epifuse::cpu {

class Elementwise : public Executable {
public:
    /// dst must have elements.
    Elementwise(const x64::Target& target, const Epilogue& epilogue, std::optional<TileSize> tile)
        : Executable(target),
          sweep_(*this, ir::build_epilogue(epilogue, std::nullopt), tile),
          reductions_(*this, sweep_.partials()) {}

    std::string explain() const override { return sweep_.explain(); }

    /// @name With a tile size, in the place of `execute`.
    /// @{
    void run_tile(Buffers buffers, Dim matrix, Dim row, Dim column, x64::Cursor src) const {
        sweep_.run_tile(buffers, matrix, row, column, src);
    }
    void finish_tiles(Buffers buffers) const {
        reductions_.finish(buffers, 1);
        sweep_.fill_padding(buffers);
    }
    /// @}

private:
    void add_kernels(x64::Module& module) override {
        sweep_.add_kernels(module);
        reductions_.add_kernels(module);
    }
    void run(Buffers buffers) const override {
        reductions_.finish(buffers, sweep_.run(buffers, available_threads()));
    }

    Sweep sweep_;
    Reductions reductions_;
};

}  // namespace epifuse::cpu
