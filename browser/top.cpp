#include "browser/top.h"

#include <fmt/core.h>
#include <poll.h>

#include <clocale>

#include "base/text.h"
#include "browser/background_recorder.h"
#include "browser/browser.h"
#include "browser/outline_text.h"
#include "browser/recent_chunks.h"

namespace jitprof::browser {
namespace {

constexpr size_t kMostSentences = 20;
/// Printed lines are not cut, short of this.
constexpr size_t kPrintedWidth = 1000;

size_t chunks_to_keep(bool zeroes) { return zeroes ? 1 : RecentChunks::kMostChunks; }

class Live final : public Subject {
 public:
  Live(const TopOptions& options, report::SourceFinder& sources)
      : recorder_(options.recording), chunks_(options.table.keys), sources_(sources), zeroes_(options.zeroes) {}

  const History& history() const override { return chunks_.history(); }

  std::string notes() const override {
    std::string text;
    for (const std::string& sentence : sentences_) text += printable(sentence) + "\n";
    // What the recorder said long ago must not hide a loss.
    return is_sentence_fresh_ ? text + chunks_.notes() : chunks_.notes() + text;
  }

  std::string annotation_of(const symbols::Frame& method, const std::string& event) override {
    return chunks_.annotation_of(method, event, sources_);
  }

  int news() const override { return has_ended_ ? -1 : recorder_.descriptor().get(); }

  void take_news() override {
    const BackgroundRecorder::News news = recorder_.take_news();
    for (const std::string& chunk : news.chunks) {
      is_frozen_ ? delete_recording(chunk) : chunks_.add(chunk, chunks_to_keep(zeroes_));
    }
    for (const std::string& sentence : news.sentences) sentences_.push_front(sentence);
    sentences_.resize(std::min(sentences_.size(), kMostSentences));
    is_sentence_fresh_ = !news.sentences.empty();
    has_ended_ = news.has_ended;
  }

  std::string state() const override {
    if (has_ended_) return ", ended";
    return fmt::format("{}{}", zeroes_ ? ", zeroing" : "", is_frozen_ ? ", frozen" : "");
  }

  std::string_view own_keys() const override {
    return "z               Show only the samples since the last refresh\n"
           "f               Freeze the view, or go on\n";
  }

  void on_key(char32_t key) override {
    if (key == 'z') zeroes_ = !zeroes_;
    if (key == 'f') is_frozen_ = !is_frozen_;
  }

 private:
  BackgroundRecorder recorder_;
  RecentChunks chunks_;
  report::SourceFinder& sources_;
  std::deque<std::string> sentences_;  ///< the recorder's, newest first
  bool is_sentence_fresh_ = false;
  bool zeroes_;
  bool is_frozen_ = false;
  bool has_ended_ = false;
};

std::string text_of(const RecentChunks& chunks, const report::TableOptions& table, size_t most_rows) {
  const History& history = chunks.history();
  std::string text;
  for (Choices choices{.table = table}; choices.event < history.profile().events.size(); ++choices.event) {
    const Outline outline = outline_of(history, choices);
    const auto entries = std::span(outline.entries).first(std::min(outline.entries.size(), most_rows));
    text += fmt::format("# {}\n", printable(title_of(history, choices)));
    for (const ScreenLine& line : lines_of(history, choices, outline, entries, kPrintedWidth, false)) {
      text += narrowed(line.text.substr(0, line.text.find_last_not_of(L' ') + 1)) + "\n";
    }
  }
  for (const std::string_view line : split(chunks.notes(), "\n")) text += fmt::format("# {}\n", line);
  return text + "\n";
}

}  // namespace

void browse_live(const TopOptions& options, report::SourceFinder& sources) {
  Live live(options, sources);
  browse(live, options.table);
}

void print_live(const TopOptions& options, size_t most_rows) {
  std::setlocale(LC_CTYPE, "");
  // First, since it takes away any handler of SIGPIPE.
  OutputFile out("-");
  BackgroundRecorder recorder(options.recording);
  RecentChunks chunks(options.table.keys);
  for (BackgroundRecorder::News news; !news.has_ended;) {
    pollfd waited{.fd = recorder.descriptor().get(), .events = POLLIN};
    poll(&waited, 1, -1);
    news = recorder.take_news();
    for (const std::string& sentence : news.sentences) options.recording.tell(sentence);
    for (const std::string& chunk : news.chunks) chunks.add(chunk, chunks_to_keep(options.zeroes));
    if (!news.chunks.empty()) out.write(text_of(chunks, options.table, most_rows));
  }
}

}  // namespace jitprof::browser
