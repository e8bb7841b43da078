#include "formats/capture/firmware/streams.hpp"

#include "formats/capture/firmware/etm_reader.hpp"
#include "formats/capture/firmware/itm_reader.hpp"
#include "formats/capture/firmware/message_events.hpp"
#include "formats/capture/firmware/step_exceptions.hpp"
#include "formats/capture/firmware/vector_table.hpp"

namespace braid::capture {
namespace {

/// Finds which image's vector table each source's core uses, since the cores of one chip run different
/// programs.
class Programs {
public:
    Programs(const std::vector<FirmwareSource>& sources, const Images& images, timeline::Catalog& catalog)
        : images_(images), catalog_(catalog) {
        const auto itms = std::ranges::count_if(sources, &FirmwareSource::is_itm);
        has_one_core_ = itms <= 1 && std::ssize(sources) - itms <= 1;
        for (const Images::Program& program : images.programs()) {
            handlers_.push_back(read_handler_names(program));
        }
    }

    std::shared_ptr<const ExceptionClasses> exceptions_of(const FirmwareSource& source) {
        const std::optional<std::size_t> program = find_program(source.survey.addresses);
        std::shared_ptr<const ExceptionClasses>& classes = classes_[program];
        if (!classes)
            classes = std::make_shared<ExceptionClasses>(
                catalog_, program ? handlers_[*program] : std::vector<std::string>());
        return classes;
    }

private:
    /// The one that holds most of `addresses`, or without any the only one that can be meant.
    std::optional<std::size_t> find_program(const std::vector<std::uint64_t>& addresses) const {
        std::vector<std::size_t> found;
        for (std::size_t index = 0; index < handlers_.size(); ++index) {
            const Images::Program& program = images_.programs()[index];
            const std::size_t held = std::ranges::count_if(
                addresses, [&](std::uint64_t address) { return program.table.find(address - program.bias); });
            if (!handlers_[index].empty() &&
                (addresses.empty() ? has_one_core_ : 2 * held > addresses.size()))
                found.push_back(index);
        }
        return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
    }

    const Images& images_;
    timeline::Catalog& catalog_;
    bool has_one_core_ = false;
    /// By program.
    std::vector<std::vector<std::string>> handlers_;
    std::map<std::optional<std::size_t>, std::shared_ptr<const ExceptionClasses>> classes_;
};

bool measures(const FirmwareSource& source) {
    return source.dating.basis != Dating::Basis::borrowed;
}

}  // namespace

timeline::Streams firmware_streams(const std::vector<FirmwareSource>& sources, const Images& images,
                                   const std::shared_ptr<const void>& owner,
                                   const std::shared_ptr<execution::Trace>& followed, const std::string& name,
                                   formats::Context& context) {
    if (sources.empty()) return {};
    timeline::Catalog& catalog = context.catalog;
    Programs programs(sources, images, catalog);
    const bool has_itm = std::ranges::any_of(sources, &FirmwareSource::is_itm);
    const auto classes = has_itm ? std::make_shared<const ItmClasses>(catalog) : nullptr;
    const auto code_names = has_itm ? std::make_shared<CodeNames>(images) : nullptr;
    // A core that tells of its exceptions twice would have each counted twice.
    const bool itm_has_exceptions = std::ranges::any_of(sources, [](const FirmwareSource& source) {
        return source.survey.has_exceptions && measures(source);
    });

    timeline::Streams streams;
    std::map<std::int32_t, FollowedCore> cores;
    for (const FirmwareSource& source : sources) {
        if (!source.is_itm() && itm_has_exceptions) continue;
        if (source.is_followed) {
            if (measures(source))
                cores[source.unit.cpu] = {source.trace.source.config.protocol,
                                          programs.exceptions_of(source)};
            continue;
        }
        const auto open = [owner, source]() -> std::unique_ptr<MessageReader> {
            if (source.is_itm()) return std::make_unique<ItmReader>(source.trace, source.dating);
            return std::make_unique<EtmExceptionReader>(source.trace, source.dating);
        };
        // Each is a process, so that the watchpoints of two cores are different counters.
        const std::int32_t id = source.trace.source.id.value_or(1);
        const CoreThread thread{id, id, timeline::no_id, catalog.intern(source.unit.name)};
        streams.push_back(message_events({open, thread, name, source.survey.text_ports,
                                          programs.exceptions_of(source), classes, code_names},
                                         context));
    }
    if (followed && !cores.empty()) streams.push_back(step_exceptions(followed, std::move(cores), catalog));
    return streams;
}

}  // namespace braid::capture
