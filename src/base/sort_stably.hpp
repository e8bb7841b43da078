#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace braid {

/// Sorts by an integer key, and keeps equal items in order. libstdc++ 12's `std::stable_sort` uses a
/// deprecated function, which Clang 19 reports.
template <class Item, class Key>
void sort_stably(std::vector<Item>& items, Key key) {
    std::vector<std::pair<std::decay_t<std::invoke_result_t<Key, const Item&>>, std::size_t>> order;
    order.reserve(items.size());
    for (const Item& item : items) {
        order.emplace_back(std::invoke(key, item), order.size());
    }
    std::sort(order.begin(), order.end());
    std::vector<Item> sorted;
    sorted.reserve(items.size());
    for (const auto& place : order) {
        sorted.push_back(std::move(items[place.second]));
    }
    items = std::move(sorted);
}

}  // namespace braid
