/* The stored forms and probes of the MPEG-7 descriptors, and the distances between them. */
#ifndef PIVOTDB_MPEG7_DISTANCES_H
#define PIVOTDB_MPEG7_DISTANCES_H

#include "descriptors/mpeg7/pixel_counts.h"

enum {
    /* The codes in bin order. The probe is the same. */
    CSD_VALUES = COLOUR_CELLS,
    CSD_SIZE = CSD_VALUES,

    /* Each coefficient, biased to be positive. The first SCD_WIDE have up to nine bits, and what
     * exceeds 255 goes into a second byte at the end. Both bytes rise with the value, so their
     * absolute differences add up to that of the values. The probe is padded with zeroes. */
    SCD_VALUES = 64,
    SCD_WIDE = 4,
    SCD_SIZE = SCD_VALUES + SCD_WIDE,
    SCD_PROBE_SIZE = 128,

    /* Six codes of Y, three of Cb and three of Cr. The probe has them at 0, 8 and 12. */
    CLD_VALUES = 12,
    CLD_SIZE = CLD_VALUES,
    CLD_CODE_MASK = 63,
    CLD_PROBE_SIZE = 16,
    CLD_STEPS = 64, /* steps of the integer distance in one unit */

    /* Eight bytes for each edge type. Byte i has the code of sub-image i in its low half, and that
     * of sub-image i + 8 in its high half.
     *
     * The probe has EHD_BINS 16-bit shares for each type: the 16 sub-images; the 4 rows, the 4
     * quadrants, the 4 columns and the centre; and three that add up to 5 times the global share.
     */
    EHD_VALUES = SUB_IMAGES * EDGE_TYPES,
    EHD_SIZE = EHD_VALUES / 2,
    EHD_CODES = 8,
    EHD_BINS = 32,
    EHD_PROBE_SIZE = EDGE_TYPES * EHD_BINS * sizeof(uint16_t),
    EHD_WHOLE = 28000,    /* the share that stands for all blocks; four shares fit in 16 bits */
    EHD_STEP_SHARES = 32, /* shares in one step of the integer distance */
};

/* What each code of each edge type stands for, in millionths of the blocks, each passed to X. */
#define EHD_REPRESENTATIVES(X)                                                                      \
    {                                                                                               \
        {X(10867), X(57915), X(99526), X(144849), X(195573), X(260504), X(358031), X(530128)},      \
            {X(12266), X(69934), X(125879), X(182307), X(243396), X(314563), X(411728), X(564319)}, \
            {X(4193), X(25852), X(46860), X(68519), X(93286), X(123490), X(161505), X(228960)},     \
            {X(4174), X(25924), X(46232), X(67163), X(89655), X(115391), X(151904), X(217745)},     \
            {X(6778), X(51667), X(108650), X(166257), X(224226), X(285691), X(356375), X(450972)},  \
    }

typedef void view_distances(uint32_t *out, const uint8_t *stored, const uint8_t *probes,
                            size_t stride, size_t count);

struct mpeg7_distances {
    view_distances *csd, *scd, *cld, *ehd;
    void (*cld_prepare)(uint8_t *probe, const uint8_t *stored);
    void (*ehd_prepare)(uint8_t *probe, const uint8_t *stored);
};
SIMD_DECLARE(mpeg7_distances)

#endif
