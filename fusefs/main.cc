#include <malloc.h>

#include <csignal>
#include <cstring>
#include <exception>
#include <span>

#include "container/location.h"
#include "fusefs/command_line.h"
#include "fusefs/support/units.h"
#include "fusefs/terminal/messages.h"

// The build offers the program only the library's public headers. If the library's source folder
// came within reach, its private headers would too.
#if __has_include("container/CMakeLists.txt")
#error "the include path of the program reaches the private headers of container/"
#endif

int main(int argc, char** argv) {
  seqfs::ReportToStderr();
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  // By default a freed buffer of 128 KiB goes back to the kernel, and faulting it in again for the
  // next file takes as long as all the rest of reading that.
  mallopt(M_MMAP_THRESHOLD, 6 * seqfs::kMiB);
  mallopt(M_TRIM_THRESHOLD, 12 * seqfs::kMiB);
  try {
    std::vector<std::string> words(argv + 1, argv + argc);
    // Every user can read a process's arguments.
    for (char* word : std::span(argv, argc)) {
      std::strncpy(word, seqfs::WithoutSecrets(word).c_str(), std::strlen(word));
    }
    return static_cast<int>(seqfs::RunCommandLine(std::move(words)));
  } catch (const std::exception& failure) {
    return static_cast<int>(seqfs::Report(failure));
  }
}
