#include "view/server.hpp"

#include <dlfcn.h>
#include <sys/random.h>

#include <climits>

#include "base/error.hpp"

namespace braid::view {
namespace {

std::string make_token() {
    std::array<std::uint8_t, 16> bytes{};
    if (getrandom(bytes.data(), bytes.size(), 0) != std::ssize(bytes)) throw_errno("cannot make a token");
    std::string token;
    for (const unsigned byte : bytes) {
        token += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
    return token;
}

auto* load_http() {
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program)) throw_errno("cannot find the braid program");
    const std::string path = std::string(program, std::strrchr(program, '/') + 1) + BRAID_HTTP_MODULE;
    void* module = dlopen(path.c_str(), RTLD_NOW);
    void* entry = module ? dlsym(module, "braid_serve_http") : nullptr;
    if (!entry)
        throw Error(std::string("cannot load the server: ") + dlerror() +
                    "; install all of braid with 'cmake --install', and Debian's cpp-httplib");
    return reinterpret_cast<decltype(&braid_serve_http)>(entry);
}

}  // namespace

void serve(Session& session, int port, const std::function<void(const std::string&)>& on_listening) {
    Site site{.port = port, .token = make_token()};
    site.on_listening = [&](int chosen) {
        on_listening("http://127.0.0.1:" + std::to_string(chosen) + "/" + site.token + "/");
    };
    site.answer = [&](const Request& request) { return session.answer(request); };
    const int code = load_http()(site);
    throw Error("cannot listen on 127.0.0.1" + (port == 0 ? "" : ":" + std::to_string(port)) + ": " +
                describe_errno(code) + "; choose another --port");
}

}  // namespace braid::view
