/* Printed cartons: a catalogue picture of each, and photos of them on a cluttered table. */
#include "tests/sample/sample.h"

#include "base/random.h"

#include <math.h>

enum { WIDTH = 200, HEIGHT = 280, ORNAMENTS = 26, SCENE_WIDTH = 640, SCENE_HEIGHT = 480 };

static const char *const NAMES[] = {"cocoa", "oat-milk", "green-tea", "rice",  "muesli", "juice",
                                    "pasta", "coffee",   "lentils",   "flour", "soap",   "salt"};

/* The letters from a to z, three dots wide: an octal digit for each of five rows. */
static const uint16_t FONT[] = {025755, 065656, 034443, 065556, 074647, 074644, 034553,
                                055755, 072227, 011152, 055655, 044447, 057755, 065555,
                                025552, 065644, 025573, 065655, 034216, 072222, 055557,
                                055552, 055775, 055255, 055222, 071247};

const char *sample_carton_name(uint32_t carton)
{
    return NAMES[carton % COUNT_OF(NAMES)];
}

static uint8_t *pixel_at(const image *picture, uint32_t x, uint32_t y)
{
    return image_row(picture, y) + 3 * (size_t)x;
}

static paint any_paint(uint64_t *random, uint32_t least, uint32_t range)
{
    const uint32_t red = random_below(random, range), green = random_below(random, range);
    return (paint){(uint8_t)(least + red), (uint8_t)(least + green),
                   (uint8_t)(least + random_below(random, range))};
}

static void fill(image *out, rectangle area, paint colour)
{
    for (uint32_t y = area.top; y < MIN(area.top + area.height, out->height); y++)
        for (uint32_t x = area.left; x < MIN(area.left + area.width, out->width); x++)
            memcpy(pixel_at(out, x, y), &colour, sizeof colour);
}

/* A disc, a flower or a star, by how much its radius swings. */
static void draw_ornament(image *out, uint64_t *random)
{
    const double x0 = random_below(random, WIDTH), y0 = 70 + random_below(random, HEIGHT - 130);
    const double radius = random_between(random, 6, 24), swing = random_between(random, 0, 0.45);
    const double petals = 3 + random_below(random, 4), turn = random_between(random, 0, M_PI);
    const paint colour = any_paint(random, 0, 256);
    for (uint32_t y = (uint32_t)(y0 - 2 * radius); y < y0 + 2 * radius; y++)
        for (uint32_t x = (uint32_t)fmax(0, x0 - 2 * radius); x < fmin(WIDTH, x0 + 2 * radius); x++)
            if (hypot(x - x0, y - y0) <
                radius * (1 + swing * cos(petals * atan2(y - y0, x - x0) + turn)))
                memcpy(pixel_at(out, x, y), &colour, sizeof colour);
}

static void draw_text(image *out, const char *text, uint32_t top, uint32_t dot, paint colour)
{
    uint32_t left = (WIDTH - (uint32_t)strlen(text) * 4 * dot + dot) / 2;
    for (; *text; text++, left += 4 * dot)
        for (uint32_t bit = 0; *text >= 'a' && bit < 15; bit++)
            if (FONT[*text - 'a'] >> (14 - bit) & 1)
                fill(out, (rectangle){left + bit % 3 * dot, top + bit / 3 * dot, dot, dot}, colour);
}

status sample_carton(image *out, uint32_t carton)
{
    uint64_t random = carton;
    TRY(image_create(out, WIDTH, HEIGHT, 3));
    const paint light = any_paint(&random, 170, 86), dark = any_paint(&random, 0, 130);
    fill(out, image_bounds(out), light);
    for (uint32_t count = 0; count < ORNAMENTS; count++)
        draw_ornament(out, &random);
    fill(out, (rectangle){0, 0, WIDTH, 62}, dark);
    const char *const name = sample_carton_name(carton);
    draw_text(out, name, 14, MIN(7, 46 / (uint32_t)strlen(name)), light);
    for (uint32_t line = 0; line < 2; line++) {
        char small_print[15] = "";
        for (size_t place = 0; place + 1 < sizeof small_print; place++)
            small_print[place] = (char)('a' - 5 + random_below(&random, 31));
        draw_text(out, small_print, HEIGHT - 42 + 20 * line, 3, dark);
    }
    return STATUS_OK;
}

typedef struct {
    double x, y;  /* of the centre, in the scene */
    double turn;  /* radians */
    double scale; /* at the centre */
    double tilt;  /* how much the perspective shrinks one end */
} placement;

