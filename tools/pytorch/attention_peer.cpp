// Attention for race_attention.py, so that it runs in PyTorch's process, on the same tensors and threads.
#include <array>
#include <cmath>

#include <epifuse/epifuse.hpp>

using namespace epifuse;  // NOLINT(google-build-using-namespace)

struct Peer {
    attention layer;
    std::unordered_map<int, memory> args;
    stream queue;
};

/// `tensors` are queries, keys, values and dst, all row-major with these four `sizes`. A query sees `window`
/// keys up to its own, or with 0 all keys. A `cap` of 0 is none.
extern "C" Peer* make_peer(void* const* tensors, const memory::dim* sizes, bool is_bf16, int window,
                           float cap) {
    program p;
    const float scale = 1 / std::sqrt(static_cast<float>(sizes[3]));
    const expression score = cap > 0 ? cap * tanh(p.accumulator() * (scale / cap)) : p.accumulator() * scale;
    const expression is_past = p.index(3) <= p.index(2);
    const expression is_seen =
        window >= sizes[2] ? is_past : is_past && p.index(3) > p.index(2) - static_cast<float>(window);
    p.store("dst", window > 0 ? select(is_seen, score, -INFINITY) : score);
    primitive_attr attr;
    attr.set_program(p);

    const engine cpu(engine::kind::cpu, 0);
    const memory::desc desc({sizes, sizes + 4}, is_bf16 ? memory::data_type::bf16 : memory::data_type::f32,
                            memory::format_tag::abcd);
    auto* const peer = new Peer{attention({cpu, desc, desc, desc, desc, attr}), {}, stream(cpu)};
    for (const int key : {EPIFUSE_ARG_QUERIES, EPIFUSE_ARG_KEYS, EPIFUSE_ARG_VALUES, EPIFUSE_ARG_DST})
        peer->args[key] = memory(desc, cpu, *tensors++);
    return peer;
}

extern "C" void run_peer(const Peer* peer) { peer->layer.execute(peer->queue, peer->args); }

extern "C" void free_peer(Peer* peer) { delete peer; }
