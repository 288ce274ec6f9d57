#pragma once

#include <string>

#include "container/format/header.h"
#include "container/records.h"
#include "container/records/object_printer.h"

namespace seqfs {

// PrintOptions, with its types looked up. Immutable.
struct LineFormat {
  explicit LineFormat(const PrintOptions& options);

  [[nodiscard]] RecordType KeyTypeOf(const Header& header) const;
  [[nodiscard]] RecordType ValueTypeOf(const Header& header) const;

  RecordStyle style;
  bool escapes;
  RecordTypes types;
  std::optional<RecordType> key_type;
  std::optional<RecordType> value_type;
};

// What the earlier records of a file leave behind that affects how later ones are printed.
struct TableSizes {
  uint32_t key = kFirstTableSize;
  uint32_t value = kFirstTableSize;

  bool operator==(const TableSizes&) const = default;
};

// Prints the records of one part as lines.
class LinePrinter {
 public:
  LinePrinter(const LineFormat& format, const Header& header, TableSizes table_sizes = {});

  // Throws DamageError if the bytes are not of their class, and may then have appended some text.
  // If it is the user who has named that class, it throws Error(EINVAL).
  void Print(std::string_view key, std::string_view value, std::string& out);

  [[nodiscard]] TableSizes table_sizes() const { return table_sizes_; }
  // What has last been printed as hex in spite of its own class; empty if nothing has.
  [[nodiscard]] const std::string& undecodable() const { return undecodable_; }

 private:
  // Returns the bytes that it took, or nothing if it could not decode them and has printed nothing.
  std::optional<size_t> PrintObject(const RecordType& type, std::string_view bytes,
                                    ObjectPrinter::Notation notation, uint32_t& table_size,
                                    std::string& out);
  void RequireFit(const RecordType& type, std::string_view bytes, std::string_view field);
  void PrintField(const RecordType& type, std::string_view bytes, uint32_t& table_size,
                  std::string& out);
  void PrintMember(std::string_view name, const RecordType& type, bool is_described,
                   std::string_view bytes, std::string& out);

  const LineFormat& format_;
  const RecordType key_type_;
  const RecordType value_type_;
  // The type is not that of the class in the header, which is the one that `load` would be told of.
  const bool is_key_described_;
  const bool is_value_described_;
  TableSizes table_sizes_;
  std::string undecodable_;
};

// The members with which a JSON line says that the classes are those of `header` from here on.
std::string JsonMembersForClasses(const Header& header);

}  // namespace seqfs
