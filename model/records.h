#pragma once

#include "agents/abi/records.h"
#include "model/outcome.h"

namespace reprise {

/// See agents/abi/records.h. The guest chose the contents, so they may be anything.
struct Record {
  reprise_record_kind kind;
  uint16_t subject;
  std::string_view contents;
};

/// In the order made, as views into `outcome`. A guest that made none but properties also gets
/// those that its printed grammar, and the lines of a driver from release 0.1.0, stand for.
std::vector<Record> records_in(const Outcome& outcome);

/// The contents of those of one kind.
std::vector<std::string_view> records_in(const Outcome& outcome, reprise_record_kind kind);

void add_record(Outcome& outcome, reprise_record_kind kind, std::string_view contents);

}  // namespace reprise
