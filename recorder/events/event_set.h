#pragma once

#include <functional>

#include "recorder/events/event_opener.h"
#include "recorder/events/scope.h"

namespace jitprof::recorder {

/// As far as it goes, and returns it. A command that is already forked keeps the limit that it was given.
size_t raise_open_file_limit();

/// Events, each open at every place of a scope. Raises this process's limit of open files.
class EventSet {
 public:
  enum class Use : uint8_t {
    kSampling,       ///< a task has a descriptor for each CPU, as rings need it
    kCounting,       ///< events that this machine lacks are left out
    kCountingByCpu,  ///< both
  };
  /// `index` counts the events that have opened so far.
  using AttrMaker = std::function<perf_event_attr(const EventSpec& spec, size_t index)>;

  /// `command` is used only if the scope is the command. Throws Error or EventsRefused.
  EventSet(const std::vector<EventSpec>& specs, const AttrMaker& attr_of, const Scope& scope, pid_t command, Use use);

  const std::vector<OpenedEvent>& events() const { return events_; }
  void for_each_descriptor(const std::function<void(size_t event, Place, const Descriptor&)>& visit) const;

  /// Only in sampling: a thread that began while the events were being opened has descriptors of its own, and may
  /// have inherited more.
  bool may_count_twice() const { return may_count_twice_; }
  std::vector<std::string> notes() const;

  /// Does nothing for a command, whose exec starts them, or for running processes, whose events run once they are open.
  void start();
  void stop();

 private:
  struct Request {
    const std::vector<EventSpec>& specs;
    const AttrMaker& attr_of;
    const Scope& scope;
  };

  std::vector<pid_t> new_tasks(const Scope& scope, pid_t command) const;
  void open_tasks(const std::vector<pid_t>& tids, const Request& request);
  /// Finds out which events open, and with which attrs. False if the task has ended.
  bool choose_events(pid_t tid, const Request& request);
  /// At the latest task's places.
  void open_remaining(OpenedEvent& event, const OpenedEvent* leader);

  Use use_;
  bool starts_by_itself_;
  std::vector<int> cpus_;
  size_t room_for_optional_ = 0;
  std::vector<Place> places_;
  std::vector<OpenedEvent> events_;
  std::vector<std::string> skipped_;
  size_t skipped_for_descriptors_ = 0;
  bool may_count_twice_ = false;
  size_t doubtful_threads_ = 0;
};

}  // namespace jitprof::recorder
