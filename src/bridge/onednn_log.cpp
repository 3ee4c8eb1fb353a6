#include "bridge/onednn_log.hpp"

#include <fmt/format.h>
#include <regex.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <sstream>

#include "bridge/environment.hpp"

namespace epifuse::bridge {
namespace {

using Words = std::vector<std::string>;

std::string joined(const auto& items, std::string_view between) {
    return fmt::format("{}", fmt::join(items, between));
}

/// oneDNN reads each variable under two names.
std::string onednn_setting(std::string_view name) {
    std::string value(setting(fmt::format("ONEDNN_{}", name).c_str()));
    if (value.empty()) value = setting(fmt::format("DNNL_{}", name).c_str());
    std::ranges::transform(value, value.begin(), [](unsigned char c) { return std::tolower(c); });
    return value;
}

/// Like oneDNN, this ignores a filter that is no regular expression.
bool passes(const std::string& filter, const char* kind) {
    regex_t pattern;
    if (regcomp(&pattern, filter.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return true;
    const bool matches =
        regexec(&pattern, kind, 0, nullptr, 0) == 0 || regexec(&pattern, "primitive", 0, nullptr, 0) == 0;
    regfree(&pattern);
    return matches;
}

std::string tag_of(const TensorQueries& tensor) {
    const memory::dims strides = tensor.list(dnnl_query_strides), sizes = tensor.list(dnnl_query_dims);
    const memory::dims blocks = tensor.list(dnnl_query_inner_blks, dnnl_query_inner_nblks_s32);
    const memory::dims blocked = tensor.list(dnnl_query_inner_idxs, dnnl_query_inner_nblks_s32);
    std::vector<int> order(strides.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](int axis) { return std::pair(strides[axis], sizes[axis]); });
    std::string tag;
    for (const int axis : order)
        tag += static_cast<char>((std::ranges::count(blocked, axis) > 0 ? 'A' : 'a') + axis);
    for (std::size_t at = 0; at < blocks.size(); ++at)
        tag += fmt::format("{}{}", blocks[at], static_cast<char>('a' + blocked[at]));
    return tag;
}

/// The axes along which it does not broadcast.
int mask_of(const TensorQueries& tensor) {
    int mask = 0;
    for (int axis = 0; const memory::dim size : tensor.list(dnnl_query_dims))
        mask |= (size != 1 ? 1 : 0) << axis++;
    return mask;
}

const char* type_of(const TensorQueries& tensor) {
    return tensor.onednn.dt2str(tensor.get<dnnl_data_type_t>(dnnl_query_data_type));
}

class LoggedCall {
public:
    LoggedCall(const RequestQueries& request, std::span<const dnnl_exec_arg_t> args)
        : request_(request), args_(args) {}

    std::string tensors() const {
        Words words{describe("src", DNNL_ARG_SRC), describe("wei", DNNL_ARG_WEIGHTS)};
        if (const TensorQueries bias = tensor(DNNL_ARG_BIAS); bias.get<int>(dnnl_query_ndims_s32) > 0)
            words.push_back(describe("bia", DNNL_ARG_BIAS) +
                            (kind_ == dnnl_matmul ? fmt::format("_mask{}", mask_of(bias)) : ""));
        words.push_back(describe("dst", DNNL_ARG_DST));
        return joined(words, " ");
    }

    std::string attributes(const Notes& notes) const {
        const_dnnl_primitive_attr_t attr = nullptr;
        check(onednn_.primitive_desc_get_attr(request_.pd, &attr));
        Words words;
        const auto add = [&](const char* name, const Words& entries) {
            if (!entries.empty()) words.push_back(fmt::format("attr-{}:{}", name, joined(entries, "+")));
        };
        add("fpmath", fpmath(attr));
        add("scales", quantization(notes, DNNL_ARG_ATTR_SCALES));
        add("zero-points", quantization(notes, DNNL_ARG_ATTR_ZERO_POINTS));
        add("post-ops", chain(attr));
        return joined(words, " ");
    }

    std::string sizes() const {
        const memory::dims src = dims(DNNL_ARG_SRC), weights = dims(DNNL_ARG_WEIGHTS),
                           dst = dims(DNNL_ARG_DST);
        if (kind_ == dnnl_matmul) return joined(src, "x") + ":" + joined(weights, "x");
        const std::size_t spatial = src.size() - 2;
        const std::string_view letters = std::string_view("dhw").substr(3 - spatial);
        if (kind_ == dnnl_inner_product) {
            std::string text = fmt::format("mb{}ic{}", src[0], src[1]);
            for (std::size_t at = 0; at < spatial; ++at)
                text += fmt::format("i{}{}", letters[at], src[2 + at]);
            return text + fmt::format("oc{}", dst[1]);
        }
        std::string text = weights.size() > src.size() ? fmt::format("g{}", weights[0]) : "";
        text += fmt::format("mb{}_ic{}oc{}", src[0], src[1], dst[1]);
        for (std::size_t at = 0; at < spatial; ++at) {
            const auto along = [&](dnnl_query_t what) {
                return (*request_.get<const dnnl_dims_t*>(what))[at];
            };
            text +=
                fmt::format("_i{0}{1}o{0}{2}k{0}{3}s{0}{4}d{0}{5}p{0}{6}", letters[at], src[2 + at],
                            dst[2 + at], weights[weights.size() - spatial + at], along(dnnl_query_strides),
                            along(dnnl_query_dilations), along(dnnl_query_padding_l));
        }
        return text;
    }

    const char* direction() const {
        return kind_ == dnnl_matmul
                   ? "undef"
                   : onednn_.prop_kind2str(request_.get<dnnl_prop_kind_t>(dnnl_query_prop_kind));
    }

    std::string algorithm() const {
        if (kind_ == dnnl_matmul || kind_ == dnnl_inner_product) return "";
        return fmt::format("alg:{}",
                           onednn_.alg_kind2str(request_.get<dnnl_alg_kind_t>(dnnl_query_alg_kind)));
    }

private:
    /// The memory's descriptor, where the primitive's leaves sizes or strides open.
    TensorQueries tensor(int key) const {
        TensorQueries found = request_.tensor(key);
        if (onednn_.memory_desc_get_size(found.md) == DNNL_RUNTIME_SIZE_VAL)
            for (const dnnl_exec_arg_t& given : args_)
                if (given.arg == key && given.memory)
                    check(onednn_.memory_get_memory_desc(given.memory, &found.md));
        return found;
    }
    memory::dims dims(int key) const { return tensor(key).list(dnnl_query_dims); }

    std::string describe(const char* name, int key) const {
        const TensorQueries found = tensor(key);
        const memory::dims strides = found.list(dnnl_query_strides);
        const std::string tag = tag_of(found);
        const memory::dims dense =
            memory::desc::from_tag(dims(key), memory::data_type::f32, tag).get_strides();
        return fmt::format("{}:{}::blocked:{}:{}:f0", name, type_of(found), tag,
                           strides == dense ? "" : joined(strides, "x"));
    }

    Words fpmath(const_dnnl_primitive_attr_t attr) const {
        dnnl_fpmath_mode_t mode{};
        int applies_to_int = 0;
        check(onednn_.primitive_attr_get_fpmath_mode_v2(attr, &mode, &applies_to_int));
        if (mode == dnnl_fpmath_mode_strict && applies_to_int == 0) return {};
        return {fmt::format("{}{}", onednn_.fpmath_mode2str(mode), applies_to_int != 0 ? ":true" : "")};
    }

    Words quantization(const Notes& notes, int kind) const {
        Words entries;
        for (const auto& [target, values] : notes.quantization) {
            if (target.first != kind) continue;
            const int key = target.second;
            Words fields{key == DNNL_ARG_SRC   ? "src0"
                         : key == DNNL_ARG_DST ? "dst"
                                               : "wei",
                         std::to_string(values.mask), onednn_.dt2str(values.type)};
            if (!values.groups.empty()) fields.push_back(joined(values.groups, "x"));
            if (values.mode == dnnl_quantization_mode_dynamic_mx) fields.emplace_back("dynamic_mx");
            if (values.mode == dnnl_quantization_mode_dynamic_fp) fields.emplace_back("dynamic_fp");
            entries.push_back(joined(fields, ":"));
        }
        return entries;
    }

    Words chain(const_dnnl_primitive_attr_t attr) const {
        const_dnnl_post_ops_t ops = nullptr;
        check(onednn_.primitive_attr_get_post_ops(attr, &ops));
        Words entries(onednn_.post_ops_len(ops));
        for (int index = 0; std::string & entry : entries) entry = post_op(ops, index++);
        return entries;
    }

    std::string post_op(const_dnnl_post_ops_t ops, int index) const {
        dnnl_alg_kind_t function{};
        float alpha = 0, beta = 0;
        int number = 0;
        const dnnl_primitive_kind_t kind = onednn_.post_ops_get_kind(ops, index);
        if (dnnl_data_type_t type{}; kind == dnnl_sum) {
            check(onednn_.post_ops_get_params_sum(ops, index, &alpha, &number, &type));
            return fmt::format("sum:{}:{}{}", alpha, number,
                               type == dnnl_data_type_undef ? "" : fmt::format(":{}", onednn_.dt2str(type)));
        }
        if (kind == dnnl_eltwise) {
            check(onednn_.post_ops_get_params_eltwise(ops, index, &function, &alpha, &beta));
            return fmt::format("{}:{}:{}", onednn_.alg_kind2str(function), alpha, beta);
        }
        if (kind == dnnl_prelu) {
            check(onednn_.post_ops_get_params_prelu(ops, index, &number));
            return fmt::format("prelu:{}", number);
        }
        const_dnnl_memory_desc_t as_given = nullptr;
        check(onednn_.post_ops_get_params_binary(ops, index, &function, &as_given));
        const TensorQueries operand = tensor(DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_1);
        return fmt::format("{}:{}:{}:{}", onednn_.alg_kind2str(function), type_of(operand), mask_of(operand),
                           tag_of(operand));
    }

    const RequestQueries& request_;
    const Onednn& onednn_ = request_.onednn;
    const dnnl_primitive_kind_t kind_ = request_.get<dnnl_primitive_kind_t>(dnnl_query_primitive_kind);
    std::span<const dnnl_exec_arg_t> args_;
};

}  // namespace

bool is_logged(const RequestQueries& request) {
    bool logs_executions = false;
    std::string filter;
    std::istringstream flags(onednn_setting("VERBOSE"));
    for (std::string flag; std::getline(flags, flag, ',');) {
        for (const char* wanted : {"1", "2", "profile_exec", "profile", "all"})
            logs_executions |= flag == wanted;
        if (flag == "0" || flag == "none") logs_executions = false;
        if (flag.starts_with("filter=")) filter = flag.substr(flag.find('=') + 1);
    }
    return logs_executions && passes(filter, request.kind_name());
}

void log_execution(const RequestQueries& request, const Notes& notes, std::span<const dnnl_exec_arg_t> args,
                   double milliseconds) {
    const std::chrono::duration<double, std::milli> now = std::chrono::system_clock::now().time_since_epoch();
    const std::string start =
        onednn_setting("VERBOSE_TIMESTAMP") == "1" ? fmt::format("{:.6f},", now.count() - milliseconds) : "";
    const LoggedCall call(request, args);
    const std::string line =
        fmt::format("onednn_verbose,v1,{}primitive,exec,cpu,{},epifuse,{},{},{},{},{},{:.6g}\n", start,
                    request.kind_name(), call.direction(), call.tensors(), call.attributes(notes),
                    call.algorithm(), call.sizes(), milliseconds);
    std::fputs(line.c_str(), stdout);
    std::fflush(stdout);
}

}  // namespace epifuse::bridge
