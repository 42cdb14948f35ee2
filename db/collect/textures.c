/* Finds a mesh's textures and thumbnails by their names, and by the references in its files. No
 * format is parsed for that: wherever a file has a picture's extension, the text before it counts.
 */
#include "db/collect/textures.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_REFERENCE = 512, MAX_REFERENCES = 1 << 12, MAX_EXTENSION = 4 };
enum { FACT_NAMED = 1, FACT_NOT_NAMED };

/* Meshes that name no picture themselves. An OBJ file does so in its material library. */
static const char PLAIN_MESHES[] = ".stl .off .obj .3mf .amf .step .stp .iges .igs .drc";
static const char PICTURE_EXTENSIONS[] = "png jpg jpeg webp bmp tga tif tiff gif avif";
static const char TEXTURE_FOLDERS[] =
    "tex texture textures maps material materials thumbs thumbnails previews";
static const char SEPARATORS[] = " _-.";

/* Words that mark a picture beside any mesh, and those that do so only after the mesh's name. */
static const char SURE_WORDS[] =
    "texture textures thumb thumbnail preview albedo diffuse basecolor "
    "roughness metallic metalness metallicroughness specular "
    "normalmap bumpmap emissive occlusion displacement";
static const char SUFFIX_WORDS[] = "tex color colour normal normals bump ao orm spec gloss opacity "
                                   "height map atlas uv render screenshot icon";

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static bool can_name_textures(const found_file *file)
{
    const char *const extension = path_extension(file->path);
    return file->type == FILE_MESH ? !word_is_among(extension, PLAIN_MESHES, ' ')
                                   : strcasecmp(extension, ".mtl") == 0;
}

mesh_folder *mesh_folder_make(arena *memory, mesh_folder *outer, const found_file *files,
                              size_t count)
{
    mesh_folder made = {.outer = outer, .state = outer ? outer->state : 1, .companions = 1};
    for (const found_file *file = files; file < files + count; file++)
        if (file->type == FILE_MESH)
            ARENA_APPEND(memory, &made.stems, path_stem(memory, path_last_part(file->path)));
    mesh_folder *const self = made.stems.count ? arena_array(memory, 1, sizeof *self) : NULL;
    if (!self)
        return outer;
    qsort(made.stems.items, made.stems.count, sizeof *made.stems.items, compare_names);
    made.path_length = (size_t)(path_last_part(files->path) - files->path);
    for (const found_file *file = files; file < files + count; file++) {
        if (word_is_among(path_extension(file->path), ".mtl .bin", ' '))
            made.companions = stamp_join(made.companions, file->state);
        if (can_name_textures(file)) {
            ARENA_APPEND(memory, &made.referrers, file->path);
            made.state = stamp_join(made.state, file->state);
        }
    }
    *self = made;
    return self;
}

bool mesh_folder_holds(const mesh_folder *meshes, const char *path)
{
    return meshes && path_last_part(path) == path + meshes->path_length;
}

stamp mesh_stamp(const mesh_folder *meshes, const found_file *mesh)
{
    return meshes && word_is_among(path_extension(mesh->path), ".obj .gltf", ' ')
               ? stamp_join(mesh->state, meshes->companions)
               : mesh->state;
}

bool is_texture_folder(const char *name)
{
    return word_is_among(name, TEXTURE_FOLDERS, ' ') || !strcasecmp(path_extension(name), ".fbm");
}

/* With forward slashes, and with the escapes of a URI undone. */
static const char *plain_reference(arena *memory, const char *text, size_t size)
{
    char plain[MAX_REFERENCE], *end = plain;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '%' && at + 2 < size && isxdigit((uint8_t)text[at + 1]) &&
            isxdigit((uint8_t)text[at + 2])) {
            *end++ = (char)strtoul((const char[]){text[at + 1], text[at + 2], 0}, NULL, 16);
            at += 2;
        } else if (text[at] != '\\' && text[at] != '/') {
            *end++ = text[at];
        } else if (end == plain || end[-1] != '/') {
            *end++ = '/';
        }
    }
    return arena_copy(memory, plain, (size_t)(end - plain));
}

