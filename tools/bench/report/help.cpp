#include "bench/report/help.hpp"

#include <fmt/core.h>

#include "bench/parse/case_options.hpp"
#include "bench/parse/run_options.hpp"

namespace epifuse::bench {
namespace {

constexpr std::string_view usage = R"(Usage: epifuse-bench DRIVER [OPTION | DESCRIPTOR]...

Checks and times Epifuse, from benchdnn's command lines and batch files. Options hold for the descriptors
after them. Exit status: 0 if no case failed, 1 if one did, 2 for a mistake in the input.

Drivers and their descriptors (any may end in nNAME):
  --matmul   [BATCHx]MxK:[BATCHx]KxN[:DST]                  2x3x8:1x8x19
  --ip       mb ic id ih iw oc                              mb4ic16ih3oc10
  --reorder  sizes joined by x                              2x19x5x5
  --conv     g mb ic oc, and for each axis d, h and w:      mb1ic3ih224oc64kh7sh2ph3
  --deconv   the same                                       mb1ic64ih28oc32kh4sh2ph1
             i(nput) o(utput) k(ernel) s(tride) p(adding) d(ilation)
  --gated    as --matmul, with two weights and two biases   8x64:64x19
  --standalone  the epilogue alone: dst's sizes             2x8x19
  --attention   mb h(eads) kh (key heads) q(ueries) k(eys)  mb2h8kh2q37k300d64
             d (size of a query) e (size of a value)

  --batch=FILE
      Reads words from FILE: beside the including file, here, or among the installed cases.
  --replay=LOG
      In the place of a driver: takes the distinct problems from what a program printed under ONEDNN_VERBOSE=1.
      With --mode=P --vs=onednn, ranks them by the time that Epifuse would save.
  --reset
      Restores the problem options, --match, --impl and --skip-impl.
  --help
      Prints this.
)";

constexpr std::string_view values = R"(
Values:
  TYPE     f32 bf16 f16 f8_e5m2 f8_e4m3 f4_e2m1 s32 s8 u8 s4 u4; and e8m0 for scales and --reorder.
  TAG      any; letters (acdb, aBcd16b); an alias (nhwc, nChw16c); or with x for the other axes (axb, aBx16b).
  MASK     A number whose bit i means "varies along axis i", or common, per_oc, per_ocic, per_dim_0,
           per_dim_1, per_dim_01, per_dim_2, per_dim_3, per_tensor.
  QUANTIZATION, where ARG is src, wei or dst:
           ARG:common:VALUE[:TYPE]
           ARG:host_scalar:VALUE[:TYPE]
           ARG:MASK[:TYPE[:GROUPS]]                 GROUPS, such as 128x1, are over the last two axes
           dst:mx:e8m0:1x32                         scales that a matmul computes, for an fp8 or fp4 dst
           dst:dynamic_fp:f8_e4m3:1x16
  POST_OP  sum[:SCALE[:ZERO_POINT[:TYPE]]]
           prelu[:MASK]
           select:TYPE[.MASK[.TAG]][:MASK[.TAG]]    the operand, then the condition
           BINARY:TYPE[:MASK[:TAG[:STRIDES]]]       add sub mul div min max ge gt le lt eq ne
           FUNCTION[:ALPHA[:BETA]]                  abs clip clip_v2 elu exp gelu_erf gelu_tanh hardsigmoid
               hardswish linear log logistic mish pow relu round soft_relu sqrt square swish tanh, and
               clip_v2_dst elu_dst exp_dst logistic_dst relu_dst sqrt_dst tanh_dst
  STATEMENT, where a TAG with fewer axes than dst leaves out the leading ones:
           input NAME:TYPE[:MASK[:TAG[:STRIDES]]]   without a MASK, one value
           output NAME:TYPE[:MASK[:TAG[:STRIDES]]]  without a MASK, dst's sizes, or one value if reduced
           scalar NAME:TYPE [= NUMBER]              arrives at execution
           gather NAME(INDICES, AXIS, SIZE):TYPE[:MASK[:TAG[:STRIDES]]]
                                                    from a table with SIZE entries along AXIS, by an s32 input
           NAME = EXPRESSION                        writes dst or an output, or names a value
           OUTPUT = reduce_sum(EXPRESSION)          or reduce_max, reduce_min, reduce_absmax
  EXPRESSION
           Numbers, inf, nan, names, acc (or acc0), acc1 and index(AXIS); as in C, ! - * / + - < <= > >= ==
           != && || and parentheses; select(C, X, Y) min(X, Y) max(X, Y); abs cos erf exp gelu_erf gelu_tanh
           log logistic mish round rsqrt sin sqrt square tanh (X); elu relu soft_relu swish (X[, ALPHA]);
           pow(X, EXPONENT); clip hardsigmoid hardswish linear (X, ALPHA, BETA); and along a row, row_sum
           row_mean row_max row_min row_absmax softmax log_softmax (X); layer_norm rms_norm (X, EPSILON);
           rotate_half(X, HALF).
  Template fields: %alg% %attr% %cfg% %ddt% %desc% %dir% %driver% %dt% %dtag% %engine% %flags% %idx% %impl%
           %mb% %name% %prb% %sdt% %stag% %wtag%; and, after an optional - 0 + (best, mean, worst) and K M G,
           %time% %clocks% %freq% %ops% %flops% %ibytes% %obytes% %iobytes% %bw% %ctime% %cpdtime% %cptime%.
           With --vs=onednn, %medians% is the ratio of the median times.

Environment:
  EPIFUSE_MAX_CPU_ISA  Caps the instruction set, of oneDNN too unless ONEDNN_MAX_CPU_ISA is set.
  EPIFUSE_PERF_MAP     With 1, names the generated kernels for perf.
  EPIFUSE_VERBOSE      With 1, prints a line for each execution.
  OMP_NUM_THREADS      The number of threads.
)";

std::string spelled(std::string_view name, std::string_view syntax) {
    return fmt::format("  --{}{}{}", name, syntax.empty() ? "" : "=", syntax);
}

}  // namespace

void print_help(std::ostream& out) {
    out << usage << "\nRun options:\n";
    for (const RunOption& option : run_options()) {
        out << spelled(option.name, option.syntax) << "\n      " << option.help << '\n';
    }
    out << "\nProblem options. Each takes a comma list, every combination is a case, and an empty value is "
           "the default:\n";
    for (const CaseOption& option : case_options()) {
        out << spelled(option.name, option.syntax) << "  (";
        for (const Driver driver : option.drivers) {
            out << (driver == option.drivers.front() ? "" : ", ") << driver_name(driver);
        }
        if (!option.default_value.empty()) out << "; default " << option.default_value;
        out << ")\n      " << option.help << '\n';
    }
    out << values;
}

}  // namespace epifuse::bench
