#include "browser/recorded.h"

#include "browser/annotations.h"
#include "browser/browser.h"
#include "report/quality_text.h"

namespace jitprof::browser {
namespace {

class Recorded final : public Subject {
 public:
  Recorded(perfdata::Recordings recordings, const profile::Profile& profile, const profile::Filter& filter,
           const report::TableOptions& table, report::SourceFinder& sources)
      : recordings_(recordings),
        filter_(filter),
        sources_(sources),
        history_(profile, table.keys, filter),
        notes_(report::quality_text(profile, "")) {
    history_.add_slice(1);
  }

  const History& history() const override { return history_; }
  std::string notes() const override { return notes_; }

  std::string annotation_of(const symbols::Frame& method, const std::string& event) override {
    if (!code_) {
      auto code = std::make_unique<profile::CodeProfile>(filter_);
      code->add(recordings_);
      code_ = std::move(code);
    }
    return annotation_in(*code_, recordings_, sources_, method, event);
  }

 private:
  perfdata::Recordings recordings_;
  const profile::Filter& filter_;
  report::SourceFinder& sources_;
  History history_;
  std::string notes_;
  std::unique_ptr<profile::CodeProfile> code_;
};

}  // namespace

void browse_recordings(perfdata::Recordings recordings, const profile::Profile& profile, const profile::Filter& filter,
                       const report::TableOptions& table, report::SourceFinder& sources) {
  Recorded recorded(recordings, profile, filter, table, sources);
  browse(recorded, table);
}

}  // namespace jitprof::browser
