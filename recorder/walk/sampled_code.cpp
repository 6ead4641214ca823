#include "recorder/walk/sampled_code.h"

#include "hotspot/scope_reader.h"
#include "hotspot/stub_names.h"

namespace jitprof::recorder {
namespace {

/// Before JDK 20 a sweeper frees code too, with no pause. It takes several passes, which are quick only when the code
/// cache is full. Code that is gone this soon after it was sampled, with no pause between, shows that they are.
constexpr uint64_t kHastySweep = kNsPerSecond;
constexpr int kFirstVersionWithoutSweeper = 20;

uint32_t line_at(const std::vector<hotspot::LineStart>& lines, int32_t bci) {
  const auto after =
      std::ranges::upper_bound(lines, static_cast<uint32_t>(std::max(bci, 0)), {}, &hotspot::LineStart::bci);
  return after == lines.begin() ? 0 : after[-1].line;
}

}  // namespace

void SampledCode::begin_batch(bool may_redefine) {
  if (may_redefine) methods_.clear();
}

SampledCode::Seen& SampledCode::note(const hotspot::Blob& blob) {
  auto old = seen_.upper_bound(blob.code_start);
  if (old != seen_.end() && old->first == blob.code_end && old->second.start == blob.code_start &&
      old->second.compile_id == blob.compile_id) {
    return old->second;
  }
  const uint64_t now = now_ns();
  for (; old != seen_.end() && old->second.start < blob.code_end; old = seen_.erase(old)) {
    const uint64_t ran_at = old->second.sampled_at;
    if (jvm_.version() < kFirstVersionWithoutSweeper && now < ran_at + kHastySweep && ran_at > pauses_.latest())
      hasty_sweep_at_ = now;
  }
  return seen_[blob.code_end] = {
             .start = blob.code_start, .compile_id = blob.compile_id, .since = now, .checked_at = now};
}

bool SampledCode::was_there(const Seen& seen) {
  const bool may_be_swept = hasty_sweep_at_ != 0 && context_.time < hasty_sweep_at_ + kHastySweep;
  return context_.time > seen.since || (!may_be_swept && context_.time > pauses_.latest());
}

// The JVM frees an nmethod, or clears its method, before it frees any class that the nmethod has inlined.
bool SampledCode::is_still_there(const hotspot::Blob& blob) {
  memory_.refresh();
  const std::optional<hotspot::Blob> now = jvm_.read_blob(blob.code_start);
  return now && now->compile_id == blob.compile_id && now->method == blob.method;
}

const SampledCode::KnownMethod* SampledCode::method_at(uint64_t address) {
  if (const auto known = methods_.find(address); known != methods_.end()) return &known->second;
  std::optional<hotspot::LiveMethod> live = hotspot::read_method(jvm_, address);
  if (!live) return nullptr;
  const uint32_t number = dump_.number_of(live->facts);
  return &(methods_[address] = {.number = number, .lines = std::move(live->facts.lines)});
}

bool SampledCode::describe_method(const hotspot::Blob& blob, Bytes code) {
  const uint64_t pause = pauses_.latest();
  if (std::exchange(methods_read_after_, pause) != pause) methods_.clear();
  const std::optional<hotspot::CompiledScopes> compiled = hotspot::read_scopes(jvm_, blob);
  const KnownMethod* own = compiled ? method_at(blob.method) : nullptr;
  if (own == nullptr) return false;
  const bool is_compiled = blob.kind == hotspot::BlobKind::kCompiled;
  const jitdump::CodeDetails details{
      .method = own->number,
      .compile_id = blob.compile_id,
      .kind = is_compiled ? jitdump::CodeKind::kCompiled : jitdump::CodeKind::kNativeWrapper,
      .tier = compiled->tier,
      .flags = static_cast<uint8_t>((compiled->is_osr ? jitdump::kOnStackReplacement : 0) |
                                    (compiled->is_coarse ? jitdump::kCoarseScopes : 0))};
  std::vector<jitdump::Scope> scopes;
  for (const hotspot::CompiledScope& scope : compiled->scopes) {
    const KnownMethod* method = method_at(scope.method);
    if (method == nullptr) return false;
    scopes.push_back({.caller = scope.caller,
                      .method = method->number,
                      .bci = scope.bci,
                      .line = line_at(method->lines, scope.bci)});
  }
  std::vector<jitdump::ScopeRange> ranges;
  for (const hotspot::CompiledRange& range : compiled->ranges) ranges.push_back({range.end, range.scope});

  if (context_.time <= pauses_.latest() && !is_still_there(blob)) {
    methods_.clear();
    return false;
  }
  dump_.add({.address = blob.code_start, .code = code, .details = details, .scopes = scopes, .ranges = ranges});
  return true;
}

void SampledCode::describe_stubs(const hotspot::Blob& blob, Bytes code) {
  for (const hotspot::NamedStub& stub : hotspot::read_stubs(jvm_, blob, stub_list_())) {
    if (stub.start < blob.code_start || stub.end > blob.code_end || stub.start >= stub.end) continue;
    dump_.add({.address = stub.start,
               .code = code.subspan(stub.start - blob.code_start, stub.end - stub.start),
               .name = stub.name});
  }
}

bool SampledCode::describe(uint64_t address) {
  const hotspot::Blob* blob = code_.blob_at(address);
  if (blob == nullptr) return false;
  Seen& seen = note(*blob);
  seen.sampled_at = context_.time;
  // Freed code keeps its header, also if other code has come and gone further on in its place.
  if (seen.checked_at < pauses_.known()) {
    if (!is_still_there(*blob)) return false;
    seen.checked_at = now_ns();
  }
  if (seen.is_described) return true;
  if (blob->kind != hotspot::BlobKind::kInterpreter && !was_there(seen)) return false;
  seen.since = std::min(seen.since, context_.time - 1);
  std::vector<uint8_t> code(blob->code_end - blob->code_start);
  if (!jvm_.memory().read(blob->code_start, code.data(), code.size())) return false;
  const bool is_method = blob->kind == hotspot::BlobKind::kCompiled || blob->kind == hotspot::BlobKind::kNativeWrapper;
  if (!is_method) describe_stubs(*blob, code);
  return seen.is_described = !is_method || describe_method(*blob, code);
}

void SampledCode::restart() {
  dump_.restart();
  methods_.clear();
  for (auto& [end, seen] : seen_) seen.is_described = false;
}

}  // namespace jitprof::recorder
