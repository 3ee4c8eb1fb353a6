/// @file
/// Keys of the argument map that `primitive::execute` takes.
#pragma once

#define EPIFUSE_ARG_SRC_0 1                 ///< The source.
#define EPIFUSE_ARG_SRC EPIFUSE_ARG_SRC_0   ///< The source.
#define EPIFUSE_ARG_FROM EPIFUSE_ARG_SRC_0  ///< The source of a reorder.
#define EPIFUSE_ARG_SRC_1 2                 ///< The second source; with a post-op's key, its operand.
#define EPIFUSE_ARG_SRC_2 3                 ///< The condition of a select, alone or with a post-op's key.

#define EPIFUSE_ARG_DST_0 17               ///< The destination.
#define EPIFUSE_ARG_DST EPIFUSE_ARG_DST_0  ///< The destination.
#define EPIFUSE_ARG_TO EPIFUSE_ARG_DST_0   ///< The destination of a reorder.

#define EPIFUSE_ARG_WEIGHTS_0 33                   ///< The weights.
#define EPIFUSE_ARG_WEIGHTS EPIFUSE_ARG_WEIGHTS_0  ///< The weights; with a post-op's key, a prelu's slopes.
#define EPIFUSE_ARG_WEIGHTS_1 34                   ///< The second weights of a gated matmul.
#define EPIFUSE_ARG_BIAS 41                        ///< The bias.
#define EPIFUSE_ARG_BIAS_1 43                      ///< The second bias of a gated matmul.
#define EPIFUSE_ARG_SCRATCHPAD 80                  ///< Accepted and unused: scratch memory is the library's.

#define EPIFUSE_ARG_MEAN 49       ///< Of a layer norm.
#define EPIFUSE_ARG_VARIANCE 50   ///< Of a layer norm.
#define EPIFUSE_ARG_SCALE 51      ///< A layer norm's gain.
#define EPIFUSE_ARG_SHIFT 52      ///< A layer norm's bias.
#define EPIFUSE_ARG_WORKSPACE 64  ///< Accepted and unused: it is for backward passes.

#define EPIFUSE_ARG_QUERIES EPIFUSE_ARG_SRC_0  ///< Of attention.
#define EPIFUSE_ARG_KEYS EPIFUSE_ARG_SRC_1     ///< Of attention.
#define EPIFUSE_ARG_VALUES EPIFUSE_ARG_SRC_2   ///< Of attention.
#define EPIFUSE_ARG_QUERY_LENGTHS 400          ///< How many queries each sequence has.
#define EPIFUSE_ARG_KEY_LENGTHS 401            ///< How many keys each sequence has.
#define EPIFUSE_ARG_PAGE_TABLE 402             ///< Where each sequence's keys and values lie.

#define EPIFUSE_ARG_SRC_ROWS 403             ///< The row of src that each row of a grouped dst multiplies.
#define EPIFUSE_ARG_SRC_ORDER 404            ///< The channel of src that each row of the weights multiplies.
#define EPIFUSE_ARG_HINT_MAX_GROUP_SIZE 384  ///< Accepted and unused: the offsets tell more.

#define EPIFUSE_ARG_ATTR_ROUNDING_SEED 508  ///< One s32: the seed of stochastic rounding.
#define EPIFUSE_ARG_ATTR_SCALES 4096        ///< Or-ed with a tensor's key: its scales.
#define EPIFUSE_ARG_ATTR_ZERO_POINTS 8192   ///< Or-ed with a tensor's key: its zero points.

/// The key of post-op 0.
#define EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP_BASE 32768
/// The key of post-op `idx`, to be or-ed with `EPIFUSE_ARG_SRC_1`, `_SRC_2` or `_WEIGHTS`.
#define EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP(idx) (EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP_BASE * ((idx) + 1))
