// Joins sites to providers by name, since either may be in a library that comes and goes.

#include <lttng/braid/provider.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recording/lttng_records.hpp"

namespace braid::lttng {
namespace {

using recording::ComposedDescription;
using recording::LttngRecord;

/// A provider's event. Sites look through these without a lock, even in a signal handler, so one is never
/// freed and refers to nothing in its provider but `write`.
struct Offer {
    Offer* next;
    /// Null while the provider is unloaded.
    void (*write)();
    char* signature;
    ComposedDescription description;
};

constexpr size_t bucket_count = 256;
Offer* buckets[bucket_count];
/// Rises whenever a provider comes or goes.
uint32_t changes;
/// Whether any site was settled since sites were last reset.
uint32_t settled;

template <typename Word>
Word load(const Word& word) {
    return __atomic_load_n(&word, __ATOMIC_SEQ_CST);
}

Offer*& bucket_of(const char* name) {
    size_t hash = 0;
    for (; *name; ++name) {
        hash = hash * 31 + static_cast<unsigned char>(*name);
    }
    return buckets[hash % bucket_count];
}

/// A site that is being settled now either sees `changes` move, or has set `settled` in time.
void announce_change() {
    __atomic_add_fetch(&changes, 1, __ATOMIC_SEQ_CST);
    if (__atomic_exchange_n(&settled, 0, __ATOMIC_SEQ_CST)) braid_2_reset_sites();
}

LttngRecord trusted_record(const void* place) {
    LttngRecord record;
    if (place) record.open(static_cast<const unsigned char*>(place), SIZE_MAX);
    return record;
}

/// So that loading a library again and again takes no more memory.
Offer* find_withdrawn(const ComposedDescription& description, const char* signature) {
    for (Offer* offer = load(bucket_of(description.name)); offer; offer = offer->next) {
        if (!load(offer->write) && strcmp(offer->signature, signature) == 0 &&
            offer->description.size == description.size &&
            memcmp(offer->description.bytes, description.bytes, description.size) == 0) {
            return offer;
        }
    }
    return nullptr;
}

Offer* add_offer(const ComposedDescription& description, const char* signature) {
    const size_t signature_size = strlen(signature) + 1;
    auto* offer = static_cast<Offer*>(malloc(sizeof(Offer) + signature_size));
    if (!offer) return nullptr;
    Offer*& bucket = bucket_of(description.name);
    *offer = {load(bucket), nullptr, static_cast<char*>(memcpy(offer + 1, signature, signature_size)),
              description};
    __atomic_store_n(&bucket, offer, __ATOMIC_SEQ_CST);
    return offer;
}

/// A header's `bool` is spelled `_Bool` when it is compiled as C.
bool same_signature(const char* left, const char* right) {
    for (; *left && *right; ++left, ++right) {
        if (*left == *right) continue;
        const char*& longer = *left == '_' ? left : right;
        if (strncmp(longer, "_Bool", 5) != 0 || (*left != 'b' && *right != 'b')) return false;
        ++longer;
    }
    return *left == *right;
}

unsigned settle(braid_lttng_site& site) {
    bool mismatched = false;
    for (const Offer* offer = load(bucket_of(site.name)); offer; offer = offer->next) {
        const ComposedDescription& description = offer->description;
        void (*const write)() = load(offer->write);
        if (!write || strcmp(description.name, site.name) != 0) continue;
        mismatched = !same_signature(offer->signature, site.signature);
        if (mismatched) continue;
        __atomic_store_n(&site.write, write, __ATOMIC_RELAXED);
        return braid_2_resolve(&site.site, site.module, description.fields, description.name,
                               description.numbers, description.number_count);
    }
    if (mismatched) {
        dprintf(2, "braid: %s stays off: its provider takes other arguments; build both from one header\n",
                site.name);
    }
    return braid_2_resolve(&site.site, site.module, nullptr, site.name, nullptr, 0);
}

}  // namespace
}  // namespace braid::lttng

using namespace braid::lttng;

unsigned braid_lttng_1_resolve(braid_lttng_site* site) {
    for (;;) {
        const uint32_t before = load(changes);
        const unsigned state = settle(*site);
        __atomic_store_n(&settled, 1, __ATOMIC_SEQ_CST);
        if (before == load(changes)) return state;
    }
}

// The loader's lock keeps these two from running at once.

void* braid_lttng_1_provide(const void* event, const braid_lttng_class* of, const void* level) {
    LttngRecord enumerations[braid::recording::most_fields];
    size_t count = 0;
    for (; of->enumerations[count]; ++count) {
        enumerations[count] = trusted_record(*of->enumerations[count]);
    }
    const ComposedDescription description = compose_description(
        trusted_record(event), trusted_record(of->record), trusted_record(level), enumerations, count);
    if (!description.bytes) return nullptr;

    Offer* offer = find_withdrawn(description, of->signature);
    if (!offer) offer = add_offer(description, of->signature);
    if (!offer || offer->description.bytes != description.bytes) free(description.bytes);
    if (!offer) return nullptr;
    __atomic_store_n(&offer->write, of->write, __ATOMIC_SEQ_CST);
    announce_change();
    return offer;
}

void braid_lttng_1_withdraw(void* provided) {
    if (!provided) return;
    __atomic_store_n(&static_cast<Offer*>(provided)->write, nullptr, __ATOMIC_SEQ_CST);
    announce_change();
}

void braid_lttng_1_put_padded(unsigned char* place, const void* text, size_t size) {
    const size_t length = text ? strnlen(static_cast<const char*>(text), size) : 0;
    braid_2_put_items(place, text, length);
    if (length < size) braid_2_put_items(place + length, nullptr, size - length);
}
