#pragma once

// Public perf.data and jitdump files from other projects, which lie outside the source tree.

#include "base/file.h"
#include "base/text.h"
#include "tests/support/shell.h"

namespace jitprof::test {

inline constexpr const char* kNoCorpus = "no corpus; set JITPROF_CORPUS";

inline std::string corpus_path(std::string_view name) {
  return setting("JITPROF_CORPUS", source_path("../shared/corpus")) + "/" + std::string(name);
}

inline bool has_corpus() { return read_file(corpus_path("samples.tsv")).has_value(); }

struct CorpusRecording {
  std::string path;
  size_t samples = 0;
};

inline std::vector<CorpusRecording> corpus_recordings() {
  const std::string table = read_file(corpus_path("samples.tsv")).value_or("");
  std::vector<CorpusRecording> recordings;
  for (const std::string_view line : split(table, "\r\n")) {
    const std::vector<std::string_view> cells = split(line, "\t");
    if (cells.at(0) != "path") recordings.push_back({corpus_path(cells[0]), std::stoul(std::string(cells.at(1)))});
  }
  return recordings;
}

}  // namespace jitprof::test
