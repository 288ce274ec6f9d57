#pragma once

#include <sys/stat.h>

#include "container/base/attributes.h"

namespace seqfs {

Attributes AttributesOf(const struct stat& status);

}  // namespace seqfs
