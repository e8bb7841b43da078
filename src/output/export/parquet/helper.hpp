#pragma once

#include <sys/types.h>

#include "base/descriptor.hpp"
#include "output/export/parquet/row_group.hpp"

namespace braid::output {

/// A running `braid-parquet`, which destruction ends. Each function throws Error if it has failed.
class ParquetHelper {
public:
    /// `output` is for messages. Says how to get the helper if this build has none.
    explicit ParquetHelper(std::string output);
    ParquetHelper(const ParquetHelper&) = delete;
    ParquetHelper& operator=(const ParquetHelper&) = delete;
    ~ParquetHelper();

    void send(RowGroup& group);
    /// Waits until everything is written.
    void finish();

private:
    std::string output_;
    pid_t process_ = 0;
    Descriptor socket_;
};

}  // namespace braid::output
