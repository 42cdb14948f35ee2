/* The files of the page, which the assembler puts into the program. */
#include "cli/server/guard.h"
#include "cli/server/routes.h"

#include <string.h>

#define HTML "text/html; charset=utf-8"
#define CSS "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

/* Each has a symbol, the path that it is served at, its file and its type. */
// clang-format off
#define MODULE(ROW, name) ROW(name, #name ".js", "server/page/" #name ".js", SCRIPT)
#define FILES(ROW) \
    ROW(index, "", "server/page/index.html", HTML) \
    ROW(icon, "icon.svg", "server/page/icon.svg", "image/svg+xml") \
    ROW(report_style, "style.css", "output/pages/style.css", CSS) \
    ROW(page_style, "page.css", "server/page/page.css", CSS) \
    MODULE(ROW, add) \
    MODULE(ROW, answer) \
    MODULE(ROW, api) \
    MODULE(ROW, cards) \
    MODULE(ROW, collection) \
    MODULE(ROW, crop) \
    MODULE(ROW, dom) \
    MODULE(ROW, duplicates) \
    MODULE(ROW, edit) \
    MODULE(ROW, filters) \
    MODULE(ROW, main) \
    MODULE(ROW, nearest) \
    MODULE(ROW, object) \
    MODULE(ROW, rasteriser) \
    MODULE(ROW, router) \
    MODULE(ROW, sketch) \
    MODULE(ROW, spelling) \
    MODULE(ROW, turntable) \
    MODULE(ROW, uploads)
// clang-format on

#define EMBED(symbol, path, file, type)                                                            \
    extern const char embedded_##symbol[];                                                         \
    __asm__(".pushsection .rodata\n"                                                               \
            "embedded_" #symbol ": .incbin \"cli/" file "\"\n"                                     \
            ".byte 0\n"                                                                            \
            ".popsection");
#define LIST(symbol, path, file, type) {path, type, embedded_##symbol},

FILES(EMBED)

static const struct {
    const char *path, *type, *text;
} files[] = {FILES(LIST)};

http_status page_file(request *self)
{
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        if (strcmp(files[index].path, self->name) != 0)
            continue;
        self->reply = (reply){files[index].type, files[index].text, strlen(files[index].text),
                              .set_cookie = guard_link_has_token(self)};
        return HTTP_OK;
    }
    return refuse(self, HTTP_NOT_FOUND, "there is no %s", self->path);
}
