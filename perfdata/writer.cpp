#include "perfdata/writer.h"

#include "base/error.h"
#include "base/file.h"
#include "perfdata/attr.h"
#include "perfdata/compression.h"
#include "perfdata/feature_sections.h"
#include "perfdata/layout.h"
#include "perfdata/record_encoder.h"

namespace jitprof::perfdata {
namespace {

constexpr size_t kCheckpointBytes = 1 << 20;
constexpr std::array<uint8_t, kFeatureMapSize> kNoFeatures{};

}  // namespace

Writer::Writer(const Descriptor& file, std::string path, Metadata metadata, int compression_level)
    : file_(file),
      path_(std::move(path)),
      metadata_(std::move(metadata)),
      compressor_(compression_level > 0 ? std::make_unique<Compressor>(compression_level) : nullptr),
      waiting_(metadata_.order),
      attr_size_(encoded_attr_size(metadata_.events)) {
  Encoder start(metadata_.order);
  start.zeros(kFileHeaderSize);
  for (const Event& event : metadata_.events) {
    for (const uint64_t id : event.ids) start.u64(id);
  }
  attrs_offset_ = start.size();
  Section ids{.offset = kFileHeaderSize};
  for (const Event& event : metadata_.events) {
    ids = {.offset = ids.offset + ids.size, .size = event.ids.size() * sizeof(uint64_t)};
    encode_attr(start, event, attr_size_);
    ids.write(start);
  }
  data_offset_ = file_size_ = start.size();
  write_bytes(file_, path_, start.view(), 0);
  // perf takes a file with no records for one that was never finished.
  encode_finished_round(waiting_);
  checkpoint();
}

Writer::~Writer() = default;

void Writer::append(Bytes records) {
  Encoder& buffer = compressor_ ? uncompressed_ : waiting_;
  buffer.bytes(records);
  // Large features would otherwise be most of what is written.
  const uint64_t feature_bytes = file_size_ - data_offset_ - data_size_;
  if (buffer.size() >= std::max(kCheckpointBytes, 4 * feature_bytes)) checkpoint();
}

void Writer::checkpoint() {
  if (compressor_) {
    compressor_->compress(uncompressed_.view(), waiting_);
    uncompressed_.clear();
  }
  const size_t record_bytes = waiting_.size();
  const Encoder feature_map = append_features();
  if (!waiting_.ok() || !uncompressed_.ok()) throw std::bad_alloc();
  try {
    write_waiting(record_bytes, feature_map.view());
  } catch (const Error&) {
    waiting_.truncate(record_bytes);
    throw;
  }
  waiting_.clear();
}

// Puts the table of features and their content after the waiting records, and returns the header's map of them.
Encoder Writer::append_features() {
  std::map<uint32_t, std::vector<uint8_t>> features = encode_features(metadata_);
  if (compressor_) features[kCompressedFeature] = compressor_->feature(metadata_.order);
  std::array<uint64_t, kFeatureMapSize / sizeof(uint64_t)> bits{};
  uint64_t content_offset = offset() + features.size() * sizeof(Section);
  for (const auto& [id, content] : features) {
    bits.at(id / 64) |= uint64_t{1} << id % 64;
    Section{.offset = content_offset, .size = content.size()}.write(waiting_);
    content_offset += content.size();
  }
  for (const auto& [id, content] : features) waiting_.bytes(content);
  Encoder map(metadata_.order);
  for (const uint64_t word : bits) map.u64(word);
  return map;
}

// The format puts features right after the records, so new records must overwrite the old features. All that lies
// past them is written first: it is the bulk, and the only part that needs new space.
void Writer::write_waiting(size_t record_bytes, Bytes feature_map) {
  const uint64_t data_end = data_offset_ + data_size_;
  const size_t overlap = std::min<uint64_t>(file_size_ - data_end, waiting_.size());
  write_bytes(file_, path_, waiting_.view().subspan(overlap), data_end + overlap);
  write_header(data_size_, kNoFeatures);
  write_bytes(file_, path_, waiting_.view().first(overlap), data_end);
  write_header(data_size_ + record_bytes, feature_map);
  data_size_ += record_bytes;
  file_size_ = data_end + waiting_.size();
}

void Writer::write_header(uint64_t data_size, Bytes feature_map) {
  Encoder header(metadata_.order);
  for (const uint64_t word : {kFileMagic, kFileHeaderSize, attr_size_ + sizeof(Section)}) header.u64(word);
  Section{.offset = attrs_offset_, .size = data_offset_ - attrs_offset_}.write(header);
  Section{.offset = data_offset_, .size = data_size}.write(header);
  Section{}.write(header);  // event types
  header.bytes(feature_map);
  write_bytes(file_, path_, header.view(), 0);
}

}  // namespace jitprof::perfdata
