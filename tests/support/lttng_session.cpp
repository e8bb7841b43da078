#include "support/lttng_session.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"

namespace braid::test {

Outcome record_with_lttng(const TemporaryFolder& folder, const std::string& events, Command command,
                          const std::string& subbuffer_size) {
    // Another user may not be able to reach the checkout.
    const auto copy = [&](const std::string& from, std::string_view name) {
        write_file(folder / name, read_file(from));
        chmod((folder / name).c_str(), 0755);
        return folder / name;
    };
    command.front() = copy(command.front(), "traced");
    command.insert(
        command.begin(),
        {"env", "-C", folder.path(), "HOME=" + folder.path(), "LTTNG_EVENTS=" + events,
         "LTTNG_SUBBUFFER=" + subbuffer_size, "LTTNG_UST_REGISTER_TIMEOUT=60000",
         copy(source_path("tests/formats/recording/with_lttng.sh"), "with_lttng.sh"), folder.path()});
    if (geteuid() == 0) {
        if (chown(folder.path().c_str(), 65534, 65534) != 0) throw_errno("cannot give away " + folder.path());
        command.insert(command.begin(), {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"});
    }
    return run(command);
}

}  // namespace braid::test
