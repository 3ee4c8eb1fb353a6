#pragma once

#include "api/request.hpp"

namespace epifuse::detail {

/// A standalone epilogue, checked and ready to be finished whole or for tiles.
Request request_epilogue(const engine& owner, const memory::desc& accumulator, const memory::desc& bias,
                         const memory::desc& dst, const attr_state& attr);

}  // namespace epifuse::detail
