#include "bench/data/buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <fmt/core.h>

#include "bench/problem/errors.hpp"

namespace epifuse::bench {

std::size_t Buffer::page_size() {
    static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    return size;
}

Buffer::Buffer(std::size_t size, Placement placement) {
    const std::size_t page = page_size();
    const std::size_t room = placement == Placement::clear_of_guards ? 4 * page : 0;
    const std::size_t usable = (size + page - 1) / page * page + 2 * room;
    void* const address =
        mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address == MAP_FAILED) throw NotCovered(fmt::format("no address space for {} bytes", size));
    mapping_ = {static_cast<std::byte*>(address), usable + 2 * page};
    if (placement != Placement::all_guard && mprotect(pages().data(), usable, PROT_READ | PROT_WRITE) != 0) {
        munmap(address, mapping_.size());
        throw NotCovered(fmt::format("no memory for {} bytes", size));
    }
    bytes_ = placement == Placement::ends_at_guard ? pages().last(size) : pages().subspan(room, size);
}

Buffer::~Buffer() { munmap(mapping_.data(), mapping_.size()); }

}  // namespace epifuse::bench
