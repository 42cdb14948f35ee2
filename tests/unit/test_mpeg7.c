/* The MPEG-7 descriptors of pictures given by formulas, against the reference software's output. */
#include "tests/support/support.h"

#include "descriptors/mpeg7/mpeg7.h"

#include <math.h>
#include <stdio.h>

enum { ROOM = 320 };

/* CSD lists its bins that are not 0, and EHD has a group of digits for each sub-image. */
static const struct {
    uint32_t width, height;
    const char *values[MPEG7_COUNT];
} vectors[] = {
    {128,
     128,
     {"2:255",
      "-202 71 42 69 8 14 22 29 6 13 11 37 9 14 19 37 0 1 0 2 -1 5 0 0 -2 2 2 0 -3 5 1 11 0 0 0 1 "
      "0 0 1 2 1 1 1 3 1 2 4 5 1 0 2 2 2 3 3 0 0 0 0 -2 1 0 -3 12",
      "12 16 16 16 16 16 6 16 16 63 16 16",
      "00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 "
      "00000"}},
    {128,
     128,
     {"42:159 240:159",
      "-187 56 27 39 8 14 22 29 21 13 26 22 -6 14 34 22 0 1 0 2 -1 5 0 0 -15 2 2 0 -3 5 16 -4 0 0 "
      "0 1 0 0 1 2 1 1 1 3 1 2 4 5 -14 0 2 2 2 3 3 0 0 0 0 -2 1 15 -3 -3",
      "12 29 16 16 16 16 61 0 16 23 24 16",
      "00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 "
      "00000"}},
    {128,
     96,
     {"2:7 3:3 7:1 11:16 14:32 15:34 17:3 18:3 40:33 41:53 42:2 45:85 46:4 49:19 50:64 54:47 55:12 "
      "56:3 57:32 58:10 59:18 60:2 61:23 62:24 63:3 67:18 70:10 71:22 74:27 75:18 78:45 81:20 82:9 "
      "104:36 105:41 109:43 113:11 114:35 118:32 122:28 123:18 126:6 127:21 130:26 131:7 134:26 "
      "138:25 142:27 145:32 149:22 152:2 153:19 156:4 157:15 160:8 161:19 164:14 165:30 168:18 "
      "169:40 173:27 178:24 182:24 186:26 190:26 191:5 196:20 202:9 203:23 210:10 211:25 220:17 "
      "238:5 239:9 240:8",
      "21 46 111 59 8 -3 17 29 31 5 31 63 -14 11 48 35 0 0 -3 2 -1 5 8 0 5 -4 12 3 5 2 31 -14 0 0 "
      "3 9 3 3 1 2 1 1 1 3 3 12 4 5 4 -3 -4 2 2 -7 -7 3 3 5 -3 -2 1 -3 16 8",
      "19 4 10 13 18 13 54 29 31 46 3 24",
      "00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 "
      "00001"}},
    {301,
     203,
     {"0:4 1:15 2:11 3:5 4:4 5:13 6:12 8:8 9:34 10:25 12:19 13:15 17:3 18:4 21:22 22:26 23:3 24:2 "
      "25:8 32:10 33:17 34:7 35:1 36:10 37:37 38:38 39:20 41:10 42:19 45:2 46:4 48:22 49:27 52:1 "
      "53:26 54:35 55:13 56:9 57:14 58:24 59:24 60:15 61:30 62:29 63:9 64:14 65:12 68:12 69:6 "
      "72:13 73:5 76:10 89:1 92:5 93:2 96:1 100:12 101:18 102:21 103:18 104:8 105:5 108:33 112:25 "
      "113:31 116:22 117:30 118:14 120:35 121:32 122:14 123:1 124:21 125:17 127:1 132:2 136:3 "
      "153:1 165:2 166:9 167:9 168:13 169:10 170:11 171:13 172:36 173:10 174:9 175:10 176:31 177:9 "
      "178:8 179:9 180:31 181:11 182:9 183:10 184:21 185:1 186:6 187:10 188:9 191:2 208:7 216:4 "
      "224:1",
      "75 39 127 100 23 18 46 70 28 25 31 57 46 28 28 63 0 1 3 -2 -2 9 15 -5 -2 3 5 -4 -8 2 -19 -2 "
      "0 0 0 1 0 3 5 2 7 6 1 7 6 7 9 15 1 0 2 1 6 0 -1 4 -1 0 9 -4 5 6 -10 -6",
      "16 7 7 11 14 8 41 25 25 45 22 23",
      "00000 00000 10000 10000 00000 00000 00102 10701 00000 01102 10701 00703 01000 00700 11704 "
      "00702"}},
    {771,
     577,
     {"4:29 5:41 6:26 7:3 8:12 9:19 10:3 13:5 14:1 20:3 64:4 66:1 67:3 68:45 69:39 70:28 71:6 "
      "72:44 73:46 74:21 76:44 77:33 78:7 80:39 81:39 82:2 84:43 85:31 86:2 89:17 90:16 93:3 94:6 "
      "95:3 98:4 99:10 103:6 128:5 130:11 131:5 132:22 133:11 134:22 135:7 136:45 137:32 138:27 "
      "139:4 140:38 141:33 142:28 143:3 144:35 145:29 146:26 148:24 149:22 150:28 151:4 153:14 "
      "154:20 155:5 157:2 158:19 159:7 162:15 163:7 166:5 167:11 171:4 175:6 179:5 183:1 187:5 "
      "191:6 192:4 196:5 197:4 198:6 199:1 200:5 204:10 205:8 206:5 213:9 214:5 215:4 221:4 222:2 "
      "224:1 243:2 244:2 245:3 246:1 247:2 248:1",
      "60 20 -127 40 50 38 22 29 26 30 31 31 1 -15 -4 13 7 -5 0 2 15 -23 0 0 2 7 -7 -1 -7 -3 1 -4 "
      "2 3 3 2 0 0 1 2 7 7 11 5 1 2 4 5 2 -3 -11 -2 10 4 4 4 -3 -7 -11 -5 1 0 -3 -3",
      "25 4 8 16 17 16 12 18 8 31 9 26",
      "15220 24330 16220 16220 12010 32210 12120 22110 16100 25230 15210 16210 12110 32210 12220 "
      "22311"}},
    {80,
     72,
     {"240:255",
      "-202 56 12 54 8 14 22 29 21 13 11 22 -6 14 19 22 0 1 0 2 -1 5 0 0 -15 2 2 0 -3 5 1 -4 0 0 0 "
      "1 0 0 1 2 1 1 1 3 1 2 4 5 -14 0 2 2 2 3 3 0 0 0 0 -2 1 0 -3 -3",
      "30 16 16 16 16 16 32 16 16 32 16 16",
      "00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 00000 "
      "00000"}},
    {256,
     256,
     {"231:131 232:255 233:218",
      "-191 45 1 54 -18 14 22 29 -20 13 11 22 9 14 19 22 -7 1 0 2 -1 5 0 0 -2 2 2 0 -3 5 1 -4 3 0 "
      "0 1 0 0 1 2 1 1 1 3 1 2 4 5 1 0 2 2 2 3 3 0 0 0 0 -2 1 0 -3 -3",
      "10 16 16 16 16 16 32 16 16 32 16 16",
      "70000 70000 70000 00000 70000 70000 20000 20000 70000 00000 00000 00000 00000 00000 00000 "
      "00000"}},
};

