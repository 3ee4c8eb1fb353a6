// The sizes of a descriptor that gives each a name, such as mb2ic3oc4.
#pragma once

#include <map>
#include <string>

#include <fmt/core.h>

#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {

class NamedSizes {
public:
    NamedSizes(std::string_view text, const Words& valid, std::int64_t largest) {
        constexpr std::string_view digits = "-0123456789";
        while (!text.empty()) {
            const std::string_view name = text.substr(0, text.find_first_of(digits));
            if (!contains(valid, name)) refuse_word("size", name, valid);
            text.remove_prefix(name.size());
            const std::string_view value = text.substr(0, text.find_first_not_of(digits));
            values_[std::string(name)] = parse_integer(value, name, 0, largest);
            text.remove_prefix(value.size());
            if (text.starts_with('_')) text.remove_prefix(1);
        }
    }

    bool has(const std::string& name) const { return values_.contains(name); }
    std::int64_t get(const std::string& name, std::int64_t otherwise = 0) const {
        return has(name) ? values_.at(name) : otherwise;
    }
    std::int64_t required(const std::string& name) const {
        if (!has(name)) throw UsageError(fmt::format("{} is missing", name));
        return get(name);
    }
    std::int64_t positive(const std::string& name, std::int64_t otherwise = 0) const {
        if (get(name, otherwise) == 0) throw UsageError(fmt::format("{} is missing or 0", name));
        return get(name, otherwise);
    }

private:
    std::map<std::string, std::int64_t> values_;
};

}  // namespace epifuse::bench
