#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "container/base/fail.h"
#include "container/base/path.h"

namespace seqfs::test {
namespace {

std::pair<Descriptor, Descriptor> NewPipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) FailSystem("a pipe", "create");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string ReadUpTo(const Descriptor& from, size_t size) {
  std::string bytes;
  std::array<char, 65536> piece{};
  while (bytes.size() < size) {
    const ssize_t got = read(from.get(), piece.data(), std::min(piece.size(), size - bytes.size()));
    if (got <= 0) break;
    bytes.append(piece.data(), got);
  }
  return bytes;
}

}  // namespace

Process::Process(const std::vector<std::string>& arguments)
    : errors_(memfd_create("stderr", MFD_CLOEXEC)) {
  auto in = NewPipe();
  auto out = NewPipe();
  to_child_ = std::move(in.second);
  from_child_ = std::move(out.first);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.first.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.second.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors_.get(), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments)
    words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  const int error = posix_spawnp(&id_, words[0], &actions, &attributes, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) FailSystem(arguments[0], "run", error);
}

Process::~Process() {
  if (id_ == 0) return;
  Signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = write(to_child_.get(), bytes.data(), bytes.size());
    if (put < 0) FailSystem("a child", "write to");
    bytes.remove_prefix(put);
  }
}

std::string Process::Receive(size_t size) { return ReadUpTo(from_child_, size); }

void Process::Signal(int signal) const {
  if (id_ != 0) kill(id_, signal);
}

Outcome Process::Wait() {
  to_child_ = Descriptor();
  Outcome outcome{0, Receive(SIZE_MAX), {}};
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  lseek(errors_.get(), 0, SEEK_SET);
  outcome.err = ReadUpTo(errors_, SIZE_MAX);
  return outcome;
}

std::string& Program() {
  static std::string path = SEQFS_PROGRAM;
  return path;
}

Outcome Seqfs(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), Program());
  return Process(arguments).Wait();
}

Outcome Shell(const std::string& folder, const std::string& script) {
  const std::string start =
      "cd \"$1\"; PATH=$2:$PATH; trap 'echo \"failed: $BASH_COMMAND\" >&2' ERR\n";
  return Process({"bash", "-Eeuo", "pipefail", "-c", start + script, "bash", folder,
                  fmt::format("{}:{}", DirectoryOf(Program()), DirectoryOf(SEQFS_PROGRAM))})
      .Wait();
}

}  // namespace seqfs::test