/* Each pixel is the mean of four points, so that edges are smooth. */
static void lay_down(image *scene, const image *carton, placement at)
{
    const double along = cos(at.turn) / at.scale, across = sin(at.turn) / at.scale;
    for (uint32_t y = 0; y < scene->height; y++) {
        for (uint32_t x = 0; x < scene->width; x++) {
            uint8_t *const pixel = pixel_at(scene, x, y);
            uint32_t sums[3] = {0};
            for (uint32_t corner = 0; corner < 4; corner++) {
                const double dx = x + 0.5 * (corner & 1) - at.x,
                             dy = y + 0.5 * (corner >> 1) - at.y;
                const double depth = 1 + at.tilt * dy / scene->height;
                const double u = (dx * along + dy * across) / depth + WIDTH / 2.0;
                const double v = (dy * along - dx * across) / depth + HEIGHT / 2.0;
                const bool inside = u >= 0 && u < WIDTH && v >= 0 && v < HEIGHT;
                const uint8_t *const seen =
                    inside ? pixel_at(carton, (uint32_t)u, (uint32_t)v) : pixel;
                for (size_t channel = 0; channel < 3; channel++)
                    sums[channel] += seen[channel];
            }
            for (size_t channel = 0; channel < 3; channel++)
                pixel[channel] = (uint8_t)(sums[channel] / 4);
        }
    }
}

static status put_carton(image *scene, uint32_t carton, placement at)
{
    image front;
    TRY(sample_carton(&front, carton));
    lay_down(scene, &front, at);
    image_free(&front);
    return STATUS_OK;
}

static const paint WOOD = {150, 108, 70};

static status put_thing(image *scene, uint64_t *random, uint32_t left, uint32_t top)
{
    static thing subject;
    const uint32_t category = random_below(random, SAMPLE_CATEGORIES);
    sample_thing(&subject, category, 100 + random_below(random, 100));
    image photo;
    TRY(sample_photo(&photo, &subject, &(camera){random_below(random, 360), 40, 190, 1, WOOD}));
    for (uint32_t y = 0; y < MIN(photo.height, scene->height - top); y++)
        for (uint32_t x = 0; x < MIN(photo.width, scene->width - left); x++)
            if (memcmp(pixel_at(&photo, x, y), &WOOD, sizeof WOOD) != 0)
                memcpy(pixel_at(scene, left + x, top + y), pixel_at(&photo, x, y), sizeof WOOD);
    image_free(&photo);
    return STATUS_OK;
}

static void multiply(uint8_t *pixel, double factor)
{
    for (size_t channel = 0; channel < 3; channel++)
        pixel[channel] = (uint8_t)fmin(255, pixel[channel] * factor);
}

static status furnish(image *out, uint32_t carton, uint64_t *random)
{
    fill(out, image_bounds(out), WOOD);
    for (uint32_t y = 0; y < out->height; y++)
        for (uint32_t x = 0; x < out->width; x++)
            multiply(pixel_at(out, x, y),
                     y % 120 < 3 ? 0.5 : 1 + 0.08 * sin(y * 0.6 + 3 * sin(x * 0.011 + y * 0.05)));
    TRY(put_carton(out, COUNT_OF(NAMES) - 1, (placement){70, 400, 1.1, 0.9, 0.3}));
    TRY(put_carton(out, COUNT_OF(NAMES) - 2, (placement){590, 60, -2.2, 0.8, 0.3}));
    TRY(put_thing(out, random, 10, 10));
    TRY(put_thing(out, random, 460, 270));
    TRY(put_carton(out, carton, (placement){320, 240, random_between(random, -0.7, 0.7), 1, 0.45}));
    TRY(put_thing(out, random, 310, 290));
    /* Uneven light, and the sensor's noise. */
    for (uint32_t y = 0; y < out->height; y++)
        for (uint32_t x = 0; x < out->width; x++)
            multiply(pixel_at(out, x, y),
                     1.1 - 0.0006 * hypot(x - 80.0, y) + random_between(random, -0.03, 0.03));
    return STATUS_OK;
}

status sample_scene(image *out, uint32_t carton)
{
    TRY(image_create(out, SCENE_WIDTH, SCENE_HEIGHT, 3));
    uint64_t random = 1000 + carton;
    const status result = furnish(out, carton, &random);
    if (result != STATUS_OK)
        image_free(out);
    return result;
}
