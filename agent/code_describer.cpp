#include "agent/code_describer.h"

#include "base/clock.h"

namespace jitprof::agent {
namespace {

using jitdump::kNone;

constexpr auto kBci = &jvmtiLineNumberEntry::start_location;

uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

/// "Ljava/lang/String;" gives "java/lang/String".
std::string_view class_name_of(std::string_view signature) {
  return signature.size() > 2 ? std::string_view(signature.data() + 1, signature.size() - 2) : signature;
}

/// Adapters carry their signature and address, as in "I2C/C2I adapters(0xb)@0x7f12", which no reader wants to add up.
std::string_view stub_name_of(std::string_view name) {
  return name.starts_with("I2C/C2I adapters") ? "I2C/C2I adapters" : name;
}

/// How many outer frames two chains share. Chains list the innermost frame first.
int shared_depth(const PCStackInfo& one, const PCStackInfo& other) {
  int depth = 0;
  for (int a = one.numstackframes - 1, b = other.numstackframes - 1; a >= 0 && b >= 0; --a, --b, ++depth) {
    if (one.methods[a] != other.methods[b] || one.bcis[a] != other.bcis[b]) break;
  }
  return depth;
}

}  // namespace

CodeDescriber::KnownMethod* CodeDescriber::find_method(jmethodID id) {
  const uint32_t index = method_index_.find(address_of(id), [&](uint32_t found) { return methods_[found].id == id; });
  return index != IndexMap::kAbsent ? &methods_[index] : learn_method(id);
}

CodeDescriber::KnownMethod* CodeDescriber::learn_method(jmethodID id) {
  JvmtiOwned<char> name(jvmti_);
  JvmtiOwned<char> signature(jvmti_);
  JvmtiOwned<char> class_signature(jvmti_);
  JvmtiOwned<char> source_file(jvmti_);
  jclass holder = nullptr;
  if (jvmti_->GetMethodName(id, name.out(), signature.out(), nullptr) != JVMTI_ERROR_NONE ||
      jvmti_->GetMethodDeclaringClass(id, &holder) != JVMTI_ERROR_NONE) {
    return nullptr;
  }
  jvmti_->GetClassSignature(holder, class_signature.out(), nullptr);
  jvmti_->GetSourceFileName(holder, source_file.out());
  if (JNIEnv* jni = nullptr; vm_->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6) == JNI_OK) {
    jni->DeleteLocalRef(holder);
  }

  uint32_t number = kNone;
  output_.append([&](jitdump::CodeWriter& writer) {
    number = writer.add_method({.class_name = class_name_of(class_signature.text()),
                                .name = name.text(),
                                .signature = signature.text(),
                                .source_file = source_file.text()});
    method_bytes_ = writer.method_bytes();
  });
  if (number == kNone) return nullptr;
  methods_.push_back({.id = id, .number = number});
  if (!methods_.ok()) return nullptr;
  method_index_.insert(address_of(id), methods_.size() - 1);
  return &methods_.back();
}

bool CodeDescriber::is_native(jmethodID id) {
  jboolean answer = JNI_FALSE;
  jvmti_->IsMethodNative(id, &answer);
  return answer == JNI_TRUE;
}

// Nothing says that a class is gone, so all methods are forgotten now and then. Those in use are soon learned again.
void CodeDescriber::limit_memory() {
  if (method_bytes_ < output_.method_allowance()) return;
  output_.append([](jitdump::CodeWriter& writer) { writer.restart_methods(); });
  method_index_.reset(methods_.size());
  methods_.clear();
  method_bytes_ = 0;
}

// Redefining a class keeps its jmethodIDs and changes their lines, and no event that is cheap to hold says so.
void CodeDescriber::read_lines(KnownMethod& method) {
  method.lines_read_in_event = event_count_;
  JvmtiOwned<jvmtiLineNumberEntry> table(jvmti_);
  jint count = 0;
  if (jvmti_->GetLineNumberTable(method.id, &count, table.out()) != JVMTI_ERROR_NONE) count = 0;
  const std::span entries(table.get(), count);
  if (!std::ranges::is_sorted(entries, {}, kBci)) std::ranges::sort(entries, {}, kBci);
  method.first_line = lines_.size();
  lines_.append(entries);
  method.line_count = lines_.size() - method.first_line;
}

uint32_t CodeDescriber::line_at(KnownMethod& method, jint bci) {
  if (method.lines_read_in_event != event_count_) read_lines(method);
  const std::span lines = lines_.span().subspan(method.first_line, method.line_count);
  const auto after = std::ranges::upper_bound(lines, jlocation{std::max(bci, 0)}, {}, kBci);
  return after == lines.begin() ? 0 : std::prev(after)->line_number;
}

