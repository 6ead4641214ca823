#pragma once

namespace jitprof::browser {

/// While this object lives, a signal that ends the process first calls `tidy`, which must be safe in a handler.
/// Several may live at once, nested; the latest is called first. Signals that are ignored stay so.
class OnFatalSignal {
 public:
  explicit OnFatalSignal(void (*tidy)());
  OnFatalSignal(const OnFatalSignal&) = delete;
  ~OnFatalSignal();

 private:
  static void handle(int number);

  void (*tidy_)();
  const OnFatalSignal* earlier_;
};

}  // namespace jitprof::browser
