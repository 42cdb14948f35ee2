/* LMDB's pages:
 *
 *   page:   u64 its number, u16 unused, u16 kind, u16 end of the offsets, u16 start of the nodes,
 *           u16 offset of each node in the order of their keys, free space, the nodes
 *   node:   in a branch, u48 child, u16 key size, the key, which the first node's child ignores
 *           in a leaf, u32 value size, u16 flags, u16 key size, the key, the value or its u64 page
 *   value:  of more than about half a page: u64 its number, u16 unused, u16 kind, u32 pages, bytes
 */
#include "db/storage/btree.h"

#include "base/prefetch.h"

enum { PAGE_KIND = 10, PAGE_LOWER = 12, PAGE_UPPER = 14, OVERFLOW_PAGES = 12 };
enum { BRANCH = 1, LEAF = 2, OVERFLOW = 4 };
enum { NODE_FLAGS = 4, NODE_KEY_SIZE = 6, NODE_HEAD = 8, VALUE_OVERFLOWS = 1, VALUE_IS_TREE = 2 };
enum { INTEGER_KEYS = 8, MAX_KEY = 511 };

status btree_read(btree *out, const page_file *file, const uint8_t record[BTREE_RECORD_SIZE],
                  bool integer_keys)
{
    reader in = {.rest = {record, BTREE_RECORD_SIZE}};
    reader_u32(&in);
    /* The tree of free pages keeps the file's own flags in the upper byte. */
    const uint32_t flags = reader_u16(&in) & 0xff;
    *out = (btree){.file = file, .depth = reader_u16(&in), .integer_keys = integer_keys};
    for (uint32_t kind = 0; kind < 3; kind++)
        out->pages += reader_u64(&in);
    out->entries = reader_u64(&in);
    out->root = reader_u64(&in);
    const bool empty = out->root == UINT64_MAX;
    return flags == (integer_keys ? INTEGER_KEYS : 0) && out->depth <= BTREE_MAX_DEPTH &&
                   empty == (out->depth == 0) && empty == (out->entries == 0)
               ? STATUS_OK
               : STATUS_DAMAGED;
}

