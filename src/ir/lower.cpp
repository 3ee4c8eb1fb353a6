#include "ir/lower.hpp"

#include <fmt/core.h>

#include "core/listings.hpp"
#include "ir/hoist.hpp"
#include "ir/print.hpp"
#include "ir/restore_padding.hpp"
#include "ir/verify.hpp"

namespace epifuse::ir {

Graph lower(const Graph& graph, Capabilities capabilities) {
    Graph lowered = hoist(expand(graph, capabilities));
    verify(lowered);
    return lowered;
}

LoweredEpilogue::LoweredEpilogue(Graph built, Capabilities capabilities, bool writes_padding)
    : built_(std::move(built)),
      writes_padding_(writes_padding),
      padding_breaker_(writes_padding ? find_padding_breaker(built_) : std::nullopt),
      lowered_(lower(padding_breaker_ ? restore_padding(built_) : built_, capabilities)) {}

std::string LoweredEpilogue::explain(const Layout& dst) const {
    std::string text =
        as_listing(fmt::format("IR as built:\n{}IR after the passes:\n{}", print(built_), print(lowered_)));
    if (!dst.is_padded()) return text;
    if (padding_breaker_)
        return text + fmt::format("padding: restored in the kernel, because {} may not keep zero\n",
                                  built_.origins[built_.origin_of[*padding_breaker_]]);
    return text + (writes_padding_
                       ? "padding: the epilogue provably keeps zero\n"
                       : "padding: shares no vector with an element, so it is filled with zeros\n");
}

}  // namespace epifuse::ir
