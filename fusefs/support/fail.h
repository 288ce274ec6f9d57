#pragma once

#include "container/base/fail.h"
