#include "browser/page.h"

#include <algorithm>
#include <cwchar>

#include "base/text.h"
#include "browser/terminal.h"

namespace jitprof::browser {
namespace {

constexpr size_t kSidewaysStep = 8;
/// The cells of an annotation's line that hold its two shares.
constexpr size_t kSharesWidth = 17;

double percent_of(const std::wstring& line) {
  double self = 0;
  double callees = 0;
  std::swscanf(line.substr(0, kSharesWidth).c_str(), L"%lf%% %lf%%", &self, &callees);
  return self + callees;
}

}  // namespace

Page::Page(std::string title, std::string_view text, bool is_prose) : title_(std::move(title)), is_prose_(is_prose) {
  for (const std::string_view line : split(text, "\n")) lines_.push_back({shown(line)});
}

Page Page::of_annotation(std::string title, std::string_view text) {
  Page page(std::move(title), text, false);
  std::vector<double> percents;
  for (ScreenLine& line : page.lines_) {
    const double percent = percent_of(line.text);
    if (percent > 0) page.hottest_first_.push_back(percents.size());
    percents.push_back(percent);
    line.style = line.text.starts_with('#') ? Style::kHeading : style_of_percent(percent);
  }
  std::ranges::stable_sort(page.hottest_first_, std::greater(), [&](size_t line) { return percents[line]; });
  return page;
}

std::vector<ScreenLine> Page::lines(Size size) {
  std::vector<ScreenLine> all;
  for (const ScreenLine& line : lines_) {
    if (!is_prose_) break;
    for (std::wstring& part : wrapped(line.text, size.width)) all.push_back({std::move(part)});
  }
  const std::vector<ScreenLine>& source = is_prose_ ? all : lines_;
  cursor.settle(source.size(), size.height);
  std::vector<ScreenLine> lines;
  for (size_t line = cursor.top; line < std::min(source.size(), cursor.top + size.height); ++line) {
    lines.push_back(
        {cells_of(source[line].text, first_cell_, size.width), source[line].style, line == cursor.selected});
  }
  return lines;
}

void Page::on_key(char32_t key) {
  if (key == kRight && !is_prose_) first_cell_ += kSidewaysStep;
  if (key == kLeft) first_cell_ -= std::min(first_cell_, kSidewaysStep);
  const size_t count = hottest_first_.size();
  if (count == 0 || (key != 'H' && key != kTab && key != kBackTab)) return;
  const size_t rank = std::ranges::find(hottest_first_, cursor.selected) - hottest_first_.begin();
  const size_t step = key == kTab ? 1 : count - 1;
  cursor.selected = hottest_first_[key == 'H' || rank == count ? 0 : (rank + step) % count];
}

bool move_cursor(Position& cursor, char32_t key, size_t height) {
  const auto back = [](size_t& line, size_t distance) { line -= std::min(line, distance); };
  if (key == kUp) {
    back(cursor.selected, 1);
  } else if (key == kDown) {
    ++cursor.selected;
  } else if (key == kPageUp) {
    back(cursor.selected, height);
    back(cursor.top, height);
  } else if (key == kPageDown || key == ' ') {
    cursor.selected += height;
    cursor.top += height;
  } else if (key == kHome || key == kEnd) {
    cursor.selected = key == kHome ? 0 : SIZE_MAX;
  } else {
    return false;
  }
  return true;
}

}  // namespace jitprof::browser
