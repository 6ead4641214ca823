#include "hotspot/scope_reader.h"

#include <map>
#include <tuple>
#include <unordered_map>

#include "hotspot/unsigned5.h"

namespace jitprof::hotspot {
namespace {

/// Only keeps garbage from causing large reads. The largest methods have under 1 MB of scopes.
constexpr uint64_t kMaxPartSize = 16 << 20;
constexpr uint32_t kNoScope = UINT32_MAX;
constexpr int64_t kNormalEntryBci = -1;

struct Part {
  uint64_t start = 0;
  uint64_t end = 0;

  bool operator==(const Part&) const = default;
};

/// What an nmethod's header says of its scopes.
struct Header {
  Part scopes;
  Part methods;
  uint64_t compile_id = 0;
  bool is_allocated = false;

  bool operator==(const Header&) const = default;
};

// JDK 23 moved the scopes out of the code cache, and JDK 25 the methods.
Header read_header(const Jvm& jvm, uint64_t blob) {
  const VmLayout& vm = jvm.layout();
  const auto field = [&](Field described) { return jvm.memory().field(blob, described); };
  Header header{.compile_id = field(vm.nmethod_compile_id),
                .is_allocated = jvm.memory().field(blob - vm.block_header_size, vm.block_used) != 0};
  if (!vm.nmethod_immutable_data) {
    header.scopes = {jvm.place_in(blob, vm.nmethod_scopes_begin, vm.nmethod_scopes_offset),
                     blob + field(vm.nmethod_pcs_offset)};
    header.methods = {blob + field(vm.nmethod_metadata_offset), header.scopes.start};
    return header;
  }
  const uint64_t immutable = field(vm.nmethod_immutable_data);
  header.scopes = {immutable + field(vm.nmethod_scopes_offset), immutable + field(vm.nmethod_immutable_size)};
  if (vm.blob_mutable_data) {
    const uint64_t data = field(vm.blob_mutable_data);
    header.methods = {data + field(vm.blob_relocation_size), data + field(vm.blob_mutable_size)};
  } else {
    header.methods = {blob + field(vm.blob_data_offset) + field(vm.nmethod_metadata_offset),
                      blob + field(vm.blob_size)};
  }
  return header;
}

/// Empty if it cannot be read, so that any use of it fails.
std::vector<uint8_t> read_part(Memory& memory, Part part) {
  std::vector<uint8_t> bytes(part.end - part.start <= kMaxPartSize ? part.end - part.start : 0);
  if (!memory.read(part.start, bytes.data(), bytes.size())) bytes.clear();
  return bytes;
}

/// Turns places in the VM's stream of scopes into indexes of a table that has each scope once.
class ScopeDecoder {
 public:
  ScopeDecoder(const Jvm& jvm, const Header& header, std::vector<CompiledScope>& table)
      : stream_(read_part(jvm.memory(), header.scopes)),
        methods_(read_part(jvm.memory(), header.methods)),
        version_(jvm.version()),
        table_(table) {}

  /// kNoScope if the stream is damaged.
  uint32_t index_of(uint32_t place) {
    chain_.clear();
    while (place != 0 && !decoded_.contains(place)) {
      Cursor in(stream_);
      in.seek(place);
      const uint32_t caller_place = read_unsigned5(in, version_);
      Cursor methods(methods_);
      methods.seek(8 * (uint64_t{read_unsigned5(in, version_)} - 1));
      const Link link{place, methods.u64(), static_cast<int32_t>(read_unsigned5(in, version_) - 1)};
      // Callers are written first, so no chain can loop.
      if (!in.ok() || link.method == 0 || caller_place >= place) return kNoScope;
      chain_.push_back(link);
      place = caller_place;
    }
    uint32_t scope = place == 0 ? kNoScope : decoded_[place];
    for (auto link = chain_.rbegin(); link != chain_.rend(); ++link) {
      const auto [known, is_new] = interned_.try_emplace({scope, link->method, link->bci}, table_.size());
      if (is_new) table_.push_back({.caller = scope, .method = link->method, .bci = link->bci});
      scope = decoded_[link->place] = known->second;
    }
    return scope;
  }

 private:
  struct Link {
    uint32_t place;
    uint64_t method;
    int32_t bci;
  };

  std::vector<uint8_t> stream_;
  std::vector<uint8_t> methods_;
  int version_;
  std::vector<CompiledScope>& table_;
  std::vector<Link> chain_;
  std::unordered_map<uint32_t, uint32_t> decoded_;
  std::map<std::tuple<uint32_t, uint64_t, int32_t>, uint32_t> interned_;
};

uint32_t pc_desc_field(Bytes entry, Field field) {
  Cursor in(entry);
  in.seek(field.offset);
  return in.u32();
}

// A PcDesc's offset is the end of the range that it describes.
bool add_scopes(const Jvm& jvm, const Blob& blob, const Header& header, CompiledScopes& result) {
  const VmLayout& vm = jvm.layout();
  const std::optional<std::vector<uint8_t>> table = jvm.read_pc_descs(blob.address);
  if (!table || !vm.pc_desc_scope) return false;
  ScopeDecoder decoder(jvm, header, result.scopes);
  std::vector<CompiledRange>& ranges = result.ranges;
  uint64_t record_count = 0;
  for (Cursor in(*table); in.remaining() >= vm.pc_desc_size;) {
    const Bytes entry = in.bytes(vm.pc_desc_size);
    const uint32_t place = pc_desc_field(entry, vm.pc_desc_scope);
    if (place == 0) continue;
    ++record_count;
    const CompiledRange range{.end = pc_desc_field(entry, vm.pc_desc_offset), .scope = decoder.index_of(place)};
    if (range.scope == kNoScope) return false;
    if (range.end > blob.code_end - blob.code_start || range.end <= (ranges.empty() ? 0 : ranges.back().end)) continue;
    if (!ranges.empty() && ranges.back().scope == range.scope) ranges.pop_back();
    ranges.push_back(range);
  }
  // Each safepoint has a record and an oop map. Other places have only a record.
  const uint64_t oop_maps = jvm.memory().field(blob.address, vm.blob_oop_maps);
  result.is_coarse = record_count <= (oop_maps == 0 ? 0 : jvm.memory().field(oop_maps, vm.oop_map_count));
  return true;
}

}  // namespace

std::optional<CompiledScopes> read_scopes(const Jvm& jvm, const Blob& blob) {
  if (blob.kind != BlobKind::kCompiled && blob.kind != BlobKind::kNativeWrapper) return std::nullopt;
  Memory& memory = jvm.memory();
  const Header header = read_header(jvm, blob.address);
  CompiledScopes result{.tier = static_cast<uint8_t>(memory.field(blob.address, jvm.layout().nmethod_tier)),
                        .is_osr = memory.signed_field(blob.address, jvm.layout().nmethod_entry_bci) != kNormalEntryBci};
  if (blob.kind == BlobKind::kCompiled && !add_scopes(jvm, blob, header, result)) return std::nullopt;

  // Freeing starts with the parts outside the code cache, and shows in the header.
  memory.refresh();
  const bool is_intact = header.is_allocated && header.compile_id == blob.compile_id &&
                         header == read_header(jvm, blob.address) && !jvm.has_replaced(blob, blob.code_start);
  if (!is_intact) return std::nullopt;
  return result;
}

}  // namespace jitprof::hotspot
