#pragma once

#include "browser/cells.h"
#include "browser/outline.h"

namespace jitprof::browser {

/// A heading, then a line for each of `entries`. Where `width` is short, the columns that say least give way.
/// `shows_folds` adds + and - for what can be opened and closed.
std::vector<ScreenLine> lines_of(const History& history, const Choices& choices, const Outline& outline,
                                 std::span<const Entry> entries, size_t width, bool shows_folds);

/// All cells of an entry, uncut.
std::string whole_label_of(const History& history, const Choices& choices, const Entry& entry);

/// "Samples: N of event 'NAME'", and what else narrows the view.
std::string title_of(const History& history, const Choices& choices);

}  // namespace jitprof::browser
