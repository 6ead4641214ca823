#pragma once

// Two sides of a change in one profile, for the table and the page that compare them.

#include <array>

#include "profile/profile.h"

namespace jitprof::report {

inline constexpr std::array<const char*, 2> kComparedSides = {"Before", "After"};

struct Comparison {
  struct Side {
    std::string source;     ///< what the user calls it
    profile::Amount whole;  ///< whatever the filters left out
    std::string quality;    ///< as quality_text() gives it, if the profile's frames are all of the recording's
  };

  std::array<Side, 2> sides;
  /// It has one event, and a tally's thread is its side. Frames have no signature, library or line.
  profile::Profile profile{.threads = {{.name = kComparedSides[0]}, {.name = kComparedSides[1]}}};
  /// A weight of 1 in the event's unit. One operation of a benchmark can take less than a nanosecond.
  double weight_unit = 1;
  /// A sentence on what may be concluded.
  std::string caveat;
};

enum class Presence : uint8_t { kBothOrUnknown, kAdded, kRemoved };

/// Empty for kBothOrUnknown.
std::string_view name_of(Presence presence);

struct MethodChange {
  std::string_view name;
  std::array<profile::Amount, 2> self;
  std::array<profile::Amount, 2> total;
  Presence presence = Presence::kBothOrUnknown;
};

/// The methods that either side has on a stack.
std::vector<MethodChange> method_changes(const Comparison& comparison);

}  // namespace jitprof::report
