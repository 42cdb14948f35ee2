/* Reads `newmtl`, `Kd` and `map_Kd` from MTL files into a table sorted by the hash of the name. */
#include "descriptors/formats/mesh/materials.h"

#include "descriptors/formats/mesh/reference.h"
#include "descriptors/formats/mesh/scan.h"

#include <stdlib.h>
#include <xxhash.h>

/* For all the libraries of one mesh. Each attempt to open one is charged as well. */
enum { MOST_BYTES = 32000000, BYTES_PER_ATTEMPT = 4000 };

typedef struct {
    uint64_t name_hash;
    soup_colour colour;
} material;

static int by_name(const void *a, const void *b)
{
    const uint64_t left = ((const material *)a)->name_hash,
                   right = ((const material *)b)->name_hash;
    return (left > right) - (left < right);
}

/* One value is a grey. */
static soup_colour read_diffuse(scanner *in)
{
    double channels[3];
    scanner line = scan_begin(scan_rest_of_line(in));
    if (scan_numbers(channels, 1, &line) != STATUS_OK)
        return 0;
    channels[1] = channels[2] = channels[0];
    return scan_more(&line) && scan_numbers(&channels[1], 2, &line) != STATUS_OK
               ? 0
               : soup_rgb_either(channels);
}

/* Exporters write black where a texture gives the colour. */
static void add_material(materials *out, material finished, bool textured)
{
    if (finished.colour && !(textured && finished.colour == soup_rgb((double[]){0, 0, 0}, 1)))
        buffer_put(&out->entries, &finished, sizeof finished);
}

status materials_parse(materials *out, span text)
{
    material current = {0};
    bool textured = false;
    for (scanner in = scan_begin(text); scan_more(&in); scan_skip_line(&in)) {
        if (scan_accept(&in, "newmtl")) {
            add_material(out, current, textured);
            const span name = scan_rest_of_line(&in);
            current = (material){.name_hash = XXH3_64bits(name.data, name.size)};
            textured = false;
        } else if (scan_accept(&in, "Kd")) {
            current.colour = read_diffuse(&in);
        } else {
            textured |= scan_accept(&in, "map_Kd");
        }
    }
    add_material(out, current, textured);
    return buffer_status(&out->entries);
}

static status load_one(materials *out, const mesh_folders *folders, span name)
{
    FILE *stream;
    struct stat facts;
    out->bytes_read += BYTES_PER_ATTEMPT;
    TRY(reference_open(&stream, &facts, folders, name));
    const size_t size = (size_t)facts.st_size;
    buffer contents = {0}, converted = {0};
    status result = STATUS_OK;
    if (size && out->bytes_read + size <= MOST_BYTES) {
        out->bytes_read += size;
        span text = {buffer_extend(&contents, size), 0};
        text.size = text.data ? fread(contents.data, 1, size, stream) : 0;
        result = text.data ? scan_decode(&text, &converted) : FAIL_MEMORY();
        if (result == STATUS_OK)
            result = materials_parse(out, text);
    }
    fclose(stream);
    buffer_free(&contents);
    buffer_free(&converted);
    return result;
}

/* The format separates names with spaces, but more often there is one name with spaces. */
static status load_named(materials *out, const mesh_folders *folders, span names)
{
    status result = load_one(out, folders, names);
    if (result != STATUS_BAD_INPUT)
        return result;
    for (scanner in = scan_begin(names); scan_more(&in) && out->bytes_read <= MOST_BYTES;) {
        const status one = load_one(out, folders, scan_word(&in));
        if (one != STATUS_OK && one != STATUS_BAD_INPUT)
            return one;
        result = one == STATUS_OK ? one : result;
    }
    return result;
}

/* Exporters name the library after the mesh. That name still holds when the reference has the
 * wrong case, is a path on the author's machine, or dates from before both were renamed. */
static status load_namesake(materials *out, const mesh_folders *folders, const char *path)
{
    static const char *const extensions[] = {"mtl", "MTL"};
    const char *const base = basename(path), *const dot = strrchr(base, '.');
    const int stem = (int)MIN(dot ? (size_t)(dot - base) : strlen(base), NAME_MAX);
    status result = STATUS_BAD_INPUT;
    for (size_t i = 0; i < COUNT_OF(extensions) && result == STATUS_BAD_INPUT; i++) {
        char name[NAME_MAX + sizeof ".mtl"];
        const int size = sprintf(name, "%.*s.%s", stem, base, extensions[i]);
        result = load_one(out, folders, (span){(const uint8_t *)name, (size_t)size});
    }
    return result;
}

status materials_load(materials *out, const mesh_file *file, span names)
{
    if (span_equal(names, out->last_names) || out->bytes_read > MOST_BYTES)
        return STATUS_OK;
    out->last_names = names;
    mesh_folders folders;
    TRY(folders_resolve(&folders, file));
    status result = load_named(out, &folders, names);
    if (result == STATUS_BAD_INPUT && file->path)
        result = load_namesake(out, &folders, file->path);
    return result == STATUS_BAD_INPUT ? STATUS_OK : result;
}

soup_colour materials_find(materials *in, span name)
{
    const size_t count = in->entries.size / sizeof(material);
    if (count == 0)
        return 0;
    if (!in->sorted)
        qsort(in->entries.data, count, sizeof(material), by_name);
    in->sorted = true;
    const material wanted = {.name_hash = XXH3_64bits(name.data, name.size)};
    const material *const found = bsearch(&wanted, in->entries.data, count, sizeof wanted, by_name);
    return found ? found->colour : 0;
}

void materials_free(materials *in)
{
    buffer_free(&in->entries);
}
