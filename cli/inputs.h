#pragma once

// From the words that name recordings to their files.

#include <string>
#include <vector>

namespace jitprof::cli {

/// Each word is a file, "-", a folder that is searched with its subfolders, or a pattern of the shell.
/// Gives each file once, and leaves out the recordings' own folders. Throws Error if a word leads to none.
std::vector<std::string> recording_paths(const std::vector<std::string>& words);

/// Whether a word is one that the shell may have made of a pattern for recordings.
bool names_recordings(const std::string& word);

}  // namespace jitprof::cli
