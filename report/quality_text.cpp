#include "report/quality_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "profile/load.h"

namespace jitprof::report {
namespace {

/// Never rounds a part up to the whole.
std::string share(uint64_t part, uint64_t whole) {
  const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  return fmt::format("{:.2f}%", part < whole ? std::min(percent, 99.99) : percent);
}

void add_causes(std::vector<std::string>& lines, std::string_view what, const profile::Quality::ByCause& by_cause,
                uint64_t whole) {
  std::vector<std::pair<std::string_view, uint64_t>> causes(by_cause.begin(), by_cause.end());
  std::ranges::stable_sort(causes, std::greater(), [](const auto& cause) { return cause.second; });
  // A build runs many small programs that have no symbols.
  constexpr size_t kMostCauses = 4;
  const size_t listed = causes.size() > kMostCauses ? kMostCauses - 1 : causes.size();
  uint64_t rest = 0;
  for (const auto& [cause, samples] : std::span(causes).first(listed)) {
    lines.push_back(fmt::format("{:>7} ({}) {}: {}", share(samples, whole), samples, what, cause));
  }
  for (const auto& [cause, samples] : std::span(causes).subspan(listed)) rest += samples;
  if (rest != 0)
    lines.push_back(
        fmt::format("{:>7} ({}) {}: {} other causes", share(rest, whole), rest, what, causes.size() - listed));
}

/// Empty if all system time could be sampled.
std::string unsampled_note(const profile::Profile& profile) {
  std::map<uint32_t, uint64_t> by_event;
  for (const profile::Tally& tally : profile.tallies) {
    if (tally.amount.samples == 0) by_event[tally.event] += tally.amount.weight;
  }
  if (by_event.empty()) return "";
  const auto [event, weight] = *by_event.begin();
  return fmt::format(
      "{} of the CPU time was system time, which has no samples: {}. To sample it: sysctl "
      "kernel.perf_event_paranoid=1",
      share(weight, profile.events[event].total.weight), profile::kUnsampledKernel);
}

std::vector<std::string> warnings_of(const profile::Profile& profile, const profile::Quality& quality) {
  std::vector<std::string> lines = profile.notes;
  uint64_t taken = 0;
  for (const profile::Event& event : profile.events) taken += event.total.samples;
  if (profile.lost_samples > 0) {
    lines.push_back(fmt::format("Lost: {} samples ({}). Record at a lower rate (-F or -c).", profile.lost_samples,
                                share(profile.lost_samples, profile.lost_samples + taken)));
  }
  if (profile.throttlings > 0) {
    lines.push_back(fmt::format("Throttled: the kernel paused sampling {} times. Record at a lower rate (-F or -c).",
                                profile.throttlings));
  }
  if (std::string note = unsampled_note(profile); !note.empty()) lines.push_back(std::move(note));
  // Even at launch, the JVM compiles a few methods before the agent can listen.
  if (quality.in_coarse_code > quality.samples / 100) {
    lines.push_back(
        fmt::format("{} of samples are in code that was compiled without the agent and has coarse inline data, so its "
                    "inlined methods and lines are approximate. To avoid that, start the JVM with "
                    "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
                    share(quality.in_coarse_code, quality.samples)));
  }
  if (quality.samples == 0) lines.emplace_back(taken == 0 ? "There are no samples." : "No sample matches the filters.");
  return lines;
}

}  // namespace

std::string quality_text(const profile::Profile& profile, const profile::Quality& quality, std::string_view prefix) {
  std::vector<std::string> lines = warnings_of(profile, quality);
  if (profile.recordings > 1) {
    lines.push_back(fmt::format("Read: {} recordings", profile.recordings));
    if (profile.hosts.size() > 1) lines.back() += fmt::format(" from {} hosts or boots", profile.hosts.size());
  }
  if (quality.samples > 0) {
    lines.push_back(fmt::format("Named: {} of {} samples", share(quality.named, quality.samples), quality.samples));
    if (quality.in_jit_code > 0) {
      lines.back() += fmt::format(", {} of the {} in JIT code", share(quality.named_in_jit_code, quality.in_jit_code),
                                  quality.in_jit_code);
    }
  }
  if (quality.repaired > 0) {
    lines.push_back(fmt::format("Repaired: {} of samples had a stray inline scope; --no-repair shows the JVM's own",
                                share(quality.repaired, quality.samples)));
  }
  add_causes(lines, "unnamed", quality.unnamed, quality.samples);
  add_causes(lines, "with an unnamed caller", quality.with_unnamed_caller, quality.samples);
  add_causes(lines, "with an incomplete stack", quality.incomplete, quality.samples);
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}{}\n", prefix, printable(line));
  return text;
}

std::string quality_text(const profile::Profile& profile, std::string_view prefix) {
  return quality_text(profile, quality_of(profile), prefix);
}

void warn_if_amiss(const profile::Profile& profile, const profile::Quality& quality) {
  if (quality.unnamed.empty() && quality.incomplete.empty() && warnings_of(profile, quality).empty()) return;
  fmt::print(stderr, "{}", quality_text(profile, quality, "jitprof: "));
}

}  // namespace jitprof::report
