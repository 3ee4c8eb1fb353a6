// Plans that run one after the other, and hand their results on through temporaries.
#pragma once

#include <map>

#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

class Chain final : public Executable {
public:
    using Executable::Executable;

    /// A part finds its buffers under the chain's keys, but for those that `renamed` maps to others.
    void add(std::unique_ptr<Executable> part, const std::map<int, int>& renamed = {});

    void generate(const CodeSource& source) override;
    std::string name() const override;
    backend::ScratchSize scratch_size() const override;
    std::string explain() const override;

private:
    struct Part {
        std::unique_ptr<Executable> plan;
        std::vector<int> buffers;
        int temporaries;
    };

    void add_kernels(x64::Module& /*module*/) override {}
    void run(Buffers buffers) const override;

    std::vector<Part> parts_;
};

}  // namespace epifuse::cpu
