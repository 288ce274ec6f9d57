#pragma once

#include "container/format/unit.h"
#include "container/records/line_printer.h"

namespace seqfs {

// Prints whole units of the classes that most tables have, at a third of LinePrinter's cost. It
// leaves whatever is unusual to that: other classes, JSON, escapes, trailers, damage and invalid
// text.
class QuickPrinter {
 public:
  QuickPrinter(const LineFormat& format, const Header& header);

  // Appends the lines that LinePrinter would, or else nothing. Returns which.
  bool TryPrint(const Unit& unit, std::string_view values, std::string& out) const;

 private:
  enum class Form { kOther, kLeftOut, kText, kRawBytes, kHex, kInteger, kNull };

  struct Field {
    Form form;
    size_t width;
  };

  static Field FieldOf(const RecordType& type, RecordStyle style);
  // Returns the end of what it has written, or null.
  static char* Write(Field field, std::string_view bytes, char* out);

  Field key_;
  Field value_;
};

}  // namespace seqfs
