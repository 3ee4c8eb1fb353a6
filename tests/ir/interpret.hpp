// Runs a graph one element at a time. For tests: no primitive runs on it.
#pragma once

#include "ir/graph.hpp"

namespace epifuse::ir {

class Interpreter {
public:
    explicit Interpreter(const Graph& graph);

    /// `elements` holds the zero-extended bits of each tensor's element. Loads read it and stores write it.
    void run(std::uint32_t accumulator, std::span<std::uint32_t> elements, bool is_padding = false);

private:
    Graph graph_;
    std::vector<std::uint32_t> values_;
};

}  // namespace epifuse::ir
