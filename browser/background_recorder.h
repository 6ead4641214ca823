#pragma once

#include "base/descriptor.h"
#include "browser/fatal_signals.h"
#include "recorder/record_options.h"

namespace jitprof::browser {

/// The recorder in a process of its own, writing short chunks to a private temporary folder. So the rings are drained
/// while this process reads symbols or is stopped, and whichever of the two lives longer removes the folder.
class BackgroundRecorder {
 public:
  struct News {
    std::vector<std::string> chunks;  ///< the caller's to delete
    std::vector<std::string> sentences;
    bool has_ended = false;
  };

  /// The options must have chunks. Their output and tell are not used. Throws Error.
  explicit BackgroundRecorder(const recorder::RecordOptions& options);
  BackgroundRecorder(const BackgroundRecorder&) = delete;
  ~BackgroundRecorder();

  /// Readable when there is news.
  const Descriptor& descriptor() const { return socket_; }
  /// Never waits. Throws the recorder's Error.
  News take_news();

 private:
  std::string folder_;
  Descriptor socket_;
  OnFatalSignal on_fatal_signal_;
};

}  // namespace jitprof::browser