static void find_references(mesh_folder *self, arena *memory, span file)
{
    const char *const first = (const char *)file.data, *const last = first + file.size;
    for (const char *at = first;
         self->references.count < MAX_REFERENCES && (at = memchr(at, '.', (size_t)(last - at)));) {
        char extension[MAX_EXTENSION + 2] = "";
        size_t length = 0;
        for (at++; length <= MAX_EXTENSION && at < last && isalpha((uint8_t)*at); at++)
            extension[length++] = *at;
        if (!word_is_among(extension, PICTURE_EXTENSIONS, ' '))
            continue;
        const char *start = at;
        while (start > first && at - start < MAX_REFERENCE && !iscntrl((uint8_t)start[-1]))
            start--;
        ARENA_APPEND(memory, &self->references,
                     plain_reference(memory, start, (size_t)(at - start)));
    }
}

/* A file that cannot be read names nothing; adding it will say what is wrong with it. */
static void read_references(mesh_folder *self, arena *memory)
{
    buffer file = {0};
    for (size_t index = 0; index < self->referrers.count; index++)
        if (buffer_read_file(&file, self->referrers.items[index], PVDB_MAX_FILE) == STATUS_OK)
            find_references(self, memory, buffer_span(&file));
    memory->failed |= file.failed;
    buffer_free(&file);
    self->references_read = true;
}

static bool ends_in_path(const char *reference, const char *path)
{
    const size_t whole = strlen(reference), length = strlen(path);
    return whole >= length && strcasecmp(reference + whole - length, path) == 0 &&
           (whole == length || strchr(" \"'>/=:", reference[whole - length - 1]));
}

static bool is_named_by(mesh_folder *meshes, arena *memory, const char *path)
{
    for (; meshes; meshes = meshes->outer) {
        if (!meshes->references_read)
            read_references(meshes, memory);
        for (size_t index = 0; index < meshes->references.count; index++)
            if (ends_in_path(meshes->references.items[index], path + meshes->path_length))
                return true;
    }
    return false;
}

static bool is_mesh_stem(const mesh_folder *meshes, const char *stem)
{
    return bsearch(&stem, meshes->stems.items, meshes->stems.count, sizeof stem, compare_names);
}

/* For part.stl: part.png, part.stl.png, part_normal.png and preview.png, but not part_01.jpg. */
static bool has_telling_name(const mesh_folder *meshes, const char *path)
{
    char stem[NAME_MAX + 1];
    const char *const name = path_last_part(path);
    snprintf(stem, sizeof stem, "%.*s", (int)(path_extension(name) - name), name);
    if (is_mesh_stem(meshes, stem))
        return true;
    bool has_suffix = false;
    for (char *word = stem + strlen(stem); word > stem;) {
        while (word > stem && !strchr(SEPARATORS, word[-1]))
            word--;
        const bool is_extension = word > stem && word[-1] == '.' && isalpha((uint8_t)*word);
        word[strcspn(word, "0123456789")] = '\0';
        if (word_is_among(word, SURE_WORDS, ' '))
            return true;
        has_suffix |= is_extension || word_is_among(word, SUFFIX_WORDS, ' ');
        if (word > stem)
            *--word = '\0';
        if (has_suffix && is_mesh_stem(meshes, stem))
            return true;
    }
    return false;
}

const char *texture_reason(arena *memory, mesh_folder *meshes, const found_file *picture)
{
    if (!meshes)
        return NULL;
    if (mesh_folder_holds(meshes, picture->path) && has_telling_name(meshes, picture->path))
        return "named as a texture or thumbnail of a mesh beside it";
    stamp_table *const stamps = &picture->root->stamps;
    const stamp key = stamp_with_bytes(meshes->state, picture->name, strlen(picture->name));
    uint32_t fact = stamp_recall(stamps, key);
    if (!fact)
        fact = is_named_by(meshes, memory, picture->path) ? FACT_NAMED : FACT_NOT_NAMED;
    stamp_remember(stamps, key, fact);
    return fact == FACT_NAMED ? "used by a mesh as a texture" : NULL;
}
