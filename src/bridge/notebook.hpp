// What oneDNN's API cannot tell afterwards, noted for each live handle as the program sets it. A handle
// without a page has attributes that are unknown, so a page that is lost can only cost speed.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include <epifuse/attributes.hpp>

#include "bridge/bridge.hpp"

namespace epifuse::bridge {

struct Quantization {
    int mask;
    memory::dims groups;
    dnnl_data_type_t type;
    dnnl_quantization_mode_t mode;
};

struct Notes {
    std::map<std::pair<int, int>, Quantization> quantization;  ///< By a setting's kind and tensor.
    const char* obstacle = nullptr;
};

/// Thread-safe. The changes are those of `Bridge`.
class Notebook {
public:
    void created(const void* handle, const void* original) noexcept;
    void lent(const void* handle, const void* owner) noexcept;
    void destroying(const void* handle) noexcept;
    void set(const void* handle, const Setting& setting) noexcept;
    void rule_out(const void* handle, const char* reason) noexcept;

    std::optional<Notes> find(const void* handle) const;

private:
    struct Page {
        Notes notes;
        const void* owner = nullptr;  ///< Who lent this handle last.
        const void* loan = nullptr;   ///< What this handle lent last.
    };

    template <class Change>
    void edit(const void* handle, Change change) noexcept;
    Page* page_of(const void* handle);
    void erase(const void* handle);
    void end_loan(const void* owner, const void* loan);

    mutable std::mutex mutex_;
    std::unordered_map<const void*, Page> pages_;
};

}  // namespace epifuse::bridge
