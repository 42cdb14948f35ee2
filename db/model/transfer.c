/* The only code in the library that uses the network. The hub serves a file at
 * <endpoint>/<repository>/resolve/<revision>/<file>, and names its commit, checksum and size in the
 * headers of the answer, which for a large file is a redirection. */
#include "db/model/transfer.h"

#include "base/optional_library.h"
#include "db/work.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* libcurl's header hides these two behind macros. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

#define CURL_FUNCTIONS(X)                                                                          \
    X(curl_easy_init)                                                                              \
    X(curl_easy_setopt)                                                                            \
    X(curl_easy_perform)                                                                           \
    X(curl_easy_getinfo) X(curl_easy_header) X(curl_easy_strerror) X(curl_easy_cleanup)
OPTIONAL_LIBRARY(http, CURL_FUNCTIONS, "downloading a model", "libcurl4", "libcurl.so.4")

#define CRYPTO_FUNCTIONS(X)                                                                        \
    X(EVP_MD_CTX_new)                                                                              \
    X(EVP_MD_CTX_free)                                                                             \
    X(EVP_sha1) X(EVP_sha256) X(EVP_DigestInit) X(EVP_DigestUpdate) X(EVP_DigestFinal)
OPTIONAL_LIBRARY(crypto, CRYPTO_FUNCTIONS, "downloading a model", "libssl3", "libcrypto.so.3")

enum { PATIENCE_SECONDS = 60, MAX_REDIRECTIONS = 8, MAX_TOKEN = 4096, READ_SIZE = 1 << 16 };

typedef struct {
    CURL *handle;
    const transfer_progress *progress;
    int output;
    uint64_t held, size; /* bytes in `output`, and in the whole file */
    status failure;      /* of a callback */
    long code;           /* of the last answer */
    char reason[CURL_ERROR_SIZE];
} request;

status transfer_report(const transfer_progress *progress, uint64_t held)
{
    return progress->total
               ? work_report(progress->work, progress->done + held, progress->total, "the download")
               : STATUS_OK;
}

static int on_progress(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    request *const self = context;
    if (self->failure == STATUS_OK)
        self->failure = transfer_report(self->progress, self->held);
    return self->failure != STATUS_OK;
}

static size_t on_data(const char *data, size_t one, size_t size, void *context)
{
    (void)one;
    request *const self = context;
    if (size > self->size - self->held)
        self->failure = FAIL(STATUS_BAD_INPUT, "the hub sent more bytes than it announced");
    for (size_t done = 0; self->failure == STATUS_OK && done < size;) {
        const ssize_t written = pwrite(self->output, data + done, size - done, (off_t)self->held);
        if (written < 0)
            self->failure = FAIL_ERRNO(errno, "cannot write to the hub's cache");
        done += (size_t)MAX(written, 0);
        self->held += (size_t)MAX(written, 0);
    }
    return self->failure == STATUS_OK ? size : 0;
}

/* libcurl sends it to the hub alone, not to where the hub redirects. */
static void set_token(CURL *handle)
{
    char saved[MAX_TOKEN] = "", home[PATH_MAX];
    int file;
    if (hub_home(home) == STATUS_OK && folder_open(&file, home, "token") == STATUS_OK) {
        const ssize_t length = read(file, saved, sizeof saved - 1);
        saved[length > 0 ? strcspn(saved, " \r\n") : 0] = '\0';
        close(file);
    }
    const char *const given = environment_value("HF_TOKEN");
    if (given || *saved) {
        http.curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        http.curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, given ? given : saved);
    }
}

static status request_begin(request *self, const char *url)
{
    TRY(http_load());
    TRY(crypto_load());
    CURL *const handle = self->handle = http.curl_easy_init();
    if (!handle)
        return FAIL_MEMORY();
    const char *const timeout = environment_value("HF_HUB_DOWNLOAD_TIMEOUT");
    const long patience = MAX(timeout ? strtol(timeout, NULL, 10) : 0, PATIENCE_SECONDS);
    const char *const authorities = environment_value("SSL_CERT_FILE");
    if (authorities)
        http.curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
    http.curl_easy_setopt(handle, CURLOPT_URL, url);
    http.curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    http.curl_easy_setopt(handle, CURLOPT_USERAGENT, "pivotdb/" PVDB_VERSION);
    http.curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, self->reason);
    http.curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    http.curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
    http.curl_easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTIONS);
    http.curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS);
    http.curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    http.curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, patience);
    http.curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    http.curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    http.curl_easy_setopt(handle, CURLOPT_XFERINFODATA, self);
    http.curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
    http.curl_easy_setopt(handle, CURLOPT_WRITEDATA, self);
    set_token(handle);
    return STATUS_OK;
}

static status request_run(request *self)
{
    const CURLcode outcome = http.curl_easy_perform(self->handle);
    http.curl_easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &self->code);
    TRY(self->failure);
    if (self->code == 404)
        return FAIL(STATUS_NOT_FOUND, "the hub does not have it");
    /* The hub does not tell strangers whether a repository is private or is not there. */
    if (self->code == 401 || self->code == 403)
        return FAIL(STATUS_NOT_FOUND, "the hub does not have it, or wants another HF_TOKEN");
    return outcome == CURLE_OK
               ? STATUS_OK
               : FAIL(STATUS_SYSTEM, "the download failed: %s",
                      *self->reason ? self->reason : http.curl_easy_strerror(outcome));
}

