/* The model plug-in: glue from backend.h to the C++ interfaces of oneDNN 2 or 3 and SentencePiece.
 */
#include "descriptors/model/backend.h"

#include <dnnl.hpp>
#include <omp.h>
#include <sentencepiece_processor.h>

#include <cstdio>
#include <map>
#include <memory>
#include <mutex>

using dnnl::memory;
using type = memory::data_type;
using tag = memory::format_tag;

struct backend_matrix {
    struct product {
        dnnl::matmul::primitive_desc plan;
        dnnl::matmul run;
    };
    memory::dim outputs = 0, inputs = 0;
    memory weights;
    std::mutex lock;
    std::map<uint32_t, product> products; /* by their number of rows */
};

struct backend_tokenizer {
    sentencepiece::SentencePieceProcessor processor;
};

namespace
{

/* oneDNN would start an OpenMP team. The library has its own threads, and the host's setting is
 * put back afterwards. */
class single_thread
{
    const int before = omp_get_max_threads();

  public:
    single_thread()
    {
        omp_set_num_threads(1);
    }
    ~single_thread()
    {
        omp_set_num_threads(before);
    }
};

template <typename Work> const char *guarded(Work work) noexcept
{
    static thread_local char message[256];
    try {
        const single_thread scope;
        work();
        return nullptr;
    } catch (const std::exception &error) {
        std::snprintf(message, sizeof message, "%s", error.what());
        return message;
    }
}

const dnnl::engine &cpu()
{
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    return engine;
}

dnnl::matmul::primitive_desc plan_product(const backend_matrix &matrix, const memory::desc &weights,
                                          memory::dim rows)
{
    const memory::desc in({rows, matrix.inputs}, type::u8, tag::ab);
    const memory::desc out({rows, matrix.outputs}, type::s32, tag::ab);
    dnnl::primitive_attr reentrant;
    reentrant.set_scratchpad_mode(dnnl::scratchpad_mode::user);
#if DNNL_VERSION_MAJOR < 3
    return {dnnl::matmul::desc(in, weights, out), reentrant, cpu()};
#else
    return {cpu(), in, weights, out, reentrant};
#endif
}

const backend_matrix::product &product_for(backend_matrix &matrix, uint32_t rows)
{
    const std::lock_guard<std::mutex> held(matrix.lock);
    if (!matrix.products.count(rows)) {
        const auto plan = plan_product(matrix, matrix.weights.get_desc(), rows);
        matrix.products[rows] = {plan, dnnl::matmul(plan)};
    }
    return matrix.products[rows];
}

const char *matrix_create(backend_matrix **out, int8_t *weights, uint32_t outputs, uint32_t inputs,
                          uint32_t usual_rows)
{
    return guarded([&] {
        auto matrix = std::make_unique<backend_matrix>();
        matrix->outputs = outputs;
        matrix->inputs = inputs;
        const memory::dims shape{inputs, outputs};
        const memory::desc best =
            plan_product(*matrix, {shape, type::s8, tag::any}, usual_rows).weights_desc();
        std::vector<int8_t> copy(weights, weights + size_t{outputs} * inputs);
        memory plain({shape, type::s8, tag::ba}, cpu(), copy.data());
        matrix->weights =
            best.get_size() <= copy.size() ? memory(best, cpu(), weights) : memory(best, cpu());
        dnnl::stream stream(cpu());
        dnnl::reorder(plain, matrix->weights).execute(stream, plain, matrix->weights);
        stream.wait();
        *out = matrix.release();
    });
}

const char *matrix_multiply(int32_t *out, backend_matrix *matrix, const uint8_t *in, uint32_t rows)
{
    return guarded([&] {
        const auto &[plan, run] = product_for(*matrix, rows);
        dnnl::stream stream(cpu());
        run.execute(stream, {{DNNL_ARG_SRC, {plan.src_desc(), cpu(), const_cast<uint8_t *>(in)}},
                             {DNNL_ARG_WEIGHTS, matrix->weights},
                             {DNNL_ARG_DST, {plan.dst_desc(), cpu(), out}},
                             {DNNL_ARG_SCRATCHPAD, {plan.scratchpad_desc(), cpu()}}});
        stream.wait();
    });
}

void check(const sentencepiece::util::Status &status)
{
    if (!status.ok())
        throw std::runtime_error(status.ToString());
}

const char *tokenizer_create(backend_tokenizer **out, const char *path)
{
    return guarded([&] {
        auto tokenizer = std::make_unique<backend_tokenizer>();
        check(tokenizer->processor.Load(path));
        *out = tokenizer.release();
    });
}

const char *tokenize(uint32_t *out, size_t *count, size_t capacity,
                     const backend_tokenizer *tokenizer, const char *text)
{
    return guarded([&] {
        const auto &processor = tokenizer->processor;
        std::vector<int> tokens;
        check(processor.Encode(text, &tokens));
        tokens.push_back(processor.eos_id());
        *count = tokens.size();
        tokens.resize(capacity, processor.pad_id());
        std::copy(tokens.begin(), tokens.end(), out);
    });
}

template <typename Object> void destroy(Object *object)
{
    delete object;
}

} // namespace

const backend_functions pivotdb_backend_1 = {matrix_create,    matrix_multiply, destroy,
                                             tokenizer_create, tokenize,        destroy};
