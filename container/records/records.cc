#include "container/records.h"

#include "container/records/record_stream.h"

namespace seqfs {

ReadResult ReadRecords(const std::string& container, const ReadOptions& options,
                       const std::function<void(const StoredRecord&)>& visit) {
  const auto receive = [&](const Header& header, std::string_view records) {
    for (Input in(records); !in.AtEnd();) {
      visit({header.key_class, header.value_class, in.String(), in.String()});
    }
  };
  return RecordStream(container, options, nullptr, receive).Run();
}

ReadResult PrintRecords(const std::string& container, const ReadOptions& options,
                        const PrintOptions& printing,
                        const std::function<void(std::string_view lines)>& write) {
  const LineFormat format(printing);
  std::string classes = printing.continues_json
                            ? ""
                            : JsonMembersForClasses({.value_class = std::string(kTextClass)});
  const auto receive = [&](const Header& header, std::string_view lines) {
    if (format.style == RecordStyle::kJson && JsonMembersForClasses(header) != classes) {
      classes = JsonMembersForClasses(header);
      const size_t first_end = lines.find('\n') + 1;
      write('{' + classes + std::string(lines.substr(1, first_end - 1)));
      lines.remove_prefix(first_end);
    }
    write(lines);
  };
  return RecordStream(container, options, &format, receive).Run();
}

}  // namespace seqfs
