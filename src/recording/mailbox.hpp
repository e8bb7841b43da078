#pragma once

#include <braid/detail/writer.h>

#include "clock/shared_word.hpp"
#include "recording/layout.hpp"

namespace braid::recording {

/// How a recorder reaches a process that has no thread or descriptor to listen on. It finds the mailbox in
/// the process's data by its signature, writes the pool's path, raises `generation`, and sets every listed
/// site to BRAID_UNKNOWN_. The next use of a site does the rest.
struct alignas(16) Mailbox {
    char signature[16] = "braid mailbox\1\xb7";
    uint32_t version = layout_version;
    uint32_t word_size = sizeof(void*);
    SharedWord generation{};
    /// The process records itself, and takes no recorder.
    uint32_t standalone = 0;
    char pool_path[256] = "";
    /// Tells the mailbox from a stray copy of the signature.
    const Mailbox* self = nullptr;
    braid_module* modules = nullptr;
};

}  // namespace braid::recording
