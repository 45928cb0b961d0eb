// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
