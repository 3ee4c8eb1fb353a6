#include "api/kernel_cache.hpp"

#include "api/state.hpp"
#include "core/lru_cache.hpp"

namespace epifuse {
namespace {

LruCache<void>& cache() {
    // Never destroyed: a primitive may be made while the process's statics are.
    static auto* const shared = detail::guarded([] { return new LruCache<void>(1024); });
    return *shared;
}

}  // namespace

AnyCode detail::cached_code(const std::string& key, const std::function<AnyCode()>& make) {
    return cache().find_or_make(key, make);
}

void set_primitive_cache_capacity(int capacity) {
    if (capacity < 0) refuse_invalid("the cache's capacity {} is negative", capacity);
    cache().set_capacity(capacity);
}

int get_primitive_cache_capacity() { return static_cast<int>(cache().capacity()); }

primitive_cache_stats get_primitive_cache_stats() { return cache().stats(); }

}  // namespace epifuse
