#include "jit/x64/module.hpp"

#include <sys/mman.h>

#include <cstring>
#include <system_error>

#include "core/error.hpp"
#include "jit/x64/code_key.hpp"
#include "jit/x64/generators.hpp"
#include "jit/x64/perf_map.hpp"

namespace epifuse::x64 {
namespace {

[[noreturn]] void refuse_executable_memory(std::size_t bytes) {
    throw error(epifuse_out_of_memory, fmt::format("the system refused {} bytes of executable memory: {}",
                                                   bytes, std::generic_category().message(errno)));
}

}  // namespace

Code::Code(const Target& target, std::span<const KernelSpec> specs) {
    Assembler a(target);
    for (const KernelSpec& spec : specs) {
        a.pad_to(cache_line);
        offsets_.push_back(a.getSize());
        std::visit([&](const auto& kind) { emit_kernel(a, kind); }, spec);
    }
    instruction_bytes_ = a.getSize();
    spill_bytes_ = a.spill_bytes();
    a.finish();

    const std::size_t bytes = a.getSize();
    void* pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) refuse_executable_memory(bytes);  // NOLINT(*-no-int-to-ptr)
    pages_ = {static_cast<std::byte*>(pages), {bytes}};
    std::memcpy(pages, a.getCode(), bytes);
    if (mprotect(pages, bytes, PROT_READ | PROT_EXEC) != 0) refuse_executable_memory(bytes);

    for (std::size_t number = 0; has_perf_map() && number < specs.size(); ++number) {
        const std::size_t end = number + 1 < specs.size() ? offsets_[number + 1] : instruction_bytes_;
        add_to_perf_map({kernel(number), end - offsets_[number]}, target, specs[number]);
    }
}

void Code::Unmap::operator()(std::byte* pages) const {
    // perf's map has no times, so an address that it names must never hold other code.
    if (has_perf_map())
        madvise(pages, bytes, MADV_DONTNEED);
    else
        munmap(pages, bytes);
}

void Module::add_any(KernelSpec spec, void* entry) {
    specs_.push_back(std::move(spec));
    entries_.push_back(entry);
}

std::shared_ptr<const Code> Module::seal(const CodeSource& source) {
    auto code = std::static_pointer_cast<const Code>(
        source(code_key(target_, specs_), [&] { return std::make_shared<const Code>(target_, specs_); }));
    for (std::size_t number = 0; number < entries_.size(); ++number) {
        const std::byte* address = code->kernel(number);
        std::memcpy(entries_[number], &address, sizeof address);
    }
    return code;
}

}  // namespace epifuse::x64
