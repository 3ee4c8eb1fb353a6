#include "cpu/backend.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <mutex>

#include "cpu/attention/schedule.hpp"
#include "cpu/product/packed_layout.hpp"
#include "cpu/product/winograd/tiling.hpp"
#include "cpu/schedules/contraction.hpp"
#include "cpu/schedules/elementwise.hpp"
#include "cpu/schedules/experts.hpp"
#include "cpu/schedules/reorder.hpp"
#include "cpu/schedules/reordered_input.hpp"
#include "cpu/schedules/rows.hpp"
#include "cpu/schedules/src_order.hpp"
#include "cpu/tiles/blocking.hpp"

namespace epifuse::cpu {
namespace {

class Backend final : public backend::Backend {
public:
    Backend() { has_host_memory = corrects_sums = true; }

    Layout weights_layout(const Layout& weights, const WeightsAxes& axes) const override {
        // A depthwise kernel has no K to fill a word of nibbles with.
        if (axes.is_depthwise && is_nibble(weights.type))
            return row_major_layout(weights.dims(), weights.type);
        return packed_layout(x64::active_target(), weights, axes);
    }

    int winograd_tile(const Contraction& problem) const override {
        // Packed weights serve any batch.
        Contraction one_image = problem;
        one_image.positions.front().size = one_image.positions.front().src.size = 1;
        return choose_winograd_tile(x64::active_target(), one_image, true);
    }

    std::unique_ptr<backend::Executable> plan(const Contraction& problem,
                                              const Epilogue& epilogue) const override {
        const x64::Target& target = x64::active_target();
        std::unique_ptr<Executable> whole = problem.experts ? plan_experts(target, problem, epilogue)
                                            : epilogue.program.reads_rows()
                                                ? plan_rows(target, &problem, epilogue)
                                                : plan_contraction(target, problem, epilogue);
        if (problem.src_quantizer) whole = after_quantizing_src(*problem.src_quantizer, std::move(whole));
        if (const auto& copy = problem.src_unblocker)
            whole =
                after_reordering(EPIFUSE_ARG_SRC, copy->source.value().layout, copy->dst, std::move(whole));
        if (problem.src_order) whole = after_ordering_src(*problem.src_order, std::move(whole));
        return whole;
    }

    std::unique_ptr<backend::Executable> plan(const Attention& problem) const override {
        return plan_attention(x64::active_target(), problem);
    }

    std::unique_ptr<backend::Executable> plan(const Epilogue& epilogue,
                                              std::optional<backend::TileSize> tile) const override {
        if (epilogue.program.reads_rows()) return plan_rows(x64::active_target(), nullptr, epilogue);
        if (!tile) return plan_reorder(x64::active_target(), epilogue);
        return std::make_unique<Elementwise>(x64::active_target(), epilogue, tile);
    }

    std::string idle_name() const override { return fmt::format("jit:{}", x64::active_target().name()); }

    Dims rows_to_generate() const override {
        Dims all;
        for (Dim rows = 1; rows <= tallest_block; rows += rows < most_rows_with_own_kernels ? 1 : rows)
            all.push_back(rows);
        return all;
    }

    std::optional<Dim> rows_of_shared_plan(Dim rows) const override {
        // AMX sets the height of its tiles for the rows of a single unit.
        if (rows <= x64::amx_unit_side) return std::nullopt;
        return std::bit_ceil<std::uint64_t>(rows);
    }

    void allocate(backend::Storage& storage, Dim bytes) const override {
        // Kernels stride through large tensors, which takes many entries of the TLB unless their pages are
        // huge.
        constexpr Dim huge_page = 2 << 20;
        const Dim alignment = bytes >= 2 * huge_page ? huge_page : cache_line;
        storage.allocation = {std::aligned_alloc(alignment, round_up(bytes, alignment)), std::free};
        storage.data = storage.allocation.get();
        if (!storage.data) throw error(epifuse_out_of_memory, fmt::format("cannot allocate {} bytes", bytes));
        if (alignment == huge_page) madvise(storage.data, round_down(bytes, huge_page), MADV_HUGEPAGE);
    }

    backend::Place locate(const backend::Argument& argument, const backend::Storage& storage) const override {
        if (!storage.data && storage.backend != this) backend::refuse_foreign(argument.name);
        if (!storage.data) refuse_invalid("{} has no buffer: its data handle is null", argument.name);
        // Packed weights end in 32-bit sums.
        const int alignment = argument.layout.packing ? 4 : bytes_of(argument.layout.type);
        const auto address = std::bit_cast<Dim>(storage.data);
        if ((address & (alignment - 1)) != 0)
            refuse_invalid("{} at {} is not aligned to {} bytes", argument.name, storage.data, alignment);
        return {nullptr, address};
    }
};

}  // namespace

const backend::Backend& the_backend() {
    // Never destroyed, and never allocated: a primitive may run while the process's statics are destroyed.
    alignas(Backend) static std::array<std::byte, sizeof(Backend)> room;
    static const Backend* const shared = new (room.data()) Backend;
    return *shared;
}

void check_processor() { x64::active_target(); }

void cap_instruction_set(cpu_isa isa) {
    const auto allows = [&](cpu_isa part) { return (static_cast<int>(part) & ~static_cast<int>(isa)) == 0; };
    if (!allows(cpu_isa::avx2)) refuse_unimplemented("the instruction set is capped below AVX2");
    static std::once_flag lowered;
    x64::Target& target = x64::active_target();
    std::call_once(lowered, [&] {
        target.avx512 &= allows(cpu_isa::avx512_core);
        if (!allows(target.avx512 ? cpu_isa::avx512_core_vnni : cpu_isa::avx2_vnni))
            target.vnni = x64::Vnni::none;
        target.bf16 &= allows(cpu_isa::avx512_core_bf16);
        target.multiplies_bf16_pairs &= target.bf16;
        target.amx &= allows(cpu_isa::avx512_core_amx);
    });
}

cpu_isa instruction_set() {
    const x64::Target& target = x64::active_target();
    const bool has_vnni = target.vnni != x64::Vnni::none;
    if (!target.avx512) return has_vnni ? cpu_isa::avx2_vnni : cpu_isa::avx2;
    if (target.amx) return cpu_isa::avx512_core_amx;
    if (target.bf16) return cpu_isa::avx512_core_bf16;
    return has_vnni ? cpu_isa::avx512_core_vnni : cpu_isa::avx512_core;
}

}  // namespace epifuse::cpu
