#include "browser/browser.h"

#include <fmt/core.h>

#include <cwctype>

#include "base/error.h"
#include "base/text.h"
#include "browser/outline_text.h"
#include "browser/page.h"
#include "browser/terminal.h"

namespace jitprof::browser {
namespace {

using Fold = Choices::Fold;
using report::Shares;
using report::SortKey;

constexpr std::string_view kKeys = R"(h ? F1          Show this help
q Esc           Go back, or quit; Esc first drops a filter
Up Down         Move; also PgUp, PgDn, Space, Home and End
Enter +         Show or hide the callers
Right Left      Show them; hide them, or go to the callee
e               Show or hide all callers that matter
E C             Show them for all hot rows; hide them all
a               Annotate the method
/               Filter the rows by name
d k             Only this library; only the kernel
o               Order by total or by self
Tab Shift-Tab   Switch between events
i               Show what is lost, unnamed or amiss
)";
constexpr std::string_view kAnnotationKeys = R"(In an annotation:
H               Go to the hottest line
Tab Shift-Tab   Go to the next hottest, or back
Right Left      Scroll sideways
)";

/// With fewer lines, there is no room for a note.
constexpr size_t kLeastHeightForNote = 8;

class Browser {
 public:
  Browser(Subject& subject, const report::TableOptions& table) : subject_(subject), choices_{.table = table} {
    if (history().whole(0).selected_weight == 0) switch_event(1);
    rebuild();
  }

  void run() {
    while (!is_done_) {
      draw();
      const char32_t key = terminal_.wait_for_key(subject_.news());
      if (key == kGone) return;
      if (key == kNews) {
        subject_.take_news();
        rebuild();
      } else if (key != kOther) {
        message_.clear();
        on_key(key);
      }
    }
  }

 private:
  const History& history() const { return subject_.history(); }
  const Entry* selected() const { return outline_.entries.empty() ? nullptr : &outline_.entries[cursor_.selected]; }
  bool has_key(SortKey key) const { return std::ranges::count(choices_.table.keys, key) > 0; }
  bool has_note() const { return pages_.empty() && terminal_.size().height >= kLeastHeightForNote; }

  size_t body_height() const {
    const size_t others = 2 + (pages_.empty() ? 1 : 0) + (has_note() ? 1 : 0);
    return std::max(terminal_.size().height, others + 1) - others;
  }

  /// The selection follows its entry, except that a closed one at the very top stays there.
  void rebuild() {
    const Entry* before = selected();
    const bool follows = before != nullptr && (cursor_.selected > 0 || choices_.folds.contains(before->id));
    const uint64_t id = follows ? before->id : 0;
    outline_ = outline_of(history(), choices_);
    if (const auto found = std::ranges::find(outline_.entries, id, &Entry::id); found != outline_.entries.end()) {
      cursor_.selected = found - outline_.entries.begin();
    }
    cursor_.settle(outline_.entries.size(), body_height());
  }

  void draw() {
    const size_t height = body_height();
    const std::string title = pages_.empty() ? title_of(history(), choices_) + subject_.state() : pages_.back().title();
    std::vector<ScreenLine> lines = {{shown(title), Style::kBar}};
    std::ranges::move(pages_.empty() ? row_lines() : pages_.back().lines({terminal_.size().width, height}),
                      std::back_inserter(lines));
    lines.resize(height + (pages_.empty() ? 2 : 1));
    if (has_note()) lines.push_back({note_line()});
    lines.push_back(last_line());
    terminal_.draw(lines, typed_.has_value());
  }

  std::vector<ScreenLine> row_lines() {
    cursor_.settle(outline_.entries.size(), body_height());
    const auto rest = std::span(outline_.entries).subspan(cursor_.top);
    std::vector<ScreenLine> lines = lines_of(
        history(), choices_, outline_, rest.first(std::min(rest.size(), body_height())), terminal_.size().width, true);
    if (!rest.empty()) lines[1 + cursor_.selected - cursor_.top].is_selected = true;
    if (rest.empty() && (choices_.library || !choices_.text.empty())) lines.push_back({L"No row matches the filter."});
    return lines;
  }

  std::wstring note_line() const {
    const std::string notes = subject_.notes();
    const std::vector<std::string_view> lines = split(notes, "\n");
    if (lines.empty()) return L"";
    const std::wstring first = shown(lines[0]);
    const bool is_all = lines.size() == 1 && width_of(first) <= terminal_.size().width;
    return is_all ? first : L"[i: more] " + first;
  }

  ScreenLine last_line() const {
    const size_t width = terminal_.size().width;
    if (typed_) return {shortened(L"Filter: " + *typed_, width - 1)};
    if (!message_.empty()) return {shown(message_), Style::kBar};
    if (!pages_.empty())
      return {pages_.back().is_prose() ? L"q: back" : L"q: back  Tab: next hottest line", Style::kBar};
    const std::wstring help = L"?: help  ";
    const std::string label = selected() == nullptr ? "" : whole_label_of(history(), choices_, *selected());
    return {help + shortened(shown(label), width - std::min(width, help.size())), Style::kBar};
  }

