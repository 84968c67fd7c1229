// Requests to the API. The session's cookie goes with each.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function request(method, path, { body, headers = {} } = {}) {
  const response = await fetch(path, {
    method,
    headers: body ? { ...headers, "Content-Type": "application/json" } : headers,
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(15_000),
  }).catch(() => {
    throw new ApiError(0, "The API does not answer.");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  throw new ApiError(
    response.status,
    reply?.error?.message ?? `The API answered ${response.status}.`,
  );
}

export const get = (path, query = {}) => request("GET", withQuery(path, query));

export const post = (path, body, headers) => request("POST", path, { body, headers });

export function withQuery(path, query) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return given.size ? `${path}?${given}` : path;
}

/** A tag for paths, in which no value can add a segment: path`/v1/jobs/${id}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
