#include "recorder/walk/frame_definitions.h"

namespace jitprof::recorder {
namespace {

/// Above the agent's, so that the images of both dumps can share a folder.
constexpr uint64_t kFirstIndex = uint64_t{1} << 32;

}  // namespace

FrameDefinitions::FrameDefinitions(DefinitionContext& context, uint32_t pid)
    : context_(context), dump_(context, pid, jitdump::kFramesFolder, kFirstIndex) {}

uint64_t FrameDefinitions::define(jitdump::CodeDescription code, size_t positions) {
  const std::vector<uint8_t> no_code(2 * positions);
  code.address = context_.next_address;
  code.code = no_code;
  dump_.add(code);
  context_.next_address += align_up(no_code.size(), 16);
  return code.address + 1;
}

uint64_t FrameDefinitions::marker(std::string_view name) {
  if (const auto known = markers_.find(name); known != markers_.end()) return known->second;
  return markers_[std::string(name)] = define({.name = name, .details = {.kind = jitdump::CodeKind::kMarker}}, 1);
}

uint64_t FrameDefinitions::method(const hotspot::MethodFacts& facts) {
  const uint32_t number = dump_.number_of(facts);
  if (const auto known = methods_.find(number); known != methods_.end()) return known->second;

  // A native method has no bytecodes, but still needs an address.
  const uint32_t positions = std::max(facts.code_size, 1U);
  std::vector<jitdump::Scope> scopes{{.method = number}};
  std::vector<jitdump::ScopeRange> ranges;
  for (const hotspot::LineStart& start : facts.lines) {
    if (start.bci >= positions) break;
    if (static_cast<int32_t>(start.bci) > scopes.back().bci) {
      ranges.push_back({.end = 2 * start.bci, .scope = static_cast<uint32_t>(ranges.size())});
      scopes.push_back({.method = number, .bci = static_cast<int32_t>(start.bci)});
    }
    scopes.back().line = start.line;
  }
  ranges.push_back({.end = 2 * positions, .scope = static_cast<uint32_t>(ranges.size())});
  const jitdump::CodeDetails details{.method = number, .kind = jitdump::CodeKind::kInterpreted, .tier = 0};
  return methods_[number] = define({.details = details, .scopes = scopes, .ranges = ranges}, positions);
}

void FrameDefinitions::restart() {
  dump_.restart();
  markers_.clear();
  methods_.clear();
}

}  // namespace jitprof::recorder
