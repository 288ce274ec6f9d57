#include "container/base/hash.h"

#include <sys/random.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "container/base/fail.h"

namespace seqfs {

uint64_t Hash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.empty() ? "" : bytes.data(), bytes.size(), seed);
}

uint64_t RandomNumber() {
  uint64_t number = 0;
  if (getentropy(&number, sizeof number) != 0) FailSystem("getentropy", "get random bytes");
  return number;
}

}  // namespace seqfs
