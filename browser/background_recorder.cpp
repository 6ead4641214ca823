#include "browser/background_recorder.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "recorder/session.h"

namespace jitprof::browser {
namespace {

/// A message's first byte.
enum Kind : char { kChunk = 'c', kSentence = 's', kFailure = 'f', kEnd = 'e' };

/// Some 40 unread chunks fill it, which bounds the disk while the reader is stopped.
constexpr int kSocketBuffer = 16 << 10;
constexpr size_t kMaxMessage = 8 << 10;

// For a signal handler.
std::atomic<pid_t> recorder_pid = 0;
std::atomic<int> readers_socket = -1;

void end_recorder() {
  const pid_t pid = recorder_pid.exchange(0);
  if (pid <= 0) return;
  shutdown(readers_socket, SHUT_RDWR);
  kill(pid, SIGTERM);
  while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) continue;
}

void remove_all(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string make_folder() {
  const char* setting = std::getenv("TMPDIR");
  const std::string parent = setting != nullptr && *setting != '\0' ? setting : "/tmp";
  std::string folder = parent + "/jitprof-top-XXXXXX";
  if (mkdtemp(folder.data()) != nullptr) return folder;
  throw Error(file_error("make a folder in", parent, errno).what(), "Set TMPDIR to a folder that you may write to.");
}

/// The recorder's end of the socket. While it records, it never waits for the reader.
class Reporter {
 public:
  explicit Reporter(int socket) : socket_(socket) {
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &kSocketBuffer, sizeof(kSocketBuffer));
  }

  void say(Kind kind, const std::string& text) {
    unsent_.push_back(static_cast<char>(kind) + text.substr(0, kMaxMessage - 1));
    flush(MSG_DONTWAIT);
  }

  void hand_over(const std::string& chunk) {
    if (!flush(MSG_DONTWAIT) || !send_one(static_cast<char>(kChunk) + chunk, MSG_DONTWAIT)) {
      delete_recording(chunk);
      ++skipped_;
    } else if (skipped_ != 0) {
      say(kSentence, fmt::format("The samples of {} refreshes were dropped, because top was stopped or fell behind.",
                                 std::exchange(skipped_, 0)));
    }
  }

  /// Until then, it may want the chunks.
  void wait_until_reader_has_gone() {
    flush(0);
    for (char none = 0; recv(socket_, &none, 1, 0) < 0 && errno == EINTR;) continue;
  }

 private:
  bool send_one(const std::string& message, int flags) const {
    if (send(socket_, message.data(), message.size(), flags | MSG_NOSIGNAL) >= 0) return true;
    // Attaching to another user's JVM makes the kernel forget PR_SET_PDEATHSIG.
    if (errno == EPIPE || errno == ECONNRESET) kill(getpid(), SIGTERM);
    return false;
  }

  bool flush(int flags) {
    while (!unsent_.empty() && send_one(unsent_.front(), flags)) unsent_.pop_front();
    return unsent_.empty();
  }

  int socket_;
  std::deque<std::string> unsent_;
  uint64_t skipped_ = 0;
};

[[noreturn]] void be_recorder(recorder::RecordOptions options, const std::string& folder, int socket) {
  // Out of the way of Ctrl-Z.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  Reporter reporter(socket);
  options.output = folder + "/chunk";
  options.tell = [&](const std::string& sentence) { reporter.say(kSentence, sentence); };
  options.chunks->reader = [&](const std::string& chunk) { reporter.hand_over(chunk); };
  try {
    recorder::record(options);
    reporter.say(kEnd, "");
  } catch (const Error& error) {
    reporter.say(kFailure, error.what() + ('\0' + error.remedy()));
  } catch (const std::exception& error) {
    reporter.say(kFailure, error.what());
  }
  reporter.wait_until_reader_has_gone();
  remove_all(folder);
  _exit(0);
}

}  // namespace

BackgroundRecorder::BackgroundRecorder(const recorder::RecordOptions& options) : on_fatal_signal_(end_recorder) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_system_error("socketpair");
  socket_ = Descriptor(ends[0]);
  const Descriptor other_end(ends[1]);
  readers_socket = socket_.get();

  // No signal may come between the folder and the process that removes it. That process takes them as it chooses.
  sigset_t all;
  sigset_t original;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &original);
  const auto unblock = [](sigset_t* mask) { sigprocmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(unblock)> unblocks_at_end(&original);
  folder_ = make_folder();
  recorder_pid = fork();
  if (recorder_pid == 0) {
    socket_ = Descriptor();
    be_recorder(options, folder_, other_end.get());
  }
  if (recorder_pid < 0) {
    remove_all(folder_);
    throw_system_error("fork");
  }
}

BackgroundRecorder::~BackgroundRecorder() {
  end_recorder();
  remove_all(folder_);
}

BackgroundRecorder::News BackgroundRecorder::take_news() {
  News news;
  std::array<char, kMaxMessage> message{};
  for (ssize_t size = 0; !news.has_ended && (size = recv(socket_.get(), &message, kMaxMessage, MSG_DONTWAIT)) >= 0;) {
    if (size == 0) throw Error("the process that records for top was killed", "If memory is short, lower -F.");
    const std::string text(message.data() + 1, size - 1);
    if (message[0] == kFailure) {
      const size_t end = std::min(text.find('\0'), text.size());
      throw Error(text.substr(0, end), text.substr(std::min(end + 1, text.size())));
    }
    news.has_ended = message[0] == kEnd;
    if (!news.has_ended) (message[0] == kChunk ? news.chunks : news.sentences).push_back(text);
  }
  return news;
}

}  // namespace jitprof::browser
