#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "fuzz/target.hpp"

namespace braid::fuzz {
namespace {

constexpr int rounds = 200;

/// Plain remainders, because the standard's distributions differ between libraries.
void mutate(std::string& bytes, std::mt19937& random) {
    if (bytes.empty()) return;
    const std::size_t place = random() % bytes.size();
    const std::size_t size = std::min<std::size_t>(1U << random() % 4, bytes.size() - place);
    const auto choice = random() % 8;
    if (choice == 0) bytes.resize(place);
    if (choice == 1) bytes.erase(place, size);
    if (choice == 2) bytes.insert(random() % bytes.size(), bytes.substr(place, size * 8));
    if (choice == 3) bytes.replace(place, size, size, '\0');
    if (choice == 4) bytes.replace(place, size, size, '\xff');
    if (choice == 5) bytes[place] = static_cast<char>(random());
    if (choice > 5) bytes[place] ^= static_cast<char>(1 << random() % 8);
}

class Parser : public testing::TestWithParam<const Target*> {};

TEST_P(Parser, AcceptsItsSeedsAndSurvivesTheirMutations) {
    const Target& target = *GetParam();
    const Seeds seeds = target.seeds();
    ASSERT_FALSE(seeds.empty());
    for (const std::string& seed : seeds) {
        ASSERT_NO_THROW(target.run(as_bytes(seed))) << "seed " << &seed - seeds.data();
    }
    std::mt19937 random(1);
    for (int round = 0; round < rounds; ++round) {
        std::string mutant = seeds[round % seeds.size()];
        for (int count = 0; count <= round % 5; ++count) {
            mutate(mutant, random);
        }
        // A copy of the exact size, so that a sanitizer sees any read past its end.
        const std::vector<std::uint8_t> input(mutant.begin(), mutant.end());
        ASSERT_NO_THROW(target.accepts(input)) << "round " << round;
    }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Parser, testing::ValuesIn(Target::all()), [](const auto& instance) {
    std::string name = instance.param->name;
    std::ranges::replace(name, '-', '_');
    return name;
});

}  // namespace
}  // namespace braid::fuzz
