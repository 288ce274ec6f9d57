#pragma once

// Whether the parts on disk are those of one state of the container.

#include "container/open/findings.h"
#include "container/parts/survey.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

struct Fit {
  bool is_exact = true;   // The parts are the manifest's, and no others.
  bool is_intact = true;  // All that the manifest describes is still there, if perhaps cut short.
  std::vector<std::string> cuts;
  std::vector<std::string> losses;  // Parts of ours that are gone since the last commit.
};

// With `by_stamp`, a part that has been written to or copied since is not exactly the same.
Fit FitOf(const Manifest& manifest, const Survey& survey, const ContainerFiles& files,
          bool by_stamp = false);

// Reports the parts that seqfs has written for another state of this folder, or for another folder.
// If the manifest's own state is all there, they are taken out of `survey`, so that it is shown.
void NoteStrangers(const Manifest& manifest, Survey& survey, const ContainerFiles& files,
                   Findings& findings);

// Reports it if the parts in `folder`, which no manifest describes, are not those of one commit.
void NoteIncompleteCopy(const std::string& folder, const Survey& survey, const Layout& layout,
                        Findings& findings);

}  // namespace seqfs
