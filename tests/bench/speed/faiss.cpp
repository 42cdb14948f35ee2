// The module that faiss.h describes. An exception ends the program, with FAISS's message.
#include "tests/bench/speed/faiss.h"

#include <faiss/IndexFlat.h>
#include <faiss/IndexHNSW.h>
#include <faiss/index_io.h>
#include <faiss/utils/distances.h>
#include <faiss/utils/extra_distances.h>
#include <faiss/utils/utils.h>
#include <omp.h>

#include <memory>
#include <string>

struct graph {
    std::unique_ptr<faiss::IndexHNSW> hnsw;

    explicit graph(faiss::Index *index) : hnsw(&dynamic_cast<faiss::IndexHNSW &>(*index))
    {
        omp_set_num_threads(1);
    }
};

namespace
{

const char *version()
{
    static const std::string text =
        std::to_string(FAISS_VERSION_MAJOR) + "." + std::to_string(FAISS_VERSION_MINOR) + "." +
        std::to_string(FAISS_VERSION_PATCH) + " " + faiss::get_compile_options();
    return text.c_str();
}

graph *create(size_t dimensions)
{
    return new graph(new faiss::IndexHNSWFlat(dimensions, GRAPH_LINKS, faiss::METRIC_L1));
}

graph *read_graph(const char *path)
{
    return new graph(faiss::read_index(path));
}

void write_graph(const graph *index, const char *path)
{
    faiss::write_index(index->hnsw.get(), path);
}

void release(graph *index)
{
    delete index;
}

void add(graph *index, const float *vectors, size_t count)
{
    index->hnsw->add(count, vectors);
}

const float *vectors(const graph *index)
{
    return dynamic_cast<const faiss::IndexFlat &>(*index->hnsw->storage).get_xb();
}

void search(int64_t *neighbours, float *distances, graph *index, const float *queries, size_t count,
            size_t k, size_t ef)
{
    index->hnsw->hnsw.efSearch = ef;
    index->hnsw->search(count, queries, k, distances, neighbours);
}

void all_distances(float *out, const float *a, size_t a_count, const float *b, size_t b_count,
                   size_t dimensions)
{
    faiss::pairwise_extra_distances(dimensions, a_count, a, b_count, b, faiss::METRIC_L1, 0, out);
}

} // namespace

extern "C" const faiss_calls faiss_module = {version,        create,       read_graph, write_graph,
                                             release,        add,          vectors,    search,
                                             faiss::fvec_L1, all_distances};
