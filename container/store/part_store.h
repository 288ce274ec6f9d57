#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "container/snapshot/snapshot.h"
#include "container/store/intent_builder.h"

namespace seqfs {

struct PublishOptions {
  bool compacts = false;
  bool sets_damage_aside = false;  // Files that are too damaged to be parts go to the kept folder.
  // The uncommitted states whose files must survive if staging has to start again.
  std::vector<const Manifest*> keep{};
  // For a writer that goes on during the commit: drafts a journal that builds on the new manifest,
  // and returns its path. If this is empty, the commit leaves no journal.
  std::function<std::string(const Manifest&)> draft_journal{};
};

// A commit that is staged, and lacks only its commit point.
struct Publication {
  // The new state, as it can be read before, while and after the intent is carried out.
  [[nodiscard]] std::shared_ptr<Snapshot> Preview() const;

  std::shared_ptr<Snapshot> snapshot;  // Valid once the intent has been carried out.
  Intent intent;
  std::vector<std::string> notes;  // To log once it has.
  bool removes = false;            // Whether any name or record goes.
};

// The parts that Hadoop sees, and the manifest that describes them. They change only through an
// intent. The caller has the container's lock. One thread at a time.
class PartStore {
 public:
  // `committed` is empty if seqfs has not committed to the container yet.
  PartStore(Layout layout, std::optional<Manifest> committed)
      : layout_(std::move(layout)), committed_(std::move(committed)) {}

  [[nodiscard]] const std::optional<Manifest>& committed() const { return committed_; }

  // Stages all that is needed for Hadoop to see exactly the files of `staged`, and drafts the
  // intent. Throws if a part has changed since `staged` was read. Nothing that Hadoop sees changes.
  [[nodiscard]] Publication Prepare(const Snapshot& staged, const PublishOptions& options) const;
  // Passes the commit point. A failure leaves the rest to whoever opens the container next.
  void Publish(const Publication& publication);

  // The same two for steps that leave the manifest as it is.
  [[nodiscard]] Intent PrepareSteps(const std::function<void(IntentBuilder&)>& add_steps) const;
  void TakeSteps(const Intent& intent) const;

 private:
  [[nodiscard]] Lineage lineage() const { return committed_ ? committed_->lineage : Lineage(); }

  const Layout layout_;
  std::optional<Manifest> committed_;
};

}  // namespace seqfs
