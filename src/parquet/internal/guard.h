#pragma once

#include <exception>

#include <parquet/exception.h>

#include "rows/arrow_result.h"
#include "storage/file_errors.h"

namespace lakehand::parquet {

// Runs `work`, which returns a Result, and turns what libparquet throws into an error of kind `thrown`.
template <typename Work>
auto Guard(ErrorKind thrown, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const ::parquet::ParquetStatusException& error) {
    return FromArrow(error.status());
  } catch (const std::bad_alloc&) {
    return Fail(ErrorKind::kFailed, "out of memory");
  } catch (const std::exception& error) {
    return Fail(thrown, "{}", error.what());
  }
}

}  // namespace lakehand::parquet