uint32_t CodeDescriber::intern_scope(uint32_t caller, jmethodID id, jint bci) {
  KnownMethod* method = find_method(id);
  if (method == nullptr) return kNone;
  const uint64_t hash = (uint64_t{caller} << 40) ^ (uint64_t{method->number} << 17) ^ static_cast<uint32_t>(bci + 1);
  const uint32_t known = scope_index_.find(hash, [&](uint32_t index) {
    const jitdump::Scope& scope = scopes_[index];
    return scope.caller == caller && scope.method == method->number && scope.bci == bci;
  });
  if (known != IndexMap::kAbsent) return known;
  scopes_.push_back({.caller = caller, .method = method->number, .bci = bci, .line = line_at(*method, bci)});
  if (!scopes_.ok()) return kNone;
  scope_index_.insert(hash, scopes_.size() - 1);
  return scopes_.size() - 1;
}

// An entry's pc is the end of the range that it describes.
void CodeDescriber::collect_scopes(const jvmtiCompiledMethodLoadInlineRecord& record, Bytes code) {
  scope_index_.reset(record.numpcs);
  chain_.clear();
  const PCStackInfo* previous = nullptr;
  for (const PCStackInfo& entry : std::span(record.pcinfo, record.numpcs)) {
    chain_.truncate(previous != nullptr ? shared_depth(entry, *previous) : 0);
    previous = &entry;
    for (int frame = entry.numstackframes - 1 - static_cast<int>(chain_.size()); frame >= 0; --frame) {
      const uint32_t scope =
          intern_scope(chain_.empty() ? kNone : chain_.back(), entry.methods[frame], entry.bcis[frame]);
      if (scope == kNone) break;
      chain_.push_back(scope);
    }
    const uint64_t end = address_of(entry.pc) - address_of(code.data());
    if (chain_.empty() || end > code.size() || end <= (ranges_.empty() ? 0 : ranges_.back().end)) continue;
    if (!ranges_.empty() && ranges_.back().scope == chain_.back()) ranges_.truncate(ranges_.size() - 1);
    ranges_.push_back({.end = static_cast<uint32_t>(end), .scope = chain_.back()});
  }
}

VmAccess::Compilation CodeDescriber::describe_method(const LoadEvent& event) {
  jitdump::CodeDescription description{
      .time = now_ns(), .tid = current_thread_id(), .address = address_of(event.code.data()), .code = event.code};
  const Locked locked(mutex_);
  ++event_count_;
  limit_memory();
  // Code that cannot be named still takes its addresses from whatever comes next.
  description.name = "[unnamed: method unknown to the JVM]";
  description.details.kind = jitdump::CodeKind::kMarker;
  lines_.clear();
  scopes_.clear();
  ranges_.clear();
  const VmAccess::Compilation compilation = access_.add_tier(description.address, description.details);
  if (const KnownMethod* method = find_method(event.method)) {
    description.details.method = method->number;
    if (event.replayed) description.details.flags = jitdump::kCoarseScopes;
    for (auto* record = static_cast<const jvmtiCompiledMethodLoadRecordHeader*>(event.compile_info); record != nullptr;
         record = record->next) {
      if (record->kind != JVMTI_CMLR_INLINE_INFO) continue;
      collect_scopes(*reinterpret_cast<const jvmtiCompiledMethodLoadInlineRecord*>(record), event.code);
    }
    const bool is_wrapper = scopes_.empty() && is_native(event.method);
    description.details.kind = is_wrapper ? jitdump::CodeKind::kNativeWrapper : jitdump::CodeKind::kCompiled;
  }
  if (!(methods_.ok() && method_index_.ok() && lines_.ok() && scopes_.ok() && ranges_.ok() && chain_.ok())) {
    output_.stop("out of memory");
  }
  description.scopes = scopes_.span();
  description.ranges = ranges_.span();
  output_.append([&](jitdump::CodeWriter& writer) { writer.add_code(description); });
  return compilation;
}

void CodeDescriber::describe_stub(std::string_view name, Bytes code) {
  if (code.empty()) return;
  const jitdump::CodeDescription description{.time = now_ns(),
                                             .tid = current_thread_id(),
                                             .address = address_of(code.data()),
                                             .code = code,
                                             .name = stub_name_of(name)};
  output_.append([&](jitdump::CodeWriter& writer) { writer.add_code(description); });
}

}  // namespace jitprof::agent
