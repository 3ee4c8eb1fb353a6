#include "cpu/executable.hpp"

#include <algorithm>

#include "cpu/move.hpp"

namespace epifuse::cpu {

void Executable::generate() {
    prepare_moves();
    module_ = std::make_unique<x64::Module>(target_);
    add_kernels(*module_);
    module_->seal();
}

int Executable::buffer_of(int argument) {
    const auto index = std::find(arguments_.begin(), arguments_.end(), argument) - arguments_.begin();
    if (index == std::ssize(arguments_)) arguments_.push_back(argument);
    return static_cast<int>(index);
}

}  // namespace epifuse::cpu
