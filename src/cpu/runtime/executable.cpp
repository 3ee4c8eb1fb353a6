#include "cpu/runtime/executable.hpp"

#include <algorithm>

namespace epifuse::cpu {

void Executable::generate(const CodeSource& source) {
    x64::Module module(target_);
    add_kernels(module);
    code_ = module.seal(source);
}

void Executable::execute(const backend::Stream* stream, backend::Storages arguments) const {
    with_buffers(stream, arguments, [&](Buffers buffers) { run(buffers); });
}

void Executable::list_buffers(backend::Storages arguments, std::byte* temporaries,
                              std::byte** buffers) const {
    std::transform(arguments.begin(), arguments.end(), buffers, [](const backend::Storage* given) {
        return given ? static_cast<std::byte*>(given->data) : nullptr;
    });
    for (const auto& [buffer, area] : temporaries_) buffers[buffer] = area.in(temporaries);
}

void Executable::run_as_part(std::span<std::byte*> buffers, std::byte* temporaries) const {
    for (const auto& [buffer, area] : temporaries_) buffers[buffer] = area.in(temporaries);
    run(buffers);
}

int Executable::buffer_of(int argument) {
    const auto index = std::find(arguments_.begin(), arguments_.end(), argument) - arguments_.begin();
    if (index == std::ssize(arguments_)) arguments_.push_back(argument);
    return static_cast<int>(index);
}

}  // namespace epifuse::cpu
