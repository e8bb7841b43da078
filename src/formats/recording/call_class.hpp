#pragma once

#include "kernel_abi/call_signatures.hpp"
#include "timeline/catalog.hpp"

namespace braid::recording {

/// How the entries or the exits of one system call are shown: with numbers as wide and as signed as the call
/// takes them, with text for the addresses of paths, and with the fields of timeline/call_fields.hpp.
struct CallClass {
    /// What the recording has of files.
    enum class Knowledge : std::uint8_t {
        nothing,
        /// The calls themselves, and what was open before them.
        calls,
        /// The kernel noted each path and descriptor.
        notes,
    };

    /// `fields` are those that the record has under the kernel's names. Only a call with the machine's own
    /// arguments has a `call_signature`.
    CallClass(std::string name, std::vector<timeline::Field> fields,
              const kernel_abi::Signature* call_signature, Knowledge knowledge, timeline::Catalog& catalog);
    CallClass(const CallClass&) = delete;
    CallClass& operator=(const CallClass&) = delete;

    const timeline::EventClass* shown = nullptr;
    /// Null unless the call bears on files.
    const kernel_abi::Signature* signature = nullptr;
    bool is_exit = false;
    /// An exit has only its result.
    std::array<timeline::NumberField, kernel_abi::most_arguments> arguments;
    /// What the kernel's own tracepoint copied.
    std::array<timeline::TextField, kernel_abi::most_arguments> copies;

    /// The record's own stored values come first, and then those that are to be filled in.
    std::uint32_t own_values = 0;
    std::uint32_t all_values = 0;
    std::array<std::optional<std::uint32_t>, kernel_abi::most_arguments> text_values;
    std::optional<std::uint32_t> path_value;
    std::optional<std::uint32_t> to_path_value;
    std::optional<std::uint32_t> address_value;

private:
    void add_file_fields(std::vector<timeline::Field>& fields);

    /// The readers above point into this.
    timeline::Type recorded_;
};

}  // namespace braid::recording
