// A reorder, or a standalone epilogue.
#pragma once

#include "cpu/finish/reductions.hpp"

namespace epifuse::cpu {

class Elementwise final : public Executable, backend::Tiles {
public:
    /// dst must have elements.
    Elementwise(const x64::Target& target, const Epilogue& epilogue, std::optional<TileSize> tile)
        : Executable(target),
          sweep_(*this, ir::build_epilogue(epilogue, std::nullopt), tile),
          reductions_(*this, sweep_.partials()) {}

    std::string explain() const override { return sweep_.explain(); }

    const backend::Tiles* tiles() const override { return this; }
    void begin(backend::Storages arguments, State& state) const override {
        state.buffers.resize(arguments.size());
        state.temporaries.resize(temporary_bytes());
        list_buffers(arguments, state.temporaries.data(), state.buffers.data());
    }
    void apply(const State& state, Dim matrix, Dim row, Dim column, const void* sums,
               Dim row_bytes) const override {
        sweep_.run_tile(state.buffers, matrix, row, column, {static_cast<const std::byte*>(sums), row_bytes});
    }
    void finish(const State& state) const override {
        reductions_.finish(state.buffers, 1);
        sweep_.fill_padding(state.buffers);
    }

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
