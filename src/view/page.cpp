#include "view/page.hpp"

// The assembler finds the files through its include path.
#define BRAID_EMBED(symbol, file)                                                                     \
    asm(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ": .incbin \"" file \
        "\"\n"                                                                                        \
        ".byte 0\n.popsection");                                                                      \
    extern "C" const char symbol[]  // NOLINT(bugprone-macro-parentheses): a declaration

BRAID_EMBED(braid_page_html, "index.html");
BRAID_EMBED(braid_page_icon, "icon.svg");
BRAID_EMBED(braid_page_script, "main.js");
BRAID_EMBED(braid_page_style, "style.css");

namespace braid::view {

std::optional<Response> page_file(std::string_view path) {
    if (path.empty()) return Response{200, "text/html; charset=utf-8", braid_page_html};
    if (path == "icon.svg") return Response{200, "image/svg+xml", braid_page_icon};
    if (path == "main.js") return Response{200, "text/javascript; charset=utf-8", braid_page_script};
    if (path == "style.css") return Response{200, "text/css; charset=utf-8", braid_page_style};
    return std::nullopt;
}

}  // namespace braid::view
