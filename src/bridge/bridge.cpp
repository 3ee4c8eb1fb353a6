// Decides for each primitive who runs it, and says why where that is oneDNN.
#include "bridge/bridge.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <map>
#include <mutex>
#include <shared_mutex>

#include "api/state.hpp"
#include "bridge/environment.hpp"
#include "bridge/takeover.hpp"

namespace epifuse::bridge {
namespace {

/// The minor versions of oneDNN 3 whose attributes are all known. A later one may have a setter that goes
/// unseen, and an earlier one lacks queries.
constexpr int oldest_minor = 11;
constexpr int newest_minor = 13;

struct Decision {
    std::optional<Takeover> takeover;
    std::string reason;   ///< Why there is no takeover.
    std::string subject;  ///< For the verbose line.
};

void say_left(const char* subject, const char* reason) {
    std::printf("epifuse_verbose,bridge,%s,%s\n", subject, reason);
    std::fflush(stdout);
}

std::string subject_of(const RequestQueries& request) {
    std::vector<std::string> shapes;
    for (const int key : {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}) {
        std::vector<std::string> sizes;
        for (const memory::dim size : request.tensor(key).list(dnnl_query_dims))
            sizes.push_back(size == DNNL_RUNTIME_DIM_VAL ? "*" : std::to_string(size));
        if (!sizes.empty()) shapes.push_back(fmt::format("{}", fmt::join(sizes, "x")));
    }
    return fmt::format("{},{},{}", request.kind_name(), request.get<const char*>(dnnl_query_impl_info_str),
                       fmt::join(shapes, ":"));
}

bool is_forward_layer(const RequestQueries& request) {
    const auto kind = request.get<dnnl_primitive_kind_t>(dnnl_query_primitive_kind);
    if (kind != dnnl_convolution && kind != dnnl_deconvolution && kind != dnnl_inner_product)
        return kind == dnnl_matmul;
    const auto direction = request.get<dnnl_prop_kind_t>(dnnl_query_prop_kind);
    return direction == dnnl_forward_inference || direction == dnnl_forward_training;
}

class Dispatcher final : public Bridge {
public:
    Dispatcher(const Onednn& onednn, bool takes_all, bool is_verbose)
        : onednn_(onednn), takes_all_(takes_all), is_verbose_(is_verbose) {}

    void created(const void* handle, const void* original) noexcept override {
        notebook_.created(handle, original);
    }
    void lent(const void* handle, const void* owner) noexcept override { notebook_.lent(handle, owner); }
    void destroying(const void* handle) noexcept override { notebook_.destroying(handle); }
    void set(const void* handle, const Setting& setting) noexcept override { notebook_.set(handle, setting); }
    void rule_out(const void* handle, const char* reason) noexcept override {
        notebook_.rule_out(handle, reason);
    }

    void primitive_created(const_dnnl_primitive_t primitive, const_dnnl_primitive_desc_t pd) noexcept override
        try {
        // A program may go on from the descriptor that the primitive holds.
        RequestQueries request{onednn_, nullptr};
        check(onednn_.primitive_get_primitive_desc(primitive, &request.pd));
        notebook_.created(primitive, pd);
        notebook_.lent(request.pd, primitive);

        std::unique_ptr<const Decision> decision = decide(request, pd);
        if (!decision->takeover && !is_verbose_) return;
        const std::unique_lock lock(mutex_);
        decisions_[primitive].swap(decision);
    } catch (const std::exception&) {
        // A primitive without a decision stays with oneDNN.
    }

    void destroying_primitive(const_dnnl_primitive_t primitive) noexcept override {
        notebook_.destroying(primitive);
        std::unique_lock lock(mutex_);
        const auto freed_outside_the_lock = decisions_.extract(primitive);
        lock.unlock();
    }

    bool execute(const_dnnl_primitive_t primitive, const_dnnl_stream_t stream, int count,
                 const dnnl_exec_arg_t* args) noexcept override {
        const Decision* const decision = find(primitive);
        if (!decision) return false;
        if (!decision->takeover) {
            say_left(decision->subject.c_str(), decision->reason.c_str());
            return false;
        }
        try {
            decision->takeover->execute(stream, std::span(args, args && count > 0 ? count : 0));
            return true;
        } catch (const std::exception& refusal) {
            if (is_verbose_) say_left(decision->subject.c_str(), refusal.what());
            return false;
        }
    }

private:
    // The common reasons are not thrown, since a program may create thousands of primitives in a second.
    std::unique_ptr<const Decision> decide(const RequestQueries& request, const void* origin) const {
        auto decision = std::make_unique<Decision>();
        if (is_verbose_) decision->subject = subject_of(request);
        if (!is_forward_layer(request)) {
            decision->reason = "it is no matmul, and no forward inner product, convolution or deconvolution";
        } else if (!takes_all_ && !request.has_reference_code()) {
            decision->reason = "oneDNN has tuned code for it";
        } else if (const std::optional<Notes> notes = notebook_.find(origin); !notes) {
            decision->reason = "its attributes were made out of the bridge's sight";
        } else {
            try {
                // Not sooner, since asking keeps the program from setting oneDNN's cap.
                detail::cap_instruction_set(static_cast<cpu_isa>(onednn_.get_effective_cpu_isa()));
                decision->takeover.emplace(request, *notes);
            } catch (const std::exception& refusal) {
                decision->reason = refusal.what();
            }
        }
        return decision;
    }

    /// Valid for as long as the primitive is.
    const Decision* find(const_dnnl_primitive_t primitive) const {
        const std::shared_lock lock(mutex_);
        const auto found = decisions_.find(primitive);
        return found == decisions_.end() ? nullptr : found->second.get();
    }

    const Onednn onednn_;
    const bool takes_all_;
    const bool is_verbose_;
    Notebook notebook_;
    mutable std::shared_mutex mutex_;
    /// Only takeovers, unless the others are to be reported.
    std::unordered_map<const_dnnl_primitive_t, std::unique_ptr<const Decision>> decisions_;
};

Bridge* open(const Onednn& onednn) noexcept try {
    const std::string_view scope = setting("EPIFUSE_BRIDGE");
    if (!scope.empty() && strcasecmp(scope.data(), "all") != 0)
        leave("EPIFUSE_BRIDGE is '{}', expected 'all' or nothing", scope);
    const dnnl_version_t& version = *onednn.version();
    if (version.major != 3 || version.minor < oldest_minor || version.minor > newest_minor)
        leave("oneDNN is {}.{}, expected 3.{} to 3.{}", version.major, version.minor, oldest_minor,
              newest_minor);
    // Under the others a call may return before its work is done, or the program may want no OpenMP threads.
    if (version.cpu_runtime != DNNL_RUNTIME_OMP) leave("this oneDNN was not built for OpenMP");
    if (!HostOpenmp(onednn.openmp).is_complete()) leave("this oneDNN's OpenMP runtime was not found");
    // Never destroyed: a program's own static objects may hold primitives until the very end.
    return new Dispatcher(onednn, !scope.empty(), is_verbose());
} catch (const std::exception& reason) {
    std::fprintf(stderr, "epifuse: the bridge is off: %s\n", reason.what());
    return nullptr;
}

}  // namespace

Bridge* epifuse_bridge_open(const Onednn& onednn) noexcept {
    // Threads that come at once must get the same one.
    static std::mutex opening;
    const std::lock_guard lock(opening);
    try {
        static auto* const bridges = new std::map<void*, Bridge*>;
        const auto [entry, is_new] = bridges->try_emplace(onednn.library);
        return is_new ? entry->second = open(onednn) : entry->second;
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

}  // namespace epifuse::bridge
