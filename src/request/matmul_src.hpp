// A matmul's src as the product reads it: after its channels are ordered and it is quantised, if the
// attributes ask for that.
#pragma once

#include "request/request.hpp"

namespace epifuse::request {

/// Adds src to the request, and sets what `problem` says of it but for its positions. `rows` is the size of
/// the product's last axis but one, and `experts` is null unless the rows come in groups.
Layout set_matmul_src(Request& request, const Layout& given, Dim rows, Experts* experts,
                      Contraction& problem);

}  // namespace epifuse::request
