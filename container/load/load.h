#pragma once

// The three ways in which a load reaches its container. Each returns the number of records.

#include "container/load/loaded_parts.h"
#include "container/parts/layout.h"

namespace seqfs {

// The input of a load, and what the user has asked for.
class LoadRequest {
 public:
  LoadRequest(const std::string& source, const LoadRecordsOptions& options);

  [[nodiscard]] const TaskOptions& task() const { return options_.task; }
  // The header and the part size for a container that has no part yet.
  [[nodiscard]] Header NewModel();
  [[nodiscard]] uint64_t NewPartSize() const;
  // Throws unless the records can be added to these parts.
  void CheckFits(const Layout& layout, const Manifest& manifest) const;
  // Uses the input up.
  void Write(LoadedParts& parts, LoadTarget target);

 private:
  const LoadRecordsOptions& options_;
  const ClassNames asked_;
  LineReader lines_;
};

// For a path at which there is nothing, or only an empty file or folder.
uint64_t LoadIntoNew(const std::string& path, LoadRequest& request);

// Adds a part or a tail to a container that has no catalog, without reading its records. If that is
// not possible, it returns nothing and has used no input.
std::optional<uint64_t> TryToLoadBeside(const Layout& layout, LoadRequest& request);

// Gives the records names in the catalog, and commits them.
uint64_t LoadThroughCatalog(const Layout& layout, LoadRequest& request);

}  // namespace seqfs
