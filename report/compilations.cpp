#include "report/compilations.h"

#include <set>

namespace jitprof::report {
namespace {

std::set<const symbols::JitDump*> dumps_with_samples(profile::OpenProfile& open) {
  std::set<const symbols::JitDump*> dumps;
  for (const profile::Tally& tally : open.profile.tallies) {
    const symbols::Process& process = open.resolver.processes().process(open.profile.threads[tally.thread].pid);
    for (const symbols::DumpReference* reference : process.dumps) dumps.insert(reference->dump);
  }
  return dumps;
}

/// Newest first.
std::vector<Compilation> compilations_in(const symbols::JitDump& dump) {
  std::vector<Compilation> compilations;
  std::set<uint32_t> ids;
  // By number, since each class loader has its own method of a name.
  std::vector<bool> has_later_code(dump.side()->methods.size());
  for (auto code = dump.code().rbegin(); code != dump.code().rend(); ++code) {
    const jitdump::CodeDetails* details = code->details;
    if (details == nullptr || details->kind != jitdump::CodeKind::kCompiled || details->method == jitdump::kNone) {
      continue;
    }
    // Code that is installed while the agent asks for the existing code is reported twice.
    if (details->compile_id != 0 && !ids.insert(details->compile_id).second) continue;
    Compilation& compilation = compilations.emplace_back(Compilation{.code = &*code});
    compilation.is_unloaded = dump.is_freed(*code);
    // Without a tier, the OSR flag is unknown too.
    if (compilation.is_osr() || details->tier == jitdump::kUnknownTier) continue;
    compilation.is_superseded = has_later_code[details->method];
    has_later_code[details->method] = true;
  }
  return compilations;
}

}  // namespace

std::map<MethodName, std::vector<Compilation>> compilations_by_method(profile::OpenProfile& open) {
  const std::set<const symbols::JitDump*> sampled = dumps_with_samples(open);
  std::map<MethodName, std::vector<Compilation>> by_method;
  for (const symbols::JitDump* dump : open.resolver.processes().dumps()) {
    if (dump->side() == nullptr || !sampled.contains(dump)) continue;
    const std::vector<Compilation> compilations = compilations_in(*dump);
    for (auto compilation = compilations.rbegin(); compilation != compilations.rend(); ++compilation) {
      const jitdump::Method& method = dump->side()->methods[compilation->code->details->method];
      by_method[{method.name, method.signature}].push_back(*compilation);
    }
  }
  return by_method;
}

}  // namespace jitprof::report