/* Copies a header of the last answer, without the quotes of an ETag, unless `out` is set already.
 */
static void take_header(char *out, size_t size, const request *self, const char *name)
{
    struct curl_header *header;
    if (*out || http.curl_easy_header(self->handle, name, 0, CURLH_HEADER, -1, &header))
        return;
    const char *const quote = strchr(header->value, '"');
    const char *const value = quote ? quote + 1 : header->value;
    snprintf(out, size, "%.*s", (int)strcspn(value, "\""), value);
}

static status ask(hub_file *out, request *self)
{
    char size[32] = "";
    http.curl_easy_setopt(self->handle, CURLOPT_NOBODY, 1L);
    for (long follow = 0; follow <= 1 && !(*out->commit && *out->checksum && *size); follow++) {
        http.curl_easy_setopt(self->handle, CURLOPT_FOLLOWLOCATION, follow);
        TRY(request_run(self));
        take_header(out->commit, sizeof out->commit, self, "X-Repo-Commit");
        take_header(out->checksum, sizeof out->checksum, self, "X-Linked-ETag");
        take_header(size, sizeof size, self, "X-Linked-Size");
        if (self->code == 200) {
            take_header(out->checksum, sizeof out->checksum, self, "ETag");
            take_header(size, sizeof size, self, "Content-Length");
        }
    }
    out->size = strtoull(size, NULL, 10);
    const bool summed =
        hub_is_hex(out->checksum, HUB_SHA1_DIGITS) || hub_is_hex(out->checksum, HUB_SHA256_DIGITS);
    return summed && out->size && hub_is_hex(out->commit, HUB_SHA1_DIGITS)
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "%s gives no commit, checksum and size, as the hub would",
                      out->url);
}

status transfer_ask(hub_file *out, const char *repository, const char *revision, const char *name,
                    const transfer_progress *progress)
{
    const char *endpoint = environment_value("HF_ENDPOINT");
    endpoint = endpoint ? endpoint : "https://huggingface.co";
    *out = (hub_file){0};
    TRY(path_format(out->url, "%s%s%s/resolve/%s/%s", endpoint,
                    endpoint[strlen(endpoint) - 1] == '/' ? "" : "/", repository, revision, name));
    request self = {.progress = progress};
    TRY(request_begin(&self, out->url));
    const status result = ask(out, &self);
    http.curl_easy_cleanup(self.handle);
    return result;
}

/* Goes on after a broken connection for as long as each try gets further. */
static status receive(request *self)
{
    http.curl_easy_setopt(self->handle, CURLOPT_FOLLOWLOCATION, 1L);
    for (bool restarted = false; self->held < self->size;) {
        const uint64_t before = self->held;
        http.curl_easy_setopt(self->handle, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)before);
        const status result = request_run(self);
        TRY(self->failure);
        if (self->held > before)
            continue;
        if (self->code != 200 || before == 0 || restarted)
            return result == STATUS_OK ? FAIL(STATUS_SYSTEM, "the hub sent too little") : result;
        /* This server sends whole files only. */
        restarted = true;
        self->held = 0;
    }
    return STATUS_OK;
}

static status test_checksum(EVP_MD_CTX *digest, int input, const hub_file *file)
{
    const bool git = strlen(file->checksum) == HUB_SHA1_DIGITS;
    char data[READ_SIZE];
    if (!digest || !crypto.EVP_DigestInit(digest, git ? crypto.EVP_sha1() : crypto.EVP_sha256()))
        return FAIL_MEMORY();
    if (git)
        crypto.EVP_DigestUpdate(
            digest, data, (size_t)snprintf(data, sizeof data, "blob %" PRIu64, file->size) + 1);
    for (uint64_t at = 0; at < file->size; at += sizeof data) {
        const size_t size = MIN(sizeof data, file->size - at);
        TRY(file_read_at(data, input, at, size));
        crypto.EVP_DigestUpdate(digest, data, size);
    }
    uint8_t sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    crypto.EVP_DigestFinal(digest, sum, &length);
    for (size_t i = 0; i < length; i++)
        snprintf(data + 2 * i, 3, "%02x", sum[i]);
    if (length && strcmp(data, file->checksum) == 0)
        return STATUS_OK;
    return ftruncate(input, 0) == 0
               ? FAIL(STATUS_BAD_INPUT, "what arrived has the wrong checksum and was discarded")
               : FAIL_ERRNO(errno, "cannot discard a download with the wrong checksum");
}

status transfer_finish(int output, const hub_file *file, const transfer_progress *progress)
{
    const uint64_t held = (uint64_t)lseek(output, 0, SEEK_END);
    request self = {
        .progress = progress, .output = output, .held = MIN(held, file->size), .size = file->size};
    if (ftruncate(output, (off_t)self.held) != 0)
        return FAIL_ERRNO(errno, "cannot write to the hub's cache");
    TRY(request_begin(&self, file->url));
    status result = receive(&self);
    http.curl_easy_cleanup(self.handle);
    TRY(result);
    EVP_MD_CTX *const digest = crypto.EVP_MD_CTX_new();
    result = test_checksum(digest, output, file);
    crypto.EVP_MD_CTX_free(digest);
    return result;
}
