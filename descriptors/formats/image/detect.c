/* Telling a file's format from its first bytes: the picture formats that are read, and whatever
 * else people keep among their photos, so that a refusal can name it. Meshes, archives and point
 * clouds are known in formats/mesh. */
#include "descriptors/formats/image/codec.h"

#define READ(name, decode) (&(const file_format){name, decode, true, NULL})
#define PICTURE(name) (&(const file_format){name, NULL, true, "convert it to PNG or JPEG"})
#define OTHER(name, remedy) (&(const file_format){name, NULL, false, remedy})
#define VIDEO(name) OTHER(name " video", "save some of its frames as pictures")
#define DRAWING(name) OTHER(name, "export it as PNG or JPEG")

static const file_format TIFF = {"TIFF", codec_decode_tiff, true, NULL};
static const file_format HEIF = {"HEIF", codec_decode_heif, true, NULL};
static const file_format RAW = {"raw camera", NULL, true, "develop it to JPEG or TIFF"};

/* In a signature, '?' stands for any byte. The first row that matches counts. */
#define ROW(signature, format)                                                                     \
    {                                                                                              \
        signature, sizeof(signature) - 1, format                                                   \
    }
#define ANY_4 "?\?\?\?" /* escaped, or they would start trigraphs */
static const struct {
    const char *signature;
    size_t size;
    const file_format *format;
} SIGNATURES[] = {
    ROW("\x89PNG", READ("PNG", codec_decode_png)),
    ROW("\xff\xd8\xff", READ("JPEG", codec_decode_jpeg)),
    ROW("RIFF" ANY_4 "WEBP", READ("WebP", codec_decode_webp)),
    ROW("BM" ANY_4 ANY_4 ANY_4 "?\0\0\0", READ("BMP", codec_decode_bmp)),
    ROW(ANY_4 "ftypavi", READ("AVIF", codec_decode_heif)),
    ROW(ANY_4 "ftyphei", READ("HEIC", codec_decode_heif)),
    ROW(ANY_4 "ftyphev", READ("HEIC", codec_decode_heif)),
    ROW(ANY_4 "ftypm?f", &HEIF),
    ROW("II*\0" ANY_4 "CR\2", &RAW), /* Canon's CR2 */
    ROW("II*\0", &TIFF),
    ROW("MM\0*", &TIFF),
    ROW("II+\0", &TIFF),
    ROW("MM\0+", &TIFF),

    ROW(ANY_4 "ftypcrx ", &RAW), /* Canon's CR3 */
    ROW("II\x1a\0\0\0HEAPCCDR", &RAW),
    ROW("FUJIFILMCCD-RAW", &RAW),
    ROW("IIR?\x08\0\0\0", &RAW), /* Olympus */
    ROW("MMOR\0", &RAW),
    ROW("IIU\0", &RAW), /* Panasonic */
    ROW("FOVb", &RAW),  /* Sigma */
    ROW("GIF8?a", PICTURE("GIF")),
    ROW("\xff\x0a", PICTURE("JPEG XL")),
    ROW("\0\0\0\x0cJXL ", PICTURE("JPEG XL")),
    ROW("\0\0\0\x0cjP  ", PICTURE("JPEG 2000")),
    ROW("\xff\x4f\xff\x51", PICTURE("JPEG 2000")),
    ROW("II\xbc\x01", PICTURE("JPEG XR")),
    ROW("8BPS\0", PICTURE("Photoshop")),
    ROW("gimp xcf ", PICTURE("GIMP")),
    ROW("v/1\x01", PICTURE("OpenEXR")),
    ROW("#?RADIANCE", PICTURE("Radiance HDR")),
    ROW("DDS |\0\0\0", PICTURE("DDS")),
    ROW("\xabKTX ", PICTURE("KTX")),
    ROW("qoif", PICTURE("QOI")),
    ROW("P4\n", PICTURE("Netpbm")),
    ROW("P5\n", PICTURE("Netpbm")),
    ROW("P6\n", PICTURE("Netpbm")),

    ROW(ANY_4 "ftypM4A", OTHER("audio", "only pictures and meshes are")),
    ROW(ANY_4 "ftypqt", VIDEO("QuickTime")),
    ROW(ANY_4 "moov", VIDEO("QuickTime")),
    ROW("\0\0\0\x08wide", VIDEO("QuickTime")),
    ROW(ANY_4 "ftyp", VIDEO("MP4")),
    ROW("RIFF" ANY_4 "AVI ", VIDEO("AVI")),
    ROW("\x1a\x45\xdf\xa3", VIDEO("Matroska or WebM")),
    ROW("\0\0\x01\xba", VIDEO("MPEG")),
    ROW("\x30\x26\xb2\x75\x8e\x66\xcf\x11", VIDEO("Windows Media")),
    ROW("%PDF-", DRAWING("PDF")),
    ROW("%!PS", DRAWING("PostScript")),
    ROW("<svg", DRAWING("SVG")),
    ROW("version https://git-lfs",
        OTHER("Git LFS pointer", "run `git lfs pull` for the real file")),
};