static uint32_t rgb(uint32_t red, uint32_t green, uint32_t blue)
{
    return red % 256 | green % 256 << 8 | blue % 256 << 16;
}

static uint32_t pixel_of(size_t vector, uint32_t x, uint32_t y)
{
    static const char tile[6][7] = {"966600", "666000", "666000", "855000", "555000", "555000"};
    switch (vector) {
    case 0: /* the order of channels, and pure red */
        return rgb(255, 0, 0);
    case 1: /* an edge between blocks */
        return x < 64 ? rgb(128, 128, 128) : rgb(0, 0, 255);
    case 2:
        return rgb(2 * x, x * y / 32, 255 - 2 * y);
    case 3:
        return rgb((x * x + 2 * y * y) / 200, x * y / 150, x + y / 3);
    case 4: /* subsampling with odd sizes */
        return rgb(x / 4 + 40 * (y / 37 % 2), (x + y) / 6 + 25 * (x / 53 % 2), x * y / 1500);
    case 5: /* a grey whose Y depends on rounding */
        return rgb(128, 128, 128);
    default: /* edges exactly at the threshold */
        return rgb(1, 1, 1) * (61 + x / 64 + y / 64 + tile[y % 6][x % 6] - '0');
    }
}

static image picture_of(size_t vector)
{
    image view;
    assert_ok(image_create(&view, vectors[vector].width, vectors[vector].height, 3));
    for (uint32_t i = 0; i < view.width * view.height; i++)
        memcpy(view.pixels + 3 * i, &(uint32_t){pixel_of(vector, i % view.width, i / view.width)},
               3);
    return view;
}

