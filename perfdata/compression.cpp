#include "perfdata/compression.h"

#include <stdexcept>

#include "perfdata/layout.h"

namespace jitprof::perfdata {
namespace {

/// What one COMPRESSED record holds. Even bytes that do not shrink then fit in a record.
constexpr size_t kChunkSize = 60 * 1024;
/// perf unpacks each record into a buffer of the size that the feature states.
constexpr uint32_t kStatedBufferSize = 64 * 1024;
constexpr uint32_t kZstdType = 1;
/// Several times the largest record.
constexpr size_t kBlockSize = 256 * 1024;

}  // namespace

Compressor::Compressor(int level)
    : context_(ZSTD_createCCtx(), ZSTD_freeCCtx), level_(level), packed_(kMaxRecordSize - kRecordHeaderSize) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
}

void Compressor::compress(Bytes records, Encoder& out) {
  while (!records.empty()) {
    ZSTD_inBuffer input{.src = records.data(), .size = std::min(records.size(), kChunkSize), .pos = 0};
    ZSTD_outBuffer output{.dst = packed_.data(), .size = packed_.size(), .pos = 0};
    if (const size_t left = ZSTD_compressStream2(context_.get(), &output, &input, ZSTD_e_flush); left != 0) {
      throw std::runtime_error(std::string("cannot compress: ") + ZSTD_getErrorName(left));
    }
    // Not padded: perf takes all of the record's body for the stream.
    const RecordFrame frame(out, kCompressedRecord, 0, 1);
    out.bytes(Bytes(packed_).first(output.pos));
    records = records.subspan(input.size);
    bytes_in_ += input.size;
    bytes_out_ += output.pos;
  }
}

std::vector<uint8_t> Compressor::feature(std::endian order) const {
  constexpr uint32_t kVersion = 0;
  const uint32_t ratio = bytes_out_ == 0 ? 1 : (bytes_in_ + bytes_out_ / 2) / bytes_out_;
  Encoder out(order);
  for (const uint32_t word : {kVersion, kZstdType, static_cast<uint32_t>(level_), ratio, kStatedBufferSize}) {
    out.u32(word);
  }
  return {out.view().begin(), out.view().end()};
}

Decompressor::Decompressor() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

const char* Decompressor::unpack(Bytes& unread) {
  if (unread.size() > UINT16_MAX) return "it holds a record that is too long";
  if (!block_ || used_ == block_->size()) {
    auto next = std::make_shared<std::vector<uint8_t>>(kBlockSize);
    std::ranges::copy(unread, next->begin());
    block_ = std::move(next);
    used_ = unread.size();
  }
  ZSTD_outBuffer output{.dst = block_->data(), .size = block_->size(), .pos = used_};
  const size_t result = ZSTD_decompressStream(context_.get(), &output, &input_);
  if (ZSTD_isError(result)) return ZSTD_getErrorName(result);
  unread = Bytes(*block_).first(output.pos).subspan(used_ - unread.size());
  used_ = output.pos;
  output_was_full_ = output.pos == output.size;
  return nullptr;
}

}  // namespace jitprof::perfdata
