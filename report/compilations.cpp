#include "report/compilations.h"

#include <algorithm>
#include <set>

namespace jitprof::report {
namespace {

/// Oldest first.
std::vector<const symbols::JitDump*> dumps_with_samples(profile::OpenProfile& open) {
  std::vector<bool> is_sampled(open.profile.threads.size());
  for (const profile::Tally& tally : open.profile.tallies) is_sampled[tally.thread] = true;
  std::map<uint32_t, std::set<uint32_t>> pids;  // by host
  for (size_t id = 0; id < is_sampled.size(); ++id) {
    if (is_sampled[id]) pids[open.profile.threads[id].host].insert(open.profile.threads[id].pid);
  }
  std::vector<const symbols::JitDump*> dumps;
  for (const profile::Source& source : open.sources()) {
    symbols::ProcessTable& table = source.resolver->processes();
    std::set<const symbols::JitDump*> sampled;
    for (const uint32_t pid : pids[source.machine.host]) {
      for (const symbols::DumpReference* reference : table.process(pid).dumps) sampled.insert(reference->dump);
    }
    std::ranges::copy_if(table.dumps(), std::back_inserter(dumps), [&](auto* dump) { return sampled.contains(dump); });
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
  std::map<MethodName, std::vector<Compilation>> by_method;
  for (const symbols::JitDump* dump : dumps_with_samples(open)) {
    if (dump->side() == nullptr) continue;
    const std::vector<Compilation> compilations = compilations_in(*dump);
    for (auto compilation = compilations.rbegin(); compilation != compilations.rend(); ++compilation) {
      dump->count_read();
      const jitdump::Method& method = dump->side()->methods[compilation->code->details->method];
      std::vector<Compilation>& known = by_method[{method.name, method.signature}];
      // Each chunk states again the code that is live when it starts.
      const auto earlier =
          std::ranges::find_if(known, [&](const Compilation& one) { return one.is(compilation->code); });
      Compilation& merged = earlier != known.end() ? *earlier : known.emplace_back(*compilation);
      merged.is_superseded |= compilation->is_superseded;
      merged.is_unloaded |= compilation->is_unloaded;
    }
  }
  return by_method;
}

}  // namespace jitprof::report
