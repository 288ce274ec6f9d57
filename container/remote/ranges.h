#pragma once

// Reading by HTTP's own range requests, as web servers and S3 take them.

#include "container/remote/http_client.h"
#include "container/remote/service.h"

namespace seqfs {

// Asks for the first byte. Unlike HEAD, this works with a signed URL, shows whether the server
// takes ranges, and brings the text of an error.
void AskForStatus(Request& request);
// Empty if the reply is an error.
std::optional<Object> StatusIn(const Reply& reply);

void AskForRange(Request& request, const Object& object, Span span);
// Whether the body is exactly that span of that object. False if the reply is an error that does
// not mean a replacement.
bool HoldsRange(const Reply& reply, const Object& object, Span span);

}  // namespace seqfs
