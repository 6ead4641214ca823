#pragma once

#include "browser/history.h"

namespace jitprof::browser {

/// What the browser shows: recordings, or samples as they come.
class Subject {
 public:
  virtual ~Subject() = default;

  /// Valid until the next call of a member that is not const.
  virtual const History& history() const = 0;
  /// Lines on what is amiss and on how well samples are named, the most urgent first.
  virtual std::string notes() const = 0;
  /// Throws Error.
  virtual std::string annotation_of(const symbols::Frame& method, const std::string& event) = 0;

  // Only a live subject has use for the rest.

  /// Readable when take_news() has something to do; -1 if it never will.
  virtual int news() const { return -1; }
  /// Throws Error.
  virtual void take_news() {}
  /// Follows the title.
  virtual std::string state() const { return ""; }
  /// Lines for the help, on the keys that on_key() takes.
  virtual std::string_view own_keys() const { return ""; }
  virtual void on_key(char32_t /*key*/) {}
};

}  // namespace jitprof::browser
