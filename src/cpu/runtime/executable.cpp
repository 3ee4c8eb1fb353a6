#include "cpu/runtime/executable.hpp"

#include <algorithm>

#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {

void Executable::generate(const CodeSource& source) {
    prepare_moves();
    x64::Module module(target_);
    add_kernels(module);
    code_ = module.seal(source);
}

void Executable::execute(std::span<std::byte*> buffers) const {
    if (!temporaries_.empty())
        place_temporaries(buffers, thread_memory(Arena::temporaries, temporary_bytes()));
    run(buffers);
}

void Executable::place_temporaries(std::span<std::byte*> buffers, std::byte* memory) const {
    for (const auto& [buffer, area] : temporaries_) buffers[buffer] = area.in(memory);
}

int Executable::buffer_of(int argument) {
    const auto index = std::find(arguments_.begin(), arguments_.end(), argument) - arguments_.begin();
    if (index == std::ssize(arguments_)) arguments_.push_back(argument);
    return static_cast<int>(index);
}

}  // namespace epifuse::cpu
