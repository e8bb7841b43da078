// The packets that a drain writes of its own: clock samples, breaks and losses.

#include <string.h>

#include "recording/drain.hpp"

namespace braid::recording {

void Drain::record_clock_event(uint16_t id, uint64_t time, const void* fields, size_t size) {
    // The last sample can be later than this one only if the disk refused to start a new trace after a break.
    if (time < ledger_.streams[clock_stream].end_time) return;
    auto* event = reinterpret_cast<unsigned char*>(ledger_.text);
    braid_put_header_(event, id, time);
    memcpy(event + BRAID_HEADER_SIZE_, fields, size);
    Transaction transaction(ledger_);
    files_.append({.stream = clock_stream, .begin_time = time, .end_time = time}, event,
                  static_cast<uint32_t>(BRAID_HEADER_SIZE_ + size), transaction);
}

void Drain::record_sample(const clock::Sample& sample) {
    record_clock_event(clock_event, sample.counter, &sample.monotonic_raw,
                       sizeof sample - sizeof sample.counter);
    ledger_.recorded = sample;
}

void Drain::record_disturbance(const clock::Sample& now, const clock::Disturbance& disturbance) {
    // A clock whose stated frequency is wrong drifts all the time, and is marked once.
    const bool continues = disturbance.drifts && ledger_.drifted_at &&
                           now.monotonic_raw - ledger_.drifted_at < clock::one_second;
    if (disturbance.drifts) ledger_.drifted_at = now.monotonic_raw;
    if (continues) return;
    ++ledger_.disturbances;
    record_clock_event(clock_break_event, now.counter, disturbance.reason, strlen(disturbance.reason) + 1);
}

bool Drain::record_loss(PacketHeader header, uint64_t count, Aligned64& tally, uint64_t new_tally) {
    Ledger::Stream& stream = ledger_.streams[loss_stream];
    header.stream = loss_stream;
    header.begin_time = header.end_time =
        larger<uint64_t>(header.begin_time, larger<uint64_t>(stream.end_time, ledger_.earliest_time));
    Transaction transaction(ledger_);
    // CTF readers take the loss as the difference between two packets' counts, so the stream must start with
    // a packet that says zero.
    if (stream.size == 0 && !files_.append(header, nullptr, 0, transaction)) return false;
    header.discarded = count;
    transaction.add(ledger_.lost, count);
    transaction.set(tally, new_tally);
    return files_.append(header, nullptr, 0, transaction);
}

void Drain::record_losses(uint64_t now) {
    const Header& header = pool_.header();
    const uint32_t used = smaller(header.losses_used.load(), loss_slots - 1);
    for (uint32_t place = 0; place <= used; ++place) {
        const uint32_t slot = place == used ? loss_slots - 1 : place;
        const Loss& loss = header.losses[slot];
        const uint32_t count = loss.count.load();
        const uint32_t fresh = count - static_cast<uint32_t>(ledger_.losses_seen[slot]);
        if (fresh == 0) continue;
        uint64_t time = uint64_t{loss.time_high.load()} << 32 | loss.time_low.load();
        if (time == 0 || time > smaller<uint64_t>(now, INT64_MAX))
            time = time != 0 && clock_ ? now : smaller<uint64_t>(now, ledger_.latest_time);
        record_loss({.begin_time = time, .process = loss.process, .thread = loss.thread}, fresh,
                    ledger_.losses_seen[slot], count);
    }
    if (ledger_.unreported)
        record_loss({.begin_time = ledger_.latest_time}, ledger_.unreported, ledger_.unreported, 0);
}

const char* Drain::uncounted_loss() const {
    if (ledger_.damaged_chunks)
        return "the program overwrote parts of braid's buffer, so more events may be missing than were "
               "counted";
    static_assert(most_descriptions == 16384 && description_space == 2 << 20);
    return pool_.header().refused_descriptions.load()
               ? "the program has more than 16,384 kinds of event, or 2.00 MiB of their descriptions, and "
                 "some were left off; choose fewer with -e"
               : nullptr;
}

}  // namespace braid::recording
