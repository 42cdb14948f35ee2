/* pivotdb-tiff-worker: decodes the first page of a TIFF file with libtiff.
 *
 * Grey, RGB and CMYK of 8 or 16 bits are copied sample by sample. libtiff's own conversion to RGBA
 * does the rest (palettes, fax, YCbCr, Lab); on the first kinds it would lose alpha's precision,
 * and the inks that a profile needs. */
#include "descriptors/formats/image/program/job.h"
#include "descriptors/formats/worker/program/serve.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tiffio.h>
#include <unistd.h>

typedef struct {
    uint32_t width, height;
    uint16_t bits, samples, photometric, planar;
    uint16_t colours; /* how many of the samples are colour; 0 if libtiff is to convert them */
    uint16_t alpha;   /* the EXTRASAMPLE_ value of the next sample */
} page;

/* The first complaint is the cause, and the later ones follow from it. */
static char complaint[256];

__attribute__((format(printf, 2, 0))) static void on_error(const char *module, const char *format,
                                                           va_list arguments)
{
    (void)module;
    if (!*complaint)
        vsnprintf(complaint, sizeof complaint, format, arguments);
}

static status damaged(void)
{
    return FAIL(STATUS_BAD_INPUT, "the TIFF file is damaged or cut short: %s", complaint);
}

static status unsupported(const char *what)
{
    return FAIL(STATUS_UNSUPPORTED, "this kind of TIFF is not supported: %s", what);
}

static status read_page(page *out, TIFF *tiff)
{
    uint16_t format, compression, extra_count, *extras;
    *out = (page){.photometric = UINT16_MAX};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &out->width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &out->height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &out->photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &out->bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &out->samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &out->planar);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    TRY(job_admit(out->width, out->height));
    if (!TIFFIsCODECConfigured(compression))
        return unsupported("libtiff lacks its kind of compression");
    if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID &&
        out->photometric != PHOTOMETRIC_LOGL && out->photometric != PHOTOMETRIC_LOGLUV)
        return unsupported("its samples are signed or floating-point numbers");

    out->colours = out->photometric <= PHOTOMETRIC_MINISBLACK  ? 1
                   : out->photometric == PHOTOMETRIC_RGB       ? 3
                   : out->photometric == PHOTOMETRIC_SEPARATED ? 4
                                                               : 0;
    if ((out->bits != 8 && out->bits != 16) || out->samples < out->colours ||
        compression == COMPRESSION_OJPEG)
        out->colours = 0;
    out->alpha = extra_count && out->samples > out->colours ? extras[0] : EXTRASAMPLE_UNSPECIFIED;
    return STATUS_OK;
}

/* Copies `count` values of one sample, which are `step` samples apart, to their channel. */
static void copy_sample(uint8_t *to, size_t channels, const page *self, uint32_t sample,
                        const uint8_t *from, size_t step, size_t count)
{
    const bool is_colour = sample < self->colours;
    const bool inverted = self->photometric == PHOTOMETRIC_MINISWHITE || self->colours == 4;
    const uint8_t flip = is_colour && inverted ? UINT8_MAX : 0;
    const size_t first = is_colour ? sample : 3, last = is_colour && self->colours == 1 ? 2 : first;
    for (size_t channel = first; channel <= last; channel++)
        for (size_t x = 0; x < count; x++)
            to[x * channels + channel] =
                flip ^ (uint8_t)(self->bits == 8 ? from[x * step]
                                                 : (load_u16(from + 2 * x * step) + 128) / 257);
}

