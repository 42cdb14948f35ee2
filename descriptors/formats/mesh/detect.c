/* Signatures of the common mesh formats, and the extensions of the others. */
#include "descriptors/formats/mesh/detect.h"

#include "descriptors/formats/mesh/formats.h"
#include "descriptors/formats/mesh/scan.h"

enum { SEARCHED_BYTES = 4096 };

static const char *const OTHER_EXTENSIONS[] = {
    "ac",  "ac3d",    "amf", "ase",  "b3d", "blend", "cob",     "dxf",  "ifc",  "ifczip",
    "iqm", "irrmesh", "lwo", "lxo",  "md2", "md3",   "md5mesh", "mdc",  "ms3d", "ndo",
    "nff", "ogex",    "pmx", "q3o",  "q3s", "sib",   "smd",     "step", "stp",  "vrm",
    "wrl", "x",       "x3d", "x3db", "xgl", "zae",   "zgl"};

static bool mentions(span head, const char *text)
{
    return memmem(head.data, MIN(head.size, SEARCHED_BYTES), text, strlen(text)) != NULL;
}

static bool opens_with(span head, char first)
{
    scanner in = scan_begin(head);
    return scan_more(&in) && *in.at == (uint8_t)first;
}

static bool stl_detect(span head)
{
    return stl_detect_binary(head) || stl_detect_text(head);
}

static bool glb_detect(span head)
{
    return starts_with(head, "glTF") && head.size > 5 && head.data[5] == 0;
}

static bool gltf_detect(span head)
{
    return opens_with(head, '{') &&
           (mentions(head, "\"bufferView") || mentions(head, "\"POSITION\"") ||
            (mentions(head, "\"asset\"") && mentions(head, "\"nodes\"")));
}

static bool fbx_detect(span head)
{
    return starts_with(head, "Kaydara FBX Binary") || starts_with(head, "; FBX ");
}

static bool collada_detect(span head)
{
    return opens_with(head, '<') && mentions(head, "<COLLADA");
}

/* A ZIP archive names each member before its data, and lists them all again at its end. */
static bool three_mf_detect(span head)
{
    const size_t tail = MIN(head.size, SEARCHED_BYTES);
    return starts_with(head, "PK\3\4") &&
           (mentions(head, "3dmodel.model") ||
            mentions((span){head.data + head.size - tail, tail}, "3dmodel.model"));
}

/* One chunk that spans the file. */
static bool three_ds_detect(span head)
{
    return starts_with(head, "MM") && head.size > 6 && load_u32(head.data + 2) == head.size;
}

/* STL is first: the title of a binary file may hold any of the other signatures. */
static const mesh_format FORMATS[] = {
    {"stl", stl_detect, stl_read, MESH_UP_Z},       {"off", off_detect, off_read, MESH_UP_Y},
    {"ply", ply_detect, ply_read, MESH_UP_UNKNOWN}, {"obj", obj_detect, obj_read, MESH_UP_Y},
    {"glb", glb_detect, NULL, MESH_UP_Y},           {"gltf", gltf_detect, NULL, MESH_UP_Y},
    {"3mf", three_mf_detect, NULL, MESH_UP_Z},      {"fbx", fbx_detect, NULL, MESH_UP_Y},
    {"dae", collada_detect, NULL, MESH_UP_Y},       {"3ds", three_ds_detect, NULL, MESH_UP_Y}};

const mesh_format *format_by_content(span head)
{
    for (size_t i = 0; head.size && i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i].detect(head))
            return &FORMATS[i];
    return NULL;
}

const mesh_format *format_by_extension(const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcmp(extension, FORMATS[i].extension) == 0)
            return &FORMATS[i];
    return NULL;
}

void extension_of(char out[EXTENSION_SIZE], const char *name)
{
    const char *const dot = name ? strrchr(name, '.') : NULL;
    const char *const tail =
        dot && !strchr(dot, '/') && strlen(dot) <= EXTENSION_SIZE ? dot + 1 : "";
    for (size_t i = 0; i <= strlen(tail); i++)
        out[i] = (char)(tail[i] >= 'A' && tail[i] <= 'Z' ? tail[i] - 'A' + 'a' : tail[i]);
}

bool extension_means_mesh(const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(OTHER_EXTENSIONS); i++)
        if (strcmp(extension, OTHER_EXTENSIONS[i]) == 0)
            return true;
    return format_by_extension(extension) != NULL;
}
