#include "container/catalog/cursor.h"

#include <algorithm>
#include <string>

namespace seqfs {
namespace {

class MergeCursor final : public Cursor {
 public:
  explicit MergeCursor(Cursors sources) : sources_(std::move(sources)) {
    for (size_t i = 0; i < sources_.size(); ++i) taken_.push_back(i);
  }

  bool Next() override {
    const auto comes_later = [this](size_t a, size_t b) {
      const int order = sources_[a]->key().compare(sources_[b]->key());
      return order != 0 ? order > 0 : a > b;
    };
    for (const size_t source : taken_) {
      if (!sources_[source]->Next()) continue;
      heap_.push_back(source);
      std::push_heap(heap_.begin(), heap_.end(), comes_later);
    }
    taken_.clear();
    if (heap_.empty()) return false;
    std::pop_heap(heap_.begin(), heap_.end(), comes_later);
    const size_t source = heap_.back();
    heap_.pop_back();
    taken_.push_back(source);
    SetRow(sources_[source]->key(), sources_[source]->value());
    return true;
  }

 private:
  Cursors sources_;
  std::vector<size_t> heap_;
  std::vector<size_t> taken_;  // Sources to advance before the next row is chosen.
};

class OverlayCursor final : public Cursor {
 public:
  OverlayCursor(std::unique_ptr<Cursor> all, Removals removals)
      : all_(std::move(all)), removals_(removals) {}

  bool Next() override {
    while (all_->Next()) {
      if (has_previous_ && all_->key() == previous_) continue;
      has_previous_ = true;
      previous_ = all_->key();
      if (all_->value().empty() && removals_ == Removals::kDrop) continue;
      SetRow(all_->key(), all_->value());
      return true;
    }
    return false;
  }

 private:
  std::unique_ptr<Cursor> all_;
  Removals removals_;
  bool has_previous_ = false;
  std::string previous_;
};

}  // namespace

std::unique_ptr<Cursor> Merge(Cursors sources) {
  if (sources.size() == 1) return std::move(sources[0]);
  return std::make_unique<MergeCursor>(std::move(sources));
}

std::unique_ptr<Cursor> Overlay(Cursors newest_first, Removals removals) {
  return std::make_unique<OverlayCursor>(Merge(std::move(newest_first)), removals);
}

}  // namespace seqfs
