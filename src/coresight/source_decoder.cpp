#include "coresight/source_decoder.hpp"

#include <braid/error.hpp>

namespace braid::coresight {

SourceTable::SourceTable(const Layout& layout) : sources_(layout.sources) {
    if (layout.framing == Framing::none) {
        if (sources_.size() != 1) throw Error("a capture without frames holds exactly one source");
        only_source_ = sources_[0].id.value_or(0);
    }
    for (const Source& source : sources_) {
        source.config.check_supported();
        if (source.id >= source_limit)
            throw Error("trace ID " + std::to_string(*source.id) + " is above 127");
        const Source*& slot = source.id ? listed_[*source.id] : any_;
        if (slot != nullptr) {
            throw Error(source.id ? "two sources have trace ID " + std::to_string(*source.id)
                                  : "only one source may go without a trace ID");
        }
        slot = &source;
    }
}

std::unique_ptr<SourceDecoder> SourceTable::make_decoder(std::size_t id, Depth depth) const {
    if (find(id) == nullptr) return nullptr;
    Source source = *find(id);
    source.id = static_cast<std::uint8_t>(id);
    switch (source.config.protocol) {
        case Protocol::etm3:
            return make_etm3_decoder(source, depth);
        case Protocol::ptm:
            return make_ptm_decoder(source, depth);
        case Protocol::stm:
            return make_stm_decoder(source, depth);
        case Protocol::itm:
            return make_itm_decoder(source, depth);
        default:
            return make_etm4_decoder(source, depth);
    }
}

}  // namespace braid::coresight
