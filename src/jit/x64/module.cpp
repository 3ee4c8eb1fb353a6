#include "jit/x64/module.hpp"

#include <sys/mman.h>

#include <cstring>
#include <system_error>

#include "core/error.hpp"
#include "jit/x64/generators.hpp"

namespace epifuse::x64 {
namespace {

[[noreturn]] void refuse_executable_memory(std::size_t bytes) {
    throw error(epifuse_out_of_memory, fmt::format("the system refused {} bytes of executable memory: {}",
                                                   bytes, std::generic_category().message(errno)));
}

}  // namespace

Module::Module(const Target& target) : target_(target), assembler_(std::make_unique<Assembler>(target)) {}

Module::~Module() {
    if (pages_) munmap(pages_, mapped_bytes_);
}

template <class Spec, class Kernel>
void Module::generate(const Spec& spec, Kernel& entry) {
    assembler_->pad_to(cache_line);
    entries_.push_back({assembler_->getSize(), static_cast<void*>(&entry)});
    emit_kernel(*assembler_, spec);
}

void Module::add(const TileSpec& spec, TileKernel& entry) { generate(spec, entry); }
void Module::add(const TileGraph& spec, LoopKernel& entry) { generate(spec, entry); }
void Module::add(const MoveSpec& spec, MoveKernel& entry) { generate(spec, entry); }

void Module::seal() {
    const std::unique_ptr<Assembler> assembler = std::move(assembler_);
    if (entries_.empty()) return;
    instruction_bytes_ = assembler->getSize();
    spill_bytes_ = assembler->spill_bytes();
    assembler->finish();

    mapped_bytes_ = assembler->getSize();
    void* pages = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) refuse_executable_memory(mapped_bytes_);  // NOLINT(*-no-int-to-ptr)
    pages_ = static_cast<std::byte*>(pages);
    std::memcpy(pages_, assembler->getCode(), mapped_bytes_);
    if (mprotect(pages_, mapped_bytes_, PROT_READ | PROT_EXEC) != 0) refuse_executable_memory(mapped_bytes_);

    for (const Entry& entry : entries_) {
        const std::byte* address = pages_ + entry.offset;
        std::memcpy(entry.pointer, &address, sizeof address);
    }
    entries_ = {};
}

}  // namespace epifuse::x64
