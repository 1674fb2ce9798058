#pragma once

// These are what a capture from PostgreSQL keeps in the checkpoint (docs/formats/checkpoint.md).

#include <optional>
#include <string>
#include <string_view>

#include "capture/checkpoint.h"
#include "capture/postgres/rows/lsn.h"
#include "capture/postgres/shape.h"
#include "capture/postgres/stream.h"

namespace lakehand::postgres {

// A SlotState is stored before the slot and the publication are made, so that a kill leaves neither without an owner.
struct SlotState {
  std::string system_id;  // This is empty before the first capture.
  Oid database = 0;
  std::string slot;
  std::string publication;
  Oid publication_oid = 0;  // This is 0 until the publication is known to exist.
  bool made_slot = false;
  bool made_publication = false;
  bool was_rewound = false;  // The server's log once ended before the checkpoint, which a longer log would hide.
};
LH_JSON_STRUCT(SlotState, system_id, database, slot, publication, publication_oid, made_slot, made_publication,
               was_rewound)

struct TableState {
  Lsn load_lsn = 0;
  bool is_paused = false;         // The table's changes are left out, so it needs a load if it is captured again.
  bool waits_for_reload = false;  // It needs a load, which `on-reload: stop` leaves to `cdc reload`.
  TableShape shape;
};
LH_JSON_STRUCT(TableState, load_lsn, is_paused, waits_for_reload, shape)

Result<SlotState> SlotStateOf(const capture::Checkpoint& checkpoint);
Result<TableState> TableStateOf(const capture::CapturedTable& entry);
// Returns nullopt if the capture has no start yet.
Result<std::optional<Lsn>> CapturedUntil(const capture::Checkpoint& checkpoint);

// Marks a table for a load that the user has asked for, and forgets all else about it.
void AskForLoad(capture::CapturedTable& entry, std::string why);
// Marks a table whose rows may have changed unseen, unless it needs a load already. The caller stores `state`.
void RequireLoad(const Env& env, const Settings& settings, const capture::TableRules& rules, std::string_view why,
                 capture::CapturedTable& entry, TableState& state);

// Returns a command in backquotes, such as `lakehand cdc reload shop/public.orders`. `table` may be empty.
std::string CdcCommand(std::string_view step, const Settings& settings, std::string_view table = {});

}  // namespace lakehand::postgres
