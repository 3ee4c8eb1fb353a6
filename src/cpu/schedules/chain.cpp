#include "cpu/schedules/chain.hpp"

#include <algorithm>

namespace epifuse::cpu {

void Chain::add(std::unique_ptr<Executable> part, const std::map<int, int>& renamed) {
    std::vector<int> buffers;
    for (const int key : part->arguments())
        buffers.push_back(buffer_of(renamed.contains(key) ? renamed.at(key) : key));
    // No tensor has a key this far out.
    const int temporaries = buffer_of(INT32_MIN + static_cast<int>(parts_.size()));
    reserve_temporary(temporaries, part->temporary_bytes());
    parts_.push_back({std::move(part), std::move(buffers), temporaries});
}

void Chain::generate(const CodeSource& source) {
    for (const Part& part : parts_) part.plan->generate(source);
}

std::string Chain::name() const {
    // The longest one tells whether tiles run.
    std::string longest;
    for (const Part& part : parts_)
        if (std::string name = part.plan->name(); name.size() > longest.size()) longest = std::move(name);
    return longest;
}

backend::ScratchSize Chain::scratch_size() const {
    // The parts take turns with each thread's memory.
    Dim most = 0;
    for (const Part& part : parts_) most = std::max(most, part.plan->scratch_size().for_each_thread);
    return {temporary_bytes(), most};
}

std::string Chain::explain() const {
    std::string text;
    for (const Part& part : parts_) text += part.plan->explain();
    return text;
}

void Chain::run(Buffers buffers) const {
    // No execution may fail halfway.
    for (const Part& part : parts_) part.plan->claim_scratch();
    for (const Part& part : parts_) {
        std::array<std::byte*, backend::max_arguments> own;
        std::ranges::transform(part.buffers, own.begin(), [&](int buffer) { return buffers[buffer]; });
        part.plan->run_as_part(std::span(own).first(part.buffers.size()), buffers[part.temporaries]);
    }
}

}  // namespace epifuse::cpu
