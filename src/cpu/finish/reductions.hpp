// Turns the partial results of an epilogue's reductions into its outputs.
#pragma once

#include <list>

#include "cpu/finish/sweep.hpp"

namespace epifuse::cpu {

class Reductions {
public:
    Reductions(Executable& owner, const std::vector<Partials>& all);

    void add_kernels(x64::Module& module);
    /// After all tiles. With no more `threads` than those had, it needs no new scratch memory.
    void finish(Buffers buffers, int threads) const;

private:
    struct Reduction {
        Reduction(Executable& owner, const Partials& given);

        Partials partials;
        int buffer;
        Sweep result;
    };

    std::list<Reduction> reductions_;
};

}  // namespace epifuse::cpu