/* Formats that show only somewhere in the first few thousand bytes of a file. */
static const struct {
    const char *start, *text;
    const file_format *format;
} MENTIONS[] = {
    {"<?xml", "<svg", DRAWING("SVG")},
    {"<", "<html", OTHER("HTML", "this is a web page, so save the picture that it shows")},
};

static bool matches(span head, const char *signature, size_t size)
{
    size_t same = 0;
    while (same < MIN(size, head.size) &&
           (signature[same] == '?' || (uint8_t)signature[same] == head.data[same]))
        same++;
    return same == size;
}

static uint32_t tiff_number(span file, size_t at, size_t size)
{
    uint32_t value = 0;
    for (size_t byte = 0; byte < size && at + size <= file.size; byte++)
        value = value << 8 | file.data[at + (file.data[0] == 'M' ? byte : size - 1 - byte)];
    return value;
}

/* Most raw camera files are TIFFs. Their first directory has either the sensor's data, or a small
 * preview and a pointer to the data, and libtiff would take the preview for the picture. */
static bool tiff_is_raw(span file)
{
    enum { SUBFILE_TYPE = 254, PHOTOMETRIC = 262, SUB_DIRECTORIES = 330, DNG_VERSION = 50706 };
    enum { CLASSIC_TIFF = 42, ENTRY_SIZE = 12, REDUCED = 1, COLOUR_FILTER_ARRAY = 32803 };
    const size_t directory = tiff_number(file, 4, 4);
    const size_t count =
        tiff_number(file, 2, 2) == CLASSIC_TIFF ? tiff_number(file, directory, 2) : 0;
    bool preview = false;
    for (size_t entry = 0; entry < count; entry++) {
        const size_t at = directory + 2 + entry * ENTRY_SIZE;
        const uint32_t tag = tiff_number(file, at, 2);
        preview |= tag == SUBFILE_TYPE && tiff_number(file, at + 8, 4) & REDUCED;
        if (tag == DNG_VERSION || (tag == SUB_DIRECTORIES && preview) ||
            (tag == PHOTOMETRIC && tiff_number(file, at + 8, 2) == COLOUR_FILTER_ARRAY))
            return true;
    }
    return false;
}

const file_format *file_format_detect(span head)
{
    enum { SEARCHED = 4096 };
    for (size_t row = 0; row < COUNT_OF(SIGNATURES); row++) {
        const file_format *const format = SIGNATURES[row].format;
        if (matches(head, SIGNATURES[row].signature, SIGNATURES[row].size))
            return format == &TIFF && tiff_is_raw(head) ? &RAW : format;
    }
    for (size_t row = 0; row < COUNT_OF(MENTIONS); row++)
        if (matches(head, MENTIONS[row].start, strlen(MENTIONS[row].start)) &&
            memmem(head.data, MIN(head.size, SEARCHED), MENTIONS[row].text,
                   strlen(MENTIONS[row].text)))
            return MENTIONS[row].format;
    return NULL;
}

const char *image_format(span head)
{
    const file_format *const format = file_format_detect(head);
    return format && format->is_picture ? format->name : NULL;
}

const char *image_unread_format(span head)
{
    const file_format *const format = file_format_detect(head);
    return format && !format->decode ? format->name : NULL;
}