static void expect_values(size_t vector, uint32_t id, const uint8_t *stored)
{
    int32_t values[ROOM];
    char text[2048], *end = text;
    descriptor_types[id]->view->values(values, stored);
    for (uint32_t i = 0; i < descriptor_types[id]->view->value_count; i++) {
        if (id != CSD)
            end += sprintf(end, "%s%d", id == EHD && i % 5 ? "" : " ", values[i]);
        else if (values[i])
            end += sprintf(end, " %u:%d", i, values[i]);
    }
    assert_string_equal(text + 1, vectors[vector].values[id]);
}

static void values_equal_the_reference_together_and_alone(void **state)
{
    (void)state;
    for (size_t vector = 0; vector < COUNT_OF(vectors); vector++) {
        image view = picture_of(vector);
        FOR_EACH_SIMD_LEVEL (level) {
            uint8_t forms[MPEG7_COUNT][ROOM] = {0}, alone[ROOM];
            uint8_t *const stored[DESCRIPTOR_MAX] = {forms[CSD], forms[SCD], forms[CLD],
                                                     forms[EHD]};
            assert_ok(mpeg7_extract(stored, MPEG7_SET, &view));
            FOR_EACH_DESCRIPTOR (id, MPEG7_SET) {
                expect_values(vector, id, stored[id]);
                memset(alone, 0xff, sizeof alone);
                assert_ok(descriptor_types[id]->view->extract(alone, &view));
                assert_memory_equal(alone, stored[id], descriptor_types[id]->size);
            }
        }
        image_free(&view);
    }
}

static void distances_of_neighbouring_vectors_are_those_specified(void **state)
{
    (void)state;
    static const double expected[][MPEG7_COUNT] = {{2.247059, 253, 178.5911, 0},
                                                   {7.305882, 671, 128.0018, 0.092584},
                                                   {9.345098, 672, 56.6798, 5.368525},
                                                   {9.682353, 940, 95.4415, 14.319860}};
    for (size_t pair = 0; pair < COUNT_OF(expected); pair++) {
        image first = picture_of(pair), second = picture_of(pair + 1);
        FOR_EACH_DESCRIPTOR (id, MPEG7_SET) {
            const descriptor_type *const row = descriptor_types[id];
            _Alignas(PROBE_ALIGNMENT) uint8_t probe[ROOM], stored[ROOM];
            uint32_t distance;
            assert_ok(row->view->extract(stored, &first));
            row->prepare(probe, stored);
            assert_ok(row->view->extract(stored, &second));
            row->view->distances(&distance, stored, probe, 0, 1);
            assert_true(fabs(distance * row->unit - expected[pair][id]) < row->scales[0] / 200);
        }
        image_free(&first);
        image_free(&second);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_equal_the_reference_together_and_alone),
        cmocka_unit_test(distances_of_neighbouring_vectors_are_those_specified),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