static inline int compare(bool integer_keys, span a, span b)
{
    if (integer_keys && a.size == sizeof(uint64_t) && b.size == sizeof(uint64_t))
        return (load_u64(a.data) > load_u64(b.data)) - (load_u64(a.data) < load_u64(b.data));
    const int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

int btree_compare(const btree *tree, span a, span b)
{
    return compare(tree->integer_keys, a, b);
}

static inline uint32_t node_count(const uint8_t *page)
{
    return (uint32_t)(load_u16(page + PAGE_LOWER) - PAGE_HEAD) / 2;
}

static inline uint32_t node_offset(const uint8_t *page, uint32_t index)
{
    return load_u16(page + PAGE_HEAD + 2 * (size_t)index);
}

static inline const uint8_t *node_at(const uint8_t *page, uint32_t index)
{
    return page + node_offset(page, index);
}

static inline span node_key(const uint8_t *node)
{
    return (span){node + NODE_HEAD, load_u16(node + NODE_KEY_SIZE)};
}

static inline uint64_t node_child(const uint8_t *node)
{
    return load_u64(node) & ((UINT64_C(1) << 48) - 1);
}

static inline bool node_overflows(const uint8_t *node)
{
    return load_u16(node + NODE_FLAGS) & VALUE_OVERFLOWS;
}

static inline size_t node_size(const uint8_t *node, bool leaf)
{
    const size_t value = !leaf ? 0 : node_overflows(node) ? sizeof(uint64_t) : load_u32(node);
    return NODE_HEAD + node_key(node).size + value;
}

/* Of a node that lies inside its page. NULL if the value would not lie inside the file. */
static inline span node_value(const page_file *file, const uint8_t *node)
{
    const span stored = {node + NODE_HEAD + node_key(node).size, load_u32(node)};
    if (!node_overflows(node))
        return stored;
    const uint64_t first = load_u64(stored.data);
    if (first < HEADER_PAGES || first >= file->count ||
        PAGE_HEAD + stored.size > (file->count - first) * file->size)
        return (span){0};
    return (span){file->bytes + first * file->size + PAGE_HEAD, stored.size};
}

static inline bool is_leaf(const btree *tree, uint32_t level)
{
    return level + 1 == tree->depth;
}

/* NULL unless the page is in the file, is of its kind, and has offsets that lie inside it. */
static inline const uint8_t *page_at(const page_file *file, uint64_t number, bool leaf)
{
    if (number < HEADER_PAGES || number >= file->count)
        return NULL;
    const uint8_t *const page = file->bytes + number * file->size;
    return load_u64(page) == number && load_u16(page + PAGE_KIND) == (leaf ? LEAF : BRANCH) &&
                   node_count(page) - 1 < (file->size - PAGE_HEAD) / 2
               ? page
               : NULL;
}

static inline bool key_is_inside(const page_file *file, const uint8_t *page, uint32_t index)
{
    const size_t end = node_offset(page, index) + NODE_HEAD;
    return end <= file->size && end + node_key(node_at(page, index)).size <= file->size;
}

static inline uint64_t integer_key(const page_file *file, const uint8_t *page, uint32_t index)
{
    const size_t offset = node_offset(page, index) + NODE_HEAD;
    return offset + sizeof(uint64_t) <= file->size ? load_u64(page + offset) : 0;
}

/* Ids are spread evenly, so a key's place follows from the keys at the ends of its page. Each node
 * that a search looks at is a cache miss, and this finds most with three that overlap. */
static inline uint32_t guess_place(const btree *tree, const uint8_t *page, uint32_t first, span key)
{
    const uint32_t last = node_count(page) - 1;
    if (!tree->integer_keys || key.size != sizeof(uint64_t) || last <= first)
        return (first + last) / 2;
    const uint64_t low = integer_key(tree->file, page, first), wanted = load_u64(key.data);
    const uint64_t high = integer_key(tree->file, page, last);
    if (wanted <= low || wanted >= high)
        return wanted <= low ? first : last;
    return first + (uint32_t)((double)(wanted - low) * (last - first) / (double)(high - low));
}

/* In a leaf, the first node whose key is not below `key`; in a branch, the one whose child has the
 * place for it. UINT32_MAX if it meets a key that is not inside the page. */
static inline uint32_t search_page(const btree *tree, const uint8_t *page, bool leaf, span key)
{
    uint32_t low = !leaf, high = node_count(page);
    uint32_t middle = guess_place(tree, page, low, key);
    for (uint32_t step = 0; low < high; step++) {
        /* After the guess comes its neighbour, and then bisection. */
        if (step > 1 || (step == 1 && !tree->integer_keys))
            middle = (low + high) / 2;
        middle = MIN(MAX(middle, low), high - 1);
        if (!key_is_inside(tree->file, page, middle))
            return UINT32_MAX;
        const int order = compare(tree->integer_keys, node_key(node_at(page, middle)), key);
        if (order == 0)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low - !leaf;
}

/* The page's node for the key, or NULL. */
static inline const uint8_t *node_for(const btree *tree, const uint8_t *page, bool leaf, span key)
{
    const uint32_t index = search_page(tree, page, leaf, key);
    return index < node_count(page) && key_is_inside(tree->file, page, index) ? node_at(page, index)
                                                                              : NULL;
}

/* The number of the leaf that has the place for the key, or 0. */
static uint64_t find_leaf(const btree *tree, span key)
{
    uint64_t number = tree->depth ? tree->root : 0;
    for (uint32_t level = 0; number && !is_leaf(tree, level); level++) {
        const uint8_t *const page = page_at(tree->file, number, false);
        const uint8_t *const node = page ? node_for(tree, page, false, key) : NULL;
        number = node ? node_child(node) : 0;
    }
    return number;
}

static span find_in_leaf(const btree *tree, const uint8_t *page, span key)
{
    const uint8_t *const node = page ? node_for(tree, page, true, key) : NULL;
    if (!node || compare(tree->integer_keys, node_key(node), key) != 0 ||
        (size_t)(node - page) + node_size(node, true) > tree->file->size)
        return (span){0};
    return node_value(tree->file, node);
}

span btree_find(const btree *tree, span key)
{
    return find_in_leaf(tree, page_at(tree->file, find_leaf(tree, key), true), key);
}

/* Branches stay in the cache, and leaves do not. Each step in a leaf is thus asked for, for every
 * key, before any is taken. */
void btree_find_ids(span *out, const btree *tree, const uint64_t *ids, size_t count)
{
    enum { OFFSET_BYTES = 384 }; /* those of a leaf whose values lie elsewhere */
    const page_file *const file = tree->file;
    uint64_t leaves[BTREE_IDS_MAX];
    const uint8_t *pages[BTREE_IDS_MAX];
    span keys[BTREE_IDS_MAX];
    for (size_t at = 0; at < count; at++) {
        keys[at] = (span){(const uint8_t *)&ids[at], sizeof *ids};
        leaves[at] = find_leaf(tree, keys[at]);
    }
    for (size_t at = 0; at < count; at++)
        if (leaves[at] < file->count)
            prefetch((span){file->bytes + leaves[at] * file->size, OFFSET_BYTES});
    for (size_t at = 0; at < count; at++) {
        if ((pages[at] = page_at(file, leaves[at], true))) {
            __builtin_prefetch(node_at(pages[at], 0) + NODE_HEAD);
            __builtin_prefetch(node_at(pages[at], node_count(pages[at]) - 1) + NODE_HEAD);
        }
    }
    for (size_t at = 0; at < count; at++)
        if (pages[at])
            prefetch((span){node_at(pages[at], guess_place(tree, pages[at], 0, keys[at])),
                            NODE_HEAD + 2 * sizeof *ids});
    for (size_t at = 0; at < count; at++)
        out[at] = find_in_leaf(tree, pages[at], keys[at]);
}

/* LMDB leaves no space between the nodes, so their sizes must add up. */
static bool nodes_are_sound(const btree *tree, const uint8_t *page, bool leaf)
{
    const size_t lower = load_u16(page + PAGE_LOWER), upper = load_u16(page + PAGE_UPPER);
    size_t used = 0;
    for (uint32_t index = 0; index < node_count(page); index++) {
        const size_t offset = node_offset(page, index);
        if (offset < upper || offset % 2 || !key_is_inside(tree->file, page, index))
            return false;
        const uint8_t *const node = page + offset;
        const size_t size = node_size(node, leaf), key_size = node_key(node).size;
        const bool key_fits = tree->integer_keys ? key_size == sizeof(uint64_t) : key_size > 0;
        if (offset + size > tree->file->size || key_size > MAX_KEY ||
            (!key_fits && (leaf || index > 0)) ||
            (leaf &&
             (load_u16(node + NODE_FLAGS) > VALUE_IS_TREE || !node_value(tree->file, node).data)))
            return false;
        used += ROUND_UP(size, 2);
    }
    return lower % 2 == 0 && lower <= upper && upper + used == tree->file->size;
}

static bool keys_rise(const btree *tree, const uint8_t *page, bool leaf)
{
    for (uint32_t index = leaf ? 1 : 2; index < node_count(page); index++)
        if (btree_compare(tree, node_key(node_at(page, index - 1)),
                          node_key(node_at(page, index))) >= 0)
            return false;
    return true;
}

static const uint8_t *sound_page_at(const btree *tree, uint64_t number, bool leaf)
{
    const page_file *const file = tree->file;
    const uint8_t *const page = page_at(file, number, leaf);
    const uint64_t sound = (uint64_t)file->generation << 32 | (tree->integer_keys ? 2 : 1);
    if (!page || atomic_load_explicit(&file->verified[number], memory_order_relaxed) == sound)
        return page;
    if (!nodes_are_sound(tree, page, leaf) || !keys_rise(tree, page, leaf))
        return NULL;
    atomic_store_explicit(&file->verified[number], sound, memory_order_relaxed);
    return page;
}

/* Sets the page at `level` to the root, or to the child at the index of the level above. */
static status enter(btree_cursor *self, uint32_t level)
{
    const btree *const tree = self->tree;
    uint64_t number = tree->root;
    span low = {0}, high = {0};
    if (level > 0) {
        const uint8_t *const parent = self->path[level - 1].page;
        const uint32_t index = self->path[level - 1].index;
        number = node_child(node_at(parent, index));
        low = index > 0 ? node_key(node_at(parent, index)) : self->path[level - 1].low;
        high = index + 1 < node_count(parent) ? node_key(node_at(parent, index + 1))
                                              : self->path[level - 1].high;
    }
    const bool leaf = is_leaf(tree, level);
    const uint8_t *const page = sound_page_at(tree, number, leaf);
    if (!page)
        return STATUS_DAMAGED;
    const uint32_t first = !leaf, last = node_count(page) - 1;
    if (first <= last &&
        ((low.data && btree_compare(tree, node_key(node_at(page, first)), low) < 0) ||
         (high.data && btree_compare(tree, node_key(node_at(page, last)), high) >= 0)))
        return STATUS_DAMAGED;
    self->path[level].page = page;
    self->path[level].low = low;
    self->path[level].high = high;
    return STATUS_OK;
}

static void load(btree_cursor *self)
{
    const uint32_t leaf = self->tree->depth - 1;
    const uint8_t *const node = node_at(self->path[leaf].page, self->path[leaf].index);
    self->key = node_key(node);
    self->value = node_value(self->tree->file, node);
}

/* Moves by one node of the page at `level`, and enters the pages below at their nearer end. */
static status step(btree_cursor *self, uint32_t level, bool forward)
{
    self->key = self->value = (span){0};
    while (forward ? self->path[level].index + 1 >= node_count(self->path[level].page)
                   : self->path[level].index == 0)
        if (level-- == 0)
            return STATUS_OK;
    self->path[level].index += forward ? 1 : UINT32_MAX;
    while (++level < self->tree->depth) {
        TRY(enter(self, level));
        self->path[level].index = forward ? 0 : node_count(self->path[level].page) - 1;
    }
    load(self);
    return STATUS_OK;
}

status btree_next(btree_cursor *cursor)
{
    return step(cursor, cursor->tree->depth - 1, true);
}

static void copy_cursor(btree_cursor *to, const btree_cursor *from)
{
    memcpy(to, from, offsetof(btree_cursor, path) + from->tree->depth * sizeof *from->path);
}

status btree_seek(btree_cursor *out, btree_cursor *before, const btree *tree, span key)
{
    const uint32_t leaf = tree->depth - 1;
    out->tree = tree;
    out->key = out->value = (span){0};
    if (tree->depth == 0) {
        if (before)
            copy_cursor(before, out);
        return STATUS_OK;
    }
    /* The leaf's index is the key's place, which may be just past its last node. */
    for (uint32_t level = 0; level <= leaf; level++) {
        TRY(enter(out, level));
        out->path[level].index =
            key.size ? search_page(tree, out->path[level].page, level == leaf, key) : 0;
    }
    if (before)
        copy_cursor(before, out);
    if (before)
        TRY(step(before, leaf, false));
    if (out->path[leaf].index == node_count(out->path[leaf].page))
        return step(out, leaf, true);
    load(out);
    return STATUS_OK;
}

/* The pages that a value has to itself, as the head of the first gives them; 0 if that is damaged.
 */
static uint64_t overflow_pages(const page_file *file, const uint8_t *node)
{
    const span value = node_value(file, node);
    if (!value.data)
        return 0;
    const uint8_t *const page = value.data - PAGE_HEAD;
    const uint64_t first = (size_t)(page - file->bytes) / file->size;
    const uint64_t count = load_u32(page + OVERFLOW_PAGES);
    return load_u64(page) == first && load_u16(page + PAGE_KIND) == OVERFLOW &&
                   count * file->size >= PAGE_HEAD + value.size && count <= file->count - first
               ? count
               : 0;
}

/* Two on each side, since an earlier deletion may have merged the first. */
static status check_neighbours(const btree_cursor *at)
{
    for (uint32_t level = 0; level + 1 < at->tree->depth; level++) {
        for (uint32_t forward = 0; forward < 2; forward++) {
            btree_cursor beside;
            copy_cursor(&beside, at);
            TRY(step(&beside, level, forward));
            if (beside.key.data)
                TRY(step(&beside, level, forward));
        }
    }
    return STATUS_OK;
}

status btree_check_path(const btree *tree, span key, bool deleting)
{
    btree_cursor at, before;
    TRY(btree_seek(&at, &before, tree, key));
    if (tree->depth == 0)
        return STATUS_OK;
    if (at.key.data && span_equal(at.key, key)) {
        const uint32_t leaf = tree->depth - 1;
        const uint8_t *const node = node_at(at.path[leaf].page, at.path[leaf].index);
        if (node_overflows(node) && !overflow_pages(tree->file, node))
            return STATUS_DAMAGED;
    }
    return deleting ? check_neighbours(&at) : STATUS_OK;
}

typedef struct {
    const btree *tree;
    uint8_t *seen;
    uint64_t pages, entries;
} page_count;

static status count_pages(page_count *self, uint64_t first, uint64_t count)
{
    for (uint64_t page = first; self->seen && page < first + count; page++)
        if (!page_mark(self->seen, page))
            return STATUS_DAMAGED;
    self->pages += count;
    return count && self->pages <= self->tree->file->count ? STATUS_OK : STATUS_DAMAGED;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than BTREE_MAX_DEPTH */
static status count_subtree(page_count *self, uint64_t number, uint32_t level)
{
    const page_file *const file = self->tree->file;
    const bool leaf = is_leaf(self->tree, level);
    const uint8_t *const page = page_at(file, number, leaf);
    if (!page || !nodes_are_sound(self->tree, page, leaf))
        return STATUS_DAMAGED;
    TRY(count_pages(self, number, 1));
    self->entries += leaf ? node_count(page) : 0;
    for (uint32_t index = 0; index < node_count(page); index++) {
        const uint8_t *const node = node_at(page, index);
        if (!leaf)
            TRY(count_subtree(self, node_child(node), level + 1));
        else if (node_overflows(node))
            TRY(count_pages(self, load_u64(node + NODE_HEAD + node_key(node).size),
                            overflow_pages(file, node)));
    }
    return STATUS_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): written through `counted` */
status btree_check_pages(const btree *tree, uint8_t *seen)
{
    page_count counted = {.tree = tree, .seen = seen};
    if (tree->depth)
        TRY(count_subtree(&counted, tree->root, 0));
    return counted.pages == tree->pages && counted.entries == tree->entries ? STATUS_OK
                                                                            : STATUS_DAMAGED;
}
