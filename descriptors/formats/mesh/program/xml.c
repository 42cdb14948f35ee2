/* Feeds Expat from memory or from libzip, a piece at a time. */
#include "descriptors/formats/mesh/program/xml.h"

#include "descriptors/formats/mesh/program/job.h"
#include "descriptors/formats/mesh/scan.h"

#include <expat.h>
#include <strings.h>

enum { PIECE_SIZE = 1 << 18, MOST_TEXT = 256 };

typedef struct {
    XML_Parser parser;
    const xml_handler *handler;
    status result;
    char text[MOST_TEXT + 1];
    size_t text_size;
} xml_stream;

static const char *local_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

static void settle(xml_stream *stream, status result)
{
    stream->text_size = 0;
    stream->result = result;
    if (result != STATUS_OK)
        XML_StopParser(stream->parser, XML_FALSE);
}

static void on_open(void *context, const char *name, const char **attributes)
{
    xml_stream *const stream = context;
    settle(stream, stream->handler->open(stream->handler->context, local_name(name), attributes));
}

static void on_close(void *context, const char *name)
{
    xml_stream *const stream = context;
    stream->text[stream->text_size] = '\0';
    if (stream->result == STATUS_OK)
        settle(stream,
               stream->handler->close(stream->handler->context, local_name(name), stream->text));
}

/* The values that matter are short, so a long text is cut. */
static void on_text(void *context, const char *text, int size)
{
    xml_stream *const stream = context;
    for (int i = 0; i < size && stream->text_size < MOST_TEXT; i++)
        if (stream->text_size || (uint8_t)text[i] > ' ')
            stream->text[stream->text_size++] = text[i];
}

static status begin(xml_stream *out, const xml_handler *handler, const char *encoding)
{
    *out = (xml_stream){.parser = XML_ParserCreate(encoding), .handler = handler};
    if (!out->parser)
        return FAIL_MEMORY();
    XML_SetUserData(out->parser, out);
    XML_SetElementHandler(out->parser, on_open, handler->close ? on_close : NULL);
    XML_SetCharacterDataHandler(out->parser, handler->close ? on_text : NULL);
    return STATUS_OK;
}

/* An empty piece is the end. */
static status feed(xml_stream *stream, span piece)
{
    if (XML_Parse(stream->parser, (const char *)piece.data, (int)piece.size, piece.size == 0))
        return STATUS_OK;
    const enum XML_Error cause = XML_GetErrorCode(stream->parser);
    if (stream->result == STATUS_OK && cause == XML_ERROR_NO_MEMORY)
        return FAIL_MEMORY();
    if (stream->result == STATUS_OK)
        stream->result = FAIL(STATUS_BAD_INPUT, "%s",
                              piece.size ? XML_ErrorString(cause) : "the XML is cut short");
    return FAIL_WITHIN(stream->result, "line %lu", XML_GetCurrentLineNumber(stream->parser));
}

/* The library has decoded the text, so its declaration may be out of date. Only ASCII matters. */
status xml_parse(span text, const xml_handler *handler)
{
    scanner in = scan_begin(text);
    scan_more(&in);
    xml_stream stream;
    TRY(begin(&stream, handler, "ISO-8859-1"));
    for (size_t size = 1; size; in.at += size) {
        size = MIN((size_t)(in.end - in.at), PIECE_SIZE);
        TRY(feed(&stream, (span){in.at, size}));
    }
    return STATUS_OK;
}

status archive_open(zip_t **out, span bytes)
{
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *const source = zip_source_buffer_create(bytes.data, bytes.size, 0, &error);
    *out = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (*out)
        return STATUS_OK;
    if (zip_error_code_zip(&error) == ZIP_ER_MEMORY)
        return FAIL_MEMORY();
    return FAIL(STATUS_BAD_INPUT, "%s",
                starts_with(bytes, "PK") ? "its ZIP archive is cut short or damaged"
                                         : "it is not a ZIP archive, as its format demands");
}

int64_t archive_find(zip_t *archive, const char *path)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", path + (*path == '/'));
    int64_t index = zip_name_locate(archive, name, 0);
    if (index < 0)
        index = zip_name_locate(archive, name, ZIP_FL_NOCASE);
    uri_unescape(name);
    return index < 0 ? zip_name_locate(archive, name, ZIP_FL_NOCASE) : index;
}

static status parse_member(zip_t *archive, uint64_t index, const xml_handler *handler)
{
    static uint8_t piece[PIECE_SIZE];
    zip_file_t *const member = zip_fopen_index(archive, index, 0);
    if (!member)
        return FAIL(STATUS_UNSUPPORTED, "%s", zip_strerror(archive));
    xml_stream stream;
    TRY(begin(&stream, handler, NULL));
    for (int64_t size = 1; size;) {
        size = zip_fread(member, piece, sizeof piece);
        if (size < 0)
            return FAIL(STATUS_BAD_INPUT, "it is damaged: %s", zip_file_strerror(member));
        TRY(feed(&stream, (span){piece, (size_t)size}));
    }
    XML_ParserFree(stream.parser);
    zip_fclose(member);
    return STATUS_OK;
}

status xml_parse_member(zip_t *archive, int64_t index, const xml_handler *handler)
{
    const status result = parse_member(archive, (uint64_t)index, handler);
    const char *const name = zip_get_name(archive, (uint64_t)index, 0);
    return result == STATUS_OK ? result : FAIL_WITHIN(result, "%s", name ? name : "a member");
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (const char **each = attributes; *each; each += 2)
        if (is_named(*each, name))
            return each[1];
    for (const char **each = attributes; *each; each += 2)
        if (is_named(local_name(*each), name))
            return each[1];
    return "";
}

status xml_numbers(double *out, size_t count, const char *text, const char *what)
{
    scanner in = scan_begin((span){(const uint8_t *)text, strlen(text)});
    return scan_numbers(out, count, &in) == STATUS_OK
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "\"%.80s\" is not a valid %s", text, what);
}

status xml_index(uint32_t *out, const char *text, const char *what)
{
    scanner in = scan_begin((span){(const uint8_t *)text, strlen(text)});
    uint64_t value = 0;
    if (scan_count(&value, &in) != STATUS_OK || value > UINT32_MAX)
        return FAIL(STATUS_BAD_INPUT, "\"%.80s\" is not a valid %s", text, what);
    *out = (uint32_t)value;
    return STATUS_OK;
}

status xml_unit(double *out, const char *name)
{
    static const struct {
        const char *name;
        double millimetres;
    } UNITS[] = {{"", 1},           {"millimeter", 1},     {"mm", 1},
                 {"micron", 0.001}, {"micrometer", 0.001}, {"centimeter", 10},
                 {"inch", 25.4},    {"foot", 304.8},       {"feet", 304.8},
                 {"meter", 1000}};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        *out = UNITS[i].millimetres;
        if (strcasecmp(name, UNITS[i].name) == 0)
            return STATUS_OK;
    }
    return FAIL(STATUS_BAD_INPUT, "\"%.80s\" is not a known unit", name);
}
