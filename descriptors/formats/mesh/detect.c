/* Signatures of the common mesh formats, and the extensions of the others. */
#include "descriptors/formats/mesh/detect.h"

#include "descriptors/formats/mesh/formats.h"
#include "descriptors/formats/mesh/scan.h"

#include <stdio.h>

enum { SEARCHED_BYTES = 4096 };

static const char OTHER_EXTENSIONS[] =
    " ac ac3d ase b3d blend cob dxf ifczip iqm irrmesh lwo lxo md2 md3 md5mesh mdc ms3d ndo nff"
    " ogex pmx q3o q3s sib smd x x3d x3db xgl zae zgl ";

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

static bool amf_detect(span head)
{
    return opens_with(head, '<') && mentions(head, "<amf");
}

static bool draco_detect(span head)
{
    return starts_with(head, "DRACO") && head.size > 5 && head.data[5] < ' ';
}

/* IFC has STEP's syntax, and Assimp reads it. */
static bool ifc_detect(span head)
{
    return mentions(head, "ISO-10303-21;") && (mentions(head, "'IFC2X") || mentions(head, "'IFC4"));
}

static bool step_detect(span head)
{
    scanner in = scan_begin(head);
    return starts_with(scan_word(&in), "ISO-10303-21");
}

/* Lines of 80 columns that end in the section's letter and the line's number. */
static bool iges_detect(span head)
{
    return head.size > 80 && (memcmp(head.data + 72, "S      1", 8) == 0 ||
                              memcmp(head.data + 72, "S0000001", 8) == 0);
}

/* STL is first: the title of a binary file may hold any of the other signatures. */
static const mesh_format FORMATS[] = {
    {"stl", " stl ", stl_detect, stl_read, MESH_UP_Z, false},
    {"off", " off ", off_detect, off_read, MESH_UP_Y, false},
    {"ply", " ply ", ply_detect, ply_read, MESH_UP_UNKNOWN, false},
    {"obj", " obj ", obj_detect, obj_read, MESH_UP_Y, false},
    {"glb", " glb vrm ", glb_detect, NULL, MESH_UP_Y, false},
    {"gltf", " gltf ", gltf_detect, NULL, MESH_UP_Y, false},
    {"drc", " drc ", draco_detect, NULL, MESH_UP_UNKNOWN, false},
    {"3mf", " 3mf ", three_mf_detect, NULL, MESH_UP_Z, false},
    {"amf", " amf ", amf_detect, NULL, MESH_UP_Z, false},
    {"fbx", " fbx ", fbx_detect, NULL, MESH_UP_Y, false},
    {"dae", " dae ", collada_detect, NULL, MESH_UP_Y, false},
    {"3ds", " 3ds ", three_ds_detect, NULL, MESH_UP_Y, false},
    {"ifc", " ifc ", ifc_detect, NULL, MESH_UP_Y, false},
    {"step", " step stp p21 ", step_detect, NULL, MESH_UP_Z, true},
    {"iges", " iges igs ", iges_detect, NULL, MESH_UP_Z, true}};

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
        if (extension_listed(extension, FORMATS[i].extensions))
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

bool extension_listed(const char *extension, const char *list)
{
    char spaced[EXTENSION_SIZE + 2];
    snprintf(spaced, sizeof spaced, " %s ", extension);
    return !strchr(extension, ' ') && strstr(list, spaced);
}

bool extension_means_mesh(const char *extension)
{
    return extension_listed(extension, OTHER_EXTENSIONS) || format_by_extension(extension);
}

mesh_up format_up(const mesh_format *format, span bytes)
{
    if (!format)
        return MESH_UP_UNKNOWN;
    if (format->detect == collada_detect && mentions(bytes, "Z_UP"))
        return MESH_UP_Z;
    return format->detect == collada_detect && mentions(bytes, "X_UP") ? MESH_UP_UNKNOWN
                                                                       : format->up;
}
