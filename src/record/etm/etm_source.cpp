#include "record/etm/etm_source.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "record/etm/etm_recorder.hpp"

namespace braid::record {

EtmSource::EtmSource(EtmRecorder& recorder, std::string folder)
    : recorder_(recorder), folder_(std::move(folder)) {
    recorder_.start(folder_);
}

void EtmSource::drain() {
    recorder_.drain();
}

void EtmSource::before_snapshot() {
    try {
        recorder_.write_snapshot();
    } catch (const Error& error) {
        print_warning(std::string("the snapshot may lack its instruction trace: ") + error.what());
    }
}

void EtmSource::after_snapshot() {
    // The snapshot has its own link to the file. If this one stayed, a later recovery would take it for the
    // latest trace.
    unlink((folder_ + "/etm.data").c_str());
}

void EtmSource::stop() {
    recorder_.finish();
}

std::string EtmSource::summary() const {
    return recorder_.summary();
}

std::vector<std::string> EtmSource::problems() const {
    return recorder_.problems();
}

int EtmSource::write_error() const {
    return recorder_.write_error();
}

}  // namespace braid::record
