#pragma once

#include "symbols/frame.h"

namespace jitprof::profile {

/// What a frame says of whether its thread is idle. A stack's are joined with |.
uint8_t idle_signs_of(const symbols::Frame& frame);

/// Whether a stack with these signs is a wait for work: in a known pool, or in a JVM's thread that runs no Java code.
bool is_idle(uint8_t signs);

}  // namespace jitprof::profile
