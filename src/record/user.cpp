#include "record/user.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"

namespace braid::record {
namespace {

#ifdef BRAID_STATIC
/// A static program cannot load the name service, so it reads the local files.
void look_up(SudoUser& sudo_user) {
    using Table = std::unique_ptr<FILE, int (*)(FILE*)>;
    const Table users(std::fopen("/etc/passwd", "re"), std::fclose);
    while (const passwd* entry = users ? fgetpwent(users.get()) : nullptr) {
        if (entry->pw_uid == sudo_user.user) sudo_user.home = entry->pw_dir;
    }
    const Table groups(std::fopen("/etc/group", "re"), std::fclose);
    while (const group* entry = groups ? fgetgrent(groups.get()) : nullptr) {
        for (char** member = entry->gr_mem; *member; ++member) {
            if (sudo_user.name == *member) sudo_user.groups.push_back(entry->gr_gid);
        }
    }
}
#else
void look_up(SudoUser& sudo_user) {
    const passwd* entry = getpwuid(sudo_user.user);
    if (!entry) return;
    sudo_user.home = entry->pw_dir;
    int count = static_cast<int>(sysconf(_SC_NGROUPS_MAX));
    sudo_user.groups.resize(count);
    getgrouplist(entry->pw_name, sudo_user.group, sudo_user.groups.data(), &count);
    sudo_user.groups.resize(count);
}
#endif

}  // namespace

std::optional<SudoUser> SudoUser::find() {
    const char* user = std::getenv("SUDO_UID");
    const char* group = std::getenv("SUDO_GID");
    const char* name = std::getenv("SUDO_USER");
    if (geteuid() != 0 || !user || !group) return std::nullopt;
    SudoUser sudo_user{static_cast<uid_t>(std::strtoul(user, nullptr, 10)),
                       static_cast<gid_t>(std::strtoul(group, nullptr, 10))};
    if (sudo_user.user == 0) return std::nullopt;
    sudo_user.groups = {sudo_user.group};
    sudo_user.name = name ? name : "";
    look_up(sudo_user);
    return sudo_user;
}

void SudoUser::own_files() const {
    if (setgroups(groups.size(), groups.data()) != 0) throw_errno("cannot take on the groups of " + name);
    setfsgid(group);
    setfsuid(user);
}

bool SudoUser::become() const {
    if (!name.empty()) {
        setenv("USER", name.c_str(), 1);
        setenv("LOGNAME", name.c_str(), 1);
    }
    if (!home.empty()) setenv("HOME", home.c_str(), 1);
    return setgroups(groups.size(), groups.data()) == 0 && setresgid(group, group, group) == 0 &&
           setresuid(user, user, user) == 0;
}

RootFiles::RootFiles() : previous_(setfsuid(geteuid())) {}

RootFiles::~RootFiles() {
    setfsuid(static_cast<uid_t>(previous_));
}

}  // namespace braid::record
