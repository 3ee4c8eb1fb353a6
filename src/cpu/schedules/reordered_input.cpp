#include "cpu/schedules/reordered_input.hpp"

#include "cpu/schedules/chain.hpp"
#include "cpu/schedules/reorder.hpp"

namespace epifuse::cpu {

Layout weights_of(const Contraction& p) {
    Layout weights{p.weights_type, {p.groups, p.n, p.k}};
    for (const Position& position : std::span(p.positions).subspan(1))
        weights.axes.push_back(position.window.taps > 1 ? position.weights : Axis{});
    return weights;
}

Contraction with_weights(Contraction p, const Layout& weights) {
    auto axis = weights.axes.begin();
    for (Axis* each : {&p.groups, &p.n, &p.k}) *each = *axis++;
    for (Position& position : std::span(p.positions).subspan(1)) {
        if (position.window.taps > 1) position.weights = *axis;
        ++axis;
    }
    p.packed = packed_weights(weights);
    return p;
}

std::unique_ptr<Executable> after_reordering(int key, const Layout& from, const Layout& to,
                                             std::unique_ptr<Executable> contraction) {
    const int reordered = -key;
    auto chain = std::make_unique<Chain>(contraction->target());
    chain->reserve_temporary(chain->buffer_of(reordered), to.buffer_bytes());
    chain->add(
        plan_reorder(chain->target(), {.dst = to, .source = Operand{"an input", EPIFUSE_ARG_SRC, from}}),
        {{EPIFUSE_ARG_SRC, key}, {EPIFUSE_ARG_DST, reordered}});
    chain->add(std::move(contraction), {{key, reordered}});
    return chain;
}

}  // namespace epifuse::cpu
