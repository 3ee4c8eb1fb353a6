#include "cpu/attention/sequences.hpp"

namespace epifuse::cpu {

Sequences::Sequences(Executable& owner, const Attention& problem)
    : problem_(problem),
      query_lengths_(owner, EPIFUSE_ARG_QUERY_LENGTHS, problem.query_lengths),
      key_lengths_(owner, EPIFUSE_ARG_KEY_LENGTHS, problem.key_lengths),
      page_table_(owner, EPIFUSE_ARG_PAGE_TABLE, problem.page_table) {}

void Sequences::check(Buffers buffers) const {
    const Dim pages = problem_.keys.axes[0].size;
    for (Dim sequence = 0; sequence < problem_.batch(); ++sequence) {
        const auto check_length = [&](const char* what, Dim length, Dim most) {
            if (length < 0 || length > most)
                refuse_invalid("sequence {} has the {} length {}, expected 0 to {}", sequence, what, length,
                               most);
        };
        check_length("query", queries(buffers, sequence), problem_.most_queries());
        check_length("key", keys(buffers, sequence), problem_.most_keys());
        for_each_run(buffers, {sequence, 0, {0, keys(buffers, sequence)}}, [&](const KeyRun& run) {
            if (const Dim page = run.outer[0]; page < 0 || page >= pages)
                refuse_invalid("entry {} of sequence {} in the page table is {}, but the keys have {} pages",
                               run.first_key / problem_.page_size(), sequence, page, pages);
        });
    }
}

}  // namespace epifuse::cpu
