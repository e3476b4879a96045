#pragma once

#include <map>
#include <vector>

namespace reprise::source {

/// A stable sort that computes each item's key once.
template <typename Item, typename Key>
void sort_by(std::vector<Item>& items, const Key& key) {
  std::multimap<decltype(key(items[0])), Item> sorted;
  for (Item& item : items) {
    auto place = key(item);
    sorted.emplace(std::move(place), std::move(item));
  }
  items.clear();
  for (auto& [place, item] : sorted) items.push_back(std::move(item));
}

}  // namespace reprise::source
