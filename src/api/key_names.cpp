#include "api/key_names.hpp"

#include <fmt/core.h>

#include <epifuse/arguments.hpp>

#include "core/program.hpp"

namespace epifuse::detail {

std::string name_of_key(int key) {
    if (key >= Program::first_named_key) return "program::key(its name)";
    if (const int post_op = key / EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP_BASE; post_op > 0)
        return fmt::format("EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP({}) | {}", post_op - 1,
                           name_of_key(key % EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP_BASE));
    if (key > 0 && (key & EPIFUSE_ARG_ATTR_SCALES) != 0)
        return "EPIFUSE_ARG_ATTR_SCALES | " + name_of_key(key & ~EPIFUSE_ARG_ATTR_SCALES);
    if (key > 0 && (key & EPIFUSE_ARG_ATTR_ZERO_POINTS) != 0)
        return "EPIFUSE_ARG_ATTR_ZERO_POINTS | " + name_of_key(key & ~EPIFUSE_ARG_ATTR_ZERO_POINTS);
#define EPIFUSE_NAME(name) \
    case name: return #name
    switch (key) {
        EPIFUSE_NAME(EPIFUSE_ARG_SRC);
        EPIFUSE_NAME(EPIFUSE_ARG_SRC_1);
        EPIFUSE_NAME(EPIFUSE_ARG_SRC_2);
        EPIFUSE_NAME(EPIFUSE_ARG_DST);
        EPIFUSE_NAME(EPIFUSE_ARG_WEIGHTS);
        EPIFUSE_NAME(EPIFUSE_ARG_WEIGHTS_1);
        EPIFUSE_NAME(EPIFUSE_ARG_BIAS);
        EPIFUSE_NAME(EPIFUSE_ARG_BIAS_1);
        EPIFUSE_NAME(EPIFUSE_ARG_MEAN);
        EPIFUSE_NAME(EPIFUSE_ARG_VARIANCE);
        EPIFUSE_NAME(EPIFUSE_ARG_SCALE);
        EPIFUSE_NAME(EPIFUSE_ARG_SHIFT);
        EPIFUSE_NAME(EPIFUSE_ARG_QUERY_LENGTHS);
        EPIFUSE_NAME(EPIFUSE_ARG_KEY_LENGTHS);
        EPIFUSE_NAME(EPIFUSE_ARG_PAGE_TABLE);
        EPIFUSE_NAME(EPIFUSE_ARG_SRC_ROWS);
        EPIFUSE_NAME(EPIFUSE_ARG_SRC_ORDER);
        EPIFUSE_NAME(EPIFUSE_ARG_ATTR_ROUNDING_SEED);
        default: return fmt::format("key {}", key);
    }
#undef EPIFUSE_NAME
}

}  // namespace epifuse::detail
