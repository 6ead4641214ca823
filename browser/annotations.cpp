#include "browser/annotations.h"

#include <fmt/core.h>

#include "base/error.h"
#include "report/annotation_text.h"
#include "report/annotator.h"

namespace jitprof::browser {
namespace {

constexpr double kFoldedPercent = 0.5;

}  // namespace

std::string annotation_in(profile::CodeProfile& code, perfdata::Recordings recordings, report::SourceFinder& sources,
                          const symbols::Frame& method, const std::string& event) {
  const std::vector<profile::Event>& events = code.profile.events;
  const size_t number = std::ranges::find(events, event, &profile::Event::name) - events.begin();
  const bool is_code = method.kind != symbols::FrameKind::kMarker && method.unnamed_cause().empty();
  if (is_code && number < code.amounts.size()) {
    const report::Annotation annotation =
        report::Annotator(code, sources, kFoldedPercent).annotate(code.profile.frames.intern(method), number);
    if (!annotation.listings.empty()) {
      return report::skid_notice(event_named(recordings, event)) + report::annotation_text(annotation, code.profile);
    }
  }
  throw Error(fmt::format("There is no code to show for {}", method.name),
              "Choose a method or function with a name and machine code of its own, or one that the JIT has inlined.");
}

}  // namespace jitprof::browser
