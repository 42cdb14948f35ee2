// Calls the server's API, which docs/server.md describes.

// What /api/info said last.
export const info = {};

// An object's name as it stands in URLs. This also serves names that are not UTF-8.
export const idOf = ({name, name_hex: hex}) =>
  hex ? hex.replace(/../g, '%$&') : encodeURIComponent(name);

// Parameters without a value are left out.
export function withParameters(path, parameters = {}) {
  const given = Object.entries(parameters).flatMap(([key, values]) =>
    [values].flat().filter(value => value || value === 0).map(value => [key, value]));
  if (!given.length) return path;
  return `${path}${path.includes('?') ? '&' : '?'}${new URLSearchParams(given)}`;
}

// Gives the response, or throws an error that has the server's message and status.
export async function call(path, {parameters, body, method = body ? 'POST' : 'GET', signal} = {}) {
  if (body?.size > info.server?.max_upload) {
    const message = `A file may have at most ${info.server.max_upload >> 20} MiB.`;
    throw Object.assign(new Error(message), {status: 413});
  }
  const response = await fetch(withParameters(path, parameters), {method, body, signal})
    .catch(() => {
      throw new Error('The server does not answer. Is “pivotdb serve” still running?');
    });
  if (response.ok) return response;
  const {error} = await response.json().catch(() => ({error: response.statusText}));
  throw Object.assign(new Error(error), {status: response.status});
}

export const json = async (path, options) => (await call(path, options)).json();

export const refreshInfo = async () => Object.assign(info, await json('/api/info'));
