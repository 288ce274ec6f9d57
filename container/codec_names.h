#pragma once

// Users name a codec by a word such as "snappy", and Hadoop's files name it by a Java class.

#include <string>
#include <string_view>

namespace seqfs {

// Returns the class for a name that users type, in any letter case. Throws if there is none.
std::string CodecClassOf(std::string_view name);

// Returns the short name of a supported class.
std::string_view CodecNameOf(std::string_view class_name);

}  // namespace seqfs