/* A piece is a tile or a strip, with all samples or with one. */
static status copy_samples(image *out, TIFF *tiff, const page *self)
{
    const bool has_alpha = self->alpha != EXTRASAMPLE_UNSPECIFIED && self->colours < 4;
    const bool tiled = TIFFIsTiled(tiff), apart = self->planar == PLANARCONFIG_SEPARATE;
    const uint32_t wanted = self->colours + (has_alpha ? 1U : 0U);
    uint32_t width = self->width, height = 0;
    if (tiled)
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &width);
    TIFFGetFieldDefaulted(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &height);
    const tmsize_t size = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    if (size <= 0 || !width || !height)
        return damaged();
    TRY(image_create(out, self->width, self->height, has_alpha || self->colours == 4 ? 4 : 3));
    uint8_t *const piece = calloc((size_t)size, 1);
    if (!piece)
        return FAIL_MEMORY();
    const size_t step = apart ? 1 : self->samples, bytes = self->bits / 8U;
    const bool as_wanted = self->colours == 3 && step == out->channels && bytes == 1;
    bool sound = true;
    for (uint64_t top = 0; sound && top < self->height; top += height)
        for (uint64_t left = 0; sound && left < self->width; left += width)
            for (uint16_t sample = 0; sound && sample < wanted; sample++) {
                const uint32_t x = (uint32_t)left, y = (uint32_t)top;
                if (apart || sample == 0)
                    sound = 0 < (tiled ? TIFFReadTile(tiff, piece, x, y, 0, sample)
                                       : TIFFReadEncodedStrip(
                                             tiff, TIFFComputeStrip(tiff, y, sample), piece, size));
                const size_t count = MIN(width, self->width - x);
                for (size_t row = 0; sound && row < MIN(height, self->height - y); row++) {
                    uint8_t *const to = image_row(out, y + row) + left * out->channels;
                    const uint8_t *const from = piece + row * width * step * bytes;
                    if (!as_wanted)
                        copy_sample(to, out->channels, self, sample,
                                    from + (apart ? 0 : sample) * bytes, step, count);
                    else if (sample == 0)
                        memcpy(to, from, count * step);
                }
            }
    free(piece);
    if (sound && has_alpha && self->alpha == EXTRASAMPLE_ASSOCALPHA)
        job_unpremultiply(out);
    return sound ? STATUS_OK : damaged();
}

static status convert_to_rgba(image *out, TIFF *tiff, const page *self)
{
    char reason[1024];
    TIFFRGBAImage converter;
    if (!TIFFRGBAImageOK(tiff, reason) || !TIFFRGBAImageBegin(&converter, tiff, true, reason))
        return unsupported(reason);
    converter.req_orientation = converter.orientation; /* leaves the rows as they are stored */
    TRY(image_create(out, self->width, self->height, 4));
    if (!TIFFRGBAImageGet(&converter, (uint32_t *)out->pixels, self->width, self->height))
        return damaged();
    if (converter.alpha) {
        job_unpremultiply(out);
        return STATUS_OK;
    }
    for (size_t at = 0; at < (size_t)self->width * self->height; at++)
        memmove(out->pixels + 3 * at, out->pixels + 4 * at, 3);
    out->channels = 3;
    return STATUS_OK;
}

/* libtiff reads from a descriptor. */
static status open_in_memory(TIFF **out, span file)
{
    const int descriptor = memfd_create("tiff", 0);
    if (descriptor < 0 || pwrite(descriptor, file.data, file.size, 0) != (ssize_t)file.size)
        return FAIL_MEMORY();
    *out = TIFFFdOpen(descriptor, "TIFF", "r");
    return *out ? STATUS_OK : damaged();
}

static status decode(stored_picture *out, span file, uint32_t least_side)
{
    (void)least_side;
    TIFF *tiff;
    page first;
    TRY(open_in_memory(&tiff, file));
    TRY(read_page(&first, tiff));
    *complaint = '\0';
    TRY((first.colours ? copy_samples : convert_to_rgba)(&out->picture, tiff, &first));
    if (*complaint) /* the fax decoders report bad rows and go on */
        return damaged();

    uint16_t orientation = 0;
    uint32_t size = 0;
    void *profile = NULL;
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
    if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile))
        buffer_put(&out->profile, profile, size);
    out->tags.orientation = (uint8_t)orientation;
    out->tags.model = first.colours == 4                            ? SAMPLES_CMYK
                      : first.photometric <= PHOTOMETRIC_MINISBLACK ? SAMPLES_GREY
                                                                    : SAMPLES_RGB;
    return STATUS_OK;
}

static status job(buffer *reply, span options, span file)
{
    return job_run(decode, reply, options, file);
}

int main(void)
{
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(NULL);
    return worker_serve(job, "libtiff");
}
