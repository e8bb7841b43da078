#pragma once

#include <functional>
#include <map>
#include <string>

/// The face of the module that holds the HTTP library. That library loads OpenSSL and brotli, which would
/// slow the start of every other command.
namespace braid::view {

struct Request {
    /// What follows `/TOKEN/`.
    std::string path;
    std::multimap<std::string, std::string> parameters;
    std::string body;
};

struct Response {
    int status = 200;
    std::string type;
    std::string body;
};

struct Site {
    /// 0 for any that is free.
    int port = 0;
    std::string token;
    std::function<void(int port)> on_listening;
    /// Called on several threads at once, and only for requests that have the token.
    std::function<Response(const Request&)> answer;
};

/// Serves on loopback for good, or returns the `errno` that prevents it.
extern "C" [[gnu::visibility("default")]] int braid_serve_http(const Site& site);

}  // namespace braid::view
