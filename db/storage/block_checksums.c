/* Writing and testing the checksums of a block's parts. A record has the lower 32 bits of the
 * XXH3-64 of each of the BLOCK_PARTS parts. */
#include "db/storage/block_checksums.h"

#include "db/storage/checksum.h"
#include "db/storage/table.h"

static uint32_t part_checksum(span bytes, uint32_t part)
{
    return (uint32_t)checksum_kernels()->of(block_part(bytes, part), 0);
}

status block_checksums_put(pvdb_txn *txn, uint64_t key, span bytes)
{
    uint32_t sums[BLOCK_PARTS];
    if (txn->format == 1)
        return STATUS_OK;
    for (uint32_t part = 0; part < BLOCK_PARTS; part++)
        sums[part] = part_checksum(bytes, part);
    return table_put(txn, TABLE_BLOCK_CHECKSUMS, id_key(&key),
                     (span){(const uint8_t *)sums, sizeof sums});
}

static status test_parts(const pvdb_txn *txn, span sums, span bytes, uint32_t parts)
{
    if (sums.size != BLOCK_PARTS * sizeof(uint32_t))
        return table_damaged(txn, TABLE_BLOCK_CHECKSUMS);
    for (; parts; parts &= parts - 1) {
        const uint32_t part = (uint32_t)__builtin_ctz(parts);
        if (load_u32(sums.data + part * sizeof(uint32_t)) != part_checksum(bytes, part))
            return table_damaged(txn, TABLE_BLOCKS);
    }
    return STATUS_OK;
}

static status verify(const stored_block *stored, uint32_t parts)
{
    const pvdb_txn *const txn = stored->context;
    const span key = id_key(&stored->key);
    span sums;
    TRY(table_get(&sums, txn, TABLE_BLOCK_CHECKSUMS, key));
    TRY(sums.data ? test_parts(txn, sums, stored->bytes, parts)
                  : table_verify(txn, TABLE_BLOCKS, key, stored->bytes));
    parts = sums.data ? parts : UINT32_MAX;
    /* Of two threads that note parts at once, one may be forgotten, and is then verified again. */
    atomic_store_explicit(stored->verified,
                          (uint64_t)stored->tag << 32 | block_verified_parts(stored) | parts,
                          memory_order_relaxed);
    return STATUS_OK;
}

void block_checksums_attach(stored_block *stored, const pvdb_txn *txn)
{
    stored->context = txn;
    stored->verified =
        table_verified_word(&stored->tag, txn, TABLE_BLOCKS, id_key(&stored->key), stored->bytes);
    if (!stored->verified)
        stored->verified = &stored->own_word;
    stored->verify = verify;
}

status block_checksums_check(const pvdb_txn *txn, uint64_t key, span bytes)
{
    span sums;
    TRY(table_require(&sums, txn, TABLE_BLOCK_CHECKSUMS, id_key(&key)));
    return test_parts(txn, sums, bytes, UINT32_MAX);
}
