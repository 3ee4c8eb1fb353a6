#include "bench/parse/case_options.hpp"

#include "bench/parse/attention.hpp"
#include "bench/parse/attributes.hpp"
#include "bench/parse/fields.hpp"
#include "bench/parse/groups.hpp"
#include "bench/parse/runtime_dims.hpp"
#include "bench/parse/tensor_options.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

template <int tensor>
void set_tag_of(Problem& problem, std::string_view text) {
    set_tag(problem, tensor, text);
}

template <int tensor>
void set_type_of(Problem& problem, std::string_view text) {
    problem.tensors[tensor].type = parse_data_type(text);
}

void set_algorithm(Problem& problem, std::string_view text) {
    problem.convolution_algorithm =
        parse_choice<algorithm>(text, "algorithm",
                                {{"direct", algorithm::convolution_direct},
                                 {"auto", algorithm::convolution_auto},
                                 {"wino", algorithm::convolution_winograd},
                                 {"convolution_direct", algorithm::convolution_direct},
                                 {"convolution_auto", algorithm::convolution_auto},
                                 {"convolution_winograd", algorithm::convolution_winograd}});
}

void set_deconvolution_algorithm(Problem& problem, std::string_view text) {
    problem.convolution_algorithm =
        parse_choice<algorithm>(text, "algorithm",
                                {{"direct", algorithm::deconvolution_direct},
                                 {"wino", algorithm::deconvolution_winograd},
                                 {"deconvolution_direct", algorithm::deconvolution_direct},
                                 {"deconvolution_winograd", algorithm::deconvolution_winograd}});
}

void set_fpmath(Problem& problem, std::string_view text) {
    using Mode = fpmath_mode;
    const Words fields = split_fields(text, ':', 2, "MODE[:APPLY_TO_INT]");
    problem.modes.fpmath = parse_choice<Mode>(fields[0], "fpmath mode",
                                              {{"strict", Mode::strict},
                                               {"bf16", Mode::bf16},
                                               {"f16", Mode::f16},
                                               {"tf32", Mode::tf32},
                                               {"any", Mode::any},
                                               {"bf16x3", Mode::bf16x3}});
    problem.modes.fpmath_applies_to_integers = fields.size() > 1 && parse_bool(fields[1]);
}

void set_accumulation(Problem& problem, std::string_view text) {
    using Mode = accumulation_mode;
    problem.modes.accumulation = parse_choice<Mode>(text, "accumulation mode",
                                                    {{"strict", Mode::strict},
                                                     {"relaxed", Mode::relaxed},
                                                     {"any", Mode::any},
                                                     {"s32", Mode::s32},
                                                     {"f32", Mode::f32},
                                                     {"f16", Mode::f16}});
}

void set_scratchpad(Problem& problem, std::string_view text) {
    problem.modes.scratchpad = parse_choice<scratchpad_mode>(
        text, "scratchpad mode", {{"library", scratchpad_mode::library}, {"user", scratchpad_mode::user}});
}

void set_deterministic(Problem& problem, std::string_view text) {
    problem.modes.deterministic = parse_bool(text);
}

void set_rounding(Problem& problem, std::string_view text) {
    if (text.empty()) return;
    for (const std::string_view entry : split(text, '+')) {
        const Words fields = split_fields(entry, ':', 3, "ARG:MODE[:SEED]");
        const std::string_view argument =
            parse_word(fields[0], "argument", {"dst", "diff_src", "diff_weights"});
        if (parse_word(fields.size() > 1 ? fields[1] : "", "rounding mode", {"environment", "stochastic"}) ==
            "environment") {
            continue;
        }
        if (argument != "dst") throw NotCovered("backward passes");
        problem.modes.rounding = rounding_mode::stochastic;
        if (fields.size() > 2) problem.modes.rounding_seed = parse_int32(fields[2], "seed");
        problem.tensors[key::rounding_seed] = {{1}, DataType::s32, "a"};
    }
}

void set_fp8_overflow(Problem& problem, std::string_view text) {
    problem.modes.overflow = parse_choice<fp8_overflow>(
        text, "fp8 overflow",
        {{"saturate", fp8_overflow::saturate}, {"non_finite", fp8_overflow::non_finite}});
}

/// For a feature that Epifuse lacks: only the values that turn it off are covered.
void require_off(Problem& /*problem*/, std::string_view text) {
    const std::string lowered = lower_case(text);
    for (const std::string_view field : split(lowered, ':')) {
        if (!contains({"", "0", "none", "auto", "false"}, field)) throw NotCovered("");
    }
}

