#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include <epifuse/cache.hpp>

namespace epifuse {

/// Keeps the values that were asked for last. Any number of threads may use it at once.
template <class Value>
class LruCache {
public:
    using Pointer = std::shared_ptr<const Value>;

    explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

    /// `make` runs without the lock, so that it holds nobody up. Two threads may then make the same value.
    template <class Make>
    Pointer find_or_make(std::string_view key, const Make& make) {
        if (Pointer found = find(key)) return found;
        Entries fresh{{std::string(key), make()}};
        Pointer made = fresh.front().second;
        const std::lock_guard lock(mutex_);
        if (places_.try_emplace(fresh.front().first, fresh.begin()).second)
            entries_.splice(entries_.begin(), fresh);
        trim();
        return made;
    }

    void set_capacity(std::size_t capacity) {
        const std::lock_guard lock(mutex_);
        capacity_ = capacity;
        trim();
    }
    std::size_t capacity() const {
        const std::lock_guard lock(mutex_);
        return capacity_;
    }
    primitive_cache_stats stats() const {
        const std::lock_guard lock(mutex_);
        return {entries_.size(), hits_, misses_};
    }

private:
    /// The most recently used first.
    using Entries = std::list<std::pair<std::string, Pointer>>;

    Pointer find(std::string_view key) {
        const std::lock_guard lock(mutex_);
        const auto place = places_.find(key);
        ++(place == places_.end() ? misses_ : hits_);
        if (place == places_.end()) return nullptr;
        entries_.splice(entries_.begin(), entries_, place->second);
        return place->second->second;
    }

    void trim() {
        for (; entries_.size() > capacity_; entries_.pop_back()) places_.erase(entries_.back().first);
    }

    mutable std::mutex mutex_;
    std::size_t capacity_;
    Entries entries_;
    std::unordered_map<std::string_view, typename Entries::iterator> places_;
    std::size_t hits_ = 0;
    std::size_t misses_ = 0;
};

}  // namespace epifuse
