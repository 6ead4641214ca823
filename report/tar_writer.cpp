#include "report/tar_writer.h"

#include <archive.h>
#include <archive_entry.h>

#include <ctime>

#include "base/error.h"
#include "perfdata/record_stream.h"

namespace jitprof::report {

TarWriter::TarWriter(OutputFile& out) : out_(out), archive_(archive_write_new(), archive_write_free) {
  // GNU's format takes names as bytes, where pax would convert them by the locale.
  check(archive_write_set_format_gnutar(archive_.get()));
  check(archive_write_add_filter_gzip(archive_.get()));
  check(archive_write_set_filter_option(archive_.get(), "gzip", "compression-level", "1"));
  check(archive_write_set_bytes_in_last_block(archive_.get(), 1));
  check(archive_write_open_fd(archive_.get(), out.descriptor().get()));
}

void TarWriter::check(int64_t result) const {
  if (result < ARCHIVE_OK) throw file_error("write", out_.path(), archive_errno(archive_.get()));
}

void TarWriter::add_header(const std::string& name, size_t size, const char* linked_name) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0600);
  archive_entry_set_size(entry.get(), static_cast<int64_t>(size));
  archive_entry_set_mtime(entry.get(), time(nullptr), 0);
  archive_entry_set_hardlink(entry.get(), linked_name);
  check(archive_write_header(archive_.get(), entry.get()));
}

void TarWriter::add(const std::string& name, Bytes content) {
  add_header(name, content.size(), nullptr);
  check(archive_write_data(archive_.get(), content.data(), content.size()));
}

void TarWriter::add_mapped(const std::string& name, Bytes content) {
  constexpr size_t kStep = 8 << 20;
  add_header(name, content.size(), nullptr);
  perfdata::PageReleaser pages(content);
  for (size_t done = 0; done < content.size(); done += kStep) {
    const Bytes part = content.subspan(done, std::min(kStep, content.size() - done));
    pages.note(part);
    check(archive_write_data(archive_.get(), part.data(), part.size()));
  }
}

void TarWriter::link(const std::string& name, const std::string& earlier_name) {
  add_header(name, 0, earlier_name.c_str());
}

void TarWriter::finish() { check(archive_write_close(archive_.get())); }

}  // namespace jitprof::report
