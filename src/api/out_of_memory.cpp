#include "api/state.hpp"

namespace epifuse::detail {
namespace {

/// Copies of an error share its text. It is never destroyed, since a static's destructor may need it.
const error& prepared_error() {
    static const auto* const prepared = new error(epifuse_out_of_memory, "out of memory");
    return *prepared;
}

[[maybe_unused]] const error& while_there_is_memory = prepared_error();

}  // namespace

void refuse_for_lack_of_memory() { throw error(prepared_error()); }

}  // namespace epifuse::detail