  void on_key(char32_t key) {
    if (typed_) return on_typed(key);
    if (move_cursor(pages_.empty() ? cursor_ : pages_.back().cursor, key, body_height())) return;
    if ((key == 'h' || key == '?' || key == kF1) && (pages_.empty() || !pages_.back().is_prose())) {
      pages_.push_back(Page::of_prose("Keys", fmt::format("{}{} \n{}", kKeys, subject_.own_keys(), kAnnotationKeys)));
    } else if (pages_.empty()) {
      on_row_key(key);
      rebuild();
    } else if (key == 'q' || key == kEscape) {
      pages_.pop_back();
    } else {
      pages_.back().on_key(key);
    }
  }

  /// The rows follow each letter.
  void on_typed(char32_t key) {
    if (key == kEscape) typed_->clear();
    if (key == kBackspace && !typed_->empty()) typed_->pop_back();
    if (key < kUp && std::iswprint(key) != 0) *typed_ += static_cast<wchar_t>(key);
    choices_.text = narrowed(*typed_);
    if (key == kEnter || key == kEscape) typed_.reset();
    cursor_ = {};
    rebuild();
  }

  void on_row_key(char32_t key) {
    switch (key) {
      case kEscape:
        is_done_ = choices_.text.empty() && !choices_.library;
        choices_.text.clear();
        choices_.library.reset();
        return;
      case 'q':
        is_done_ = true;
        return;
      case '/':
        typed_.emplace();
        return;
      case 'i':
        return pages_.push_back(Page::of_prose("Notes", subject_.notes()));
      case 'o':
        choices_.table.shares =
            choices_.table.shares == Shares::kTotalThenSelf ? Shares::kSelfThenTotal : Shares::kTotalThenSelf;
        cursor_ = {};
        return;
      case 'E':
      case 'C':
        while (cursor_.selected > 0 && selected()->depth > 0) --cursor_.selected;
        choices_.opens_all = key == 'E';
        return choices_.folds.clear();
      case 'k':
        return zoom(symbols::kKernelLibrary);
      case kTab:
      case kBackTab:
        return switch_event(key == kTab ? 1 : history().profile().events.size() - 1);
      default:
        subject_.on_key(key);
        if (selected() != nullptr) on_entry_key(key, *selected());
    }
  }

  void on_entry_key(char32_t key, const Entry& entry) {
    const bool toggles = key == kEnter || key == '+' || key == 'e';
    if (entry.is_open && (toggles || key == kLeft)) {
      choices_.folds[entry.id] = Fold::kClosed;
    } else if (!entry.is_open && (toggles || key == kRight)) {
      choices_.folds[entry.id] = key == 'e' ? Fold::kDeep : Fold::kOpen;
    } else if (key == kLeft) {
      while (entry.depth > 0 && selected()->depth >= entry.depth) --cursor_.selected;
    } else if (key == 'd' || key == 'a') {
      const report::Groups::FrameGroup& group = history().groups().frames(entry.row.frames);
      const symbols::FrameTable& frames = history().profile().frames;
      key == 'd' ? zoom(frames[group.frame].library)
                 : annotate(frames[has_key(SortKey::kMethod) ? group.frame : group.host]);
    }
  }

  void zoom(std::string_view library) {
    if (!has_key(SortKey::kLibrary) && !has_key(SortKey::kMethod)) {
      message_ = "These rows have no library. Sort by dso or sym.";
      return;
    }
    choices_.library = choices_.library == library ? std::nullopt : std::optional<std::string>(library);
  }

  /// To the next one that has samples.
  void switch_event(size_t step) {
    const size_t count = history().profile().events.size();
    for (size_t turn = 1; turn < count; ++turn) {
      const uint32_t event = (choices_.event + turn * step) % count;
      if (history().whole(event).selected_weight == 0) continue;
      choices_.event = event;
      cursor_ = {};
      return;
    }
    if (!outline_.entries.empty()) message_ = "No other event has samples.";
  }

  void annotate(const symbols::Frame& method) {
    if (!has_key(SortKey::kMethod) && !has_key(SortKey::kCompiledMethod)) {
      message_ = "These rows are not methods. Sort by sym.";
      return;
    }
    message_ = "Reading the code";
    draw();
    message_.clear();
    const std::string title(method.name);
    try {
      const std::string& event = history().profile().events[choices_.event].name;
      pages_.push_back(Page::of_annotation(title, subject_.annotation_of(method, event)));
    } catch (const Error& error) {
      pages_.push_back(Page::of_prose(title, fmt::format("{}.\n{}", printable(error.what()), error.remedy())));
    }
  }

  Subject& subject_;
  Terminal terminal_;
  Choices choices_;
  Outline outline_;
  Position cursor_;
  std::vector<Page> pages_;
  std::optional<std::wstring> typed_;  ///< while the filter is being typed
  std::string message_;                ///< until the next key
  bool is_done_ = false;
};

}  // namespace

void browse(Subject& subject, const report::TableOptions& table) { Browser(subject, table).run(); }

}  // namespace jitprof::browser