std::vector<CaseOption> make_options() {
    using enum Driver;
    const std::vector<Driver> layers = {ip, conv, deconv};
    const std::vector<Driver> products = {matmul, ip, conv, deconv, gated};
    const std::vector<Driver> matrices = {matmul, gated, standalone};
    const std::vector<Driver> elementwise = {reorder, standalone};
    const std::vector<Driver> biased = {matmul, ip, conv, deconv, gated, standalone};
    const std::vector<Driver> strided = {matmul, reorder, conv, deconv, gated, standalone};
    const std::vector<Driver> scaled = {matmul, ip, reorder, conv, deconv, gated, standalone};
    const std::vector<Driver>& all = all_drivers();
    constexpr std::string_view skips = "Not covered: any value that turns it on skips the case.";
    return {
        {"mb", layers, "0", set_minibatch, "N", "The minibatch, unless 0."},
        {"dir", layers, "FWD_B", set_direction, "DIR",
         "FWD_B (with an f32 bias), FWD_D or FWD_I. The BWD_ directions skip the case."},
        {"grouped",
         {matmul, gated},
         "",
         set_groups,
         "0:COUNT:SIZE[+SIZE...]",
         "Groups of rows, each with its own weights. The descriptor is then MxK:COUNTxKxN."},
        {"gather-rows",
         {matmul, gated},
         "0",
         set_gathered_rows,
         "N",
         "Unless 0, src has N rows, and those of the groups are picked from them by index."},
        {"attr-src-order",
         {matmul, gated},
         "false",
         set_src_order,
         "BOOL",
         "The weights meet src's channels in a shuffled order."},
        {"dt", products, "f32", set_data_types, "TYPE|SRC:WEI:DST", "The types of src, weights and dst."},
        {"dt",
         {attention},
         "f32",
         set_attention_types,
         "TYPE|Q:K:V:DST",
         "The types of queries, keys, values and dst."},
        {"query-lengths",
         {attention},
         "",
         set_query_lengths,
         "random|N[xN...]",
         "How many queries each sequence has. A list repeats over the batch, and is cut to the descriptor's "
         "q."},
        {"key-lengths", {attention}, "", set_key_lengths, "random|N[xN...]", "The same for keys, and k."},
        {"page-size",
         {attention},
         "0",
         set_page_size,
         "N",
         "Unless 0, keys and values lie in shuffled pages of N keys."},
        {"cfg", products, "", set_configuration, "TYPES", "The older spelling of --dt, such as u8s8f32."},
        {"sdt", {reorder}, "f32", set_type_of<key::src>, "TYPE", "The type of src."},
        {"sdt",
         {standalone},
         "f32",
         set_accumulator_type,
         "TYPE",
         "The accumulator: f32, s32, or undef for none."},
        {"ddt", elementwise, "f32", set_type_of<key::dst>, "TYPE", "The type of dst."},
        {"bia-dt", biased, "undef", set_bias_type, "TYPE", "The type of the bias; undef for none."},
        {"bia_mask", matrices, "2", set_bias_mask, "MASK", "The axes of dst that the bias varies along."},
        {"bia-tag", matrices, "abx", set_tag_of<key::bias>, "TAG", "The layout of the bias."},
        {"stag", products, "any", set_tag_of<key::src>, "TAG", "The layout of src."},
        {"stag", elementwise, "abx", set_tag_of<key::src>, "TAG", "The layout of src."},
        {"wtag", products, "any", set_tag_of<key::weights>, "TAG",
         "The layout of weights; any packs them ahead."},
        {"dtag", products, "any", set_tag_of<key::dst>, "TAG", "The layout of dst."},
        {"dtag", elementwise, "abx", set_tag_of<key::dst>, "TAG", "The layout of dst."},
        {"strides", strided, "", set_strides, "SRC[:WEI]:DST",
         "Strides such as 48x1, in place of tags. Any of the lists may be empty."},
        {"qtag", {attention}, "abx", set_tag_of<key::queries>, "TAG", "The layout of queries."},
        {"ktag", {attention}, "abx", set_tag_of<key::keys>, "TAG", "The layout of keys."},
        {"vtag", {attention}, "abx", set_tag_of<key::values>, "TAG", "The layout of values."},
        {"dtag", {attention}, "abx", set_tag_of<key::dst>, "TAG", "The layout of dst."},
        {"strides",
         {attention},
         "",
         set_attention_strides,
         "Q:K:V:DST",
         "Strides in place of tags. Any of the lists may be empty."},
        {"alg", {conv}, "direct", set_algorithm, "ALG", "direct, auto or wino."},
        {"alg", {deconv}, "direct", set_deconvolution_algorithm, "ALG", "direct or wino."},
        {"tile",
         {standalone},
         "",
         set_tile,
         "ROWSxCOLUMNS",
         "Runs it through tile_epilogue, in tiles of that size."},
        {"attr-scales", scaled, "", add_scales, "QUANTIZATION[+...]",
         "Scales of src, wei or dst; f32 by default."},
        {"attr-zero-points", scaled, "", add_zero_points, "QUANTIZATION[+...]",
         "Zero points of src, wei or dst; s32 by default."},
        {"attr-dynamic-src",
         {matmul, gated},
         "",
         set_dynamic_src,
         "row|GROUP",
         "The library rounds src to s8, with a scale for each row, or for each GROUP neighbours along K."},
        {"attr-post-ops", all, "", add_post_ops, "POST_OP[+...]", "The chain of post-ops."},
        {"epilogue", all, "", add_program, "'STATEMENT[; ...]'", "A program, in the place of post-ops."},
        {"runtime_dims_masks",
         {matmul, gated},
         "",
         set_runtime_dims,
         "SRC[:WEI[:ONES]]",
         "The axes whose sizes arrive at execution. Along ONES, so do those of operands that broadcast."},
        {"runtime_dims_masks", {standalone}, "", set_runtime_dims, "DST[:ONES]", "The same, by dst's axes."},
        {"runtime-dim-mask", {reorder}, "", set_runtime_dims, "MASK", "The same, for both tensors."},
        {"attr-scratchpad", all, "library", set_scratchpad, "MODE", "library or user."},
        {"attr-fpmath", all, "strict", set_fpmath, "MODE[:BOOL]",
         "strict, bf16, f16, tf32, bf16x3 or any. With true, floating-point src takes integer weights."},
        {"attr-acc-mode", all, "strict", set_accumulation, "MODE", "strict, relaxed, any, s32, f32 or f16."},
        {"attr-deterministic", all, "false", set_deterministic, "BOOL", "Asks for deterministic results."},
        {"attr-rounding-mode", scaled, "", set_rounding, "dst:MODE[:SEED]", "environment or stochastic."},
        {"attr-fp8-overflow", all, "saturate", set_fp8_overflow, "MODE",
         "saturate, or non_finite as in oneDNN: NaN in f8_e4m3, infinity in f8_e5m2."},
        {"attr-dropout", all, "", require_off, "VALUE", skips},
        {"attr-precomputed-reductions", all, "", require_off, "VALUE", skips},
        {"encoding", {matmul}, "", require_off, "VALUE", skips},
        {"oflag", {reorder}, "", require_off, "VALUE", skips},
        {"cross-engine", {reorder}, "", require_off, "VALUE", skips},
        {"ctx-init", all, "", require_off, "VALUE", skips},
        {"ctx-exe", all, "", require_off, "VALUE", skips},
    };
}

}  // namespace

const std::vector<CaseOption>& case_options() {
    static const std::vector<CaseOption> options = make_options();
    return options;
}

std::vector<const CaseOption*> case_options(Driver driver) {
    std::vector<const CaseOption*> options;
    for (const CaseOption& option : case_options()) {
        if (std::count(option.drivers.begin(), option.drivers.end(), driver) != 0) options.push_back(&option);
    }
    return options;
}

const std::vector<Driver>& all_drivers() {
    static const std::vector<Driver> drivers = {Driver::matmul,     Driver::ip,       Driver::reorder,
                                                Driver::conv,       Driver::deconv,   Driver::gated,
                                                Driver::standalone, Driver::attention};
    return drivers;
}

std::string_view driver_name(Driver driver) {
    switch (driver) {
        case Driver::matmul: return "matmul";
        case Driver::ip: return "ip";
        case Driver::reorder: return "reorder";
        case Driver::gated: return "gated";
        case Driver::standalone: return "standalone";
        case Driver::attention: return "attention";
        case Driver::deconv: return "deconv";
        case Driver::conv: break;
    }
    return "conv";
}

}  // namespace epifuse::bench
