#include "container/base/abandonment.h"

#include <utility>

namespace seqfs {
namespace {

thread_local const AbandonmentCheck* current_check = nullptr;

}  // namespace

AbandonmentCheck::AbandonmentCheck(std::function<bool()> is_abandoned)
    : is_abandoned_(std::move(is_abandoned)), outer_(std::exchange(current_check, this)) {}

AbandonmentCheck::~AbandonmentCheck() { current_check = outer_; }

bool AbandonmentCheck::IsAbandoned() {
  return current_check != nullptr && current_check->is_abandoned_();
}

}  // namespace seqfs
