#include "coresight/frames/alignment.hpp"

#include <climits>

#include "coresight/frames/kernel.hpp"

namespace braid::coresight {
namespace {

/// How unlike a formatter's output `frames` is. Read an odd number of bytes off, data turns into a crowd of
/// IDs. Read an even number off, the auxiliary bytes turn into data, and data into auxiliary bytes.
int strangeness(Bytes frames, SourceSet known) {
    int cost = 0;
    int source = -1;
    for (; frames.size() >= frame_size; frames = frames.subspan(frame_size)) {
        for (std::size_t place = 0; place < frame_size; place += 2) {
            const bool auxiliary = frames[15] >> place / 2 & 1;
            int owner = source;
            if (frames[place] & 1) {
                const unsigned id = frames[place] >> 1;
                if (id >= first_reserved_id && id != trigger_id) cost += 16;
                if (id != 0 && !known[id]) cost += 16;
                known.set(id);
                // A delayed change needs a byte to delay it by, and something to change from.
                if (auxiliary && (place == 14 || source == 0)) cost += 4;
                // A formatter that was idle resumes at the start of a frame.
                if (place == 0 && id != 0 && !auxiliary) cost -= 1;
                source = static_cast<int>(id);
                if (!auxiliary) owner = source;
            } else if (source == 0 && (frames[place] != 0 || auxiliary)) {
                cost += 2;
            }
            if (place != 14 && owner == 0 && frames[place + 1] != 0) cost += 2;
        }
    }
    return cost;
}

std::size_t least_strange_start(Bytes window, const SourceSet& known, int cost_of_moving) {
    std::size_t best = 0;
    int lowest = INT_MAX;
    // Every candidate is judged on the same number of frames, unless that leaves none.
    const std::size_t length = std::max(window.size() / frame_size, std::size_t{2}) * frame_size - frame_size;
    for (std::size_t skip = 0; skip < frame_size && skip + length <= window.size(); ++skip) {
        const int cost = strangeness(window.subspan(skip, length), known) + (skip != 0 ? cost_of_moving : 0);
        if (cost < lowest) {
            lowest = cost;
            best = skip;
        }
    }
    return best;
}

/// Leaves out an ID that appears only at the start, where the damage that prompted the search lies.
SourceSet established_ids(Bytes frames) {
    SourceSet ids;
    for (std::size_t place = 3 * frame_size; place < frames.size(); place += 2) {
        if (frames[place] & 1 && frames[place] >> 1 < first_reserved_id) ids.set(frames[place] >> 1);
    }
    return ids;
}

}  // namespace

bool names_other_id(const std::uint8_t* frame, const SourceSet& known) {
    for (std::size_t place = 0; place < frame_size; place += 2) {
        if (frame[place] & 1 && frame[place] != 1 && !known[frame[place] >> 1]) return true;
    }
    return false;
}

bool resumes_late(const std::uint8_t* frame) {
    if (frame[0] > 1) return !(frame[0] & 1);
    for (std::size_t place = 1; place < frame_size - 1; ++place) {
        if (frame[place] > 1) return true;
    }
    return false;
}

std::size_t find_frame_start(Bytes window, SourceSet& known) {
    const bool is_first = known.none();
    // Once the stream is running, a move must be clearly better.
    const std::size_t start = least_strange_start(window, known, is_first ? 0 : 16);
    known |= established_ids(window.subspan(start));
    if (!is_first || window.size() < alignment_window || !names_other_id(&window[start], known)) return start;
    // The stream slipped soon after it began, so judge its first frames alone.
    const std::size_t early = least_strange_start(window.first(3 * frame_size), known, 0);
    return names_other_id(&window[early], known) ? start : early;
}

}  // namespace braid::coresight
