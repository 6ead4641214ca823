#pragma once

// perf's compression: one zstd stream, cut into COMPRESSED records with no regard for the records within it.

#include <zstd.h>

#include <memory>
#include <vector>

#include "base/encoder.h"

namespace jitprof::perfdata {

class Compressor {
 public:
  explicit Compressor(int level);

  /// Appends COMPRESSED records that hold all of `records`.
  void compress(Bytes records, Encoder& out);
  /// The content of the COMPRESSED feature.
  std::vector<uint8_t> feature(std::endian order) const;

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_;
  int level_;
  std::vector<uint8_t> packed_;
  uint64_t bytes_in_ = 0;
  uint64_t bytes_out_ = 0;
};

/// Unpacks a block at a time, so memory does not depend on what a chunk expands to.
class Decompressor {
 public:
  Decompressor();

  /// Takes the next piece of the stream, once has_more() is false.
  void feed(Bytes chunk) { input_ = {.src = chunk.data(), .size = chunk.size(), .pos = 0}; }
  bool has_more() const { return input_.pos < input_.size || output_was_full_; }

  /// Extends `unread`, the end of what was unpacked so far, with more. It may move to a new block.
  /// Returns null, or the reason why the stream is damaged.
  const char* unpack(Bytes& unread);

  /// Holding this keeps the bytes of the latest unpack() in place.
  const std::shared_ptr<std::vector<uint8_t>>& block() const { return block_; }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_;
  ZSTD_inBuffer input_{};
  bool output_was_full_ = false;
  std::shared_ptr<std::vector<uint8_t>> block_;
  size_t used_ = 0;
};

}  // namespace jitprof::perfdata
