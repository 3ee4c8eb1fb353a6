// A floating-point src that is rounded to s8 at each execution.
#pragma once

#include <memory>

#include "core/epilogue.hpp"

namespace epifuse::request {

struct QuantizedSrc {
    Layout layout;
    QuantizationParameter scales;
    /// A program that writes both. Its rows are the groups that share a scale. Null if src has no elements.
    std::shared_ptr<const Epilogue> quantizer;
    std::shared_ptr<const Epilogue> unblocker{};
};

/// Nothing unless the attributes ask for it. K is src's last axis.
std::optional<QuantizedSrc> quantize_src(const Layout& src, DataType weights, const Attributes& attributes);

}  // namespace epifuse::request
