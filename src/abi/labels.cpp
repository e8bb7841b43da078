#include "abi/labels.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>

#include "base/scan.hpp"
#include "kernel_abi/tracepoint_format.hpp"

namespace braid::abi {
namespace {

constexpr std::string_view word_letters = "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// C's integer constant expressions, as far as the kernel's macros expand to them.
class Constant {
public:
    explicit Constant(std::string_view text) : rest_(text) {}

    std::optional<std::uint64_t> value() {
        const std::uint64_t result = binary(0);
        return failed_ || !trimmed(rest_).empty() ? std::nullopt : std::optional(result);
    }

private:
    bool take(std::string_view token) { return take_prefix(rest_ = trimmed(rest_), token); }

    std::uint64_t binary(unsigned level) {
        if (level == 5) return operand();
        for (std::uint64_t left = binary(level + 1);;) {
            const auto right = [&] { return binary(level + 1); };
            if (level == 0 && take("|")) {
                left |= right();
            } else if (level == 1 && take("&")) {
                left &= right();
            } else if (level == 2 && take("<<")) {
                left <<= right() % 64;
            } else if (level == 2 && take(">>")) {
                left >>= right() % 64;
            } else if (level == 3 && take("+")) {
                left += right();
            } else if (level == 3 && take("-")) {
                left -= right();
            } else if (level == 4 && take("*")) {
                left *= right();
            } else {
                return left;
            }
        }
    }

    std::uint64_t operand() {
        constexpr unsigned most_operands = 256;
        failed_ |= ++operands_ > most_operands;
        if (failed_) return 0;
        if (take("-")) return -operand();
        if (take("~")) return ~operand();
        if (take("(")) {
            if (take_type()) return operand();
            const std::uint64_t inner = binary(0);
            failed_ |= !take(")");
            return inner;
        }
        const std::string word(rest_.substr(0, rest_.find_first_not_of(word_letters)));
        rest_.remove_prefix(word.size());
        char* suffix = nullptr;
        const std::uint64_t number = std::strtoull(word.c_str(), &suffix, 0);
        failed_ |= suffix == word.c_str() ||
                   std::string_view(suffix).find_first_not_of("uUlL") != std::string_view::npos;
        return number;
    }

    /// The rest of a cast. It is told from a name in brackets by what follows it.
    bool take_type() {
        const std::size_t close = rest_.find(')');
        if (close == std::string_view::npos) return false;
        const std::string_view type = trimmed(rest_.substr(0, close));
        const std::string_view after = trimmed(rest_.substr(close + 1));
        const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
        if (type.empty() || is_digit(type[0]) || type.find_first_of("(-~|<&+*") != std::string_view::npos ||
            after.empty() || (after[0] != '(' && !is_digit(after[0]))) {
            return false;
        }
        rest_ = after;
        return true;
    }

    std::string_view rest_;
    unsigned operands_ = 0;
    bool failed_ = false;
};

/// The field in `REC->state` or `(REC->flags) & MASK`. Empty if its value is changed in any other way.
std::string_view field_in(std::string_view argument) {
    const std::size_t start = argument.find("REC->");
    if (start == std::string_view::npos || start != argument.rfind("REC->")) return {};
    if (argument.substr(0, start).find_first_of("-~!+&|?") != std::string_view::npos) return {};
    argument.remove_prefix(start + 5);
    const std::string_view name = argument.substr(0, argument.find_first_not_of(word_letters));
    const std::size_t next = argument.find_first_not_of(") ", name.size());
    return next == std::string_view::npos || argument[next] == '&' ? name : std::string_view();
}

}  // namespace

std::vector<Label> read_labels(std::string_view print_format) {
    std::vector<Label> labels;
    for (const std::string_view call : {"__print_symbolic", "__print_flags"}) {
        for (std::size_t place = 0; (place = print_format.find(call, place)) != std::string_view::npos;) {
            std::string_view rest = print_format.substr(place += call.size());
            take_prefix(rest, "_u64");
            if (!take_prefix(rest, "(")) continue;
            const std::vector<std::string_view> arguments = kernel_abi::split_arguments(rest);
            // Calls do not nest, and reading on from here would take quadratic time for unclosed ones.
            place = static_cast<std::size_t>(arguments.back().end() - print_format.begin());
            const std::string_view field = field_in(arguments.front());
            for (std::string_view pair : arguments) {
                pair = trimmed(pair);
                if (field.empty() || !take_prefix(pair, "{")) continue;
                const std::vector<std::string_view> parts = kernel_abi::split_arguments(pair);
                const std::string_view quoted = trimmed(parts.back());
                const auto value = Constant(parts.front()).value();
                if (value && quoted.size() > 2 && quoted.starts_with('"') && quoted.ends_with('"'))
                    labels.push_back({field, quoted.substr(1, quoted.size() - 2), *value});
            }
        }
    }
    return labels;
}

}  // namespace braid::abi
