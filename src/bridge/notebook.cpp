#include "bridge/notebook.hpp"

namespace epifuse::bridge {

template <class Change>
void Notebook::edit(const void* handle, Change change) noexcept {
    const std::lock_guard lock(mutex_);
    try {
        change();
    } catch (const std::bad_alloc&) {
        erase(handle);
    }
}

Notebook::Page* Notebook::page_of(const void* handle) {
    const auto found = pages_.find(handle);
    return found == pages_.end() ? nullptr : &found->second;
}

void Notebook::erase(const void* handle) {
    if (const auto page = pages_.extract(handle)) end_loan(handle, page.mapped().loan);
}

// Descriptors that share an implementation lend the same attributes, and `next_impl` frees them unseen. So
// the address may have another owner by now, or none.
void Notebook::end_loan(const void* owner, const void* loan) {
    if (const Page* const page = page_of(loan); page && page->owner == owner) erase(loan);
}

void Notebook::created(const void* handle, const void* original) noexcept {
    edit(handle, [&] {
        erase(handle);
        if (!original)
            pages_[handle];
        else if (const Page* const page = page_of(original))
            pages_[handle].notes = page->notes;
    });
}

void Notebook::lent(const void* handle, const void* owner) noexcept {
    edit(handle, [&] {
        Page* const page = page_of(owner);
        if (!page) return erase(handle);
        if (page->loan != handle) end_loan(owner, std::exchange(page->loan, handle));
        Page& loan = pages_[handle];
        loan.notes = page->notes;
        loan.owner = owner;
    });
}

void Notebook::destroying(const void* handle) noexcept {
    edit(handle, [&] { erase(handle); });
}

void Notebook::set(const void* handle, const Setting& setting) noexcept {
    edit(handle, [&] {
        if (Page* const page = page_of(handle))
            page->notes.quantization[{setting.kind, setting.tensor}] = {
                setting.mask,
                {setting.groups, setting.groups + setting.group_count},
                setting.type,
                setting.mode};
    });
}

void Notebook::rule_out(const void* handle, const char* reason) noexcept {
    edit(handle, [&] {
        if (Page* const page = page_of(handle)) page->notes.obstacle = reason;
    });
}

std::optional<Notes> Notebook::find(const void* handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = pages_.find(handle);
    return found == pages_.end() ? std::nullopt : std::optional(found->second.notes);
}

}  // namespace epifuse::bridge
