/* Describes a mesh by its light fields. */
#include "descriptors/shape/lightfield.h"

#include <math.h>

/* Their ratio weighs the two kinds of coefficient. */
enum { ZERNIKE_GAIN = 160, FOURIER_GAIN = 280 };

/* The root keeps the few large coefficients from deciding every distance. */
static void quantise(uint8_t *out, const double *values, size_t count, double gain)
{
    for (size_t index = 0; index < count; index++)
        out[index] = (uint8_t)fmin(sqrt(values[index]) * gain + 0.5, UINT8_MAX);
}

void lightfield_extract(uint8_t stored[LFD_SIZE], const posed_mesh *subject)
{
    const surface *const skin = posed_mesh_surface(subject);
    const affine fit = affine_fit(&posed_mesh_pose(subject)->frames[FRAME_OF_POINTS], skin, 1);
    const camera_rig *const rig = camera_rig_get();
    memset(stored, 0, LFD_SIZE);
    for (size_t view = 0; view < LFD_VIEWS; view++) {
        _Alignas(PROBE_ALIGNMENT) silhouette picture;
        const affine camera = affine_turn(&fit, rig->turns[view / FIELD_COUNT][view % FIELD_COUNT]);
        silhouette_kernels()->draw(&picture, skin, &camera);
        double zernike[ZERNIKE_COUNT], fourier[FOURIER_COUNT];
        silhouette_fourier(fourier, &picture, silhouette_zernike(zernike, &picture));
        uint8_t *const out = stored + view * LFD_VIEW_SIZE;
        quantise(out, zernike, ZERNIKE_COUNT, ZERNIKE_GAIN);
        quantise(out + ZERNIKE_COUNT, fourier, FOURIER_COUNT, FOURIER_GAIN);
    }
}

void lightfield_prepare(uint8_t probe[LFD_PROBE_SIZE], const uint8_t stored[LFD_SIZE])
{
    memset(probe, 0, LFD_PROBE_SIZE);
    for (size_t view = 0; view < LFD_VIEWS; view++)
        for (size_t word = 0; word < LFD_VIEW_WORDS; word++)
            memcpy(probe + (word * LFD_PROBE_VIEWS + view) * WORD_BYTES,
                   stored + view * LFD_VIEW_SIZE + word * WORD_BYTES, WORD_BYTES);
}
